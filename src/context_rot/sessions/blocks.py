"""Reads a message's content blocks, as each vendor and framework spells them."""

import re
from typing import Any, NamedTuple

from context_rot.core.chat import ToolCall
from context_rot.core.untyped_json import as_dict, as_str, as_text, children, dig, first, unpacked
from context_rot.sessions.model import Json, MalformedError, Turn
from context_rot.sessions.roles import folded


class Text(NamedTuple):
    text: str
    cited: bool = False
    """Citations split a sentence into blocks, which must be joined with nothing between."""


class LeftOut(NamedTuple):
    noun: str


Part = Text | LeftOut | ToolCall | Turn

THINKING = "thinking block"
MEDIA = ("image", "audio clip", "video", "file")

_NOT_TEXT = {
    THINKING: "thinking redactedthinking reasoning reasoningcontent reasoningtext summarytext think"
    " textreasoning",
    "image": "image imageurl inputimage imagefile imageassetpointer computerscreenshot",
    "audio clip": "audio inputaudio outputaudio audiourl audioassetpointer",
    "video": "video videourl",
    "file": "file inputfile document documenturl inlinedata filedata blob uri media binary",
}
_NOUNS = {kind: noun for noun, kinds in _NOT_TEXT.items() for kind in kinds.split()}
_TEXT = {"text", "inputtext", "outputtext", "refusal", "audiotranscription"}
_CALL = ("tooluse", "toolcall", "functioncall", "toolinvocation", "toolrequest")
_RESULT = (
    *("toolresult", "toolcallresponse", "toolcallresult", "toolreturn", "toolerror"),
    *("functionresponse", "functionresult", "functioncalloutput", "toolresponse"),
)
_MARKERS = {"cachepoint", "stepstart", "thoughtsignature"}
# Gemini, Bedrock and Haystack give a block no type: its one key says what it is.
_KEYED = {*_NOUNS, *_CALL, *_RESULT, "executablecode", "codeexecutionresult", "cachepoint"}
_TYPE_KEYS = ("type", "content_type", "block_type", "part_kind", "$type", "kind")
_CALL_IDS = (
    *("call_id", "callId", "tool_use_id", "tool_call_id", "toolUseId", "toolCallId", "callID"),
    *("id", "ref"),
)
TOOL_NAMES = (
    *("toolName", "tool_name", "name", "function_name", "functionName", "tool", "apiName"),
    "actionName",
)
_ARGUMENTS = (
    *("arguments", "args", "tool_kwargs", "tool_input", "tool_args", "toolInput"),
    *("input_parameters", "inputParameters"),
)
TOOL_INPUTS = (*_ARGUMENTS, "input", "parameters")
_OWN_RESULTS = ("result", "output", "errorText", "toolOutput", "tool_output", "observation")
_WRAPPERS = ("tool_call", "toolInvocation", "toolCall", "toolResult", "state")
_MAX_STEP_DEPTH = 4
_ABOUT_CALLS = re.compile(r"tool|call|function|step", re.I)
_OUTPUTS = ("content", "response", "result", "output", "responseData", "errorText", "error")
_PLAIN_NAME = re.compile(r"[\w.-]{1,40}", re.A)


def read_parts(content: Any) -> list[Part]:
    """The parts of a message's content. Data that is not made of blocks becomes JSON text."""
    if isinstance(content, str):
        return [Text(content)]
    if isinstance(content, dict) and isinstance(content.get("parts"), list):
        content = content["parts"]
    blocks = content if isinstance(content, list) else [content]
    if not isinstance(content, list) and not _is_known(content):
        return [Text(as_text(content))]
    return [part for block in blocks for part in _read_block(block)]


def stored_content(value: Any) -> Any:
    """The blocks that a text column or a span's attribute holds as JSON; else the value."""
    held = unpacked(value)
    blocks = held.get("parts") if isinstance(held, dict) else held
    return blocks if are_blocks(blocks) else value


def are_blocks(value: Any) -> bool:
    """Whether this is a list of content blocks, and not a user's or a tool's own data."""
    if not isinstance(value, list) or not all(isinstance(block, dict) for block in value):
        return False
    return any(
        _is_content(block) or "toolCallId" in block or _kind(block)[0].endswith((*_CALL, *_RESULT))
        for block in value
    )


def is_call(value: Any) -> bool:
    """Whether this is a tool call on its own, as some traces log a model's output."""
    if not isinstance(value, dict):
        return False
    return _kind(value)[0].endswith(_CALL) or {"toolCallId", "toolName"} <= value.keys()


def join_text(parts: list[Part]) -> str:
    if len(parts) == 1 and isinstance(parts[0], Text):
        return parts[0].text
    pieces: list[str] = []
    after_citation = False
    for part in parts:
        if isinstance(part, Text) and part.text:
            glued = part.cited or after_citation or part.text[0].isspace()
            if pieces and not glued and not pieces[-1][-1].isspace():
                pieces.append("\n")
            pieces.append(part.text)
            after_citation = part.cited
    return "".join(pieces)


def left_out(parts: list[Part]) -> tuple[str, ...]:
    return tuple(part.noun for part in parts if isinstance(part, LeftOut))


def unknown(kind: str, noun: str) -> str:
    """How a note refers to an unknown type. The name is shown only if it is an identifier."""
    return f"`{kind}` {noun}" if _PLAIN_NAME.fullmatch(kind) else f"unknown {noun}"


def read_call(raw: Any) -> ToolCall:
    body = as_dict(first(raw, "function", "custom")) or raw
    name = as_str(first(body, *TOOL_NAMES, "function"))
    if not name:
        raise MalformedError("a tool call has no name", "Give it `function: {name: ...}`.")
    arguments = first(body, *TOOL_INPUTS, "params", "params_as_json")
    if isinstance(arguments, str) and "custom" in as_str(raw.get("type")):
        arguments = {"input": arguments}
    return ToolCall(_call_id(raw), name, as_text(arguments) or "{}")


def read_result(body: Json) -> Turn:
    """A block or a message that holds a tool's result, with its id and its tool's name."""
    content = first(body, *_OUTPUTS, "outputs", "result_value")
    if content is None:
        known = (*_TYPE_KEYS, *_CALL_IDS, *TOOL_NAMES, "role", "is_error", "cache_control")
        content = {k: v for k, v in body.items() if k not in known and v is not None} or None
    if isinstance(content, list):
        content = [_without_ciphertext(item) for item in content]
    elif isinstance(content, dict):
        content = _unwrapped(content)
    call = as_dict(first(body, "origin", "call")) or body  # Haystack, Cohere
    return result_turn(content, _call_id(call), as_str(first(call, *TOOL_NAMES)))


def result_turn(content: Any, call_id: str = "", name: str = "") -> Turn:
    """A tool's result as a turn. Its JSON is read as blocks only if it plainly holds some."""
    blocks = content if isinstance(content, list) else [content]
    if not any(map(_is_content, blocks)):
        return Turn("tool", as_text(content), call_id=call_id, name=name)
    parts = [
        part
        for block in blocks
        for part in (_read_block(block) if _is_content(block) else [Text(as_text(block))])
    ]
    return Turn("tool", join_text(parts), call_id=call_id, name=name, left_out=left_out(parts))


def _kind(block: Json) -> tuple[str, Any]:
    """The block's type, with case and separators folded away, and its body."""
    if kind := as_str(first(block, *_TYPE_KEYS)):
        # Semantic Kernel's types are `TextContent` and so on.
        name = folded(kind.removesuffix("Content"))
        if name == "tool" and isinstance(block.get("state"), dict):
            name = "toolcall"
        return name, _opened(block) if name in _CALL or name in _RESULT else block
    for key, body in block.items():
        if isinstance(body, dict) and folded(key) in _KEYED:
            return folded(key), body
    if isinstance(block.get("text"), str):
        return "text", block
    # AutoGen's calls and results are told by their fields alone.
    if {"id", "name", "arguments"} <= block.keys():
        return "toolcall", block
    if {"call_id", "content"} <= block.keys():
        return "toolresult", block
    return ("thoughtsignature" if first(block, "thoughtSignature") else ""), block


def _opened(block: Json) -> Json:
    """A call or a result, with the fields that chat interfaces nest in it or in its `value`."""
    if not (inner := as_dict(first(block, *_WRAPPERS))):
        return block
    if "value" in inner:
        inner = {"output": inner["value"]} if "toolResult" in block else as_dict(inner["value"])
    failed = {"errorText": inner["error"]} if "error" in inner else {}
    return {key: block[key] for key in ("id", "callID", "tool") if key in block} | failed | inner


def calls_within(value: Any, path: tuple[Any, ...] = ()) -> list[Any]:
    """The calls that an application lists beside a reply, under whatever name it gives them."""
    if isinstance(value := unpacked(value), dict):
        body = as_dict(value.get("function")) or value
        if path and as_str(first(body, *TOOL_NAMES)) and first(body, *_ARGUMENTS) is not None:
            # A button has a name and arguments too.
            has_run = first(value, *_OWN_RESULTS) is not None
            return [value] if has_run or _ABOUT_CALLS.search(str([*path, *value])) else []
    elif not isinstance(value, list):
        return []
    inner = children(value) if len(path) < _MAX_STEP_DEPTH else ()
    holders = ((key, v) for key, v in inner if not isinstance(v, str) or "{" in v)
    return [call for key, v in holders for call in calls_within(v, (*path, key))]


def _is_known(value: Any) -> bool:
    return isinstance(value, dict) and (_is_content(value) or _kind(value)[0] in _KEYED)


def _is_content(value: Any) -> bool:
    """Tells a text or media block from a tool's own `{"type": "file", "size": 3}`."""
    if not isinstance(value, dict):
        return False
    kind, body = _kind(value)
    if kind in _TEXT:
        typed = any(key in value for key in ("type", "block_type", "$type"))
        return isinstance(value.get("text"), str) and (typed or len(value) == 1)
    carriers = ("source", "image_url", "data", "file_id", "file_data", "asset_pointer")
    return _NOUNS.get(kind) in MEDIA and first(body, *carriers) is not None


def _read_block(block: Any) -> list[Part]:
    if not isinstance(block, dict):
        return [Text(as_text(block))]
    kind, body = _kind(block)
    if block.get("thought") is True:
        return [LeftOut(THINKING)]
    if kind in _TEXT:
        return [_read_text(block)]
    if kind.endswith(_RESULT) and not {"state", "toolCallId"} <= block.keys():
        return [read_result(body)]
    if kind.endswith(_CALL) or ("toolCallId" in block and kind.startswith(("tool", "dynamictool"))):
        # AI SDK 5 puts the tool's name in the type.
        named = (
            {"name": as_str(block.get("type")).partition("tool-")[2]} if kind not in _CALL else {}
        )
        return read_call_block(body if first(body, *TOOL_NAMES) else {**named, **body})
    if kind in ("message", "userprompt", "systemprompt", "retryprompt"):
        return _read_nested(kind, block)
    return [] if kind in _MARKERS else [_read_other(kind, body)]


def read_call_block(body: Any) -> list[Part]:
    """A call, and its result if the block holds that too, as chat interfaces' blocks do."""
    call = read_call(body)
    output = first(body, *_OWN_RESULTS)
    if output is None and "function" in body:
        output = body.get("content")
    if output is None and body.get("state") not in ("result", "output-available"):
        return [call]
    return [call, read_result({"output": output})._replace(call_id=call.id, name=call.name)]


def _read_nested(kind: str, block: Json) -> list[Part]:
    """A block that is a message of its own: one of Pydantic AI's parts, or a Responses item."""
    if block.get("tool_name"):
        return [read_result(block)]
    parts = read_parts(block.get("content"))
    return [Turn("system", join_text(parts))] if kind == "systemprompt" else parts


def _read_text(block: Json) -> Text:
    text = first(block, "text", "content", "refusal", "value")
    # The Assistants API nests the text one level further down.
    return Text(as_text(as_dict(text).get("value", text)), bool(block.get("citations")))


def _read_other(kind: str, body: Json) -> Part:
    if kind in ("executablecode", "codeexecutionresult"):
        return Text(as_text(first(body, "code", "output")))
    if _NOUNS.get(kind) == "audio clip" and (said := as_str(body.get("transcript"))):
        return Text(said)
    if dig(body, "source", "type") == "text":
        return Text(as_text(body["source"].get("data")))
    if as_str(first(body, "mimeType", "mime_type", "mediaType")).startswith("image/"):
        return LeftOut("image")
    if not kind:
        return Text(as_text(body))
    return LeftOut(_NOUNS.get(kind) or unknown(as_str(first(body, *_TYPE_KEYS)), "block"))


def _unwrapped(content: Json) -> Any:
    """The text inside a result such as `{"output": ...}`, for APIs that take only objects."""
    if content.keys() == {"type", "value"}:
        return content["value"]
    inner = first(content, "result", "output", "content")
    return inner if len(content) == 1 and isinstance(inner, str) else content


def _without_ciphertext(item: Any) -> Any:
    if isinstance(item, dict) and item.keys() == {"json"}:
        return {"text": as_text(unpacked(item["json"]))}
    if isinstance(item, dict):
        return {key: value for key, value in item.items() if key != "encrypted_content"}
    return item


def _call_id(raw: Json) -> str:
    return as_str(first(raw, *_CALL_IDS))
