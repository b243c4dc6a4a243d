"""Reads and writes a fixture's `messages`, in the OpenAI chat shape."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from context_rot.core.chat import Message
from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import map_text
from context_rot.sessions.messages import CALL_KEYS, CONTENT_KEYS, is_item, read_message
from context_rot.sessions.model import Conversation, Diagnostics, MalformedError, Transcript, Turn
from context_rot.sessions.repair import repair

_KEYS = ("role", "content", "documents", "tool_calls", "tool_call_id")
_ALSO_READ = (*CALL_KEYS, "tool_call_ids", "toolCallId", "call_id", "tool_name")


def read_chat_messages(
    raw: list[Any], where: Callable[[int], Where]
) -> tuple[Conversation, Mapping[int, int]]:
    """Read hand-written messages strictly. Also returns each raw index's final position."""
    turns: list[Turn] = []
    spans: list[range] = []
    for index, written in enumerate(raw):
        try:
            read = _read_strictly(map_text(written, str))
        except MalformedError as error:
            raise InputError(where(index), str(error), error.remedy) from None
        spans.append(range(len(turns), len(turns) + len(read)))
        turns += read
    conversation, places = repair(Transcript(turns, line=1), Diagnostics(""))
    final = {index: places[i] for index, span in enumerate(spans) for i in span if i in places}
    return replace(conversation, line=None), final


def chat_json(message: Message) -> dict[str, Any]:
    """The inverse of `read_chat_messages`."""
    data: dict[str, Any] = {"role": message.role}
    if message.call_id:
        data["tool_call_id"] = message.call_id
    if message.text or not message.calls:
        data["content"] = message.text
    if message.documents:
        data["documents"] = map_text(message.documents, str)
    if message.calls:
        data["tool_calls"] = [call.as_chat_json() for call in message.calls]
    return data


def _read_strictly(raw: Any) -> list[Turn]:
    if not isinstance(raw, dict) or is_item(raw):
        return read_message(raw)
    absent = [key for key in _KEYS if key not in raw]
    for key in raw:
        known = key in _KEYS or key in _ALSO_READ
        if not known and (close := get_close_matches(key.lower(), absent, n=1, cutoff=0.75)):
            raise MalformedError(
                f"`{key}` is not a key of a message", f"Did you mean `{close[0]}`?"
            )
    if "role" not in raw:
        raise MalformedError("a message has no `role`", "Write `{role: user, content: ...}`.")
    turns = read_message(raw)
    role = turns[-1].role
    if not any(key in raw for key in (*CONTENT_KEYS, *CALL_KEYS, "documents")):
        raise MalformedError("a message has no `content`", "Add its text, or remove it.")
    if isinstance(raw.get("content"), dict) and role != "tool":
        raise MalformedError("`content` is a mapping, not text", "Put the text in quotes.")
    if raw.get("documents") and role != "user":
        raise MalformedError("only a user turn can carry `documents`", "Move them to one.")
    if raw.get("tool_calls") and role != "assistant":
        raise MalformedError("only an assistant turn can carry `tool_calls`", "Move them to one.")
    return turns
