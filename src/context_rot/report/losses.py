"""A confirmed loss in a few words, for a headline. Its figures are cells of the table by length."""

from collections.abc import Sequence

from context_rot.core.units import FOCUSED, count_of, format_percent, format_tokens
from context_rot.report.model import Finding, Rates, SuiteReport
from context_rot.report.requests import LOSSES
from context_rot.report.text import ticked


def name_loss(suite: SuiteReport, finding: Finding) -> str:
    if finding.metric == "request":
        return LOSSES.get(finding.subject, "a request is faulty")
    if finding.metric == "cost":
        base, head = suite.cost.base, suite.cost.head
        rise = head / base - 1 if base and head else 0
        return f"cost rose by {rise:.0%}" if rise >= 0.01 else "cost rose past budget"
    if finding.metric in ("recall", "adherence"):
        return _fall(suite, finding)
    subject, at = ticked(finding.subject), at_lengths(finding.lengths)
    return {
        "critical": f"the critical check {subject} now fails{at}",
        "overflow": f"requests no longer fit the model{at}",
        "floor": f"the floor {subject} is missed{at}",
        "request_size": f"requests pass the size limit{at}",
        "ungraded": f"{subject} could not be graded{at}",
    }[finding.metric]


def _fall(suite: SuiteReport, finding: Finding) -> str:
    """The fall at the worst of the finding's lengths."""
    what = f"adherence to {ticked(finding.subject)}" if finding.subject else finding.metric
    cells = {n: rates for n, rates in _cells(suite, finding).items() if n in finding.lengths}
    worst = max(cells, key=lambda length: _gap(cells[length]), default=None)
    if worst is None or _gap(cells[worst]) <= 0:
        return f"{what} fell{at_lengths(finding.lengths)}"
    base, head = format_percent(cells[worst].base), format_percent(cells[worst].head)
    others = [format_tokens(length) for length in finding.lengths if length != worst]
    also = " and ".join(others) if len(others) < 3 else count_of(len(others), "other length")
    more = f" (also at {also})" if others else ""
    return f"{what} fell from {base} to {head}{at_lengths([worst])}{more}"


def _cells(suite: SuiteReport, finding: Finding) -> dict[int, Rates]:
    if finding.metric == "recall":
        return {FOCUSED: suite.focused_recall} | {row.length: row.recall for row in suite.lengths}
    if finding.subject:
        return {row.length: row.rules.get(finding.subject, Rates()) for row in suite.lengths}
    return {row.length: row.adherence for row in suite.lengths}


def _gap(rates: Rates) -> float:
    return 0.0 if rates.base is None or rates.head is None else rates.base - rates.head


def at_lengths(lengths: Sequence[int]) -> str:
    """The words to follow a verb, such as " at 8k tokens"."""
    if FOCUSED in lengths:
        return " with the evidence alone"
    names = [format_tokens(length) for length in sorted(lengths)]
    if len(names) > 2:
        return f" over {names[0]} to {names[-1]} tokens"
    return f" at {' and '.join(names)} tokens" if names else ""
