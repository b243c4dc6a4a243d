"""Digests and choices that are the same on every machine and Python version."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def digest(*parts: object) -> str:
    """A 128-bit hex digest of JSON-like values."""
    return hashlib.sha256(_JSON.encode(parts).encode()).hexdigest()[:32]


def ranked(items: Iterable[T], seed: str, key: Callable[[T], str]) -> list[T]:
    """`items` in a random order in which adding or removing one moves no other."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed}:{key(item)}".encode()).digest())


class SeededRandom:
    """Seeded choices. `random.Random` does not promise the same ones across Python versions."""

    def __init__(self, *seed: object) -> None:
        self._seed = digest(*seed)
        self._throws = 0

    def below(self, limit: int) -> int:
        self._throws += 1
        block = hashlib.sha256(f"{self._seed}:{self._throws}".encode()).digest()
        return int.from_bytes(block[:8]) % limit

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def pick(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(min(count, len(left)))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.sample(items, len(items))
