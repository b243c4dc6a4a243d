"""The entry point for model calls: from the baseline, else the cache, else the provider."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache as memoize
from functools import partial
from types import MappingProxyType
from typing import Self

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request
from context_rot.core.errors import CapReachedError, InputError, MeasureError
from context_rot.core.keys import restore_reply
from context_rot.models.cache import ReplyCache, reply_key
from context_rot.models.client import ModelClient, PendingRequest, RunContext
from context_rot.models.forwarding import unforwarded
from context_rot.models.heartbeat import Heartbeat
from context_rot.models.ledger import Ledger
from context_rot.models.limiter import ConcurrencyLimiter
from context_rot.models.retries import RetryPolicy
from context_rot.models.spend import Cap, Spend
from context_rot.models.truncation import TruncationCheck

_NOTHING_SPENT = Spend()


@dataclass
class _SharedCall:
    """One call and the number of tasks that await it. It outlives a cancelled waiter."""

    client: ModelClient
    call: PendingRequest
    task: asyncio.Task[Reply]
    waiters: int = 0


class Caller:
    """Makes all the model calls of a run, once for each key. An async context manager.

    `recorded` holds the baseline's replies by `reply_key`. `refresh` reads neither them nor the
    cache, but still writes the cache. `spent` is what shards have used of the same cap.
    `concurrency` is per endpoint. `retry_policy` defaults to the one that `env` sets.
    `progress` is told what is awaited whenever no reply has come for `progress_seconds`.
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
        retry_policy: RetryPolicy | None = None,
        progress: Callable[[str], None] = lambda line: None,
        progress_seconds: float = 20,
    ) -> None:
        self._run = RunContext(
            Ledger(cap, spent, concurrency),
            retry_policy or RetryPolicy.from_env(env),
            concurrency,
            env,
            count,
            memoize(lambda text: warn(text)),
        )
        self._cache = cache
        self._recorded = recorded
        self._refresh = refresh
        self._replies: dict[str, Reply] = {}
        self._calls: dict[str, _SharedCall] = {}
        self._tasks: set[asyncio.Task[Reply]] = set()
        self._clients: list[ModelClient] = []
        self._limiters: dict[tuple[str | None, ...], ConcurrencyLimiter] = {}
        self._truncations: dict[str, TruncationCheck] = {}
        self._cache_failed = False
        self._closed = False
        self._heartbeat = Heartbeat(
            lambda: [(shared.client.model, shared.call) for shared in self._calls.values()],
            progress,
            progress_seconds,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Wait for replies that are being paid for, unless the user has asked to stop."""
        self._closed = True
        interrupted = error is not None and not isinstance(error, Exception)
        for key, shared in list(self._calls.items()):
            self._abandon(key, shared, now=interrupted or shared.client.down)
        try:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            self._heartbeat.stop()
            for client in self._clients:
                await client.close()
        if self._cache and self._clients and not interrupted:
            self._cache.prune()

    @property
    def spend(self) -> Spend:
        return self._run.ledger.spend

    def known(self, model: Model, request: Request, sample_id: str = "") -> Reply | None:
        """The reply that `ask` would return without calling the model, if there is one."""
        key = reply_key(model, request, sample_id)
        return self._replies.get(key) or self._stored(key, request)

    async def ask(self, model: Model, request: Request, sample_id: str = "") -> Reply:
        """The reply, which is an `error` one when retries ran out.

        Raises `CapReachedError` when the request cannot fit the cap, and another `MeasureError`
        when this model will answer no request.
        """
        key = reply_key(model, request, sample_id)
        if reply := self._replies.get(key):
            return reply
        if key not in self._calls and (reply := self._stored(key, request)):
            self._run.ledger.spend += Spend(reused=1)
            self._truncation(model).observe(request, reply)
            self._replies[key] = reply
            return reply
        if self._closed:
            raise RuntimeError("this Caller is closed")
        shared = self._calls.get(key) or self._start(
            key, self._client(model), PendingRequest(request)
        )
        shared.waiters += 1
        shared.call.wanted = True
        try:
            return await asyncio.shield(shared.task)
        finally:
            shared.waiters -= 1
            if not shared.waiters:
                self._abandon(key, shared)

    def _stored(self, key: str, request: Request) -> Reply | None:
        if self._refresh:
            return None
        recorded = self._recorded.get(key)
        recorded = recorded and restore_reply(recorded, request)
        if recorded and not request.raw:
            return recorded
        cached = self._cache.get(key) if self._cache else None
        # Only the cache has the vendor's own response, with its signatures or vectors.
        if recorded and cached and recorded == cached:
            return replace(cached, seconds=recorded.seconds)
        if not recorded or (request.raw and request.raw.embeds):
            return cached
        return recorded

    def _client(self, model: Model) -> ModelClient:
        for client in self._clients:
            if client.model == model:
                return client
        endpoint = (model.provider, model.base_url, model.region)
        limiter = self._limiters.setdefault(endpoint, ConcurrencyLimiter(self._run.concurrency))
        self._clients.append(ModelClient(model, limiter, self._run))
        return self._clients[-1]

    def _truncation(self, model: Model) -> TruncationCheck:
        if model.digest not in self._truncations:
            sample = partial(self._ask_sample, model)
            check = TruncationCheck(model, self._run.count, self._run.warn, sample)
            self._truncations[model.digest] = check
        return self._truncations[model.digest]

    def _start(self, key: str, client: ModelClient, call: PendingRequest) -> _SharedCall:
        task = asyncio.create_task(self._fetch(key, client, call))
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        self._calls[key] = _SharedCall(client, call, task)
        self._heartbeat.start()
        return self._calls[key]

    async def _fetch(self, key: str, client: ModelClient, call: PendingRequest) -> Reply:
        try:
            reply = await client.answer(call)
            self._heartbeat.restart()
            # This waits only for a reply that may be truncated, so cancelling can lose no other.
            reply = await self._truncation(client.model).check(call.request, reply)
        finally:
            self._forget(key, call)
        self._replies[key] = reply
        self._store(key, reply)
        return reply

    async def _ask_sample(self, model: Model, request: Request) -> Reply:
        if self._closed:
            raise asyncio.CancelledError
        try:
            return await self.ask(unforwarded(model), request)
        except CapReachedError:
            raise
        except MeasureError:  # the server may take only the application's form of request
            return Reply(stop="error")

    def _finished(self, task: asyncio.Task[Reply]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # if its waiters have left, asyncio would log it as never retrieved

    def _abandon(self, key: str, shared: _SharedCall, *, now: bool = False) -> None:
        shared.call.wanted = False
        if now or not shared.call.in_flight:
            shared.task.cancel()
            self._forget(key, shared.call)

    def _forget(self, key: str, call: PendingRequest) -> None:
        if key in self._calls and self._calls[key].call is call:
            del self._calls[key]

    def _store(self, key: str, reply: Reply) -> None:
        try:
            if self._cache:
                self._cache.put(key, reply)
        except InputError as error:
            if not self._cache_failed:
                self._run.warn(f"Replies are not being saved for the next run. {error}")
            self._cache_failed = True
