"""Whether a variant holds recall: the burden of proof is on the variant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from context_rot.compare.bounds import Paired
from context_rot.compare.model import Standing
from context_rot.core.settings import Budget
from context_rot.core.units import count_of, format_tokens
from context_rot.verdict.pairs import Pair, RateName, at, losses, rate
from context_rot.verdict.suspect import SLACK

# The chance of wrongly passing any variant at all, shared out among those tried.
_RISK = 0.05
_MORE_SAMPLES = (1.5, 2, 3, 4, 6, 8, 12, 16, 24)
_RATES: tuple[RateName, ...] = ("recall", "adherence")


def judge(pairs: Sequence[Pair], budget: Budget, tried: int) -> Standing:
    """`pairs` have the current setup as base. `tried` counts the variants."""
    tail = _RISK / tried
    overall = Paired.of(losses(pairs, "recall"))
    if not overall.cases:
        return Standing("unclear", "No probe has an `expect`, so there is no recall to compare.")
    most, least = overall.most_loss(tail), overall.least_loss(tail)
    found = Standing("unclear", "", -overall.loss, (-most, -least))
    if harm := next(_harms(pairs, budget, tail), None):
        return replace(found, status="worse", reason=harm)
    if drop := next(_drops(pairs, budget), None):
        return replace(found, reason=f"It lost {drop[1]}, which may be noise.")
    if most < 0:
        return replace(found, status="better", reason=f"It recalls {_points(-overall.loss)} more.")
    if rate(pairs, "base", "recall").mean <= budget.recall_drop:
        return replace(found, reason="The current setup recalls too little for a loss to show.")
    if most <= budget.recall_drop:
        return replace(found, status="holds", reason=f"It loses at most {_points(most)} of recall.")
    reason = f"It could lose {_points(most)} of recall; the budget is {budget.recall_drop * 100:g}."
    needed = _samples_needed(overall, pairs, budget, tail)
    return replace(found, reason=reason, samples_needed=needed)


def _drops(pairs: Sequence[Pair], budget: Budget) -> Iterator[tuple[Paired, str]]:
    """Each drop seen past its budget, with words for it. A mean would hide one at one length."""
    lengths = sorted({pair.length for pair in pairs}, reverse=True)
    places = [(f"at {format_tokens(length)}", at(pairs, length)) for length in lengths]
    for name, allowed in zip(_RATES, (budget.recall_drop, budget.adherence_drop), strict=True):
        for place, there in (*places, ("over all lengths", list(pairs))):
            lost = losses(there, name)
            # Few cases may apply, and then a single slip would pass any budget.
            if lost.mean > allowed + SLACK and lost.total > 1:
                yield Paired.of(lost), f"{_points(lost.mean)} of {name} {place}"


def _harms(pairs: Sequence[Pair], budget: Budget, tail: float) -> Iterator[str]:
    if new := sum(p.head.overflow and not (p.base and p.base.overflow) for p in pairs):
        yield f"It overflows on {count_of(new, 'request')} where the current setup does not."
    looks = len({pair.length for pair in pairs}) + 1
    for paired, words in _drops(pairs, budget):
        if paired.least_loss(tail / looks) > 0:
            yield f"It loses {words}."


def _samples_needed(
    overall: Paired, pairs: Sequence[Pair], budget: Budget, tail: float
) -> int | None:
    samples = len(at(pairs, pairs[0].length))
    for factor in _MORE_SAMPLES:
        if overall.times(factor).most_loss(tail) <= budget.recall_drop:
            return math.ceil(samples * factor / 10) * 10
    return None


def _points(share: float) -> str:
    points = f"{share * 100:.{0 if share >= 0.1 else 1}f}".removesuffix(".0")
    return f"{points} point{'' if points == '1' else 's'}"
