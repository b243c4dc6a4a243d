"""The retry policy for requests, and the circuit breaker for a model that is down."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass

from context_rot.core.errors import InputError, TransientError
from context_rot.models.providers.parsing import FailedReplyError

_VARIABLE = "CONTEXT_ROT_RETRY_SECONDS"
_LONGEST_BACKOFF = 30  # in first delays
_HINTS_TRUSTED = 3
# More than the probes of one context, which can fail together on a healthy server.
_FAILURES_TO_TRIP = 6


@dataclass(frozen=True)
class RetryPolicy:
    """Limits on retrying, in attempts and in seconds since a request's first failure."""

    first_delay: float = 1.0
    attempts: int = 6
    seconds: float = 120.0
    throttled_attempts: int = 20
    throttled_seconds: float = 600.0
    down_after: float = 30.0

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> "RetryPolicy":
        written = env.get(_VARIABLE, "").strip()
        if not written:
            return cls()
        try:
            delay = float(written)
        except ValueError:
            delay = math.nan
        if not 0 <= delay < math.inf:
            raise InputError(
                _VARIABLE, f"`{written}` is not a number of seconds", "Use one such as `0.5`."
            )
        return cls(first_delay=delay)


class RetryState:
    """The failures of one request. Rate limits are counted apart from errors."""

    def __init__(self, policy: RetryPolicy) -> None:
        self._policy = policy
        self._errors = 0
        self._rate_limits = 0
        self._since = 0.0

    @property
    def failures(self) -> int:
        return self._errors + self._rate_limits

    def delay(self, error: TransientError, now: float) -> float | None:
        """How long to wait before the next attempt, or `None` to give up."""
        policy = self._policy
        if not self.failures:
            self._since = now
        if is_rate_limit(error):
            self._rate_limits += 1
            tries, most = self._rate_limits, policy.throttled_attempts
        else:
            self._errors += 1
            tries, most = self._errors, policy.attempts
        backoff = min(2 ** (tries - 1), _LONGEST_BACKOFF) * policy.first_delay
        delay = backoff * random.uniform(0.75, 1.25)
        if error.wait is not None:
            # Hints that keep proving too short would use up every attempt in a moment.
            delay = error.wait if tries <= _HINTS_TRUSTED else max(error.wait, delay)
        allowed = policy.throttled_seconds if self._rate_limits else policy.seconds
        return delay if tries < most and now + delay - self._since <= allowed else None


def is_rate_limit(error: TransientError) -> bool:
    overloaded = isinstance(error, FailedReplyError) and error.overloaded
    return error.throttled or error.wait is not None or overloaded


class CircuitBreaker:
    """Detects a model that is down, as opposed to a few requests that it cannot handle.

    Only requests that began to fail after the last answer are counted: those that break a
    healthy server are still retrying when all the others are done.
    """

    def __init__(self, policy: RetryPolicy, concurrency: int) -> None:
        self._down_after = policy.down_after
        self._needed = min(_FAILURES_TO_TRIP, concurrency + 1)
        self._failing: set[RetryState] = set()
        self._first_fault = math.inf
        self._gave_up = False

    def answered(self) -> None:
        self._needed = _FAILURES_TO_TRIP
        self._failing.clear()
        self._first_fault = math.inf
        self._gave_up = False

    def failed(self, request: RetryState, *, fault_at: float | None, gave_up: bool) -> None:
        """`fault_at` is when the attempt began, or `None` if it was only told to wait."""
        if request.failures == 1:
            self._failing.add(request)
        if request in self._failing:
            self._gave_up |= gave_up
            # A server that says to wait is alive.
            self._first_fault = math.inf if fault_at is None else min(self._first_fault, fault_at)

    def down(self, now: float) -> bool:
        long_enough = self._gave_up or now - self._first_fault >= self._down_after
        return long_enough and len(self._failing) >= self._needed
