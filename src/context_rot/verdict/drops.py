"""Is a fall in recall or adherence past its budget, and beyond noise?"""

import math
from collections.abc import Sequence

from context_rot.core.units import count_of
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.pairs import Pair, RateName, Round, at, comparable, losses, rate
from context_rot.verdict.stats import Sample, evidence, normal_below, p_positive
from context_rot.verdict.suspect import (
    FALSE_BLOCKS,
    ROUND,
    SLACK,
    FirstLook,
    Fresh,
    Suspect,
    ending,
    most_contexts,
    name_lengths,
)

# These three decide only when to stop paying for a suspect, never whether to block. They trade
# the calls spent on harmless changes against power; benchmarks/gate.py measures both.
_PATIENCE = 14.0
_POOLED_PATIENCE = 28.0
_LEAST_VARIANCE = 0.15


def suspect_drops(look: FirstLook, name: RateName) -> list["Drop"]:
    """One suspect for each length past the budget, and one for those lengths together."""
    budget = look.budget.recall_drop if name == "recall" else look.budget.adherence_drop
    by_length = {length: losses(at(look.pairs, length), name) for length in look.lengths}
    lengths = [n for n, lost in by_length.items() if lost.mean > budget + SLACK]
    scopes: list[tuple[int, ...]] = [(length,) for length in lengths]
    if len(lengths) > 1:
        # Stored replies picked these lengths, so they cannot also judge just these.
        scopes.append(tuple(lengths if look.base_runs else look.lengths))
    return [Drop(look, name, scope, budget) for scope in scopes]


class Drop(Suspect):
    def __init__(
        self, look: FirstLook, name: RateName, lengths: tuple[int, ...], budget: float
    ) -> None:
        self._look = look
        self._name: RateName = name
        self._lengths = lengths
        self._budget = budget
        self._pooled = len(lengths) > 1
        self._first = losses(look.pairs if self._pooled else at(look.pairs, *lengths), name)

    @property
    def shares(self) -> int:
        return len(self._lengths)

    def wants(self, fresh: Fresh) -> Round:
        done = min(fresh.contexts.get(length, 0) for length in self._lengths)
        # Rounds grow, so that a long confirmation is not a long queue of small ones.
        each = max(math.ceil(ROUND / 2 / len(self._lengths)), done // 4)
        left = {n: self._look.most_contexts - fresh.contexts.get(n, 0) for n in self._lengths}
        return Round({n: min(each, room) for n, room in left.items()}, frozenset({self._name}))

    def review(self, fresh: Fresh, threshold: float) -> None:
        if not self._look.base_runs:
            self.status = self._judge_stored(threshold)
            return
        lost = losses(at(fresh.pairs, *self._lengths), self._name)
        past_budget = lost.mean > self._budget + SLACK
        if past_budget and evidence(total for total, _ in lost.clusters) >= threshold:
            self.status = "confirmed"
        elif not past_budget and self._faded(lost):
            self.status = "cleared"
        elif not any(self.wants(fresh).contexts.values()):
            self.status = "cleared" if lost.count and not past_budget else "inconclusive"

    def _judge_stored(self, threshold: float) -> Status:
        p = p_positive(self._first)
        # Every length had its chance to be picked, not only those that were.
        chances = max(threshold, 2 * len(self._look.lengths) / self.shares / FALSE_BLOCKS)
        if self._first.mean <= self._budget + SLACK or p > 0.02:
            return "cleared"
        return "confirmed" if p < 1 / chances else "inconclusive"

    def _faded(self, lost: Sample) -> bool:
        """Whether net losses have fallen too far behind those of a drop worth finding."""
        if not lost.count:
            return False
        pace = _pace(self._budget, self._pooled)
        variance = max(lost.variance, _LEAST_VARIANCE) if len(lost.clusters) > 3 else 0.25
        # The first look counts for little when it is high: drift inflates it.
        credit = min(self._first.total - pace * self._first.count, 2.0)
        allowance = (_POOLED_PATIENCE if self._pooled else _PATIENCE) * variance
        return credit + lost.total - pace * lost.count < -allowance

    def likely(self, fresh: Fresh) -> bool:
        pairs = at([*self._look.pairs, *fresh.pairs], *self._lengths)
        lost = losses(pairs, self._name)
        return lost.mean > self._budget and p_positive(lost) < 0.1

    def _culprits(self, fresh: Fresh) -> tuple[int, ...]:
        """A drop confirmed over several lengths need not be at each of them."""

        def shows_it(length: int) -> bool:
            again = at(fresh.pairs, length)
            both = losses([*at(self._look.pairs, length), *again], self._name)
            lost = losses(again, self._name) if again else both
            return lost.mean > self._budget and p_positive(both) < 0.05

        return tuple(filter(shows_it, self._lengths)) or self._lengths

    def finding(self, fresh: Fresh, status: Status) -> Finding:
        lengths = self._culprits(fresh) if status == "confirmed" else self._lengths
        pairs: Sequence[Pair] = comparable(at(fresh.pairs, *lengths), self._name)
        source = f"on {count_of(len(pairs), 'fresh pair')}"
        if not pairs or status in ("untested", "out_of_budget"):
            pairs = comparable(at(self._look.pairs, *lengths), self._name)
            source = "at first look" if self._look.base_runs else "against the stored replies"
        base, head = rate(pairs, "base", self._name).mean, rate(pairs, "head", self._name).mean
        verb = "fell" if status == "confirmed" else "went"
        message = (
            f"{self._name.capitalize()} at {name_lengths(lengths)} {verb} from {base:.0%}"
            f" to {head:.0%} {source}; the budget is {self._budget * 100:g} points.{ending(status)}"
        )
        return Finding(self._name, status, message, lengths, "", base, head, len(pairs))


def _pace(budget: float, pooled: bool) -> float:
    """Half of the smallest drop that is worth paying to confirm."""
    return max(budget, 0.05) + (0.0 if pooled else 0.05)


def detectable_drop(
    recall: float,
    cases: int,
    contexts: int,
    budget: float,
    *,
    design_effect: float = 1.0,
    affordable_contexts: int | None = None,
) -> float | None:
    """The smallest drop at one length that is blocked 4 times in 5, by a normal approximation."""
    limit = most_contexts(contexts)
    fresh = limit if affordable_contexts is None else min(limit, affordable_contexts)
    # Evidence can at most double with each context, and has to reach 100.
    if not cases or fresh < 8:
        return None
    pairs = fresh * cases / contexts
    for points in range(1, math.floor(recall * 100 + SLACK) + 1):
        drop = points / 100
        after = recall - drop
        variance = max(recall * (1 - recall) + after * (1 - after), 0.01) * design_effect
        suspected = normal_below(
            (drop * cases - math.floor(budget * cases + SLACK) - 0.5) / math.sqrt(cases * variance)
        )
        pursued = 1 - math.exp(-2 * _PATIENCE * max(0.0, drop - _pace(budget, pooled=False)) - 0.5)
        noise = math.sqrt(pairs * (variance + drop * drop * cases / contexts))
        confirmed = normal_below(drop * pairs / noise - 3.0)
        if suspected * pursued * confirmed >= 0.8:
            return drop
    return None
