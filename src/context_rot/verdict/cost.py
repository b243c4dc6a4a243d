"""Has the mean cost of a request risen past its budget?"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from context_rot.core.units import count_of
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.pairs import Pair, Round
from context_rot.verdict.stats import Sample, evidence, p_positive
from context_rot.verdict.suspect import SLACK, FirstLook, Fresh, Suspect, ending


@dataclass(frozen=True)
class _Costs:
    """Means over the ladder, each length weighing the same."""

    base: float
    head: float
    input_rise: float
    rises: Sample

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "_Costs":
        # A rejected request costs nothing, which is no saving.
        both = [(p, p.base) for p in pairs if p.base and not (p.base.overflow or p.head.overflow)]
        lengths = [[(p, b) for p, b in both if p.length == n] for n in {p.length for p, _ in both}]
        if not lengths:
            return cls(0.0, 0.0, 0.0, Sample.of([]))
        return cls(
            fmean(fmean(b.cost for _, b in row) for row in lengths),
            fmean(fmean(p.head.cost for p, _ in row) for row in lengths),
            fmean(fmean(p.head.input_cost - b.input_cost for p, b in row) for row in lengths),
            Sample.of((p.cluster, _sign(p.head.cost - b.cost)) for p, b in both),
        )

    def past(self, budget: float) -> bool:
        return self.base > 0 and self.head / self.base - 1 > budget + SLACK


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def suspect_cost(look: FirstLook) -> list["Cost"]:
    return [Cost(look)] if _Costs.of(look.pairs).past(look.budget.cost_increase) else []


class Cost(Suspect):
    def __init__(self, look: FirstLook) -> None:
        self._look = look
        self._budget = look.budget.cost_increase

    def wants(self, fresh: Fresh) -> Round:
        return Round(dict.fromkeys(self._look.lengths, 1), frozenset({"cost"}))

    def review(self, fresh: Fresh, threshold: float) -> None:
        done = min(fresh.contexts.get(length, 0) for length in self._look.lengths)
        if self._look.base_runs and not done:
            return
        costs = _Costs.of(fresh.pairs if self._look.base_runs else self._look.pairs)
        # Input is counted, not sampled: only a rise that needs longer replies can be noise.
        certain = costs.input_rise > self._budget * costs.base
        if not costs.past(self._budget):
            self.status = "cleared" if costs.rises.count else "inconclusive"
        elif certain or evidence(total for total, _ in costs.rises.clusters) >= threshold:
            self.status = "confirmed"
        elif not self._look.base_runs or done >= self._look.most_contexts // 2:
            self.status = "inconclusive"

    def likely(self, fresh: Fresh) -> bool:
        return p_positive(_Costs.of([*self._look.pairs, *fresh.pairs]).rises) < 0.1

    def finding(self, fresh: Fresh, status: Status) -> Finding:
        costs = _Costs.of(fresh.pairs)
        source = f"on {count_of(costs.rises.count, 'fresh pair')}"
        if not costs.base or status in ("untested", "out_of_budget"):
            costs, source = _Costs.of(self._look.pairs), "at first look"
        change = costs.head / costs.base - 1
        message = (
            f"The cost of a request {'rose' if change > 0 else 'fell'} by {abs(change):.0%}"
            f" {source}; the budget is a rise of {self._budget * 100:g}%.{ending(status)}"
        )
        lengths = tuple(self._look.lengths)
        return Finding(
            "cost", status, message, lengths, "", costs.base, costs.head, costs.rises.count
        )
