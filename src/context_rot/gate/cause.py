"""Finds which parts of a blocked change cause its loss, by bisection. The caller runs the cases."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

_P = TypeVar("_P")
Harmful = Callable[[Sequence[_P]], Awaitable[bool]]
"""Whether the base with just these parts shows the loss."""

_BATCH = 6
_ODDS = math.log(150)
# A rate measured as 0 or 1 would let a single stray reply decide.
_SUREST = 0.96


class OutOfCallsError(Exception):
    """The search has used all the calls that it may."""


@dataclass(frozen=True)
class BisectionResult(Generic[_P]):
    parts: Sequence[_P]
    """The fewest parts that were shown to cause the loss together."""
    finished: bool = True
    """If not, fewer of them might still do so."""
    others_too: bool = False
    """The rest of the change shows the loss as well."""


async def narrow(parts: Sequence[_P], harmful: Harmful[_P]) -> BisectionResult[_P]:
    """Find the fewest of `parts` that are harmful, given that all together are."""
    found = parts
    try:
        while smaller := await _harmful_half(found, harmful):
            found = smaller
    except OutOfCallsError:
        return BisectionResult(found, finished=False)
    with suppress(OutOfCallsError):
        # No half does it, but each half may hold parts that are not needed.
        for spare in list(found):
            fewer = [part for part in found if part != spare]
            found = fewer if len(fewer) > 1 and await harmful(fewer) else found
    rest = [part for part in parts if part not in found]
    try:
        return BisectionResult(found, others_too=bool(rest) and await harmful(rest))
    except OutOfCallsError:
        return BisectionResult(found)


async def _harmful_half(parts: Sequence[_P], harmful: Harmful[_P]) -> Sequence[_P]:
    """Split by position, then alternately, which keeps other parts together and asks again."""
    middle = len(parts) // 2
    halves = (parts[:middle], parts[middle:], parts[::2], parts[1::2]) if middle else ()
    for half in halves:
        # A single part will be named, so it must show the loss twice.
        if await harmful(half) and (len(half) > 1 or await harmful(half)):
            return half
    return ()


class SequentialTest(Generic[_P]):
    """Wald's test of whether some parts score like head or like the base, within a call limit."""

    def __init__(
        self,
        base: float,
        head: float,
        calls: int,
        ask: Callable[[Sequence[_P], int], Awaitable[Sequence[bool]]],
    ) -> None:
        """`base` and `head` are success rates. `ask` runs so many new cases on some parts."""
        base, head = (min(max(rate, 1 - _SUREST), _SUREST) for rate in (base, head))
        self._weights = {True: math.log(head / base), False: math.log((1 - head) / (1 - base))}
        self._ask = ask
        self._calls = calls if head < base else 0

    async def __call__(self, parts: Sequence[_P]) -> bool:
        evidence = 0.0
        while abs(evidence) < _ODDS:
            if self._calls < _BATCH:
                raise OutOfCallsError
            self._calls -= _BATCH
            evidence += sum(self._weights[success] for success in await self._ask(parts, _BATCH))
        return evidence > 0
