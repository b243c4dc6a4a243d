"""Adaptive concurrency for one endpoint."""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class ConcurrencyLimiter:
    """A semaphore that halves on a rate limit, and grows by one for each round of answers.

    Slots go out in the order of tickets. A request keeps its ticket when it retries, so it is
    not sent to the back of the queue, by when its prefix would have left the vendor's cache.
    """

    def __init__(self, most: int) -> None:
        self.paused_until = -math.inf
        self._most = most
        self._limit = float(most)
        self._shrunk_at = -math.inf
        self._taken = 0
        self._tickets = itertools.count()
        self._queue: list[tuple[int, asyncio.Future[None]]] = []

    def ticket(self) -> int:
        return next(self._tickets)

    @asynccontextmanager
    async def slot(self, ticket: int) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        heapq.heappush(self._queue, (ticket, turn))
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._taken -= 1
                # Not at once: a request that is about to retry must rejoin the queue first.
                loop.call_soon(self._admit)

    def answered(self) -> None:
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def throttled(self, sent_at: float) -> None:
        # A burst that is refused together is one signal, not many.
        if sent_at >= self._shrunk_at:
            self._limit = max(1.0, min(self._limit, self._taken) / 2)
            self._shrunk_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def _admit(self) -> None:
        while self._queue and self._taken < int(self._limit):
            _, turn = heapq.heappop(self._queue)
            if not turn.cancelled():
                self._taken += 1
                turn.set_result(None)
