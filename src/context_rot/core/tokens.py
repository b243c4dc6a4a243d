"""Counting tokens in messages and requests, given any way to count them in text."""

import json
import re
from collections.abc import Callable, Iterable

from context_rot.core.chat import Message, Request

# The role and the separators that a chat format puts around each turn, and before the reply.
_PER_MESSAGE = 4
_PER_REQUEST = 3

_PIECES = re.compile(r"[A-Za-z]{1,9}|[0-9]{1,3}|\n+| {2,}|[!-/:-@\[-`{-~]{1,3}|[^\x00-\x7f]")


def estimate_tokens(text: str) -> int:
    """A count that needs no vocabulary. Baselines pin it, so its results must never change."""
    return len(_PIECES.findall(text))


class Tokenizer:
    """Counts each distinct message once: long histories share most of theirs."""

    def __init__(self, name: str, count_text: Callable[[str], int]) -> None:
        self.name = name
        self.text = count_text
        self._counts: dict[str, int] = {}

    def message(self, message: Message) -> int:
        count = self._counts.get(message.digest)
        if count is None:
            count = self._counts[message.digest] = self.text(message.content) + _PER_MESSAGE
        return count

    def messages(self, messages: Iterable[Message]) -> int:
        known = self._counts.get  # a run looks up millions, so a hit is spared the call
        return sum([known(message.digest) or self.message(message) for message in messages])

    def request(self, request: Request) -> int:
        declared = [
            Message("system", f"{tool.name} {tool.description} {json.dumps(tool.parameters)}")
            for tool in request.tools
        ]
        return self.messages(request.messages) + self.messages(declared) + _PER_REQUEST
