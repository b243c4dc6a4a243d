"""Work on a list that mostly repeats an earlier one, as each request of a conversation does."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_REMEMBERED = 24
"""Enough for ten conversations that take turns, each with a side call."""


class PrefixFold(Generic[T, R]):
    """Like `functools.reduce`, but goes on from the result for a recent list that a list extends.

    `step` takes a result and the items that follow, and must leave that result unchanged. Give it
    lists of one type, and change none of them afterwards. A repeated item must be the same object.
    """

    def __init__(self, start: R, step: Callable[[R, Sequence[T]], R]) -> None:
        self._start, self._step = start, step
        self._recent: deque[tuple[Sequence[T], R]] = deque(maxlen=_REMEMBERED)
        self._lock = threading.Lock()

    def __call__(self, items: Sequence[T]) -> R:
        with self._lock:  # both sides' threads share a tokenizer and a fact finder
            return self._fold(items)

    def _fold(self, items: Sequence[T]) -> R:
        done, result = 0, self._start
        for index, (earlier, found) in enumerate(self._recent):
            if earlier is items:
                return found
            size = len(earlier)
            if size <= len(items) and items[size - 1] is earlier[-1] and items[:size] == earlier:
                done, result = size, found
                del self._recent[index]  # its conversation has moved on
                break
        result = self._step(result, items[done:])
        if items:
            self._recent.appendleft((items, result))
        return result
