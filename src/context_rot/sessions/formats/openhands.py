"""OpenHands trajectories: a list of actions, and the observations that they caused."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.chat import Tool, ToolCall
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, first
from context_rot.sessions.bodies import find_reply
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import (
    BOOKKEEPING,
    Diagnostics,
    Format,
    Json,
    Record,
    Transcript,
    Turn,
)
from context_rot.sessions.roles import folded
from context_rot.sessions.tools import declared_tools

_BOOKKEEPING = ("change_agent_state", "null", "recall", "condensation", "condensation_request")


def matches(value: Any) -> bool:
    return any(map(_is_event, _events(value)[:1]))


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    loose: list[Record] = []
    for value, line in notes.each(records, matches):
        if _is_event(value):
            loose.append(Record(value, line))
        else:
            yield _transcript([Record(event, line) for event in _events(value)], notes)
    if loose:
        yield _transcript(loose, notes)


def _is_event(value: Any) -> bool:
    event = as_dict(value)
    is_step = {"action", "args"} <= event.keys() or {"observation", "extras"} <= event.keys()
    return is_step and folded(event.get("source")) in ("user", "agent", "environment")


def _events(value: Any) -> list[Any]:
    """An evaluation's output keeps them under `history`, and a download under `trajectory`."""
    return as_list(first(value, "history", "trajectory")) or [value]


def _transcript(events: list[Record], notes: Diagnostics) -> Transcript:
    turns: list[Turn] = []
    tools: tuple[Tool, ...] = ()
    call_ids: dict[str, str] = {}
    for event, line in notes.each(events, _is_event):
        action, args = as_str(event.get("action")), as_dict(event.get("args"))
        if action == "system":
            turns.append(Turn("system", as_text(args.get("content"))))
            tools = declared_tools(args.get("tools"))
        elif action == "message":
            images = ("image",) * len(as_list(args.get("image_urls")))
            text = as_text(args.get("content"))
            by_user = folded(event["source"]) == "user"
            turns.append(Turn("user" if by_user else "assistant", text, left_out=images))
        elif action and action not in _BOOKKEEPING and folded(event["source"]) == "agent":
            turns.append(turn := _call(event, line, notes))
            call_ids[as_str(event.get("id"))] = turn.calls[0].id
        elif not action and (call_id := call_ids.get(as_str(event.get("cause")))):
            turns.append(Turn("tool", as_text(event.get("content")), call_id=call_id))
        else:
            notes.left_out(BOOKKEEPING)
    return Transcript(turns, events[0].line, tools)


def _call(event: Json, line: int, notes: Diagnostics) -> Turn:
    """The call as the model wrote it, when the event keeps the response; else the action."""
    args, metadata = dict(as_dict(event.get("args"))), as_dict(event.get("tool_call_metadata"))
    thought = as_text(args.pop("thought", ""))
    for turn in read_messages(find_reply(metadata.get("model_response")), line, notes):
        for call in turn.calls:
            if call.id and call.id == metadata.get("tool_call_id"):
                return Turn("assistant", thought, (call,))
    call = ToolCall(f"event_{as_str(event.get('id'))}", as_str(event["action"]), as_text(args))
    return Turn("assistant", thought, (call,))


FORMAT = Format("OpenHands", matches, read)
