"""Orders suites, findings and cases by seriousness, the same in every format."""

from context_rot.gate.findings import STATUS_ORDER
from context_rot.gate.verdict import WORST_FIRST
from context_rot.report.model import CaseRow, Finding, Metric, Report, SuiteReport

_METRICS = (
    "request",
    "critical",
    "overflow",
    "recall",
    "adherence",
    "floor",
    "request_size",
    "ungraded",
    "cost",
)


def worst_suites(report: Report) -> list[tuple[str, SuiteReport]]:
    """Every suite, the worst first."""

    def weight(suite: SuiteReport) -> tuple[object, ...]:
        first = min(map(_finding_weight, suite.findings), default=(len(STATUS_ORDER), 0, 0.0))
        return WORST_FIRST.index(suite.verdict), first, not suite.drift

    return sorted(report.suites.items(), key=lambda item: weight(item[1]))


def worst_findings(suite: SuiteReport) -> list[Finding]:
    return sorted(suite.findings, key=_finding_weight)


def _finding_weight(finding: Finding) -> tuple[int, int, float]:
    gap = 0.0 if finding.base is None or finding.head is None else finding.head - finding.base
    return STATUS_ORDER.index(finding.status), _METRICS.index(finding.metric), -abs(gap)


def is_confirmed(suite: SuiteReport, metric: Metric, length: int | None) -> bool:
    """Whether the gate confirmed a loss in `metric` at `length`, or overall if that is `None`."""
    lengths = {row.length for row in suite.lengths}
    for finding in suite.findings:
        about = (
            finding.metric == metric
            or (finding.metric, finding.subject) == ("floor", f"min_{metric}")
            or (finding.metric, metric) == ("overflow", "recall")
        )
        overall = not finding.lengths or lengths <= set(finding.lengths)
        covers = overall if length is None else length in finding.lengths
        if finding.status == "confirmed" and about and covers:
            return True
    return False


def rules_lost(suite: SuiteReport) -> list[str]:
    """The rules with a confirmed loss of their own, the worst first."""
    lost = (f for f in worst_findings(suite) if (f.metric, f.status) == ("adherence", "confirmed"))
    return list(dict.fromkeys(finding.subject for finding in lost if finding.subject))


def case_change(case: CaseRow) -> str:
    """How head compares with base: `worse`, `failing`, `error`, `better` or `passing`."""
    base, head = case.base, case.head
    if head is None or head.reason == "error":
        return "error"
    if base is None or base.reason == "error":
        return "failing" if head.failed else "passing"
    if not head.failed:
        return "better" if base.failed else "passing"
    lost = base.recall is True and head.recall is False
    broke = set(head.broken_rules) - set(base.broken_rules)
    return "worse" if lost or broke or not base.failed else "failing"


def worst_cases(suite: SuiteReport) -> list[CaseRow]:
    """Every case. First those that head newly fails, where the gate confirmed a loss."""
    order = ("worse", "failing", "error", "better", "passing")
    confirmed = [finding for finding in worst_findings(suite) if finding.status == "confirmed"]
    lengths = {length for finding in confirmed for length in finding.lengths}
    subjects = {finding.subject for finding in confirmed}
    about_rules = bool(confirmed) and confirmed[0].metric == "adherence"

    def weight(case: CaseRow) -> tuple[object, ...]:
        broken = case.head.broken_rules if case.head else ()
        missed = case.head is not None and case.head.recall is False
        return (
            order.index(case_change(case)),
            subjects.isdisjoint((case.probe, *broken)),
            not (broken if about_rules else missed),
            case.length not in lengths,
            not case.critical,
            case.length,
        )

    return sorted(suite.cases, key=weight)


def examples(suite: SuiteReport, most: int) -> list[CaseRow]:
    """The worst cases that head fails, one for each probe."""
    by_probe: dict[tuple[str, str], CaseRow] = {}
    for case in worst_cases(suite):
        if len(by_probe) == most or case_change(case) not in ("worse", "failing"):
            break
        by_probe.setdefault((case.session, case.probe), case)
    return list(by_probe.values())
