"""What every provider does to read a reply."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.chat import Reply, Stop, ToolCall
from context_rot.providers.tools import as_json

_THINKING = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)", re.S)


def count(usage: Any, *path: str) -> int:
    """A token count that may be absent, or null, at any level."""
    for name in path:
        usage = usage.get(name) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and usage > 0 else 0


def read_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    """Servers give arguments as JSON text, as an object or not at all."""
    if not isinstance(name, str):
        raise TypeError("a tool call has no name")
    text = arguments if isinstance(arguments, str) else as_json(arguments or {})
    return ToolCall(str(call_id or ""), name, text)


def without_thinking(text: str) -> str:
    """Drop the reasoning that some open models put first: a fact found there was not answered."""
    found = _THINKING.match(text)
    return text[found.end() :] if found else text


def settled(reply: Reply) -> Reply:
    """A reply that was cut off before it began says nothing about the model's memory."""
    if reply.stop != "cut_off" or reply.text.strip() or reply.calls:
        return reply
    detail = (
        "The reply was cut off before any answer, as when reasoning uses up the output limit. "
        "Raise `params.max_tokens`, or lower `params.reasoning_effort`."
    )
    return replace(reply, stop="error", detail=detail)


def ended(reply: Reply, reason: object, stops: Mapping[str, Stop]) -> Reply:
    """Apply the vendor's `reason` for stopping. One not in `stops` is a normal end."""
    stop = stops.get(str(reason), "done")
    if stop in ("refused", "error"):
        return replace(reply, stop=stop, detail=f"The provider ended the reply with `{reason}`.")
    return replace(reply, stop=stop)
