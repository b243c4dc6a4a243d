"""Counting tokens in messages and requests, given any way to count them in text."""

import json
import re
from collections.abc import Callable, Iterable
from itertools import pairwise

from context_rot.core.chat import Message, Request
from context_rot.core.prefixes import PrefixFold

# The role and the separators that a chat format puts around each turn, and before the reply.
_PER_MESSAGE = 4
_PER_REQUEST = 3

_LONGEST_RUN = 8_192
# Spaces and symbols, or digits, or letters of any script.
_RUN = re.compile(r"[\W_]++\Z|\d++\Z|[^\x00-@\[-`{-\x7f]++")
_PIECES = re.compile(r"[A-Za-z]{1,9}|[0-9]{1,3}|\n+| {2,}|[!-/:-@\[-`{-~]{1,3}|[^\x00-\x7f]")


def estimate_tokens(text: str) -> int:
    """A count that needs no vocabulary. Baselines pin it, so its results must never change."""
    return len(_PIECES.findall(text))


def in_pieces(count: Callable[[str], int]) -> Callable[[str], int]:
    """`count`, made safe for very long runs of one kind of character.

    A vocabulary takes such a run for one word, and then stalls or crashes. Other text is not cut,
    so it keeps its exact count.
    """

    def count_pieces(text: str) -> int:
        ends = range(_LONGEST_RUN, len(text), _LONGEST_RUN)
        cuts = [end for end in ends if _RUN.fullmatch(text, end - _LONGEST_RUN, end)]
        return sum(count(text[start:end]) for start, end in pairwise([0, *cuts, len(text)]))

    return count_pieces


class Tokenizer:
    """Counts each distinct message and request once: long histories share most of theirs."""

    def __init__(self, name: str, count_text: Callable[[str], int]) -> None:
        self.name = name
        self.text = count_text
        self._counts: dict[str, int] = {}
        self._growing = PrefixFold[Message, int](0, lambda known, more: known + self.messages(more))

    def message(self, message: Message) -> int:
        count = self._counts.get(message.digest)
        if count is None:
            count = self._counts[message.digest] = self.text(message.content) + _PER_MESSAGE
        return count

    def messages(self, messages: Iterable[Message]) -> int:
        known = self._counts.get  # a run looks up millions, so a hit is spared the call
        return sum([known(message.digest) or self.message(message) for message in messages])

    def request(self, request: Request) -> int:
        if request.raw:  # its digest leaves out clocks and ids, which count all the same
            return self._growing(request.messages) + self._beside_messages(request)
        if request.digest not in self._counts:
            count = self.messages(request.messages) + self._beside_messages(request)
            self._counts[request.digest] = count
        return self._counts[request.digest]

    def _beside_messages(self, request: Request) -> int:
        declared = [
            Message("system", f"{tool.name} {tool.description} {json.dumps(tool.parameters)}")
            for tool in request.tools
        ]
        return self.messages(declared) + _PER_REQUEST
