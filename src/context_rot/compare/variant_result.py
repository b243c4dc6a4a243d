"""Decides whether a variant holds recall. The burden of proof is on the variant."""

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from context_rot.compare.bounds import PairedCounts
from context_rot.compare.model import VariantResult
from context_rot.config.settings import Budget
from context_rot.core.units import count_of, format_tokens
from context_rot.gate.candidate import EPSILON
from context_rot.gate.pairs import Pair, RateName, at, losses, rate

# The chance of wrongly passing any variant at all, shared out among those tried.
_RISK = 0.05
_MORE_SAMPLES = (1.5, 2, 3, 4, 6, 8, 12, 16, 24)
_RATES: tuple[RateName, ...] = ("recall", "adherence")


def judge(
    pairs: Sequence[Pair], budget: Budget, tried: int, deleted: Set[str] = frozenset()
) -> VariantResult:
    """Decide how a variant fares against the current setup.

    `pairs` have the current setup as base. `tried` counts the variants. `deleted` are the cases
    that the variant lost because their evidence was not in its request.
    """
    tail = _RISK / tried
    overall = PairedCounts.of(losses(pairs, "recall"))
    if not overall.cases:
        return VariantResult(
            "unclear", "No probe has an `expect`, so there is no recall to compare."
        )
    most, least = overall.most_loss(tail), overall.least_loss(tail)
    found = VariantResult("unclear", "", -overall.loss, (-most, -least))
    gone = sum(pair.case in deleted for pair in pairs)
    why = f" It deletes {count_of(gone, 'fact')} that the current setup recalls." * bool(gone)
    if harm := next(_harms(pairs, budget, tail, deleted), None):
        return replace(found, status="worse", reason=harm + why)
    if drop := next(_drops(pairs, budget), None):
        doubt = f".{why} Whether it loses more is not shown." if gone else ", which may be noise."
        return replace(found, reason=f"It lost {drop.words}{doubt}")
    if most < 0:
        return replace(found, status="better", reason=f"It recalls {_points(-overall.loss)} more.")
    if rate(pairs, "base", "recall").mean <= budget.recall_drop:
        return replace(found, reason="The current setup recalls too little for a loss to show.")
    if most <= budget.recall_drop:
        return replace(
            found, status="holds", reason=f"It loses at most {_points(most)} of recall.{why}"
        )
    reason = f"It could lose {_points(most)} of recall; the budget is {budget.recall_drop * 100:g}."
    needed = _samples_needed(overall, pairs, budget, tail)
    return replace(found, reason=reason + why, samples_needed=needed)


class _Drop(NamedTuple):
    counts: PairedCounts
    words: str
    recalls: Sequence[Pair]
    """For a drop in recall, the cases that it is over."""


def _drops(pairs: Sequence[Pair], budget: Budget) -> Iterator[_Drop]:
    """Each drop seen past its budget. A mean would hide one at one length."""
    lengths = sorted({pair.length for pair in pairs}, reverse=True)
    places = [(f"at {format_tokens(length)}", at(pairs, length)) for length in lengths]
    for name, allowed in zip(_RATES, (budget.recall_drop, budget.adherence_drop), strict=True):
        for place, there in (*places, ("over all lengths", list(pairs))):
            lost = losses(there, name)
            # Few cases may apply, and then a single slip would pass any budget.
            if lost.mean > allowed + EPSILON and lost.total > 1:
                words = f"{_points(lost.mean)} of {name} {place}"
                recalls = [p for p in there if name == "recall" and p.head.recall is not None]
                yield _Drop(PairedCounts.of(lost), words, recalls)


def _harms(pairs: Sequence[Pair], budget: Budget, tail: float, deleted: Set[str]) -> Iterator[str]:
    if new := sum(p.head.overflow and not (p.base and p.base.overflow) for p in pairs):
        yield f"It overflows on {count_of(new, 'request')} where the current setup does not."
    looks = len({pair.length for pair in pairs}) + 1
    for counts, words, recalls in _drops(pairs, budget):
        # A fact that was not sent is lost for certain, however few the cases.
        gone = sum(pair.case in deleted for pair in recalls)
        certain = gone > budget.recall_drop * len(recalls) + EPSILON
        if certain or counts.least_loss(tail / looks) > 0:
            yield f"It loses {words}."


def _samples_needed(
    overall: PairedCounts, pairs: Sequence[Pair], budget: Budget, tail: float
) -> int | None:
    samples = len(at(pairs, pairs[0].length))
    for factor in _MORE_SAMPLES:
        if overall.times(factor).most_loss(tail) <= budget.recall_drop:
            return math.ceil(samples * factor / 10) * 10
    return None


def _points(share: float) -> str:
    points = f"{share * 100:.{0 if share >= 0.1 else 1}f}".removesuffix(".0")
    return f"{points} point{'' if points == '1' else 's'}"
