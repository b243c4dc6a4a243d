"""One suite's results as its part of the report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from context_rot.config.settings import Suite
from context_rot.core.units import FOCUSED, format_tokens
from context_rot.gate.diagnosis import diagnose
from context_rot.gate.pairs import Pair, Side
from context_rot.gate.results import Row, Unit, cost_unit, to_pairs
from context_rot.gate.verdict import Evidence, decide
from context_rot.report.model import Amounts, LengthRow, Names, SuiteReport
from context_rot.report.summary import probes
from context_rot.report.summary.lengths import effective, length_row
from context_rot.report.summary.rates import SIDES, adherence, rates, recall, results

MOST_ERRORS = 0.05


@dataclass(frozen=True)
class Measured:
    """A suite's initial run: the focused control and every length."""

    suite: Suite
    rows: Sequence[Row]
    effective_at: float

    @cached_property
    def unit(self) -> Unit:
        return cost_unit(self.rows)

    @cached_property
    def pairs(self) -> list[Pair]:
        full = (row for row in self.rows if row.case.length != FOCUSED)
        return to_pairs(full, self.suite.rules, self.unit)

    @cached_property
    def _graded(self) -> list[Row]:
        """The rows without errors; given a base, only those that both sides answered."""
        graded = [row for row in self.rows if not row.error]
        return [row for row in graded if row.base] if self.compared else graded

    @cached_property
    def compared(self) -> bool:
        return any(row.base for row in self.rows if row.case.length != FOCUSED)

    @cached_property
    def _focused(self) -> list[Row]:
        return [row for row in self._graded if row.case.length == FOCUSED]

    @cached_property
    def _full(self) -> list[Row]:
        return [row for row in self._graded if row.case.length != FOCUSED]

    @cached_property
    def bar(self) -> float | None:
        """The recall that a length must hold. Base sets it, or a worse head would lower it."""
        focused = rates(self._focused, recall)
        reference = focused.head if focused.base is None else focused.base
        return None if reference is None else self.effective_at * reference

    @cached_property
    def failure(self) -> str | None:
        """Why these results can bear no verdict, if they cannot."""
        for length in (*self.suite.lengths, FOCUSED):
            place = f"at {format_tokens(length)}" if length else "of the focused control"
            rows = [row for row in self.rows if row.case.length == length]
            if problem := too_many_errors(rows, place):
                return problem
        answered = [row.head.outcome for row in self._full if row.head.reply.stop != "overflow"]
        new_overflow = any(r.base and r.base.reply.stop != "overflow" for r in self._full)
        if not answered and not new_overflow:
            return (
                "The model rejected every request as too long. Use shorter `lengths`, or a lower"
                " `params.max_tokens` if the server counts that against its window."
            )
        if answered and all(o.recall is None and o.adherence is None for o in answered):
            return "No reply could be graded: no `expect`, check or rule applied to any of them."
        return None

    def report(self, evidence: Evidence, sessions: int | None = None) -> SuiteReport:
        """The suite's report from its results alone. The caller adds what it knows of setups."""
        errors = Counter(row.case.length for row in self.rows if row.error)
        lengths = tuple(
            length_row(length, self._graded, errors[length], self.unit, self.suite.budget, sessions)
            for length in self.suite.lengths
        )
        findings = evidence.findings
        head_full, head_focused = results(self._full, "head"), results(self._focused, "head")
        return SuiteReport(
            verdict=decide(evidence).verdict,
            base_state="current" if self.compared else "none",
            model=Names(head=self.suite.setup.model.label),
            effective_context=effective(lengths, None if self.failure else self.bar, findings),
            lengths=lengths,
            recall=rates(self._full, recall),
            adherence=rates(self._full, adherence),
            cost=Amounts(*(_mean_cost(lengths, side) for side in SIDES)),
            cost_unit=self.unit,
            focused_recall=rates(self._focused, recall),
            findings=tuple(findings),
            sessions=sessions,
            config_line=self.suite.where.line,
            model_version=Names(*(model_versions(self._graded, side) for side in SIDES)),
            kinds=probes.kind_rows(self._full, self._focused),
            failure_reasons=probes.failure_reasons(self._full),
            diagnoses=tuple(diagnose(probes.observations(head_full, head_focused))),
            compactions=probes.compaction_rows(self._full),
            broken_probes=probes.name_probes(results(self._focused, "base") or head_focused, False),
            cases=tuple(probes.case_row(self.suite.name, row) for row in self.rows),
        )


def model_versions(rows: Sequence[Row], side: Side) -> str | None:
    versions = {result.reply.model_version for result in results(rows, side)}
    return ", ".join(sorted(filter(None, versions))) or None


def too_many_errors(rows: Sequence[Row], place: str) -> str | None:
    failed = [row for row in rows if row.error]
    if len(failed) <= MOST_ERRORS * len(rows):
        return None
    outcomes = (result.outcome for side in SIDES for result in results(failed, side))
    why = Counter(outcome.why[0] for outcome in outcomes if outcome.error).most_common(1)[0][0]
    return f"{len(failed)} of {len(rows)} cases {place} could not be measured. {why}"


def _mean_cost(lengths: Sequence[LengthRow], side: Side) -> float | None:
    """Mean cost at the lengths that both sides fit, or an overflow would read as a saving."""
    shared = [row for row in lengths if None not in (row.cost.base, row.cost.head)] or lengths
    costs = [cost for row in shared if (cost := getattr(row.cost, side)) is not None]
    return fmean(costs) if costs else None
