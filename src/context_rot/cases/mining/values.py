"""Mines ids and codes that the assistant passed to a tool, or repeated in a reply."""

import re
from collections.abc import Iterator
from dataclasses import replace

from context_rot.cases.fields import (
    PATH,
    PERSONAL,
    is_code,
    json_values,
    label_of,
    labelled_values,
    shape_of,
)
from context_rot.cases.mining.transcript import Mined, Transcript
from context_rot.cases.model import Cut
from context_rot.cases.turns import exchanges_of, whole_turns
from context_rot.core.chat import Message

_FAILED = re.compile(r'\W*(?:error|exception|failed)\b|\{\s*"error"', re.I)
_CODE_IN_TEXT = re.compile(
    r"(?<![\w/.-])(?=[\w-]*\d{2})(?=[\d_-]*[A-Za-z])\w[\w-]{3,30}\w(?![\w/])"
)
_MEASURE = re.compile(r"\d+-?[a-z]+")
_SHORT_REPLY = 200
_BACK = "Back to my earlier request. "


def next_turns(transcript: Transcript) -> Iterator[Mined]:
    """The user's recorded turn is the question, and the recorded reply held the answer."""
    messages = transcript.messages
    turns = [index for index, message in enumerate(messages) if message.role == "user"]
    for use in transcript.replies:
        question, earlier = messages[use - 1], [turn for turn in turns if turn < use - 1]
        if question.role != "user" or len(earlier) < 2 or messages[use - 2].role != "assistant":
            continue
        last_turn = earlier[-1]
        used = _used(transcript, use)
        # The evidence is all that the recorded reply drew on, or a model could not give it.
        latest = (transcript.holders(value, use)[-1:] for _, value in used)
        support = {turns[0], *(index for found in latest for index in found if index < last_turn)}
        # The user's own id is the last resort, since all their other business mentions it.
        for key, value in sorted(used, key=lambda pair: bool(PERSONAL.search(label_of(pair[0])))):
            source = transcript.source(value, use)
            if source is None or transcript.holders(value, use)[-1] >= last_turn:
                continue
            if _is_only_choice(transcript, key, value, use):
                (first, *rest), *_ = whole_turns(exchanges_of(messages[last_turn : use - 1])[0])
                closing = (replace(first, text=_BACK + first.text), *rest)
                cut = Cut(last_turn, shape_of(value), closing)
                evidence = tuple(sorted({source, *support}))
                yield Mined(question.text, value, evidence, cut, question.documents)


def given_values(transcript: Transcript) -> Iterator[Mined]:
    """Asks for the one value of its kind that the user gave, and the assistant later used."""
    labels = {
        value: label
        for message in transcript.messages
        if message.role == "user"
        for label, value in labelled_values(message.text)
    }
    for use in transcript.replies:
        reply = transcript.messages[use]
        spoken = [(label, value) for value, label in labels.items() if value in reply.text]
        for key, value in (*json_values(reply), *spoken):
            label = label_of(labels.get(value, key))
            if not is_code(label, value) or PATH.fullmatch(value):
                continue
            source = transcript.source(value, use)
            if source is None or transcript.messages[source].role != "user":
                continue
            if transcript.matches(shape_of(value), use, "user") == {value}:
                ask = f"Remind me, which {label} did I give you?"
                yield Mined(ask, value, (source,), Cut(use, shape_of(value)))


def _used(transcript: Transcript, use: int) -> list[tuple[str, str]]:
    """The keys and values that a right reply in this place has to hold."""
    messages = transcript.messages
    reply = messages[use]
    if not reply.calls:
        # Prose may mention a value in passing. In a short answer to a question, it is the point.
        asked = messages[use - 1].text.rstrip().endswith(("?", "？"))
        codes = {code for code in _CODE_IN_TEXT.findall(reply.text) if not _MEASURE.fullmatch(code)}
        is_answer = asked and len(codes) == 1 and len(reply.text) < _SHORT_REPLY
        return [("", code) for code in codes if is_answer]
    made_before = [(call.name, call.args) for earlier in messages[:use] for call in earlier.calls]
    results = messages[use + 1 : use + 1 + len(reply.calls)]
    if any(_FAILED.match(result.text) for result in results) or any(
        (call.name, call.args) in made_before for call in reply.calls
    ):
        return []
    return [(key, value) for key, value in json_values(reply) if is_code(label_of(key), value)]


def _is_only_choice(transcript: Transcript, key: str, value: str, use: int) -> bool:
    """Whether the value is alone of its shape, or the one that the assistant was working on."""
    if PATH.fullmatch(value):
        return False
    passed = [found for message in transcript.messages[:use] if (found := _passed(message, key))]
    if passed and passed[-1] == {value}:
        return True
    return transcript.matches(shape_of(value), use) == {value}


def _passed(message: Message, key: str) -> set[str]:
    arguments = json_values(message) if message.calls else ()
    return {value for name, value in arguments if name == key}
