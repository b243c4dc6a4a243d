"""Identifies an application's request apart from the clocks, dates and ids that change each run."""

import re
from collections.abc import Iterable, Sequence, Set
from difflib import SequenceMatcher

from context_rot.core.chat import Message
from context_rot.core.hashing import digest
from context_rot.core.untyped_json import map_text
from context_rot.inspection.text import DAYS, MONTHS
from context_rot.targets.app.gateway.wire import Received

_DAY = r"\d\d?(?:st|nd|rd|th)?"
# Narrow on purpose: an edit from "3 sentences" to "1 sentence" is a change to be measured.
_CHANGING = (
    r"(?:\b\w{0,40}?)?[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    r"\d{4}[-/.]\d\d?[-/.]\d\d?T?|\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm]\b|Z)?",
    rf"\b(?:{MONTHS})\.? {_DAY}\b(?:,? \d{{4}})?|\b{_DAY} (?:of )?(?:{MONTHS})\b(?:,? \d{{4}})?",
    rf"\b{DAYS}\b|\b(?:{MONTHS}) \d{{4}}\b",
    r"\b\d{10,}(?:\.\d+)?\b|\b(?=\w*\d)(?=\w*[A-Za-z])\w{16,}\b",
)
# The conversation itself, and fields that change no reply.
_NO_PART = frozenset(
    {"model", "messages", "input", "contents", "system", "instructions", "systemInstruction"}
    | {"system_instruction", "previous_response_id", "conversation", "stream", "stream_options"}
    | {"user", "metadata", "store", "prompt_cache_key", "safety_identifier", "session_id"}
)
# Each character of a script that is written without spaces counts as a word.
_WORD = r"[A-Za-z0-9_-]++|\S"
_ANCHOR_WORDS = 4
_MOST_REMEMBERED = 50_000


class RequestIdentity:
    """`first` and `second` are the same turn's request in two new sessions.

    What differs between them is minted by the application, such as a short account number, and is
    masked wherever it follows the same words.
    """

    def __init__(self, first: Sequence[Message] = (), second: Sequence[Message] = ()) -> None:
        self._changing = re.compile("|".join(_CHANGING), re.ASCII)
        pairs = zip(first, second, strict=False)
        anchors = {a for x, y in pairs for a in _anchors(self.masked(x.text), self.masked(y.text))}
        self._minted = [re.compile(anchor) for anchor in sorted(anchors)]
        self._messages: dict[str, tuple[str, list[str]]] = {}

    def masked(self, text: str) -> str:
        return self._changing.sub("#", text)

    def values(self, text: str) -> list[str]:
        """What `masked` would replace."""
        return self._changing.findall(text)

    def of(self, received: Received, own: Set[str]) -> str:
        """`own` are the `values` of the session's own text, which do count."""
        parts: list[object] = [map_text(parameters(received), self.steady)]
        for message in received.messages:
            text, values = self._message(message)
            parts += (text, [v for v in values if v in own and message.role != "system"])
        return digest(parts)

    def steady(self, text: str) -> str:
        """As `masked`, and without what the application mints."""
        text = self.masked(text)
        for minted in self._minted:
            text = minted.sub(r"\1#", text)
        return text

    def _message(self, message: Message) -> tuple[str, list[str]]:
        if message.digest not in self._messages:
            if len(self._messages) > _MOST_REMEMBERED:
                self._messages.clear()
            text = "\n".join([message.text, *(f"{c.name} {c.arguments}" for c in message.calls)])
            steady = digest(message.role, self.steady(text))
            self._messages[message.digest] = steady, self.values(text)
        return self._messages[message.digest]


def parameters(received: Received) -> dict[str, object]:
    """What the request sets besides its model and its conversation."""
    return {key: value for key, value in received.raw.body.items() if key not in _NO_PART}


def _anchors(one: str, other: str) -> Iterable[str]:
    """A pattern for each run of words that differs, by the words before it."""
    old, new = re.findall(_WORD, one), re.findall(_WORD, other)
    for tag, start, stop, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "replace" and stop - start == last - first:
            before = r"\s*".join(map(re.escape, old[max(start - _ANCHOR_WORDS, 0) : start]))
            yield rf"({before or '^'})(?:\s*(?:{_WORD})){{{stop - start}}}"
