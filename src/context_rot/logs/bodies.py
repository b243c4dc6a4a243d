"""Finds the messages in a request and its response, whatever wraps them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from context_rot.core.chat import Tool
from context_rot.core.loose import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.logs.blocks import join_text, read_parts
from context_rot.logs.messages import is_message, read_messages
from context_rot.logs.model import Json, Tally, Turn
from context_rot.logs.tools import declared_tools

_LISTS = (
    *("messages", "contents", "input", "traj", "history", "conversation", "conversations"),
    *("chat_history", "chat_messages", "turns", "transcript", "dialog", "dialogue", "chat"),
    *("prompt", "items", "trajectory", "data"),
)
_REQUESTS = (
    *("request", "request_body", "requestBody", "body", "responses_create_params", "params"),
    *("kwargs", "input", "inputs", "inputBodyJson", "modelInput", "payload", "data", "json"),
    *("chat", "conversation"),
)
RESPONSES = (
    *("response", "response_body", "responseBody", "output", "outputs", "outputBodyJson"),
    *("modelOutput", "completion", "body", "result", "reply"),
)
_SYSTEM = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_MAX_WRAPPERS = 4


@dataclass(frozen=True)
class Call:
    """A model call as logged, or a whole transcript, which is a call with no `reply`."""

    sent: list[Turn]
    reply: list[Turn]
    line: int
    tools: tuple[Tool, ...] = ()
    title: str = ""
    session: str = ""
    """Calls of different sessions are never folded together."""
    is_request: bool = True
    """A request that repeats another is a retry; a transcript that does is one more transcript."""


def find_request(value: Any, depth: int = 0) -> tuple[Json, list[Any]] | None:
    """The request body within `value`, and its messages."""
    value = unpacked(value)
    if isinstance(value, list):
        return ({}, listed) if (listed := _message_list(value)) else None
    if not isinstance(value, dict):
        return None
    for key in _LISTS:
        if key in value and (listed := _message_list(unpacked(value[key]))):
            return value, listed
    prompt = first(value, "input", "contents")
    if isinstance(prompt, str) and "model" in value and unpacked(prompt) is prompt:
        return value, [{"role": "user", "content": prompt}]
    for key in _REQUESTS if depth < _MAX_WRAPPERS else ():
        if key in value and (found := find_request(value[key], depth + 1)):
            return found
    return None


def find_reply(value: Any, depth: int = 0) -> list[Any]:
    """The messages within a response. Of several choices, the first."""
    value = unpacked(value)
    if isinstance(value, str):
        return [{"role": "assistant", "content": value}] if depth == 0 else []
    if is_message(value):
        return [value]
    if depth > _MAX_WRAPPERS or not value:
        return []
    if isinstance(value, list):
        if "chunk" in as_str(dig(value[0], "object")):
            return [_from_chunks(value)]
        return _message_list(value) or find_reply(value[0], depth + 1)
    if depth and "parts" in as_dict(value):
        return [{**value, "role": "assistant"}]
    for key in (
        "choices",
        "candidates",
        "generations",
        "message",
        "messages",
        "content",
        *RESPONSES,
    ):
        if key in as_dict(value) and (found := find_reply(value[key], depth + 1)):
            return found
    return []


def read_model_call(request: Any, response: Any, line: int, tally: Tally) -> Call | None:
    found = find_request(request)
    if found is None:
        return None
    body, listed = found
    settings = {**as_dict(request), **as_dict(body.get("config")), **body}
    # Langfuse's LangChain handler logs each tool's declaration as a message.
    declared = [raw["content"] for raw in listed if _is_declaration(raw)]
    sent = read_messages((raw for raw in listed if not _is_declaration(raw)), line, tally)
    system = first(settings, *_SYSTEM)
    if text := join_text(read_parts(first(system, "parts") or system)):
        sent.insert(0, Turn("system", text))
    tools = first(settings, "tools", "functions", "toolConfig") or declared
    reply = read_messages(find_reply(response), line, tally)
    return Call(sent, _new_part(sent, reply), line, declared_tools(tools))


def _message_list(value: Any) -> list[Any]:
    listed = as_list(value)
    if len(listed) == 1 and isinstance(listed[0], list) and not is_message(listed[0]):
        listed = listed[0]  # LangChain's batch of one.
    return listed if any(is_message(raw) or _is_roleless(raw) for raw in listed) else []


def _is_roleless(raw: Any) -> bool:
    """Gemini lets a user's turn go without its role."""
    return as_dict(raw).keys() == {"parts"} and any(map(as_dict, as_list(raw["parts"])))


def _is_declaration(raw: Any) -> bool:
    if as_dict(raw).get("role") != "tool" or "tool_call_id" in raw:
        return False
    content = as_dict(raw.get("content"))
    return "function" in content or "input_schema" in content


def _new_part(sent: list[Turn], reply: list[Turn]) -> list[Turn]:
    """An agent's output often repeats its input before what it added."""
    asked = [(turn.role, turn.text) for turn in sent if turn.role != "system"]
    said = [turn for turn in reply if turn.role != "system"]
    repeats = [(turn.role, turn.text) for turn in said[: len(asked)]] == asked
    return said[len(asked) :] if repeats else said


def _from_chunks(chunks: list[Any]) -> Json:
    """The message that a stream of OpenAI chat chunks adds up to."""
    choices = [choice for chunk in chunks for choice in as_list(dig(chunk, "choices"))]
    deltas = [as_dict(dig(choice, "delta")) for choice in choices if not dig(choice, "index")]
    pieces: defaultdict[str, list[Any]] = defaultdict(list)
    for delta in deltas:
        for piece in as_list(delta.get("tool_calls")):
            pieces[as_str(dig(piece, "index"))].append(piece)
    calls = [
        {
            "id": dig(call[0], "id"),
            "name": dig(call[0], "function", "name"),
            "arguments": "".join(as_text(dig(piece, "function", "arguments")) for piece in call),
        }
        for call in pieces.values()
    ]
    text = "".join(as_text(delta.get("content")) for delta in deltas)
    return {"role": "assistant", "content": text, "tool_calls": calls}
