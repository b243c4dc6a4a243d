"""ChatGPT's data export: each conversation is a tree, and `current_node` ends the live branch."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.chat import ToolCall
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, first, unpacked
from context_rot.sessions.blocks import THINKING
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript, Turn


def matches(value: Any) -> bool:
    nodes = as_dict(dig(value, "mapping")).values()
    return any("message" in as_dict(node) and "parent" in node for node in nodes)


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    for value, line in notes.each(records, lambda value: "mapping" in as_dict(value)):
        nodes = as_dict(value["mapping"])
        path = _live_path(nodes, as_str(value.get("current_node")))
        abandoned = sum(bool(dig(nodes, key, "message")) for key in nodes.keys() - set(path))
        notes.note("left out {} on abandoned branches", "message", abandoned)
        if any("message" not in as_dict(nodes[key]) for key in path):
            notes.warn(line, "skipped a node that has no `message`")
        messages = [as_dict(dig(nodes, key, "message")) for key in path]
        turns = [turn for message in messages if message for turn in _turns(message, line, notes)]
        yield Transcript(turns, line, title=as_str(value.get("title")))


def _live_path(nodes: Json, key: str) -> list[str]:
    if key not in nodes:
        key = max(reversed(list(nodes)), key=lambda key: _written_at(nodes[key]), default="")
    path: dict[str, None] = {}
    while key in nodes and key not in path:
        path[key] = None
        key = as_str(dig(nodes, key, "parent"))
    return list(reversed(path))


def _written_at(node: Any) -> tuple[bool, float]:
    time = dig(node, "message", "create_time")
    return not dig(node, "children"), time if isinstance(time, int | float) else 0


def _turns(message: Json, line: int, notes: Diagnostics) -> list[Turn]:
    content, role = as_dict(message.get("content")), dig(message, "author", "role")
    kind = content.get("content_type")
    if kind in ("thoughts", "reasoning_recap"):
        return [Turn("assistant", left_out=(THINKING,))]
    if kind in ("user_editable_context", "model_editable_context"):
        texts = (content.get(k) for k in ("user_profile", "user_instructions", "model_set_context"))
        return [Turn("system", as_text(text)) for text in texts]
    parts = as_list(content.get("parts")) or [first(content, "text", "result")]
    body = [part if isinstance(part, dict) else {"text": as_text(part)} for part in parts]
    turns = read_messages([{"role": role, "content": body}], line, notes)
    recipient = as_str(message.get("recipient"))
    if role == "assistant" and recipient not in ("", "all"):
        text = "".join(turn.text for turn in turns)
        arguments = text if isinstance(unpacked(text), dict) else as_text({"input": text})
        return [Turn("assistant", calls=(ToolCall("", recipient, arguments),), joins=True)]
    if role == "tool":
        return _results(turns, as_str(dig(message, "author", "name")))
    return turns


def _results(turns: list[Turn], name: str) -> list[Turn]:
    """A tool's results, without the blank messages that show its progress."""
    return [turn._replace(name=name) for turn in turns if turn.text.strip() or turn.left_out]


FORMAT = Format("ChatGPT export", matches, read)
