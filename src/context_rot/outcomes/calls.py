"""Reading and comparing the arguments of tool calls."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from context_rot.core.chat import Reply, ToolCall
from context_rot.outcomes.matching import is_same


def said(reply: Reply) -> str:
    """The reply's text, then each value in its calls' arguments on a line of its own."""
    values = [value for call in reply.calls for value in _values(call.args)]
    return "\n".join([reply.text, *values] if reply.text else values)


def is_call(call: ToolCall, tool: str | None, args: Mapping[str, Any]) -> bool:
    """Whether `call` is to `tool` (None for any), with `args` among its arguments."""
    return tool in (None, call.name) and _includes(call.args, args)


def describe(tool: str | None, args: Mapping[str, Any]) -> str:
    name = tool or "a tool"
    return f"{name} with {json.dumps(args, ensure_ascii=False, default=str)}" if args else name


def _values(arguments: Any) -> Iterator[str]:
    # A stack, since a model can nest deeper than Python recurses.
    stack = [arguments]
    while stack:
        value = stack.pop()
        if isinstance(value, dict | list):
            stack.extend(reversed(value.values() if isinstance(value, dict) else value))
        elif isinstance(value, float) and round(value, 1) == value:
            # JSON's 12.5 is a number, never a version, so it is also 12.50.
            yield f"{value} {value:.2f}"
        elif value is not None:
            yield str(value)


def _includes(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        return isinstance(got, dict) and all(
            key in got and _includes(got[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list | tuple):
        return (
            isinstance(got, list)
            and len(got) == len(wanted)
            and all(any(_includes(item, value) for item in got) for value in wanted)
            and all(any(_includes(item, value) for value in wanted) for item in got)
        )
    if wanted is None or got is None or isinstance(got, dict | list):
        return got is wanted
    if isinstance(got, float) and re.fullmatch(r"-?(0|[1-9][0-9]*)\.[0-9]+", str(wanted)):
        return Decimal(str(got)) == Decimal(str(wanted))
    return is_same(str(got), str(wanted))
