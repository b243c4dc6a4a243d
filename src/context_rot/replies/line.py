"""Getting one reply from one model: a slot, a reservation, an attempt, and again if need be."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.errors import (
    CapReachedError,
    ContextRotError,
    MeasureError,
    OutageError,
    TransientError,
)
from context_rot.core.settings import Model
from context_rot.core.units import count_of
from context_rot.providers import connect, output_limit
from context_rot.providers.base import Provider
from context_rot.replies.ledger import LEAST_LIMIT, OUTPUT_CEILING, Hold, Ledger, Need, limits_for
from context_rot.replies.limiter import Limiter
from context_rot.replies.meter import Meter, Size
from context_rot.replies.patience import Health, Patience, Retries, told_to_wait
from context_rot.replies.prices import pricing
from context_rot.replies.spend import Spend

_ABOUT_THE_LIMIT = re.compile(r"max\w*tokens", re.I)


@dataclass(frozen=True)
class Shared:
    """What all the lines of a run have in common."""

    ledger: Ledger
    patience: Patience
    concurrency: int
    env: Mapping[str, str]
    count: Callable[[Request], int]
    warn: Callable[[str], None]


@dataclass
class Call:
    """One request on its way to a reply."""

    request: Request
    wanted: bool = True
    """False once nobody waits for it: an attempt already sent finishes, and none follows."""
    on_wire: bool = False
    sent_at: float = 0.0


class Line:
    def __init__(self, model: Model, limiter: Limiter, shared: Shared) -> None:
        self.model = model
        self.down = False
        self._limiter = limiter
        self._shared = shared
        self._pricing = pricing(model)
        self._meter = Meter(model, shared.count, shared.warn)
        self._health = Health(shared.patience, shared.concurrency)
        self._provider: Provider | None = None
        self._failure: ContextRotError | None = None
        self._stopped = asyncio.Event()
        self._lost_a_reply = False
        self._highest_limit = OUTPUT_CEILING

    async def answer(self, call: Call) -> Reply:
        try:
            self._check(call)
            self._provider = self._provider or connect(self.model, self._shared.env)
            return await self._answer(call, self._provider)
        except CapReachedError:
            raise  # no fault of the model's: a smaller request may still fit
        except ContextRotError as error:
            self._failure = self._failure or error
            self._stopped.set()
            raise

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    async def _answer(self, call: Call, provider: Provider) -> Reply:
        size, ticket = self._meter.size(call.request), self._limiter.ticket()
        retries = Retries(self._shared.patience)
        spoiled: tuple[Reply, int] | None = None
        while True:
            # The slot is kept while backing off, so an outage wears out few requests' attempts.
            async with self._limiter.slot(ticket):
                self._check(call)
                try:
                    hold = await self._reserve(call.request, size, spoiled)
                    reply = await self._attempt(call, provider, size, hold)
                except CapReachedError:
                    if spoiled is None:
                        raise
                    return _spoiled_by_cap(*spoiled)
                except MeasureError as error:
                    if self._failure or not (hold.imposed and _ABOUT_THE_LIMIT.search(str(error))):
                        raise
                    self._lower_limits(hold.output, error)
                    continue
                except TransientError as error:
                    if await self._back_off(call, retries, error):
                        continue
                    tried = count_of(retries.failures, "attempt")
                    return Reply(stop="error", detail=f"No reply after {tried}: {error}")
            if not (hold.imposed and self._limit_may_explain(reply, size, hold.output)):
                return reply
            if spoiled:
                return _spoiled_by_cap(reply, hold.output)
            spoiled = reply, hold.output

    async def _reserve(
        self, request: Request, size: Size, spoiled: tuple[Reply, int] | None
    ) -> Hold:
        window = self._pricing.window
        own = min(filter(None, (output_limit(self.model), request.output_limit)), default=None)
        output = own or min(OUTPUT_CEILING, window or OUTPUT_CEILING)
        limits = range(0) if own else limits_for(window, size.counted)
        if spoiled:
            # Only a reply that ran out of room can be helped by another limit, a far higher one.
            reply, limit = spoiled
            limits = range(2 * limit, output) if _ran_out(reply, limit) else range(0)

        def need() -> Need:
            likely = self._meter.likely_most(size)
            most = likely if self._meter.calibrated else size.most
            allowed = range(limits.start, min(limits.stop, self._highest_limit + 1))
            frugal = bool(allowed) and not spoiled
            # A lost reply is charged at its whole reservation, so keep the next ones small.
            return Need(self._pricing, most, likely, output, allowed, frugal, self._lost_a_reply)

        return await self._shared.ledger.reserve(need)

    async def _attempt(self, call: Call, provider: Provider, size: Size, hold: Hold) -> Reply:
        """Send once, and settle the hold whatever happens."""
        request = replace(call.request, output_limit=hold.output) if hold.imposed else call.request
        spend = Spend()
        try:
            while (pause := self._limiter.paused_until - time.monotonic()) > 0:
                await self._sleep(call, pause)
            self._check(call)
            spend = Spend(
                usd=self._pricing.usd(Usage()),
                unconfirmed_usd=hold.amount.usd,
                unconfirmed_tokens=int(hold.amount.tokens),
            )
            call.on_wire, call.sent_at = True, time.monotonic()
            reply = await provider.send(request)
            seconds = reply.seconds or time.monotonic() - call.sent_at
            reply = self._meter.read(size, replace(reply, seconds=seconds), hold.output)
            spend = Spend(requests=1, usage=reply.usage, usd=self._pricing.usd(reply.usage))
        except (TransientError, ContextRotError) as error:
            if isinstance(error, TransientError) and error.maybe_billed:
                self._lost_a_reply = True
            else:
                spend = Spend()
            raise
        finally:
            call.on_wire = False
            self._shared.ledger.settle(hold, spend)
        self._limiter.answered()
        self._health.answered()
        return reply

    async def _back_off(self, call: Call, retries: Retries, error: TransientError) -> bool:
        """Wait until the next attempt is due; false if there will be none."""
        now = time.monotonic()
        if error.wait and error.wait > self._shared.patience.throttled_seconds:
            raise OutageError(
                f"The model asks for a wait of {error.wait / 60:,.0f} minutes. {_sentence(error)} "
                "Run again then, or have the account's rate limit raised."
            )
        if error.throttled:
            self._limiter.throttled(call.sent_at)
        if error.wait:
            self._limiter.pause(error.wait)
        delay = retries.delay(error, now)
        fault_at = None if told_to_wait(error) else call.sent_at
        self._health.failed(retries, fault_at=fault_at, gave_up=delay is None)
        if self._health.down(now):
            self.down = True
            raise OutageError(
                f"The model is not answering any request. {_sentence(error)} "
                "Check the model's address, rate limits and status, then run again."
            )
        if delay is not None:
            await self._sleep(call, delay)
        return delay is not None

    async def _sleep(self, call: Call, seconds: float) -> None:
        self._check(call)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()
        self._check(call)

    def _check(self, call: Call) -> None:
        if self._failure:
            raise self._failure.with_traceback(None)
        if not call.wanted:
            raise asyncio.CancelledError

    def _lower_limits(self, refused: int, error: MeasureError) -> None:
        """Some models write fewer tokens than the cap's limit, and refuse to be allowed more."""
        if refused // 2 < LEAST_LIMIT:
            raise MeasureError(
                f"{self.model.label} refuses the output limit that the spending cap needs. Set one "
                f"that it accepts under `model.params`, or raise the cap under `budget`. {error}"
            )
        self._highest_limit = min(self._highest_limit, refused // 2)

    def _limit_may_explain(self, reply: Reply, size: Size, limit: int) -> bool:
        if reply.stop == "overflow":
            return self._pricing.window is None or size.least <= self._pricing.window
        # An unbilled error may be the server refusing the limit itself.
        return _ran_out(reply, limit) or (reply.stop == "error" and reply.usage == Usage())


def _ran_out(reply: Reply, limit: int) -> bool:
    """Whether it was cut off, be it after some text or while still reasoning."""
    return reply.stop == "cut_off" or (reply.stop == "error" and reply.usage.output >= 0.9 * limit)


def _spoiled_by_cap(reply: Reply, limit: int) -> Reply:
    what = "was cut off" if _ran_out(reply, limit) else "was rejected"
    detail = (
        f"The spending cap limited the reply to {limit:,} tokens, and it {what}. Set the model's "
        f"own output limit under `model.params`, or raise the cap under `budget`. {reply.detail}"
    )
    return replace(reply, text="", calls=(), stop="error", detail=detail.strip())


def _sentence(error: Exception) -> str:
    return f"{str(error).rstrip('.')}."
