"""Finds tool calls and results in an order that the vendor would reject."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from context_rot.core.chat import Api, Message


class Orphan(NamedTuple):
    position: int
    subject: str
    """Completes "A request has"."""


NO_CALL = "a tool result without its call"
NO_RESULT = "a tool call without its result"
NO_USER_TURN = "a tool call that follows neither a user turn nor a result"


def find_orphans(api: Api, messages: Sequence[Message]) -> Iterator[Orphan]:
    """Responses takes a result anywhere after its call. The others want it straight after."""
    waiting: list[tuple[str, int]] = []
    previous = "system"
    for index, message in enumerate(messages):
        if message.role == "tool":
            if not _take(waiting, "" if api == "gemini" else message.call_id):
                yield Orphan(index, NO_CALL)
        elif waiting and api != "responses" and not _continues(api, previous, message):
            yield Orphan(waiting[0][1], NO_RESULT)
            waiting = []
        if message.calls:
            if api == "gemini" and previous == "system":
                yield Orphan(index, NO_USER_TURN)
            # Gemini pairs by position, and the oldest form of Chat by name.
            waiting += (("" if api == "gemini" else c.id or c.name, index) for c in message.calls)
        previous = message.role
    if waiting:
        yield Orphan(waiting[0][1], NO_RESULT)


def unsettled(
    api: Api, earlier: tuple[Message, ...], more: Sequence[Message]
) -> tuple[Message, ...]:
    """The end of a request that can hold an orphan: all after the user's last turn with none."""
    messages = (*earlier, *more)
    last = max((n for n, message in enumerate(messages) if message.role == "user"), default=0)
    return messages if any(find_orphans(api, messages[:last])) else messages[last:]


def _continues(api: Api, previous: str, message: Message) -> bool:
    """Anthropic joins adjacent turns of one role."""
    return api == "anthropic" and previous == message.role == "assistant"


def _take(waiting: list[tuple[str, int]], name: str) -> bool:
    for position, (waited, _) in enumerate(waiting):
        if waited == name:
            del waiting[position]
            return True
    return False
