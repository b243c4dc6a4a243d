"""Adapts a history to a vendor's rules on call ids, tool results and the order of roles.

Each step looks only backwards, so requests that begin alike still begin alike on the wire,
which is what prefix caches need.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from context_rot.core.chat import Request, Role, ToolCall
from context_rot.models.providers.base import Json
from context_rot.models.providers.tools import (
    call_as_text,
    declared,
    result_as_text,
    safe_name,
    tools_as_text,
    valid_arguments,
)

# The least that can be said where a vendor demands a turn that the history lacks.
OPENING = "(The conversation begins.)"
CONTINUE = "Continue."
NOTED = "Noted."
NO_RESULT = "(no result)"


class Turn(NamedTuple):
    """A message as it is sent. It is a tuple, since a run makes hundreds of thousands."""

    role: Role
    text: str
    shared: bool
    calls: tuple[ToolCall, ...] = ()
    """An assistant's calls; in a `tool` turn, the one call that it answers."""


def to_turns(request: Request) -> list[Turn]:
    """The messages that are not blank, with one result for each call and ids by position."""
    turns: list[Turn] = []
    waiting: list[ToolCall] = []
    count = 0
    for index, message in enumerate(request.messages):
        role, text, shared = message.role, message.text, index < request.shared
        if waiting and role == "tool":
            turns.append(Turn(role, text, shared, (waiting.pop(0),)))
            continue
        while waiting:
            turns.append(Turn("tool", NO_RESULT, shared, (waiting.pop(0),)))
        if role == "tool":
            turns.append(Turn("user", result_as_text(text), shared))
        elif message.calls:
            waiting = [_renamed(c.name, c.arguments, n) for n, c in enumerate(message.calls, count)]
            count += len(waiting)
            turns.append(Turn(role, text if text.strip() else "", shared, tuple(waiting)))
        elif text and not text.isspace():
            turns.append(Turn(role, text, shared))
    turns.extend(Turn("tool", NO_RESULT, False, (call,)) for call in waiting)
    return turns or [Turn("user", CONTINUE, False)]


@lru_cache(maxsize=8192)  # the requests of one context repeat the same calls
def _renamed(name: str, arguments: str, position: int) -> ToolCall:
    # Nine letters and digits: Mistral takes nothing else, and the others take it too.
    return ToolCall(f"c{position:08d}", safe_name(name), valid_arguments(arguments)[0])


def user_first(turns: list[Turn]) -> list[Turn]:
    """Keep system turns only at the top, and start and end with the user.

    A later system turn becomes the user's: moved to the top, it would no longer be a reminder.
    """
    top = _count_system(turns)
    if top == len(turns):
        top -= 1
    rest = [turn._replace(role="user") if turn.role == "system" else turn for turn in turns[top:]]
    if rest[0].role == "assistant":
        rest.insert(0, Turn("user", OPENING, rest[0].shared))
    return user_last(turns[:top] + rest)


def user_last(turns: list[Turn]) -> list[Turn]:
    """End with a user's turn: servers reject a final assistant's turn, or continue it."""
    return [*turns, Turn("user", CONTINUE, False)] if turns[-1].role == "assistant" else turns


def answer_results(turns: list[Turn]) -> list[Turn]:
    """Put an assistant's turn between tool results and a user who speaks next."""
    result = turns[:1]
    for turn in turns[1:]:
        if turn.role == "user" and result[-1].role == "tool":
            result.append(Turn("assistant", NOTED, turn.shared))
        result.append(turn)
    return result


def merge_roles(turns: list[Turn]) -> list[Turn]:
    """One turn for each run of a role, for chat templates that insist on alternation."""
    result: list[Turn] = []
    for role, group in groupby(turns, lambda turn: turn.role):
        run = list(group)
        if role == "tool":
            result += run
        else:
            text = "\n\n".join(turn.text for turn in run if turn.text)
            result.append(run[-1]._replace(text=text))
    return result


def alternating(turns: list[Turn]) -> list[Turn]:
    """The form that the strictest chat templates take."""
    return merge_roles(answer_results(user_first(turns)))


def without_tools(request: Request) -> list[Turn]:
    """The turns with calls, results and any declared tools all written as text."""
    turns = [_as_text(turn) if turn.calls else turn for turn in to_turns(request)]
    if not request.tools:
        return turns
    top = _count_system(turns)
    listing = Turn("system", tools_as_text(declared(request.tools)), False)
    return merge_roles([*turns[:top], listing]) + turns[top:]


def _as_text(turn: Turn) -> Turn:
    if turn.role == "tool":
        return Turn("user", result_as_text(turn.text), turn.shared)
    lines = filter(None, (turn.text, *map(call_as_text, turn.calls)))
    return Turn(turn.role, "\n".join(lines), turn.shared)


def _count_system(turns: list[Turn]) -> int:
    return next((index for index, turn in enumerate(turns) if turn.role != "system"), len(turns))


def last_shared(turns: list[Turn], markable: Callable[[Turn], object] = bool) -> int | None:
    """The index of the turn that takes the cache mark. It never parts a call from its results."""
    for index in reversed(range(len(turns))):
        parts = index + 1 < len(turns) and turns[index + 1].role == "tool"
        if turns[index].shared and not parts and markable(turns[index]):
            return index
    return None


def by_role(turns: list[Turn], blocks: list[list[Json]]) -> Iterator[tuple[str, list[Json]]]:
    """Join the turns' `blocks` into alternating messages. Tool results are the user's."""
    side = ""
    joined: list[Json] = []
    for turn, own in zip(turns, blocks, strict=True):
        role = "user" if turn.role == "tool" else turn.role
        if role == side:
            joined += own
            continue
        if side:
            yield side, joined
        side, joined = role, own
    yield side, joined
