"""Asking models: from the record, else from the cache, else with one capped call."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache as once_each
from types import MappingProxyType
from typing import Self

from context_rot.core.chat import Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.settings import Model
from context_rot.replies.cache import ReplyCache, reply_key
from context_rot.replies.ledger import Ledger
from context_rot.replies.limiter import Limiter
from context_rot.replies.line import Call, Line, Shared
from context_rot.replies.patience import Patience
from context_rot.replies.spend import Cap, Spend

_NOTHING_SPENT = Spend()


@dataclass
class _Flight:
    """A call and those who wait for it. It has its own task, so it outlives a cancelled asker."""

    line: Line
    call: Call
    task: asyncio.Task[Reply]
    askers: int = 0


class Caller:
    """One run's calls, as an async context manager. Within a run, a key has one reply.

    `recorded` holds the baseline's replies by `reply_key`. `refresh` reads neither them nor the
    cache, but still writes the cache. `spent` is what shards have used of the same cap.
    `concurrency` is per endpoint. `patience` defaults to what `env` asks for.
    """

    def __init__(
        self,
        *,
        count: Callable[[Request], int],
        cap: Cap,
        concurrency: int,
        env: Mapping[str, str],
        warn: Callable[[str], None],
        cache: ReplyCache | None = None,
        recorded: Mapping[str, Reply] = MappingProxyType({}),
        refresh: bool = False,
        spent: Spend = _NOTHING_SPENT,
        patience: Patience | None = None,
    ) -> None:
        self._shared = Shared(
            Ledger(cap, spent, concurrency),
            patience or Patience.from_env(env),
            concurrency,
            env,
            count,
            once_each(lambda text: warn(text)),
        )
        self._cache = cache
        self._recorded = recorded
        self._refresh = refresh
        self._replies: dict[str, Reply] = {}
        self._flights: dict[str, _Flight] = {}
        self._tasks: set[asyncio.Task[Reply]] = set()
        self._lines: list[Line] = []
        self._limiters: dict[tuple[str | None, ...], Limiter] = {}
        self._cache_failed = False
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Wait for replies that are being paid for, unless the user has asked to stop."""
        self._closed = True
        interrupted = error is not None and not isinstance(error, Exception)
        for key, flight in list(self._flights.items()):
            self._abandon(key, flight, now=interrupted or flight.line.down)
        try:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            for line in self._lines:
                await line.close()
        if self._cache and self._lines and not interrupted:
            self._cache.prune()

    @property
    def spend(self) -> Spend:
        return self._shared.ledger.spend

    def known(self, model: Model, request: Request, draw: str = "") -> Reply | None:
        """What `ask` would return without a call, if anything."""
        key = reply_key(model, request, draw)
        return self._replies.get(key) or self._stored(key)

    async def ask(self, model: Model, request: Request, draw: str = "") -> Reply:
        """The reply, which is an `error` one when retries ran out.

        Raises `CapReachedError` when the request cannot fit the cap, and another `MeasureError`
        when this model will answer no request.
        """
        key = reply_key(model, request, draw)
        if reply := self._replies.get(key):
            return reply
        if key not in self._flights and (reply := self._stored(key)):
            self._shared.ledger.spend += Spend(reused=1)
            self._replies[key] = reply
            return reply
        if self._closed:
            raise RuntimeError("this Caller is closed")
        flight = self._flights.get(key) or self._launch(key, self._line(model), Call(request))
        flight.askers += 1
        flight.call.wanted = True
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.askers -= 1
            if not flight.askers:
                self._abandon(key, flight)

    def _stored(self, key: str) -> Reply | None:
        if self._refresh:
            return None
        return self._recorded.get(key) or (self._cache.get(key) if self._cache else None)

    def _line(self, model: Model) -> Line:
        for line in self._lines:
            if line.model == model:
                return line
        endpoint = (model.provider, model.base_url, model.region)
        limiter = self._limiters.setdefault(endpoint, Limiter(self._shared.concurrency))
        self._lines.append(Line(model, limiter, self._shared))
        return self._lines[-1]

    def _launch(self, key: str, line: Line, call: Call) -> _Flight:
        task = asyncio.create_task(self._fly(key, line, call))
        self._tasks.add(task)
        task.add_done_callback(self._landed)
        self._flights[key] = _Flight(line, call, task)
        return self._flights[key]

    async def _fly(self, key: str, line: Line, call: Call) -> Reply:
        try:
            reply = await line.answer(call)
        finally:
            self._forget(key, call)
        # Nothing is awaited between a reply's arrival and here, so cancelling cannot lose it.
        self._replies[key] = reply
        self._store(key, reply)
        return reply

    def _landed(self, task: asyncio.Task[Reply]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # if its askers have left, asyncio would log it as never retrieved

    def _abandon(self, key: str, flight: _Flight, *, now: bool = False) -> None:
        flight.call.wanted = False
        if now or not flight.call.on_wire:
            flight.task.cancel()
            self._forget(key, flight.call)

    def _forget(self, key: str, call: Call) -> None:
        if key in self._flights and self._flights[key].call is call:
            del self._flights[key]

    def _store(self, key: str, reply: Reply) -> None:
        try:
            if self._cache:
                self._cache.put(key, reply)
        except InputError as error:
            if not self._cache_failed:
                self._shared.warn(f"Replies are not being saved for the next run. {error}")
            self._cache_failed = True
