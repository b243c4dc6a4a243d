"""Codex rollouts. `response_item` records are what the model read; events repeat them."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_text, dig, first
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import BOOKKEEPING, Diagnostics, Format, Record, Transcript, Turn

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_INJECTED = ("<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md")


def matches(value: Any) -> bool:
    return dig(value, "type") in _KINDS and "payload" in value


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    turns: list[Turn] = []
    system, start = "", 0
    for value, line in notes.each(records, lambda value: "type" in as_dict(value)):
        kind, payload = value["type"], as_dict(value.get("payload"))
        start = start or line
        if kind == "session_meta":
            written = first(payload, "base_instructions", "instructions")
            system = system or as_text(first(written, "text") or written)
        elif kind == "response_item" and payload.get("type") == "agent_message":
            notes.note("left out {} between agents", "message")
        elif kind == "response_item" and payload.get("type") != "ghost_snapshot":
            turns += read_messages([payload], line, notes)
        elif kind == "compacted" and turns:
            notes.note("kept the full history across {}", "compaction")
        elif kind == "compacted":
            summary = {"role": "user", "content": payload.get("message")}
            kept = as_list(payload.get("replacement_history")) or [summary]
            turns += read_messages(kept, line, notes)
        elif payload.get("type") == "thread_rolled_back":
            _roll_back(turns, payload.get("num_turns"), notes)
        else:
            notes.left_out(BOOKKEEPING)
    yield Transcript([Turn("system", system), *turns], start)


def _roll_back(turns: list[Turn], count: Any, notes: Diagnostics) -> None:
    """Remove the last `count` prompts and all that followed them."""
    while isinstance(count, int) and count > 0 and turns:
        turn = turns.pop()
        if turn.role == "user" and not turn.text.startswith(_INJECTED):
            count -= 1
            notes.left_out("rolled-back turn")


FORMAT = Format("Codex", matches, read)
