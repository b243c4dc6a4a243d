"""Detects a server that drops part of a long request and answers as usual.

It shows only in the input tokens that the server reports, where an efficient tokenizer looks the
same. So a low count is compared with the server's count of a short sample of the same text. A
sample is too rough to show a small loss, so the request's two halves are then counted apart.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import accumulate

from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Request
from context_rot.models.providers.raw import allows_truncation

Ask = Callable[[Request], Awaitable[Reply]]

_SHORT = 600  # tokens; no server's window is smaller by much
_LONG = 4_000
_HIGHEST_RATE = 1.6  # above this, a short request's count is mostly the server's own additions
_SUSPECT_BELOW = 0.85
_TRUNCATED_BELOW = 0.8
_WORTH_HALVING_BELOW = 0.96
_UNDER_THE_HALVES = 0.98
_SEAM = 20  # tokens that a cut may add
_SAMPLE_TOKENS = 384
_LONGEST_EXCERPT = 32
_QUESTION = Message("user", "Reply with the word OK.")
_REMEDY = (
    "Raise the server's context window (for Ollama, use `provider: ollama` and set "
    "`model.context_window`), turn its truncation off, or lower `lengths`."
)


class TruncationCheck:
    """Checks one model's replies. A rate is the server's tokens for each one that we count."""

    def __init__(
        self, model: Model, count: Callable[[Request], int], warn: Callable[[str], None], ask: Ask
    ) -> None:
        self._model = model
        self._count = count
        self._warn = warn
        self._ask = ask
        self._sampling = asyncio.Lock()
        self._short_rate = math.inf
        self._sampled_rate: float | None = None
        """The lowest that a sample, or a request known to be whole, has shown."""

    def observe(self, request: Request, reply: Reply) -> None:
        """Learn from any reply, new or stored, what the server counts in a short request."""
        reported = reply.usage.input
        if 0 < reported < _SHORT * _HIGHEST_RATE and (counted := self._count(request)) < _SHORT:
            self._short_rate = min(self._short_rate, reported / max(1, counted))

    async def check(self, request: Request, reply: Reply) -> Reply:
        """The reply, or an error if its request was truncated."""
        self.observe(request, reply)
        if reply.stop not in ("done", "cut_off") or not may_be_truncated(self._model, request):
            return reply
        # Vendors write tools in shorter forms than ours, so only the messages are sure to count.
        tools = self._count(Request((), request.tools)) - self._count(Request(()))
        counted, reported = self._count(request) - tools, reply.usage.input

        # Halving costs a request, so it is kept for servers that are known to truncate. An
        # application's own request cannot be cut in two.
        may_halve = self._model.provider == "openai-compatible" and not request.raw

        def suspect() -> bool:
            rate, sampled = reported / max(1, counted), self._sampled_rate
            # A costly tokenizer would hide a loss, and the longest requests are sent first.
            unknown = not sampled and counted >= _LONG and rate > 1 / _WORTH_HALVING_BELOW
            closely = may_halve and (unknown or rate < _WORTH_HALVING_BELOW * (sampled or 1))
            return counted >= _SHORT and (closely or rate < _SUSPECT_BELOW * self._expected_rate)

        if not suspect():
            return reply
        async with self._sampling:  # one sample may clear all the replies that wait here
            rate = await self._sample_rate(request, counted) if suspect() else None
            if rate is None:
                return reply
            self._sampled_rate = min(rate, self._sampled_rate or rate)
            if reported < _TRUNCATED_BELOW * rate * counted:
                return truncated(self._model, reply, round(rate * counted), self._warn)
            if not (may_halve and suspect()):
                return reply
            whole = await self._count_by_halves(request)
            if whole and reported < _UNDER_THE_HALVES * whole - _SEAM:
                return truncated(self._model, reply, whole, self._warn)
            self._sampled_rate = reported / counted
        return reply

    @property
    def _expected_rate(self) -> float:
        if self._sampled_rate is not None:
            return self._sampled_rate
        return max(1.0, self._short_rate) if self._short_rate <= _HIGHEST_RATE else 1.0

    async def _sample_rate(self, request: Request, counted: int) -> float | None:
        """The rate for this request's text. The empty request shows what the server adds."""
        empty = Request((_QUESTION,))
        sample = Request((*_excerpts(request, counted), _QUESTION))
        before, after = await self._ask(empty), await self._ask(sample)
        if not (before.usage.input and after.usage.input):
            return None
        added = after.usage.input - before.usage.input
        return max(1, added) / max(1, self._count(sample) - self._count(empty))

    async def _count_by_halves(self, request: Request) -> int | None:
        """What the server would count in the whole request, whatever its tokenizer."""
        if not (halves := _halves(request.messages)):
            return None
        parts = [(*halves[0], _QUESTION), halves[1], (_QUESTION,)]
        first, second, added = [
            (await self._ask(Request(p, request.tools))).usage.input for p in parts
        ]
        return first + second - added if first and second and added else None


def _halves(messages: tuple[Message, ...]) -> tuple[tuple[Message, ...], ...]:
    """Cut before a user's turn, or inside a text that is most of the request."""
    ends = list(accumulate(len(message.content) for message in messages))
    for index, message in enumerate(messages):
        if 2 * len(message.text) > ends[-1] and message.role in ("system", "user"):
            middle = len(message.text) // 2
            start, rest = message.text[:middle], message.text[middle:]
            before, after = messages[:index], messages[index + 1 :]
            return (*before, replace(message, text=start)), (replace(message, text=rest), *after)
    turns = (n for n, message in enumerate(messages) if n and message.role == "user")
    cut = min(turns, key=lambda n: abs(2 * ends[n - 1] - ends[-1]), default=0)
    return (messages[:cut], messages[cut:]) if cut else ()


def may_be_truncated(model: Model, request: Request) -> bool:
    """False where truncation cannot happen, or where the application asked for it."""
    raw = request.raw
    return model.provider != "local" and not (raw and (raw.embeds or allows_truncation(raw)))


def truncated(model: Model, reply: Reply, expected: int, warn: Callable[[str], None]) -> Reply:
    """The error that replaces a reply to a truncated request. It is still billed."""
    warn(f"{model.label} silently truncates long requests. {_REMEDY}")
    cause = (
        f"The server silently truncated the request: it read {reply.usage.input:,} "
        f"of about {expected:,} tokens."
    )
    return replace(reply, text="", calls=(), stop="error", detail=f"{cause} {_REMEDY}", raw=None)


def _excerpts(request: Request, counted: int) -> list[Message]:
    """Pieces from evenly spaced places in the request's text, as alternating turns."""
    text = " ".join(message.content for message in request.messages)
    # Servers differ in what they add to each turn, so short turns are sampled as short turns.
    size = min(_LONGEST_EXCERPT, counted // len(request.messages))
    pieces = _SAMPLE_TOKENS // size // 2 * 2
    width = max(1, len(text) * size // counted)
    starts = (len(text) * index // pieces for index in range(pieces))
    return [
        Message("assistant" if index % 2 else "user", text[start : start + width].strip() or ".")
        for index, start in enumerate(starts)
    ]
