"""Rewrites the messages of frameworks and chat front ends as `{role, content}`, by their shape."""

import html
import re
from contextlib import suppress
from json import loads
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first
from context_rot.sessions.model import Json
from context_rot.sessions.roles import folded, known_role, role_name

_PYDANTIC_AI_ROLES = {"request": "user", "response": "assistant"}
_AUTOGEN_ROLES = {"toolcallrequestevent": "assistant", "toolcallexecutionevent": "tool"}
_AUTOGEN_SPEECH = ("text", "multimodal", "toolcallsummary", "handoff", "stop", "structured")
_DETAILS = re.compile(r'<details\s+(type="(?:tool_calls|reasoning)"[^<>]*)>')
_ATTRIBUTE = re.compile(r'\b(\w{1,20})="([^"]*)"')


def plain_message(raw: Any) -> Any:
    """The message in the usual shape. Anything unrecognised is returned as it is."""
    if isinstance(raw, list) and len(raw) == 2 and isinstance(raw[0], str) and known_role(raw[0]):
        return {"role": raw[0], "content": raw[1]}
    if not isinstance(raw, dict):
        return raw
    if "Role" in raw:
        raw = _camel_case(raw)
    if "content" not in raw and first(raw.get("message"), "content", "parts", "role") is not None:
        return {"role": role_name(raw), **raw["message"]}
    if "arguments" in raw and raw.get("type") == "ActionExecutionMessage":
        return {"content": "", **raw, "role": "tool_call"}  # CopilotKit
    if "role" not in raw:
        return _with_role(raw)
    if raw.get("isThought") is True:
        return {"role": "assistant", "content": "", "thinking": True}
    if "childrenIds" in raw and raw["role"] == "assistant":
        return {**raw, "content": as_list(raw.get("output")) or _from_details(raw.get("content"))}
    return raw


def _with_role(raw: Json) -> Json:
    """A message that tells its role by its class or its kind."""
    if "lc" in raw and as_list(raw.get("id")):
        return {"role": as_str(raw["id"][-1]), **as_dict(raw.get("kwargs"))}
    if "content" in as_dict(raw.get("data")):
        return {"type": raw.get("type"), **raw["data"]}
    if "actionExecutionId" in raw:
        return {**raw, "role": "tool", "tool_call_id": raw["actionExecutionId"]}
    if "parts" in raw and "role" in as_dict(raw.get("info")):
        return {**raw, "role": raw["info"]["role"]}
    if "parts" in raw and (role := _PYDANTIC_AI_ROLES.get(folded(raw.get("kind")))):
        return {**raw, "role": role}
    if (
        {"ts", "text"} <= raw.keys() and raw.get("type") == "message" and not role_name(raw)
    ):  # Slack
        speaker = "assistant" if raw.get("bot_id") else "user"
        return {**raw, "role": "system" if "channel_" in as_str(raw.get("subtype")) else speaker}
    if isinstance(raw.get("event"), str) and not role_name(raw):  # Rasa
        return {"type": raw["event"], **raw}
    return _from_autogen(raw) if "source" in raw and "content" in raw else raw


def _from_autogen(raw: Json) -> Json:
    kind = folded(raw.get("type"))
    if kind == "thoughtevent":
        return {"role": "assistant", "content": "", "thinking": raw["content"]}
    if kind in _AUTOGEN_ROLES:
        return {**raw, "role": _AUTOGEN_ROLES[kind]}
    if kind.partition("message")[0] in _AUTOGEN_SPEECH:
        # `source` is the name of whoever spoke: `user`, a proxy for the user, or an agent.
        by_user = folded(raw["source"]).startswith(("user", "human"))
        return {**raw, "role": "user" if by_user else "assistant"}
    return {**raw, "thinking": raw.get("thought")}


def _camel_case(value: Any, depth: int = 0) -> Any:
    """.NET's `{"Role": {"Label": ...}, "Items": [{"Text": ...}]}`, but not a tool's own keys."""
    if isinstance(value, list):
        return [_camel_case(member, depth) for member in value]
    if not isinstance(value, dict) or depth > 1:
        return value
    return {key[:1].lower() + key[1:]: _camel_case(v, depth + 1) for key, v in value.items()}


def _from_details(content: Any) -> Any:
    """Open WebUI's text as blocks. It keeps calls and thinking in `<details>` elements."""
    if not isinstance(content, str):
        return content
    blocks: list[Any] = []
    *closed, rest = content.split("</details>")
    text = ""
    for piece in closed:
        if found := _DETAILS.search(piece):
            blocks += [(text + piece[: found.start()]).strip(), _details_block(found[1])]
            text = ""
        else:
            text += f"{piece}</details>"
    return [*blocks, (text + rest).strip()] if blocks else content


def _details_block(attributes: str) -> Json:
    block = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(attributes)}
    if block["type"] == "reasoning" or not dig(block, "name"):
        return {"type": block["type"]}
    for key in block.keys() & {"arguments", "result"}:
        with suppress(ValueError, RecursionError):
            block[key] = inner if isinstance(inner := loads(block[key]), str) else block[key]
    return {**block, "type": "tool_call"}
