"""The parts of a message's content, as each vendor and framework spells them."""

import re
from typing import Any, NamedTuple

from context_rot.core.chat import ToolCall
from context_rot.core.loose import as_dict, as_str, as_text, dig, first, unpacked
from context_rot.logs.model import Json, MalformedError, Turn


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
    THINKING: "thinking redactedthinking reasoning reasoningcontent reasoningtext summarytext",
    "image": "image imageurl inputimage imagefile imageassetpointer computerscreenshot",
    "audio clip": "audio inputaudio audiourl audioassetpointer",
    "video": "video videourl",
    "file": "file inputfile document inlinedata filedata blob uri media binary",
}
_NOUNS = {kind: noun for noun, kinds in _NOT_TEXT.items() for kind in kinds.split()}
_TEXT = {"text", "inputtext", "outputtext", "refusal", "audiotranscription"}
_CALL = ("tooluse", "toolcall", "functioncall")
_RESULT = ("toolresult", "toolcallresponse", "functionresponse")
_MARKERS = {"cachepoint", "stepstart", "thoughtsignature"}
# Gemini and Bedrock give a block no type: its one key says what it is.
_KEYED = {*_NOUNS, *_CALL, *_RESULT, "executablecode", "codeexecutionresult", "cachepoint"}
_PLAIN_NAME = re.compile(r"[\w.-]{1,40}", re.A)


def read_parts(content: Any) -> list[Part]:
    """Content that is not made of blocks is data, and becomes its JSON."""
    blocks = content if isinstance(content, list) else [content]
    if not isinstance(content, list) and not _is_known(content):
        return [Text(as_text(content))]
    return [part for block in blocks for part in _read_block(block)]


def join_text(parts: list[Part]) -> str:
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
    """Names an unknown type in a note, unless the name could be anything but a name."""
    return f"`{kind}` {noun}" if _PLAIN_NAME.fullmatch(kind) else f"unknown {noun}"


def read_call(raw: Any) -> ToolCall:
    body = as_dict(first(raw, "function", "custom")) or raw
    name = as_str(first(body, "name", "toolName", "tool_name", "function"))
    if not name:
        raise MalformedError("a tool call has no name", "Give it `function: {name: ...}`.")
    arguments = first(body, "arguments", "args", "input", "parameters")
    if isinstance(arguments, str) and "custom" in as_str(raw.get("type")):
        arguments = {"input": arguments}
    return ToolCall(_call_id(raw), name, as_text(arguments) or "{}")


def result_turn(content: Any, call_id: str = "", name: str = "") -> Turn:
    """A tool may return any JSON, so only what is plainly blocks is read as blocks."""
    blocks = content if isinstance(content, list) else [content]
    if not any(_is_content(block) for block in blocks):
        return Turn("tool", as_text(content), call_id=call_id, name=name)
    parts = [
        part
        for block in blocks
        for part in (_read_block(block) if _is_content(block) else [Text(as_text(block))])
    ]
    return Turn("tool", join_text(parts), call_id=call_id, name=name, left_out=left_out(parts))


def _kind(block: Json) -> tuple[str, Any]:
    """The block's type, with case and separators folded away, and its body."""
    if kind := as_str(first(block, "type", "content_type")):
        return _folded(kind), block
    for key, body in block.items():
        if isinstance(body, dict) and _folded(key) in _KEYED:
            return _folded(key), body
    if isinstance(block.get("text"), str):
        return "text", block
    return ("thoughtsignature" if first(block, "thoughtSignature") else ""), block


def _folded(name: object) -> str:
    return str(name).replace("_", "").replace("-", "").lower()


def _is_known(value: Any) -> bool:
    return isinstance(value, dict) and (_is_content(value) or _kind(value)[0] in _KEYED)


def _is_content(value: Any) -> bool:
    """Tells a text or media block from a tool's own `{"type": "file", "size": 3}`."""
    if not isinstance(value, dict):
        return False
    kind, body = _kind(value)
    if kind in _TEXT:
        return isinstance(value.get("text"), str) and ("type" in value or len(value) == 1)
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
    if kind.endswith(_CALL):
        return [read_call(body)]
    if kind.endswith(_RESULT):
        return [_read_result(body)]
    if "toolCallId" in block and kind.startswith(("tool", "dynamictool")):
        # The AI SDK's interface messages hold a call and its result in one part.
        call = read_call({"name": as_str(block.get("type")).removeprefix("tool-"), **block})
        return [call, _read_result(block)] if "output" in block else [call]
    return [] if kind in _MARKERS else [_read_other(kind, body)]


def _read_text(block: Json) -> Text:
    text = first(block, "text", "content", "refusal", "value")
    # The Assistants API nests the text one level further down.
    return Text(as_text(as_dict(text).get("value", text)), bool(block.get("citations")))


def _read_other(kind: str, body: Json) -> Part:
    if kind in ("executablecode", "codeexecutionresult"):
        return Text(as_text(first(body, "code", "output")))
    if dig(body, "source", "type") == "text":
        return Text(as_text(body["source"].get("data")))
    if as_str(first(body, "mimeType", "mime_type", "mediaType")).startswith("image/"):
        return LeftOut("image")
    if not kind:
        return Text(as_text(body))
    return LeftOut(_NOUNS.get(kind) or unknown(as_str(body.get("type")), "block"))


def _read_result(body: Json) -> Turn:
    content = first(body, "content", "response", "result", "output")
    if isinstance(content, list):
        content = [_without_ciphertext(item) for item in content]
    elif isinstance(content, dict):
        content = _unwrapped(content)
    return result_turn(content, _call_id(body), as_str(first(body, "name", "toolName")))


def _unwrapped(content: Json) -> Any:
    """APIs that take only objects as results have callers wrap plain text in one."""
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
    keys = ("call_id", "tool_use_id", "tool_call_id", "toolUseId", "toolCallId", "id")
    return as_str(first(raw, *keys))
