"""Builds a valid request from the turns of a rendered prompt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from context_rot.core.chat import Message, Role
from context_rot.targets.template.prompts.values import (
    HistoryRole,
    inlined,
    text_with_calls,
    with_documents,
)

ROLES: Mapping[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
}
_MAX_SHARED_TEXT = 200_000


class Turn(NamedTuple):
    message: Message
    from_history: bool = False
    """Whether it repeats a message of the history."""


def turn(role: str, text: str) -> Turn:
    """The turn for one of `ROLES`. History that came through unchanged is its own message."""
    origin = HistoryRole.origin(role)
    if origin is not None and text == text_with_calls(origin):
        return Turn(origin, from_history=True)
    make = _shared if origin is None and len(text) <= _MAX_SHARED_TEXT else Message
    return Turn(make(ROLES[role.lower()], str.__str__(text)), from_history=origin is not None)


# A message's digest and token count are kept with the object, so equal turns should be one.
_shared = lru_cache(maxsize=64)(Message)


def normalized(turns: Sequence[Turn]) -> list[Turn]:
    """Drop empty turns, and turn any unpaired tool call or result into plain text."""
    return [t for t in _paired(turns) if t.message.role == "tool" or t.message.content.strip()]


def _paired(turns: Sequence[Turn]) -> Iterator[Turn]:
    index = 0
    while index < len(turns):
        message, from_history = turns[index]
        index += 1
        if message.role == "tool":
            yield Turn(Message("user", f"[tool result: {message.text}]"), from_history)
        elif not message.calls:
            yield turns[index - 1]
        else:
            results = turns[index : index + len(message.calls)]
            answered = [r.message.call_id for r in results if r.message.role == "tool"]
            if answered == [call.id for call in message.calls]:
                yield turns[index - 1]
                yield from results
                index += len(results)
            else:
                yield Turn(Message("assistant", text_with_calls(message)), from_history)


def assemble(
    turns: Sequence[Turn], places: frozenset[str], history: Sequence[Message], question: Message
) -> tuple[Message, ...]:
    """Add to `turns` whichever of history, question and documents is not among `places`."""
    own = [t.message for t in turns]
    earlier = () if "history" in places else history
    if "documents" in places and question.documents:
        question = replace(question, documents=())
    index = _question_index(turns, question.text) if "question" in places else None
    if index is None or ("history" in places and _ends_on_history(turns, history)):
        return (*own, *earlier, *inlined([question]))
    if question.documents:
        own[index] = Message("user", with_documents(own[index].text, question.documents))
    return (*own[:index], *earlier, *own[index:])


def _question_index(turns: Sequence[Turn], question: str) -> int | None:
    """The index of the user turn that asks the question, if the template wrote one."""
    asking = [n for n, t in enumerate(turns) if t.message.role == "user" and not t.from_history]
    for index in reversed(asking):
        if question.strip() in turns[index].message.text:
            return index
    # A filter changed the question, or it stands in the system text above a closing user turn.
    return asking[-1] if asking and asking[-1] == len(turns) - 1 else None


def _ends_on_history(turns: Sequence[Turn], history: Sequence[Message]) -> bool:
    last, from_history = next(t for t in reversed(turns) if t.message.role != "system")
    if from_history or not history or last.role == "user":
        return from_history
    # A loop that spells out its roles leaves no trace but the text.
    closing = text_with_calls(history[-1]).strip()
    return bool(closing) and closing in last.text
