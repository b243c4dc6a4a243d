"""Reading and comparing the arguments of tool calls."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from context_rot.core.chat import Reply, ToolCall
from context_rot.grading.layout import json_cells
from context_rot.grading.matching import is_same


def reply_text(reply: Reply) -> str:
    """The reply's text, then each value in its calls' arguments on a line of its own."""
    values = [
        cell.text for call in reply.calls for cell in json_cells(call.args) if not cell.is_key
    ]
    return "\n".join([reply.text, *values] if reply.text else values)


def is_call(call: ToolCall, tool: str | None, args: Mapping[str, Any]) -> bool:
    """Whether `call` is to `tool` (None for any), with `args` among its arguments."""
    return tool in (None, call.name) and _includes(call.args, args)


def describe(tool: str | None, args: Mapping[str, Any]) -> str:
    name = tool or "a tool"
    return f"{name} with {json.dumps(args, ensure_ascii=False, default=str)}" if args else name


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
