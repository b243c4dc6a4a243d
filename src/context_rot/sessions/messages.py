"""Reads one logged message, in any vendor's or framework's shape, into turns."""

from collections.abc import Iterable
from typing import Any

from context_rot.core.chat import Document, Role, ToolCall
from context_rot.core.errors import suggest
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.sessions.blocks import (
    THINKING,
    TOOL_INPUTS,
    TOOL_NAMES,
    LeftOut,
    Part,
    Text,
    calls_within,
    join_text,
    left_out,
    read_call,
    read_call_block,
    read_parts,
    read_result,
    result_turn,
    unknown,
)
from context_rot.sessions.frameworks import plain_message
from context_rot.sessions.model import Diagnostics, Json, MalformedError, Turn
from context_rot.sessions.roles import ROLE_KEYS, ROLE_NAMES, ROLES, names_a_call, role_name

CONTENT_KEYS = (
    *("content", "parts", "blocks", "contents", "items", "value", "text", "message", "refusal"),
    *("body", "mes", "output", "result", "responses", "tool_output", "tool_return"),
)
CALL_KEYS = ("tool_calls", "toolCalls", "function_call", "toolExecutionRequests", "tool_call")
_RESULT_LISTS = ("tool_results", "toolResults", "tool_responses")
_BODY_KEYS = {*CONTENT_KEYS, *CALL_KEYS, *_RESULT_LISTS}
_RESULT_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "call_id")
_FILES = ("attachments", "experimental_attachments", "files", "images")
_NO_TEXT = Text("")


def is_message(raw: Any) -> bool:
    raw = plain_message(raw)
    if not isinstance(raw, dict):
        return False
    if is_item(raw):
        return True
    return role_name(raw) in ROLES and not _BODY_KEYS.isdisjoint(raw)


def is_item(raw: Any) -> bool:
    """Whether this is one of the Responses API's items that are not messages."""
    if not (kind := as_str(as_dict(raw).get("type"))):
        return False
    if kind == "reasoning":
        return "summary" in raw or "encrypted_content" in raw
    if not kind.endswith(("_call", "_output", "_call_result")) or "role" in raw:
        return False
    return first(raw, "call_id", "callId", "id", "status") is not None


def read_message(raw: Any) -> list[Turn]:
    """The message's turns: usually one, and more if it also holds tool results."""
    is_plain = isinstance(raw, dict) and len(raw) == 2 and raw.get("role") in ROLE_NAMES
    if is_plain and isinstance(raw.get("content"), str):
        return [Turn(raw["role"], raw["content"])]
    raw = plain_message(raw)
    if not isinstance(raw, dict):
        raise MalformedError("a message is not a mapping", "Write `{role: user, content: ...}`.")
    if is_item(raw):
        return _read_item(raw)
    name = role_name(raw)
    if not name and raw.get("type") not in (None, "message"):
        return [Turn("assistant", left_out=(unknown(as_str(raw["type"]), "item"),))]
    role = _role(name or ("user" if "parts" in raw else ""))
    content = _content(raw)
    # Some traces keep the `user` role that Anthropic and Gemini give to a tool's result.
    if role == "tool" or (role == "user" and first(raw, "tool_call_id", "tool_use_id")):
        return _read_results(raw, content)
    if raw.get("role") != role == "assistant" and _is_a_call(raw):
        return _read_own_call(raw, content)
    parts = [] if content is None else read_parts(content)
    if role == "assistant":
        parts = _with_extras(raw, parts)
    parts += [LeftOut("file") for key in _FILES if key in raw for _ in as_list(raw[key])]
    return _split(role, parts, _documents(raw) if role == "user" else ())


def read_messages(raws: Iterable[Any], line: int, notes: Diagnostics) -> list[Turn]:
    """The turns of the messages that can be read, with a warning about the others."""
    turns: list[Turn] = []
    for raw in raws:
        try:
            turns += read_message(raw)
        except MalformedError as error:
            notes.warn(line, f"skipped a message: {error}")
    return turns


def _content(raw: Json) -> Any:
    """The first content that is not empty. Where there are parts, `content` only repeats them."""
    if as_list(raw.get("parts")):
        return raw["parts"]
    if content := raw.get("content"):
        return content
    held = [raw[key] for key in CONTENT_KEYS if key in raw and raw[key] is not None]
    return next((value for value in held if value not in ("", [])), held[0] if held else None)


def _role(name: str) -> Role:
    if name in ROLES:
        return ROLES[name]
    if not name:
        raise MalformedError("a message has no `role`", "Add `role: user` or `role: assistant`.")
    raise MalformedError(f"{unknown(name, 'role')} is not known", suggest(name, ROLE_NAMES))


def _is_a_call(raw: Json) -> bool:
    is_named = first(raw, *TOOL_NAMES) and not first(raw, *CALL_KEYS)
    return bool(is_named) and any(names_a_call(raw.get(key)) for key in ROLE_KEYS)


def _read_own_call(raw: Json, content: Any) -> list[Turn]:
    """A message that is a call. Its text stands in for arguments that have no field."""
    call = {**raw, "result": first(raw, "result", "tool_output")}
    if content is first(call, "output", "result"):
        content = None
    if not first(raw, *TOOL_INPUTS) and isinstance(unpacked(content), dict):
        call["arguments"], content = content, None
    turns = _split("assistant", [*read_parts(content), *read_call_block(call)], ())
    return [turns[0]._replace(joins=True), *turns[1:]]


def _read_results(raw: Json, content: Any) -> list[Turn]:
    if listed := as_list(first(raw, *_RESULT_LISTS, "responses")):
        return [read_result(as_dict(result)) for result in listed]
    if content is None and _BODY_KEYS.isdisjoint(raw):
        content = read_result(raw).text  # Whatever else it holds.
    fields = {**as_dict(raw["additional_kwargs"]), **raw} if "additional_kwargs" in raw else raw
    ids = as_list(raw.get("tool_call_ids"))
    call_id = as_str(first(fields, *_RESULT_IDS) or (ids and ids[0]))
    if not call_id and isinstance(content, list | dict):
        parts = read_parts(content)
        if any(isinstance(part, Turn) for part in parts):
            return _split("user", parts, ())
    turn = result_turn(content, call_id, as_str(first(fields, *TOOL_NAMES)))
    given = first(raw, *TOOL_INPUTS)
    return [turn._replace(arguments=as_text(given)) if given else turn]


def _with_extras(raw: Json, parts: list[Part]) -> list[Part]:
    """An assistant's parts, and what its message holds beside its content."""
    if "parts" not in raw and (invoked := as_list(raw.get("toolInvocations"))):
        # Before AI SDK 4 had parts, the calls that led to a reply stood beside it.
        parts = read_parts([{"toolInvocation": call} for call in invoked]) + parts
    extras: list[Part] = []
    if any(map(raw.get, ("reasoning_content", "reasoning", "thinking"))):
        extras.append(LeftOut(THINKING))
    if transcript := "audio" in raw and dig(raw, "audio", "transcript"):
        extras.append(Text(as_text(transcript)))
    holders = (raw, as_dict(first(raw, "additional_kwargs", "metadata")))
    found = (calls for held in holders for calls in map(held.get, CALL_KEYS) if calls)
    results = [read_result(as_dict(result)) for result in as_list(first(raw, *_RESULT_LISTS))]
    if not (listed := unpacked(next(found, None)) or _steps(raw, parts)):
        return [*results, *parts, *extras]
    # LangChain lists again the calls that Anthropic's content blocks already hold.
    known = {part.id for part in parts if isinstance(part, ToolCall)}
    new = [c for c in as_list(listed) or [listed] if not known or read_call(c).id not in known]
    calls = [part for call in new for part in read_call_block(call)] + results
    if any(isinstance(part, Turn) for part in calls):
        return [*calls, *parts, *extras]  # The text was written after the results came back.
    return [*parts, *extras, *calls]


def _steps(raw: Json, parts: list[Part]) -> list[Any]:
    """The calls in the message's other fields, unless its content holds its calls."""
    if any(isinstance(part, ToolCall) for part in parts):
        return []
    return calls_within({key: value for key, value in raw.items() if key not in _BODY_KEYS})


def _documents(raw: Json) -> tuple[Document, ...]:
    if (listed := raw.get("documents")) is None:
        return ()
    listed = listed if isinstance(listed, list) else [listed]
    return tuple(d if isinstance(d, dict) else as_text(d) for d in listed if d is not None)


def _split(role: Role, parts: list[Part], documents: tuple[Document, ...]) -> list[Turn]:
    """Split the parts into turns at each tool result, so that a reply follows the result."""
    turns: list[Turn] = []
    run: list[Part] = []
    for part in parts:
        if isinstance(part, Turn):
            turns += [_turn(role, run), part] if run else [part]
            run = []
        elif part != _NO_TEXT:
            run.append(part)
    if run or documents or not turns:
        turns.append(_turn(role, run, documents))
    return turns


def _turn(role: Role, parts: list[Part], documents: tuple[Document, ...] = ()) -> Turn:
    calls = tuple(part for part in parts if isinstance(part, ToolCall))
    role = "assistant" if calls else role
    return Turn(role, join_text(parts), calls, documents=documents, left_out=left_out(parts))


def _read_item(item: Json) -> list[Turn]:
    kind = item["type"]
    if kind == "reasoning":
        return [Turn("assistant", left_out=(THINKING,))]
    if kind.endswith(("_output", "_result")):
        call_id = as_str(first(item, "call_id", "callId", "id"))
        return [result_turn(first(item, "output", "tools", "result", *CONTENT_KEYS), call_id)]
    # A hosted tool has no name but its type, and keeps its result, if any, in the same item.
    arguments = first(item, *TOOL_INPUTS, "action", "operation")
    if arguments is None and isinstance(unpacked(held := _content(item)), dict):
        arguments = held if held is not first(item, "output", "result") else None
    if arguments is None:
        arguments = {k: item[k] for k in ("queries", "code", "revised_prompt") if k in item}
    name = first(item, *TOOL_NAMES) or kind.removesuffix("_call")
    call = read_call({**item, "name": name, "arguments": arguments})
    turn = Turn("assistant", calls=(call,), joins=True)
    if kind == "image_generation_call":
        return [turn, Turn("tool", call_id=call.id, left_out=("image",))]
    result = first(item, "output", "outputs", "results")
    return [turn] if result is None else [turn, result_turn(result, call.id)]
