"""Where in a history each planted exchange goes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from context_rot.cases.exchanges import SizedExchange
from context_rot.core.golden import Plant, Probe
from context_rot.core.hashing import SeededRandom

Span = tuple[float, float]
SPANS: tuple[Span, ...] = ((0.0, 0.2), (0.4, 0.6), (0.8, 1.0))
_LONGEST_TOOL_LOOP = 0.2
# A plant moves by up to this share of a history so as not to part a question from its answer.
_DETOUR = 0.06


def within(span: Span, dice: SeededRandom) -> float:
    return span[0] + (span[1] - span[0]) * dice.below(1001) / 1000


def aim(probes: Sequence[Probe], dice: SeededRandom) -> list[tuple[float, Probe, Plant]]:
    """A depth for every plant. Probes take turns at the start, the middle and the end."""
    aims = []
    first = dice.below(len(SPANS))
    for turn, probe in enumerate(dice.shuffled(probes), first):
        # A probe with nothing to recall is an instruction, and those are given early.
        span = SPANS[turn % len(SPANS) if probe.expect else 0]
        stale, evidence, distractors = (
            [plant for plant in probe.plants if plant.part == part]
            for part in ("stale", "evidence", "distractor")
        )
        depths = sorted(within(span, dice) for _ in evidence)
        before, after = (0.0, min(depths, default=0.0)), (max(depths, default=0.0), 1.0)
        # Generated near misses lie on both sides, so that position does not give the answer away.
        sides = [(0.0, 1.0)] if probe.kind == "written" else [after, before]
        earlier = sorted(within(before, dice) for _ in stale)
        own = list(zip([*earlier, *depths], [*stale, *evidence], strict=True))
        for n, plant in enumerate(distractors):
            side = sides[n % len(sides)]
            own.insert(0 if side is before else len(own), (within(side, dice), plant))
        aims += [(depth, probe, plant) for depth, plant in own]
    return aims


def insert(
    parts: Sequence[SizedExchange], planted: Sequence[tuple[float, SizedExchange]]
) -> list[SizedExchange]:
    """`parts` with each planted one at an opening near its depth. Their order is kept."""
    offsets = [0, *accumulate(sized.tokens for sized in parts)]
    openings = _openings(parts, offsets)
    pauses = [index for index in openings if index == 0 or not _awaits_answer(parts[index - 1])]
    result = list(parts)
    latest = len(parts)
    # From the deepest, so that earlier indexes stay valid and equal depths keep their order.
    for depth, sized in sorted(planted, key=lambda pair: pair[0])[::-1]:
        target = depth * offsets[-1]
        index = _nearest(pauses, offsets, target)
        if abs(offsets[index] - target) > _DETOUR * offsets[-1]:
            index = _nearest(openings, offsets, target)
        latest = min(latest, index)
        result.insert(latest, sized)
    return result


def _nearest(indexes: Sequence[int], offsets: Sequence[int], target: float) -> int:
    after = bisect_left(indexes, target, key=offsets.__getitem__)
    neighbours = indexes[max(0, after - 1) : after + 1]
    return min(neighbours, key=lambda index: abs(offsets[index] - target))


def _awaits_answer(sized: SizedExchange) -> bool:
    last = sized.messages[-1]
    ending = last.text[-200:].lower()
    return last.role == "tool" or "?" in ending or "？" in ending or "please" in ending


def _openings(parts: Sequence[SizedExchange], offsets: list[int]) -> list[int]:
    """Where a user may speak: before a user's turn, or inside a tool loop too long to wait out."""
    turns = [index for index, sized in enumerate(parts) if sized.messages[0].role == "user"]
    openings = [0]
    for start, end in pairwise(sorted({0, *turns, len(parts)})):
        long = offsets[end] - offsets[start] > _LONGEST_TOOL_LOOP * offsets[-1]
        openings += range(start + 1 if long else end, end + 1)
    return openings
