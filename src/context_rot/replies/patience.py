"""When to try a request again, and when to stop trying a model at all."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass

from context_rot.core.errors import InputError, TransientError

_VARIABLE = "CONTEXT_ROT_RETRY_SECONDS"
_LONGEST_BACKOFF = 30  # in first delays
_HINTS_TRUSTED = 3
# More than the probes of one context, which can fail together on a healthy server.
_WITNESSES = 6


@dataclass(frozen=True)
class Patience:
    """Times are in seconds. A request's clock starts at its first failure."""

    first_delay: float = 1.0
    attempts: int = 6
    seconds: float = 120.0
    throttled_attempts: int = 20
    throttled_seconds: float = 600.0
    down_after: float = 30.0

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> "Patience":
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


class Retries:
    """The failures of one request. Being told to wait is counted apart from faults."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._faults = 0
        self._refusals = 0
        self._since = 0.0

    @property
    def failures(self) -> int:
        return self._faults + self._refusals

    def delay(self, error: TransientError, now: float) -> float | None:
        """How long to wait before the next attempt, or `None` to give up."""
        patience = self._patience
        if not self.failures:
            self._since = now
        if told_to_wait(error):
            self._refusals += 1
            tries, most = self._refusals, patience.throttled_attempts
        else:
            self._faults += 1
            tries, most = self._faults, patience.attempts
        backoff = min(2 ** (tries - 1), _LONGEST_BACKOFF) * patience.first_delay
        delay = backoff * random.uniform(0.75, 1.25)
        if error.wait is not None:
            # Hints that keep proving too short would use up every attempt in a moment.
            delay = error.wait if tries <= _HINTS_TRUSTED else max(error.wait, delay)
        allowed = patience.throttled_seconds if self._refusals else patience.seconds
        return delay if tries < most and now + delay - self._since <= allowed else None


def told_to_wait(error: TransientError) -> bool:
    return error.throttled or error.wait is not None


class Health:
    """Tells a model that is down from a few requests that it cannot handle.

    Only requests that began to fail after the last answer are witnesses: those that break a
    healthy server are still retrying when all the others are done.
    """

    def __init__(self, patience: Patience, concurrency: int) -> None:
        self._down_after = patience.down_after
        self._needed = min(_WITNESSES, concurrency + 1)
        self._witnesses: set[Retries] = set()
        self._first_fault = math.inf
        self._gave_up = False

    def answered(self) -> None:
        self._needed = _WITNESSES
        self._witnesses.clear()
        self._first_fault = math.inf
        self._gave_up = False

    def failed(self, request: Retries, *, fault_at: float | None, gave_up: bool) -> None:
        """`fault_at` is when the attempt began, or `None` if it was only told to wait."""
        if request.failures == 1:
            self._witnesses.add(request)
        if request in self._witnesses:
            self._gave_up |= gave_up
            # A server that says to wait is alive.
            self._first_fault = math.inf if fault_at is None else min(self._first_fault, fault_at)

    def down(self, now: float) -> bool:
        long_enough = self._gave_up or now - self._first_fault >= self._down_after
        return long_enough and len(self._witnesses) >= self._needed
