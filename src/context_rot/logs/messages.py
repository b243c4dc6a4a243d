"""One logged message, in any vendor's or framework's shape, as turns."""

from collections.abc import Iterable
from typing import Any

from context_rot.core.chat import Document, Role, ToolCall
from context_rot.core.errors import suggest
from context_rot.core.loose import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.logs.blocks import (
    THINKING,
    LeftOut,
    Part,
    Text,
    join_text,
    left_out,
    read_call,
    read_parts,
    result_turn,
    unknown,
)
from context_rot.logs.model import Json, MalformedError, Tally, Turn

_ALIASES: dict[Role, str] = {
    "system": "system developer",
    "user": "user human customer prompter client",
    "assistant": "assistant ai model gpt chatgpt bot chatbot agent bard bing claude gemini",
    "tool": "tool function observation ipython function_response tool_response tool_result",
}
_ROLES = {alias: role for role, aliases in _ALIASES.items() for alias in aliases.split()}
_ROLE_KEYS = ("role", "from", "sender", "speaker", "author", "type")
CONTENT_KEYS = ("content", "parts", "value", "text", "message", "refusal")
CALL_KEYS = ("tool_calls", "toolCalls", "function_call")


def is_message(raw: Any) -> bool:
    raw = _unwrapped(raw)
    if not isinstance(raw, dict):
        return False
    if is_item(raw):
        return True
    has_body = any(key in raw for key in (*CONTENT_KEYS, *CALL_KEYS))
    return has_body and _role_name(raw) in _ROLES


def is_item(raw: Any) -> bool:
    """Whether this is one of the Responses API's items that are not messages."""
    kind = as_str(as_dict(raw).get("type"))
    if kind == "reasoning":
        return "summary" in raw or "encrypted_content" in raw
    identified = first(raw, "call_id", "id", "status") is not None and "role" not in raw
    return identified and kind.endswith(("_call", "_output"))


def read_message(raw: Any) -> list[Turn]:
    """Usually one turn, but a message may hold tool results as well as its own text."""
    raw = _unwrapped(raw)
    if not isinstance(raw, dict):
        raise MalformedError("a message is not a mapping", "Write `{role: user, content: ...}`.")
    if is_item(raw):
        return _read_item(raw)
    name = _role_name(raw)
    if not name and raw.get("type") not in (None, "message"):
        return [Turn("assistant", left_out=(unknown(as_str(raw["type"]), "item"),))]
    role = _role(name or ("user" if "parts" in raw else ""))
    content = first(raw, *CONTENT_KEYS)
    if role == "tool":
        return _read_results(raw, content)
    parts = read_parts(content)
    if role == "assistant":
        parts += _extras(raw, parts)
    return _split(role, parts, _documents(raw) if role == "user" else ())


def read_messages(raws: Iterable[Any], line: int, tally: Tally) -> list[Turn]:
    """The turns of all that can be read, with a warning about the rest."""
    turns: list[Turn] = []
    for raw in raws:
        try:
            turns += read_message(raw)
        except MalformedError as error:
            tally.warn(line, f"skipped a message: {error}")
    return turns


def _unwrapped(raw: Any) -> Any:
    """A message out of its envelope: an agent's record, or one of LangChain's three."""
    if isinstance(raw, list) and len(raw) == 2 and as_str(raw[0]).lower() in _ROLES:
        return {"role": raw[0], "content": raw[1]}
    if first(dig(raw, "message"), "content", "parts") is not None and "content" not in raw:
        return {"role": _role_name(raw), **raw["message"]}
    if not isinstance(raw, dict) or "role" in raw:
        return raw
    if "lc" in raw and as_list(raw.get("id")):
        kind = as_str(raw["id"][-1]).removesuffix("Chunk").removesuffix("Message")
        return {"role": kind, **as_dict(raw.get("kwargs"))}
    if "content" in as_dict(raw.get("data")):
        return {"type": raw.get("type"), **raw["data"]}
    return raw


def _role_name(raw: Json) -> str:
    for key in _ROLE_KEYS:
        name = as_str(raw.get(key)).strip().lower().removesuffix("messagechunk")
        if name in _ROLES or (name and key in ("role", "from")):
            return name
    return ""


def _role(name: str) -> Role:
    if name in _ROLES:
        return _ROLES[name]
    if not name:
        raise MalformedError("a message has no `role`", "Add `role: user` or `role: assistant`.")
    raise MalformedError(f"{unknown(name, 'role')} is not known", suggest(name, _ALIASES))


def _read_results(raw: Json, content: Any) -> list[Turn]:
    ids = as_list(raw.get("tool_call_ids"))
    call_id = as_str(first(raw, "tool_call_id", "toolCallId", "call_id") or (ids and ids[0]))
    if not call_id and isinstance(content, list):
        nested = [part for part in read_parts(content) if isinstance(part, Turn)]
        if nested:
            return nested
    return [result_turn(content, call_id, as_str(first(raw, "name", "tool_name")))]


def _extras(raw: Json, parts: list[Part]) -> list[Part]:
    """What an assistant's message holds beside its content."""
    extras: list[Part] = []
    if raw.get("reasoning_content") or raw.get("reasoning") or raw.get("thinking"):
        extras.append(LeftOut(THINKING))
    if transcript := dig(raw, "audio", "transcript"):
        extras.append(Text(as_text(transcript)))
    holders = (raw, as_dict(raw.get("additional_kwargs")))
    found = (held[key] for held in holders for key in CALL_KEYS if held.get(key))
    listed = unpacked(next(found, None)) or []
    # LangChain lists again the calls that Anthropic's content blocks already hold.
    known = {part.id for part in parts if isinstance(part, ToolCall)}
    calls = [read_call(call) for call in (listed if isinstance(listed, list) else [listed])]
    return [*extras, *(call for call in calls if call.id not in known)]


def _documents(raw: Json) -> tuple[Document, ...]:
    listed = raw.get("documents")
    listed = listed if isinstance(listed, list) else [listed]
    return tuple(d if isinstance(d, dict) else as_text(d) for d in listed if d is not None)


def _split(role: Role, parts: list[Part], documents: tuple[Document, ...]) -> list[Turn]:
    """Cut at each result, so that what a hosted tool's result led to comes after it."""
    turns: list[Turn] = []
    run: list[Part] = []
    for part in parts:
        if isinstance(part, Turn):
            turns += [_turn(role, run), part] if run else [part]
            run = []
        else:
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
    if kind.endswith("_output"):
        return [result_turn(first(item, "output", "tools"), as_str(first(item, "call_id", "id")))]
    # A hosted tool has no name but its type, and keeps its result, if any, in the same item.
    arguments = first(item, "arguments", "args", "input", "action", "operation")
    if arguments is None:
        arguments = {k: item[k] for k in ("queries", "code", "revised_prompt") if k in item}
    name = item.get("name") or kind.removesuffix("_call")
    call = read_call({**item, "name": name, "arguments": arguments})
    turn = Turn("assistant", calls=(call,), joins=True)
    if kind == "image_generation_call":
        return [turn, Turn("tool", call_id=call.id, left_out=("image",))]
    result = first(item, "output", "outputs", "results")
    return [turn] if result is None else [turn, result_turn(result, call.id)]
