"""ShareGPT data sets: `from` and `value`, with the tool roles of LLaMA-Factory and Hermes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import Diagnostics, Format, Record, Transcript, Turn
from context_rot.sessions.tools import declared_tools

_TAG = re.compile(r"</?tool_(?:call|response)>")


def matches(value: Any) -> bool:
    return any({"from", "value"} <= as_dict(raw).keys() for raw in _listed(value)[:3])


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    for value, line in notes.each(records, lambda value: bool(_listed(value))):
        turns = [Turn("system", as_text(first(value, "system", "system_prompt")))]
        for raw in _listed(value):
            calls = len(turns[-1].calls)
            turns += read_messages(_as_chat(raw, calls), line, notes)
        title = as_str(dig(value, "title"))
        yield Transcript(turns, line, declared_tools(dig(value, "tools")), title=title)


def _listed(value: Any) -> list[Any]:
    keys = ("conversations", "conversation", "items", "messages")
    return as_list(value) or as_list(unpacked(first(value, *keys)))


def _as_chat(raw: Any, open_calls: int) -> list[Any]:
    role, text = dig(raw, "from"), dig(raw, "value")
    if role == "function_call":
        parsed = unpacked(text)
        is_call = all(dig(call, "name") for call in as_list(parsed) or [parsed])
        return [{"role": "assistant", "tool_calls" if is_call else "content": parsed}]
    if role in ("observation", "tool"):
        results = _tagged(text)[1::2] or as_list(unpacked(text))
        if len(results) == open_calls and (open_calls > 1 or _tagged(text)[1:]):
            return [{"role": "tool", "content": result} for result in results]
    pieces = _tagged(text) if role in ("gpt", "assistant") else []
    calls = [unpacked(piece) for piece in pieces[1::2]]
    if calls and all(dig(call, "name") for call in calls):
        return [{"role": "assistant", "content": "".join(pieces[::2]), "tool_calls": calls}]
    return [raw]


def _tagged(text: Any) -> list[str]:
    """The pieces outside and inside Hermes tags, in turn."""
    return [piece.strip() for piece in _TAG.split(text)] if isinstance(text, str) else []


FORMAT = Format("ShareGPT", matches, read)
