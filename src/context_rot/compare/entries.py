"""From each setup's results to its entry, all on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from context_rot.compare.model import CURRENT, Entry, Standing
from context_rot.compare.standing import judge
from context_rot.compare.variants import Variant
from context_rot.summary.results import Result, Unit, cost_unit, match_up
from context_rot.summary.suite import Measured


@dataclass(frozen=True)
class Tried:
    variant: Variant
    results: Sequence[Result] = ()
    failure: str | None = None


@dataclass(frozen=True)
class _OnOneScale(Measured):
    """A weaker setup must not lower its own bar, and dollars do not compare with tokens."""

    shared_bar: float | None
    shared_unit: Unit

    @cached_property
    def bar(self) -> float | None:
        return self.shared_bar

    @cached_property
    def unit(self) -> Unit:
        return self.shared_unit


def make_entries(current: Measured, tried: Sequence[Tried]) -> tuple[Entry, tuple[Entry, ...]]:
    own = [row.head for row in current.rows]
    unit = cost_unit(match_up((), [*own, *(result for one in tried for result in one.results)]))

    def entry(variant: Variant, results: Sequence[Result]) -> Entry:
        suite, rows = replace(current.suite, setup=variant.setup), match_up((), results)
        report = _OnOneScale(suite, rows, current.effective_at, current.bar, unit).report()
        largest = max(result.request_tokens for result in results)
        return Entry(variant.name, variant.changes, replace(report, cases=()), None, largest)

    def compared(one: Tried) -> Entry:
        if one.failure:
            return Entry(
                one.variant.name, one.variant.changes, None, Standing("failed", one.failure)
            )
        both = replace(current, rows=match_up(own, one.results))
        same = all(row.base and row.base.key == row.head.key for row in both.rows)
        standing = (
            Standing("same", "It sends the same requests as the current setup.")
            if same
            else judge(both.pairs, current.suite.budget, len(tried))
        )
        return replace(entry(one.variant, one.results), standing=standing)

    return entry(Variant(CURRENT, current.suite.setup, {}), own), tuple(map(compared, tried))
