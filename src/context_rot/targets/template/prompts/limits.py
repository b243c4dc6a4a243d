"""The limits on one rendering, which every template language shares."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from context_rot.core.errors import InputError, Where

MAX_CHARACTERS = 32_000_000
MAX_STEPS = 1_000_000
MAX_SECONDS = 10
MAX_MEGABYTES = 1_000


class LimitError(Exception):
    def at(self, where: Where) -> InputError:
        return InputError(where, f"the template {self}", "Look for a runaway loop or repeat.")


class _Budget:
    def __init__(self) -> None:
        self.steps = 0
        self.deadline = time.thread_time() + MAX_SECONDS


_budget: ContextVar[_Budget] = ContextVar("budget")
_limiting = threading.RLock()
_SIZES = Path("/proc/self/statm")


@contextmanager
def fresh_budget() -> Iterator[None]:
    token = _budget.set(_Budget())
    try:
        with _limited_memory():
            yield
    except MemoryError:
        raise LimitError(f"takes more than {MAX_MEGABYTES:,} MB of memory") from None
    finally:
        _budget.reset(token)


@contextmanager
def _limited_memory() -> Iterator[None]:
    """The kernel does this, since one filter or one `%` can make any amount in a single step."""
    # The limit is the whole process's, and a local model takes gigabytes in another thread.
    if sys.platform != "linux" or "torch" in sys.modules or not _SIZES.exists():
        yield
        return
    import resource

    with _limiting:
        used = int(_SIZES.read_bytes().split()[5]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        most = used + MAX_MEGABYTES * 1_000_000
        resource.setrlimit(resource.RLIMIT_DATA, (most if soft < 0 else min(soft, most), hard))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def step() -> None:
    budget = _budget.get()
    budget.steps += 1
    if budget.steps > MAX_STEPS:
        raise LimitError(f"takes more than {MAX_STEPS:,} steps")
    if budget.steps % 16 == 0 and time.thread_time() > budget.deadline:
        raise LimitError(f"runs for more than {MAX_SECONDS} seconds")


def check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise LimitError(f"makes more than {MAX_CHARACTERS:,} characters")
