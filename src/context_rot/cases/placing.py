"""Where in a history each planted exchange goes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from context_rot.cases.pieces import Piece
from context_rot.core.golden import Plant, Probe
from context_rot.core.hashing import Dice

Span = tuple[float, float]
SPANS: tuple[Span, ...] = ((0.0, 0.2), (0.4, 0.6), (0.8, 1.0))
_LONGEST_TOOL_LOOP = 0.2


def within(span: Span, dice: Dice) -> float:
    return span[0] + (span[1] - span[0]) * dice.below(1001) / 1000


def aim(probes: Sequence[Probe], dice: Dice) -> list[tuple[float, Probe, Plant]]:
    """A depth for every plant. Probes take turns at the start, the middle and the end."""
    aims = []
    first = dice.below(len(SPANS))
    for turn, probe in enumerate(dice.shuffled(probes), first):
        # A probe with nothing to recall is an instruction, and those are given early.
        span = SPANS[turn % len(SPANS) if probe.expect else 0]
        evidence = [plant for plant in probe.plants if plant.part == "evidence"]
        depths = sorted(within(span, dice) for _ in evidence)
        for plant in probe.plants:
            if plant.part != "evidence":
                latest = min(depths, default=0.0) if plant.part == "stale" else 1.0
                aims.append((within((0.0, latest), dice), probe, plant))
        aims += [(depth, probe, plant) for depth, plant in zip(depths, evidence, strict=True)]
    return aims


def insert(pieces: Sequence[Piece], planted: Sequence[tuple[float, Piece]]) -> list[Piece]:
    """`pieces` with each planted one at the opening nearest to its depth."""
    offsets = [0, *accumulate(piece.tokens for piece in pieces)]
    openings = _openings(pieces, offsets)
    places = [offsets[index] for index in openings]
    result = list(pieces)
    # From the deepest, so that earlier indexes stay valid and equal depths keep their order.
    for depth, piece in sorted(planted, key=lambda pair: pair[0])[::-1]:
        target = depth * offsets[-1]
        after = min(bisect_left(places, target), len(places) - 1)
        closer = after and target - places[after - 1] < places[after] - target
        result.insert(openings[after - 1 if closer else after], piece)
    return result


def _openings(pieces: Sequence[Piece], offsets: list[int]) -> list[int]:
    """Where a user may speak: before a user's turn, or inside a tool loop too long to wait out."""
    turns = [index for index, piece in enumerate(pieces) if piece.messages[0].role == "user"]
    openings = [0]
    for start, end in pairwise(sorted({0, *turns, len(pieces)})):
        long = offsets[end] - offsets[start] > _LONGEST_TOOL_LOOP * offsets[-1]
        openings += range(start + 1 if long else end, end + 1)
    return openings
