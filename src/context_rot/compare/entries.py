"""Turns each setup's results into its entry in the comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from context_rot.compare.model import CURRENT, Entry, VariantResult
from context_rot.compare.variant_result import judge
from context_rot.compare.variants import Variant
from context_rot.gate.results import Result, Unit, cost_unit, match_up
from context_rot.gate.verdict import Evidence
from context_rot.report.summary.suite import Measured


@dataclass(frozen=True)
class VariantRun:
    variant: Variant
    results: Sequence[Result] = ()
    failure: str | None = None


@dataclass(frozen=True)
class _WithSharedThreshold(Measured):
    """Results measured by the current setup's bar and cost unit, so that entries compare."""

    shared_bar: float | None
    shared_unit: Unit

    @cached_property
    def bar(self) -> float | None:
        return self.shared_bar

    @cached_property
    def unit(self) -> Unit:
        return self.shared_unit


def make_entries(current: Measured, runs: Sequence[VariantRun]) -> tuple[Entry, tuple[Entry, ...]]:
    own = [row.head for row in current.rows]
    unit = cost_unit(match_up((), [*own, *(result for one in runs for result in one.results)]))

    def entry(variant: Variant, results: Sequence[Result]) -> Entry:
        suite, rows = replace(current.suite, setup=variant.setup), match_up((), results)
        report = _WithSharedThreshold(suite, rows, current.effective_at, current.bar, unit).report(
            Evidence(basis="measurement")
        )
        largest = max(result.request_tokens for result in results)
        return Entry(variant.name, variant.changes, replace(report, cases=()), None, largest)

    def compared(one: VariantRun) -> Entry:
        if one.failure:
            return Entry(
                one.variant.name, one.variant.changes, None, VariantResult("failed", one.failure)
            )
        both = replace(current, rows=match_up(own, one.results))
        same = all(row.base and row.base.key == row.head.key for row in both.rows)
        deleted = {r.case.id for r in both.rows if r.head.deleted and r.base and r.base.success}
        standing = (
            VariantResult("same", "It sends the same requests as the current setup.")
            if same
            else judge(both.pairs, current.suite.budget, len(runs), deleted)
        )
        return replace(entry(one.variant, one.results), standing=standing)

    return entry(Variant(CURRENT, current.suite.setup, {}), own), tuple(map(compared, runs))
