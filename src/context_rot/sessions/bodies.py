"""Finds the messages in a request and its response, whatever wraps them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from context_rot.config.columns import USUAL_COLUMNS
from context_rot.core.chat import Tool
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.sessions.blocks import are_blocks, is_call, join_text, read_parts
from context_rot.sessions.columns import Layout, layout_of
from context_rot.sessions.messages import is_message, read_messages
from context_rot.sessions.model import Diagnostics, Json, Turn
from context_rot.sessions.ordering import entry_of, in_order, is_tree, live_branch
from context_rot.sessions.tools import declared_tools

_LISTS = (
    *("messages", "contents", "input", "traj", "history", "conversation", "conversations"),
    *("chat_history", "chat_messages", "turns", "transcript", "dialog", "dialogue", "chat"),
    *("prompt", "items", "trajectory", "data"),
    *("chatHistory", "message_history", "messagesTree", "Messages", "transcript_with_tool_calls"),
)
_REQUESTS = (
    *("request", "request_body", "requestBody", "body", "responses_create_params", "params"),
    *("kwargs", "input", "inputs", "inputBodyJson", "modelInput", "payload", "data", "json"),
    *("chat", "conversation", "llm_context", "values", "channel_values"),
)
_RESPONSES = (
    *("response", "response_body", "responseBody", "output", "outputs", "outputBodyJson"),
    *("modelOutput", "completion", "body", "result", "reply", "answer"),
)
_HISTORIES = ("history", "chat_history", "chatHistory", "message_history")
_QUESTIONS = ("message", "question", "query", "input", "prompt", "instruction", "user_input")
_SYSTEM = ("system", "system_prompt", "instructions", "systemInstruction", "system_instruction")
_SIDES = ("user", "assistant")
_MAX_WRAPPERS = 4


@dataclass(frozen=True)
class ModelCall:
    """A model call as logged, or a whole transcript, which is a call with no `reply`."""

    sent: list[Turn]
    reply: list[Turn]
    line: int
    tools: tuple[Tool, ...] = ()
    title: str = ""
    session: str = ""
    """Calls of different sessions are never merged."""
    is_request: bool = True
    """False for a transcript. Repeated requests are retries; repeated transcripts are all kept."""
    scope: str = ""
    """A transcript's own id or place. Those that differ are never merged either."""
    time: float = 0.0


def find_request(value: Any, depth: int = 0) -> tuple[Json, list[Any]] | None:
    """The request body within `value`, and its messages."""
    value = unpacked(value)
    if isinstance(value, list):
        return ({}, listed) if (listed := _message_list(value)) else None
    if not isinstance(value, dict):
        return None
    # Open WebUI keeps every branch here, by id, and beside it a list that may be out of date.
    if listed := _message_list(list(as_dict(dig(value, "history", "messages")).values())):
        return value, listed
    for key in _LISTS:
        if key in value and (listed := _messages_under(key, value)):
            return value, listed
    prompt = first(value, "input", "contents")
    if isinstance(prompt, str) and "model" in value and unpacked(prompt) is prompt:
        return value, [{"role": "user", "content": prompt}]
    for key in _REQUESTS if depth < _MAX_WRAPPERS else ():
        if key in value and (found := find_request(value[key], depth + 1)):
            return found
    return None


def response_in(value: Any) -> Any:
    """The response that a record holds beside its request."""
    if "choices" in as_dict(value) or "candidates" in as_dict(value):
        return value
    return first(value, *(key for key in _RESPONSES if key not in ("body", "result")))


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
        return _reply_in_list(value, depth)
    if is_call(value):
        return [{"role": "assistant", "tool_calls": [value]}]
    if first(value, "tool_calls", "toolCalls") or (depth == 0 and _is_bare_reply(value)):
        return [{**value, "role": "assistant"}]
    if depth and "parts" in as_dict(value):
        return [{**value, "role": "assistant"}]
    for key in (
        "choices",
        "candidates",
        "generations",
        "message",
        "messages",
        "content",
        *_RESPONSES,
    ):
        if key in as_dict(value) and (found := find_reply(value[key], depth + 1)):
            return found
    return []


def read_model_call(request: Any, response: Any, line: int, notes: Diagnostics) -> ModelCall | None:
    found = find_request(request)
    if found is None:
        return None
    body, listed = found
    settings = {**as_dict(request), **as_dict(body.get("config")), **body}
    # Langfuse's LangChain handler logs each tool's declaration as a message.
    declared = [raw["content"] for raw in listed if _is_declaration(raw)]
    listed = [raw for raw in listed if not _is_declaration(raw)]
    current = as_str(dig(body, "history", "currentId") or body.get("headId"))
    sent = _read_list(listed, current, line, notes)
    system = first(settings, *_SYSTEM)
    if text := join_text(read_parts(first(system, "parts") or system)):
        sent.insert(0, Turn("system", text))
    tools = first(settings, "tools", "functions", "toolConfig") or declared
    reply = read_messages(find_reply(response), line, notes)
    return ModelCall(sent, _new_part(sent, reply), line, declared_tools(tools))


def _reply_in_list(listed: list[Any], depth: int) -> list[Any]:
    """Stream chunks, messages, bare calls, content blocks or choices."""
    if "chunk" in as_str(dig(listed[0], "object")):
        return [_from_chunks(listed)]
    if messages := _message_list(listed):
        return messages
    if all(map(is_call, listed)):
        return [{"role": "assistant", "tool_calls": listed}]
    if are_blocks(listed):
        return [{"role": "assistant", "content": listed}]
    return find_reply(listed[0], depth + 1)


def _is_bare_reply(value: Any) -> bool:
    return isinstance(first(value, "content", "text"), str)


def _messages_under(key: str, body: Json) -> list[Any]:
    held = unpacked(body[key])
    if key == "messagesTree":
        return _flattened(as_list(held))
    listed = [held] if key == "messages" and is_message(held) else _message_list(held)
    if key not in _HISTORIES:
        return listed
    listed = listed or _from_pairs(as_list(held))
    # The newest question stands beside the history, and sometimes in it too.
    asked = next((body[k] for k in _QUESTIONS if isinstance(body.get(k), str)), "")
    if listed and asked and asked not in (first(raw, "content", "message") for raw in listed[-2:]):
        return [*listed, {"role": "user", "content": asked}]
    return listed


def _from_pairs(pairs: list[Any]) -> list[Any]:
    """The messages of `[[question, answer], ...]`, as Gradio and Alpaca keep a history."""
    if not all(len(as_list(p)) == 2 and isinstance(p[0] or p[1], str) for p in pairs):
        return []
    return [{"role": r, "content": t} for p in pairs for r, t in zip(_SIDES, p, strict=True) if t]


def _flattened(nodes: list[Any]) -> list[Any]:
    """LibreChat's nested `children` as one list."""
    return [m for node in nodes for m in (node, *_flattened(as_list(dig(node, "children"))))]


def _read_list(listed: list[Any], current: str, line: int, notes: Diagnostics) -> list[Turn]:
    """A list's turns, oldest first. Of a tree of messages, those of the live branch."""
    ends = map(_layout, listed[:1] + listed[-1:])
    if not any(layout.columns["time"] or layout.columns["parent"] for layout in ends):
        return read_messages(listed, line, notes)
    unheard = Diagnostics("")  # A list has an order of its own, so an odd time is no loss.
    entries = [
        entry_of(_fields(raw), _layout(raw), read_messages([raw], line, notes), line, unheard)
        for raw in listed
    ]
    times = [entry.time[:2] for entry in entries if entry.time]
    branches = is_tree(entries) or (_is_linked(listed) and any(entry.parent for entry in entries))
    if _falls([t[0] for t in times]) and _falls([t[1] for t in times]):
        entries = in_order(entries, day_first=False, newest_first=True)
    if branches and len({entry.id for entry in entries}) == len(entries):
        entries = live_branch(entries, current, notes)
    return [turn for entry in entries for turn in entry.turns]


def _layout(raw: Any) -> Layout:
    return layout_of(tuple(_fields(raw)), USUAL_COLUMNS)


def _fields(raw: Any) -> Json:
    """A list's member, with the id of the message in it if it has none of its own."""
    inner = dig(raw, "message", "id")
    return {**raw, "id": raw.get("id", inner)} if inner else as_dict(raw)


def _is_linked(listed: list[Any]) -> bool:
    """Whether the messages are from a front end that always keeps a tree."""
    return all(as_dict(raw).keys() & {"childrenIds", "isCreatedByUser"} for raw in listed)


def _falls(times: list[float]) -> bool:
    return len(set(times)) > 1 and times == sorted(times, reverse=True)


def _message_list(value: Any) -> list[Any]:
    listed = as_list(value)
    if len(listed) == 1 and isinstance(listed[0], list) and not is_message(listed[0]):
        listed = listed[0]  # LangChain's batch of one.
    return listed if any(is_message(raw) or _is_roleless(raw) for raw in listed) else []


def _is_roleless(raw: Any) -> bool:
    """Whether this is a Gemini user turn, which may omit its role."""
    return as_dict(raw).keys() == {"parts"} and any(map(as_dict, as_list(raw["parts"])))


def _is_declaration(raw: Any) -> bool:
    if as_dict(raw).get("role") != "tool" or "tool_call_id" in raw:
        return False
    content = as_dict(raw.get("content"))
    return "function" in content or "input_schema" in content


def _new_part(sent: list[Turn], reply: list[Turn]) -> list[Turn]:
    """The reply without the copy of the input that an agent's output often begins with."""
    asked = [(turn.role, turn.text) for turn in sent if turn.role != "system"]
    said = [turn for turn in reply if turn.role != "system"]
    if len(said) == 1 and sent[-1:] == said:
        return []  # A transcript may stand beside its own last reply.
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
