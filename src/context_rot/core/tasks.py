"""Running coroutines so that a failure or a signal stops them all, and tidily."""

import asyncio
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def run(job: Coroutine[Any, Any, T]) -> T:
    """Run `job`. SIGTERM, which is how CI cancels, ends it as Ctrl-C does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as beside:  # a notebook, or an async test
            return beside.submit(lambda: run(job)).result()
    if threading.current_thread() is not threading.main_thread():
        return asyncio.run(job)
    before = signal.signal(signal.SIGTERM, _interrupt)
    try:
        return asyncio.run(job)
    finally:
        signal.signal(signal.SIGTERM, before)


def _interrupt(number: int, frame: Any) -> None:
    # asyncio's own handler cancels the job. A background process may have none.
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(number, frame)


async def together(awaitables: Iterable[Awaitable[T]]) -> list[T]:
    """As `asyncio.gather`, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def in_thread(job: Coroutine[Any, Any, T]) -> T:
    """Runs `job` on an event loop in another thread. If cancelled, it waits for `job` to end."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(job)

    def drive() -> T:
        with runner:
            return loop.run_until_complete(task)

    ended = asyncio.get_running_loop().run_in_executor(None, drive)
    try:
        return await asyncio.shield(ended)
    except asyncio.CancelledError:
        with suppress(RuntimeError):  # its loop has just closed
            loop.call_soon_threadsafe(task.cancel)
        await asyncio.gather(ended, return_exceptions=True)
        raise


async def pooled(work: Callable[[T], Awaitable[R]], items: Sequence[T], width: int) -> list[R]:
    """`work` on each item, begun in order, at most `width` at once."""
    done: dict[int, R] = {}
    queue = enumerate(items)

    async def worker() -> None:
        for index, item in queue:
            done[index] = await work(item)

    await together(worker() for _ in range(min(width, len(items))))
    return [done[index] for index in range(len(items))]
