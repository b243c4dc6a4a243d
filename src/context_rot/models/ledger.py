"""Enforces the spending cap by reserving each attempt's worst-case cost before it is sent."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from context_rot.core.errors import CapReachedError
from context_rot.core.units import format_tokens, format_usd
from context_rot.models.prices import Pricing
from context_rot.models.spend import Cap, Spend

OUTPUT_CEILING = 128_000
MIN_LIMIT = 256
_USUAL_LIMIT = 8_192


@dataclass(frozen=True)
class Amount:
    usd: float = 0.0
    tokens: float = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.usd + other.usd, self.tokens + other.tokens)

    def __mul__(self, times: float) -> "Amount":
        return Amount(self.usd * times, self.tokens * times)

    def less(self, other: "Amount") -> "Amount":
        return Amount(max(0.0, self.usd - other.usd), max(0, self.tokens - other.tokens))

    def covers(self, other: "Amount") -> bool:
        return other.usd <= self.usd and other.tokens <= self.tokens


@dataclass(frozen=True)
class Hold:
    """The part of the cap that is reserved for one attempt."""

    amount: Amount
    input: int
    output: int
    """The most output tokens that it pays for."""
    imposed: bool = False
    """Whether `output` is the cap's own limit, which must be sent with the request."""


@dataclass(frozen=True)
class UsageBound:
    """Upper bounds on the tokens that one attempt could use."""

    pricing: Pricing
    input: int
    likely_input: int
    """A lower bound than `input` to fall back on, for a request that runs alone."""
    output: int
    """The model's own limit, or the ceiling if it has none."""
    limits: range = range(0)
    """The output limits that may be imposed if `output` cannot be had."""
    prefer_limit: bool = False
    """Whether to take such a limit rather than wait for room."""
    limit_always: bool = False
    """Whether to take one even when there is room."""
    likely_output: int | None = None
    """A lower bound than `output` to fall back on, for a server that obeys no limit."""
    alone: bool = False
    """Whether these bounds may be wrong, so that no other request may be in flight."""
    counts_tokens: bool = True
    """Whether the cap on tokens covers this request."""
    least_usd: float = 0.0

    def hold(self, input_tokens: int, limit: int | None = None) -> Hold:
        reading, writing = self.pricing.max_rates(input_tokens)
        output = limit or self.output
        tokens = input_tokens + output if self.counts_tokens else 0
        amount = Amount(max(self.least_usd, input_tokens * reading + output * writing), tokens)
        return Hold(amount, input_tokens, output, imposed=limit is not None)

    def output_for(self, money: Amount, input_tokens: int) -> float:
        """How many output tokens `money` buys."""
        _, writing = self.pricing.max_rates(input_tokens)
        tokens = money.tokens if self.counts_tokens else math.inf
        return min(tokens, money.usd / writing if writing else math.inf)


def limits_for(window: int | None, input_tokens: int) -> range:
    """The output limits that the cap may impose. Some servers count one against the window."""
    room = _USUAL_LIMIT if window is None else (window - input_tokens) // 2
    return range(MIN_LIMIT, max(MIN_LIMIT, min(_USUAL_LIMIT, room)) + 1)


class Ledger:
    """Tracks spending and reservations, whose sum never passes the cap."""

    def __init__(self, cap: Cap, spent: Spend, concurrency: int) -> None:
        self.spend = spent
        self.cap = cap
        self._cap = Amount(
            math.inf if cap.usd is None else cap.usd, math.inf if cap.tokens is None else cap.tokens
        )
        self._concurrency = concurrency
        self._held = Amount()
        self._holds = 0
        self._queue = asyncio.Lock()  # first in, first out, so that large requests do not starve
        self._settled = asyncio.Event()

    async def reserve(self, bound: Callable[[], UsageBound]) -> Hold:
        """Wait for room. `bound` is called again after each wait, since replies refine it."""
        async with self._queue:
            while (hold := self._fit(bound())) is None:
                if not self._holds:
                    hold = self._fit_alone(bound())
                    break
                self._settled.clear()
                await self._settled.wait()
            self._held += hold.amount
            self._holds += 1
            return hold

    def settle(self, hold: Hold, spend: Spend) -> None:
        self.spend += spend
        self._holds -= 1
        self._held = self._held.less(hold.amount) if self._holds else Amount()
        self._settled.set()

    @property
    def _left(self) -> Amount:
        return self._cap.less(Amount(self.spend.capped_usd, self.cap.tokens_in(self.spend)))

    def _fit(self, bound: UsageBound) -> Hold | None:
        if bound.alone and self._holds:
            return None
        free = self._left.less(self._held)
        hold = bound.hold(bound.input)
        if bound.prefer_limit:
            # Replies in flight may tie up half of what is left, in equal parts.
            share = bound.output_for(self._left * (0.5 / self._concurrency), bound.input)
            roomy = share >= bound.output and free.covers(hold.amount)
            if share < math.inf and (bound.limit_always or not roomy):
                limit = int(max(bound.limits[0], min(share, bound.limits[-1])))
                hold = bound.hold(bound.input, limit)
        return hold if free.covers(hold.amount) else None

    def _fit_alone(self, bound: UsageBound) -> Hold:
        """Reserve from what is left, when no request in flight can free more."""
        left, size = self._left, bound.likely_input
        hold = replace(bound, output=bound.likely_output or bound.output).hold(size)
        if bound.limits and not left.covers(hold.amount):
            reading = Amount(size * bound.pricing.max_rates(size)[0], size)
            # One short, so that rounding cannot take it past what is left.
            affordable = bound.output_for(left.less(reading), size) - 1
            hold = bound.hold(size, int(max(bound.limits[0], min(affordable, bound.limits[-1]))))
        if not left.covers(hold.amount):
            raise CapReachedError(self._explain(hold.amount))
        return hold

    def _explain(self, needed: Amount) -> str:
        if needed.usd > self._left.usd:
            cap, used = format_usd(self._cap.usd), format_usd(self.spend.capped_usd)
            more, key = format_usd(needed.usd), "spend_usd"
            unsure = self.spend.unconfirmed_usd and format_usd(self.spend.unconfirmed_usd)
        else:
            cap = f"{format_tokens(self._cap.tokens)} tokens"
            used = format_tokens(self.cap.tokens_in(self.spend))
            more, key = format_tokens(needed.tokens), "spend_tokens"
            unsure = self.spend.unconfirmed_tokens and format_tokens(self.spend.unconfirmed_tokens)
        lost = f" ({unsure} of it set aside for attempts whose reply was lost)" if unsure else ""
        return (
            f"The spending cap of {cap} has no room for the next request, which could take {more}: "
            f"{used} is used{lost}. Raise `budget.{key}`, or lower `samples` or `lengths`."
        )
