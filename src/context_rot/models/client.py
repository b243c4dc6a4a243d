"""The client of one model: concurrency, the spending cap and retries around each request."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.errors import (
    CapReachedError,
    ContextRotError,
    MeasureError,
    OutageError,
    TransientError,
)
from context_rot.core.units import count_of
from context_rot.models.billing import Billing
from context_rot.models.estimator import InputSize, TokenEstimator
from context_rot.models.ledger import (
    MIN_LIMIT,
    OUTPUT_CEILING,
    Hold,
    Ledger,
    UsageBound,
    limits_for,
)
from context_rot.models.limiter import ConcurrencyLimiter
from context_rot.models.providers import connect, output_limit
from context_rot.models.providers.base import Provider
from context_rot.models.providers.parsing import FailedReplyError
from context_rot.models.retries import CircuitBreaker, RetryPolicy, RetryState, is_rate_limit
from context_rot.models.spend import Spend

_ABOUT_THE_LIMIT = re.compile(r"max\w*tokens", re.I)


@dataclass(frozen=True)
class RunContext:
    """The state that all the model clients of a run share."""

    ledger: Ledger
    retry_policy: RetryPolicy
    concurrency: int
    env: Mapping[str, str]
    count: Callable[[Request], int]
    warn: Callable[[str], None]


@dataclass
class PendingRequest:
    """A request that has no reply yet."""

    request: Request
    wanted: bool = True
    """False once nobody waits for it: an attempt already sent finishes, and none follows."""
    in_flight: bool = False
    sent_at: float = 0.0
    failure: str = ""
    """Why the last attempt failed."""


class ModelClient:
    def __init__(self, model: Model, limiter: ConcurrencyLimiter, run: RunContext) -> None:
        self.model = model
        self.down = False
        self._limiter = limiter
        self._run = run
        self._billing = Billing(model, run.ledger.cap, run.warn)
        self._window = self._billing.listed.window
        self._estimator = TokenEstimator(model, run.count, run.warn)
        self._breaker = CircuitBreaker(run.retry_policy, run.concurrency)
        self._provider: Provider | None = None
        self._failure: ContextRotError | None = None
        self._stopped = asyncio.Event()
        self._lost_a_reply = False
        self._silences = 0
        self._highest_limit = OUTPUT_CEILING

    async def answer(self, call: PendingRequest) -> Reply:
        try:
            self._raise_if_stopped(call)
            if self._provider is None:
                model = replace(self.model, context_window=self._window)
                self._provider = connect(model, self._run.env)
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

    async def _answer(self, call: PendingRequest, provider: Provider) -> Reply:
        size, ticket = self._estimator.size(call.request), self._limiter.ticket()
        retries = RetryState(self._run.retry_policy)
        limited: tuple[Reply, int] | None = None
        while True:
            # The slot is kept while backing off, so an outage wears out few requests' attempts.
            async with self._limiter.slot(ticket):
                self._raise_if_stopped(call)
                try:
                    hold = await self._reserve(call.request, size, limited)
                    reply = await self._attempt(call, provider, size, hold)
                except CapReachedError:
                    if limited is None:
                        raise
                    return _limited_by_cap(*limited)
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
            if limited:
                return _limited_by_cap(reply, hold.output)
            limited = reply, hold.output

    async def _reserve(
        self, request: Request, size: InputSize, limited: tuple[Reply, int] | None
    ) -> Hold:
        window, billing = self._window, self._billing
        own_limits = (output_limit(self.model, request.raw), request.output_limit)
        own = min(filter(None, own_limits), default=None)
        ceiling = min(OUTPUT_CEILING, window or OUTPUT_CEILING)
        embeds = request.raw is not None and request.raw.embeds
        output = 0 if embeds else own or ceiling
        limits = range(0) if own or embeds else limits_for(window, size.counted)
        if limited:
            # Only a reply that ran out of room can be helped by another limit, a far higher one.
            reply, limit = limited
            limits = range(2 * limit, output) if _ran_out(reply, limit) else range(0)

        def bound() -> UsageBound:
            likely = self._estimator.likely_max(size)
            most = likely if self._estimator.calibrated else max(likely, size.most)
            allowed = range(limits.start, min(limits.stop, self._highest_limit + 1))
            usual = UsageBound(
                billing.expected,
                most,
                likely,
                output,
                allowed,
                # An application's request waits for room, so as to be sent as it was written.
                prefer_limit=bool(allowed) and not limited and not request.raw,
                # A lost reply is charged at its whole reservation, so keep the next ones small.
                limit_always=self._lost_a_reply,
                alone=billing.untested,
                least_usd=billing.least_usd,
                counts_tokens=not (self._run.ledger.cap.unpriced_only and billing.listed.price),
            )
            if not billing.overrun:
                return usual
            longest = max(billing.overrun, own or 0)
            return replace(
                usual,
                output=max(longest, ceiling),
                likely_output=longest,
                limits=range(0),
                prefer_limit=False,
            )

        return await self._run.ledger.reserve(bound)

    async def _attempt(
        self, call: PendingRequest, provider: Provider, size: InputSize, hold: Hold
    ) -> Reply:
        """Send the request once, and settle its reservation whatever happens."""
        request = replace(call.request, output_limit=hold.output) if hold.imposed else call.request
        spend = Spend()
        try:
            while (pause := self._limiter.paused_until - time.monotonic()) > 0:
                await self._sleep(call, pause)
            self._raise_if_stopped(call)
            spend = Spend(
                usd=self._billing.expected.usd(Usage()),
                unconfirmed_usd=hold.amount.usd,
                unconfirmed_tokens=hold.input + hold.output,
            )
            call.in_flight, call.sent_at = True, time.monotonic()
            reply = await provider.send(request)
            seconds = reply.seconds or time.monotonic() - call.sent_at
            reply = self._estimator.read(
                request, size, replace(reply, seconds=seconds), hold.output
            )
            spend = replace(self._billing.spend(reply, hold.output), requests=1)
        except FailedReplyError as error:
            spend = self._billing.spend(error.reply, hold.output)
            raise
        except (TransientError, ContextRotError) as error:
            if isinstance(error, TransientError) and error.maybe_billed:
                self._lost_a_reply = True
            else:
                spend = Spend()
            raise
        finally:
            call.in_flight = False
            self._run.ledger.settle(hold, spend)
        self._limiter.answered()
        self._breaker.answered()
        return reply

    async def _back_off(
        self, call: PendingRequest, retries: RetryState, error: TransientError
    ) -> bool:
        """Wait until the next attempt is due; false if there will be none."""
        now, call.failure = time.monotonic(), _sentence(error)
        if error.wait and error.wait > self._run.retry_policy.throttled_seconds:
            raise OutageError(
                f"The model asks for a wait of {error.wait / 60:,.0f} minutes. {_sentence(error)} "
                "Run again then, or have the account's rate limit raised."
            )
        if error.throttled:
            self._limiter.throttled(call.sent_at)
        if error.wait:
            self._limiter.pause(error.wait)
        delay = retries.delay(error, now)
        fault_at = None if is_rate_limit(error) else call.sent_at
        self._breaker.failed(retries, fault_at=fault_at, gave_up=delay is None)
        # Until the first reply requests go one by one, and six timeouts would take an hour.
        if error.maybe_billed and now - call.sent_at >= self._run.retry_policy.down_after:
            self._silences += 1
        if self._breaker.down(now) or (self._billing.untested and self._silences >= 2):
            self.down = True
            raise OutageError(
                f"The model is not answering any request. {_sentence(error)} "
                "Check the model's address, rate limits and status, then run again."
            )
        if delay is not None:
            await self._sleep(call, delay)
        return delay is not None

    async def _sleep(self, call: PendingRequest, seconds: float) -> None:
        self._raise_if_stopped(call)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopped.wait()
        self._raise_if_stopped(call)

    def _raise_if_stopped(self, call: PendingRequest) -> None:
        if self._failure:
            raise self._failure.with_traceback(None)
        if not call.wanted:
            raise asyncio.CancelledError

    def _lower_limits(self, refused: int, error: MeasureError) -> None:
        """Halve the cap's output limit, for a model that rejects it as too high."""
        if refused // 2 < MIN_LIMIT:
            raise MeasureError(
                f"{self.model.label} refuses the output limit that the spending cap needs. Set one "
                f"that it accepts under `model.params`, or raise the cap under `budget`. {error}"
            )
        self._highest_limit = min(self._highest_limit, refused // 2)

    def _limit_may_explain(self, reply: Reply, size: InputSize, limit: int) -> bool:
        if reply.stop == "overflow":
            return self._window is None or size.least <= self._window
        # An unbilled error may be the server refusing the limit itself.
        return _ran_out(reply, limit) or (reply.stop == "error" and reply.usage == Usage())


def _ran_out(reply: Reply, limit: int) -> bool:
    """Whether the reply reached the output limit, after some text or while still reasoning."""
    return reply.stop == "cut_off" or (reply.stop == "error" and reply.usage.output >= 0.9 * limit)


def _limited_by_cap(reply: Reply, limit: int) -> Reply:
    what = "was cut off" if _ran_out(reply, limit) else "was rejected"
    detail = (
        f"The spending cap limited the reply to {limit:,} tokens, and it {what}. Set the model's "
        f"own output limit under `model.params`, or raise the cap under `budget`. {reply.detail}"
    )
    return replace(reply, text="", calls=(), stop="error", detail=detail.strip(), raw=None)


def _sentence(error: Exception) -> str:
    return f"{str(error).rstrip('.')}."
