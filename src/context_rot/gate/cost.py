"""The test of whether the mean cost of a request rose past its budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from statistics import fmean

from context_rot.core.hashing import digest
from context_rot.core.units import count_of
from context_rot.gate.candidate import (
    EPSILON,
    ROUND_SIZE,
    Candidate,
    InitialRun,
    NewResults,
    status_note,
)
from context_rot.gate.findings import Finding, Status
from context_rot.gate.pairs import Pair, Repeat, Round, Source
from context_rot.gate.repeats import MOST_REPEATS
from context_rot.gate.stats import Sample, e_value, p_positive


@dataclass(frozen=True)
class _Costs:
    """Mean costs over all lengths, each length weighing the same."""

    base: float
    head: float
    input_rise: float
    rises: Sample

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "_Costs":
        both = [(p, p.base) for p in pairs if p.base and _answered(p)]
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
        return self.base > 0 and self.head / self.base - 1 > budget + EPSILON

    def input_past(self, budget: float) -> bool:
        """Input is counted, not sampled: only a rise that needs longer replies can be noise."""
        return self.input_rise > budget * self.base


def _answered(pair: Pair) -> bool:
    """Whether both sides answered. A rejected request costs nothing, which is no saving."""
    return pair.base is not None and not (pair.base.overflow or pair.head.overflow)


def _rise(pair: Pair) -> float:
    return pair.head.cost - pair.base.cost if pair.base and _answered(pair) else 0.0


def _sign(value: float) -> int:
    return (value > 0) - (value < 0)


def cost_candidates(initial: InitialRun) -> list[Candidate]:
    costs, budget = _Costs.of(initial.pairs), initial.budget.cost_increase
    if not costs.past(budget):
        return []
    costly = [pair for pair in initial.pairs if _rise(pair) > 2 * (costs.head - costs.base)]
    if costly and initial.base_runs and not costs.input_past(budget):
        return [CostRise(initial), CostlyCases(initial, costly)]
    return [CostRise(initial)]


class CostRise(Candidate):
    """A rise in the mean cost, tested on new contexts."""

    def __init__(self, initial: InitialRun) -> None:
        self._initial = initial
        self._budget = initial.budget.cost_increase

    def wants(self, new: NewResults) -> Round:
        return Round({Source(n): 1 for n in self._initial.lengths}, frozenset({("cost", "")}))

    def review(self, new: NewResults, threshold: float) -> None:
        initial = self._initial
        done = min(map(new.asked, initial.lengths))
        if initial.base_runs and not done:
            return
        costs = _Costs.of(new.at(*initial.lengths) if initial.base_runs else initial.pairs)
        evidence = e_value(total for total, _ in costs.rises.clusters)
        if not costs.past(self._budget):
            # A few contexts that come out just inside the budget may have been lucky.
            if done >= ROUND_SIZE or not costs.past(self._budget / 2):
                self.status = "cleared" if costs.rises.count else "inconclusive"
        elif costs.input_past(self._budget) or evidence >= threshold:
            self.status = "confirmed"
        elif not initial.base_runs or done >= initial.most_contexts // 2:
            self.status = "inconclusive"

    def likely(self, new: NewResults) -> bool:
        pairs = [*self._initial.pairs, *new.at(*self._initial.lengths)]
        return p_positive(_Costs.of(pairs).rises) < 0.1

    def finding(self, new: NewResults, status: Status) -> Finding:
        first = costs = _Costs.of(self._initial.pairs)
        again, figures = _Costs.of(new.at(*self._initial.lengths)), ""
        if again.base and status not in ("untested", "out_of_budget"):
            costs = again
            figures = f", and {_change(again)} on {count_of(again.rises.count, 'new case')}"
        message = (
            f"The cost of a request {_change(first)} in the initial run{figures};"
            f" the budget is a rise of {self._budget * 100:g}%.{status_note(status)}"
        )
        lengths = tuple(self._initial.lengths)
        return Finding(
            "cost", status, message, lengths, "", costs.base, costs.head, costs.rises.count
        )


def _change(costs: _Costs) -> str:
    change = costs.head / costs.base - 1
    return f"{'rose' if change > 0 else 'fell'} by {abs(change):.0%}"


class CostlyCases(Candidate):
    """A rise that comes from a few cases. New contexts would miss them, so they are repeated."""

    def __init__(self, initial: InitialRun, costly: Sequence[Pair]) -> None:
        self._initial = initial
        self._budget = initial.budget.cost_increase
        self._costly = {pair.case: pair for pair in costly}
        turns = islice(cycle(sorted(self._costly, key=digest)), MOST_REPEATS)
        self._repeats = [Repeat(case, number) for number, case in enumerate(turns)]

    def _repeated(self, new: NewResults) -> list[tuple[Pair, Pair]]:
        """Each repeat that was answered, after its case in the initial run."""
        found = ((self._costly[r.case], new.repeats.get(r)) for r in self._repeats)
        return [(first, again) for first, again in found if again and _answered(again)]

    def _costs(self, new: NewResults) -> _Costs:
        """The initial run's costs, with only as much of the costly cases' rise as came again."""
        repeated = self._repeated(new)
        before = sum(_rise(first) for first, _ in repeated)
        gone = 1 - sum(_rise(again) for _, again in repeated) / before if repeated else 0.0
        return _Costs.of(
            [
                replace(pair, head=replace(pair.head, cost=pair.head.cost - gone * _rise(pair)))
                if pair.case in self._costly
                else pair
                for pair in self._initial.pairs
            ]
        )

    def wants(self, new: NewResults) -> Round:
        left = [repeat for repeat in self._repeats if repeat not in new.repeats]
        return Round(repeats=tuple(left[:ROUND_SIZE]))

    def review(self, new: NewResults, threshold: float) -> None:
        repeated = self._repeated(new)
        rises = Sample.of((again.cluster, _sign(_rise(again))) for _, again in repeated)
        if not self._costs(new).past(self._budget):
            if len(repeated) >= 2 * ROUND_SIZE:
                self.status = "cleared"
        elif e_value(total for total, _ in rises.clusters) >= threshold:
            self.status = "confirmed"
        if not self.status and not self.wants(new).repeats:
            self.status = "inconclusive"

    def likely(self, new: NewResults) -> bool:
        return bool(self._repeated(new)) and self._costs(new).past(self._budget)

    def finding(self, new: NewResults, status: Status) -> Finding:
        repeated, costs = self._repeated(new), self._costs(new)
        again = sum(_rise(again) > _rise(first) / 2 for first, again in repeated)
        message = (
            f"The cost of a request {_change(_Costs.of(self._initial.pairs))} in the initial run,"
            f" with the largest rises in {count_of(len(self._costly), 'case')}, such as"
            f" `{max(self._costly.values(), key=_rise).case}`; the budget is a rise of"
            f" {self._budget * 100:g}%."
        )
        if repeated:
            message += f" Those were costly again in {again} of {len(repeated)} repeats."
        lengths = tuple(self._initial.lengths)
        message += status_note(status)
        return Finding("cost", status, message, lengths, "", costs.base, costs.head, len(repeated))
