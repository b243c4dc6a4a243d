"""Tool names, schemas and arguments in a form that every vendor takes, and as plain text."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from context_rot.core.chat import Request, Tool, ToolCall
from context_rot.core.hashing import digest

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.S)


@lru_cache(maxsize=1024)
def safe_name(name: str) -> str:
    """A name that no vendor rejects. The digest keeps `a.b` apart from `a_b`."""
    if _NAME.fullmatch(name):
        return name
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56]
    return f"{stem if _NAME.fullmatch(stem) else '_' + stem}_{digest(name)[:6]}"


def real_names(request: Request) -> dict[str, str]:
    """Maps each `safe_name` back, so that checks see the names that the user wrote."""
    called = {call.name for message in request.messages for call in message.calls}
    return {safe_name(name): name for name in called | {tool.name for tool in request.tools}}


def declared(tools: Iterable[Tool]) -> list[Tool]:
    """One declaration for each name, each taking an object."""
    unique = {tool.name: tool for tool in tools}
    return [
        Tool(safe_name(name), tool.description, {**Tool(name).parameters, **tool.parameters})
        for name, tool in unique.items()
    ]


@lru_cache(maxsize=8192)
def valid_arguments(written: str) -> tuple[str, dict[str, Any]]:
    """A call's arguments as JSON text and as an object. Anything else goes under `input`.

    Cached, since the requests of a run repeat the same calls: never change the object.
    """
    try:
        value = json.loads(written.strip() or "{}")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        value = written
    if isinstance(value, dict):
        return written.strip() or "{}", value
    return as_json({"input": value}), {"input": value}


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def tools_as_text(tools: Iterable[Tool]) -> str:
    lines = [
        as_json({"name": tool.name, "description": tool.description, "parameters": tool.parameters})
        for tool in tools
    ]
    example = call_as_text(ToolCall("", "NAME", "{}"))
    return "\n".join([f"You can call the tools below by writing {example}", *lines])


def call_as_text(call: ToolCall) -> str:
    """The tags are those that many open models were tuned on."""
    arguments = valid_arguments(call.arguments)[0]
    return f'<tool_call>{{"name": {as_json(call.name)}, "arguments": {arguments}}}</tool_call>'


def result_as_text(result: str) -> str:
    return f"<tool_response>{result}</tool_response>"


def calls_in_text(text: str) -> tuple[str, tuple[ToolCall, ...]]:
    """Split off the calls written as by `call_as_text`. A malformed one stays text."""
    calls: list[ToolCall] = []

    def take(found: re.Match[str]) -> str:
        call = valid_arguments(found[1])[1]
        if not isinstance(call.get("name"), str):
            return found[0]
        calls.append(
            ToolCall(f"call_{len(calls)}", call["name"], as_json(call.get("arguments", {})))
        )
        return ""

    return _CALL.sub(take, text).strip(), tuple(calls)
