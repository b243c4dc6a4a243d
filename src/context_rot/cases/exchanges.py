"""Exchanges with their size, and how an oversized tool result is clipped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from context_rot.core.chat import Exchange, Message
from context_rot.core.tokens import Tokenizer
from context_rot.grading import SearchableText

_CLIPPED = "[clipped]"
_SMALLEST_RESULT = 30
# A clipped result takes at most this share of a history, which leaves room to vary depths.
_CLIPPED_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class SizedExchange:
    messages: Exchange
    tokens: int

    @classmethod
    def of(cls, messages: Exchange, tokenizer: Tokenizer) -> "SizedExchange":
        return cls(messages, tokenizer.messages(messages))

    @cached_property
    def text(self) -> str:
        return "\n".join(message.content for message in self.messages)

    @cached_property
    def _haystack(self) -> SearchableText:
        return SearchableText(self.text)

    def holds_any(self, answers: Iterable[str]) -> bool:
        return any(map(self._haystack.holds, answers))


def size(parts: Iterable[SizedExchange]) -> int:
    return sum(sized.tokens for sized in parts)


def fit(sized: SizedExchange, room: int, length: int, tokenizer: Tokenizer) -> SizedExchange | None:
    """`sized` whole or clipped, if either fits the `room` left in a history of `length`."""
    if sized.tokens <= room:
        return sized
    largest = int(length * _CLIPPED_SHARE)
    return clip(sized, min(room, largest), tokenizer) if sized.tokens > largest else None


def clip(
    sized: SizedExchange, room: int, tokenizer: Tokenizer, keep: Sequence[str] = ()
) -> SizedExchange | None:
    """`sized` with its tool results cut to fit `room`, round the first of `keep` that they hold."""
    results = tokenizer.messages(m for m in sized.messages if m.role == "tool")
    allowed = room - (sized.tokens - results)
    if not results or allowed < _SMALLEST_RESULT:
        return None
    share = allowed / results
    for _ in range(8):
        cut = tuple(_cut(m, share, keep) if m.role == "tool" else m for m in sized.messages)
        clipped = SizedExchange.of(cut, tokenizer)
        if clipped.tokens <= room:
            return clipped
        share *= 0.95 * room / clipped.tokens
    return None


def _cut(result: Message, share: float, keep: Sequence[str]) -> Message:
    width = int(len(result.text) * share)
    found = (result.text.lower().find(answer.lower()) for answer in keep)
    start = max(0, next((at for at in found if at >= 0), 0) - width // 2)
    before = f"{_CLIPPED} " if start else ""
    return replace(result, text=f"{before}{result.text[start : start + width]} {_CLIPPED}")
