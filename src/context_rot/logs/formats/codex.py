"""Codex rollouts. `response_item` records are what the model read; events repeat them."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_text, dig, first
from context_rot.logs.messages import read_messages
from context_rot.logs.model import Draft, Format, Record, Tally, Turn

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_INJECTED = ("<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md")


def matches(value: Any) -> bool:
    return dig(value, "type") in _KINDS and "payload" in value


def read(records: Iterable[Record], tally: Tally) -> Iterator[Draft]:
    turns: list[Turn] = []
    system, start = "", 0
    for value, line in tally.each(records, lambda value: "type" in as_dict(value)):
        kind, payload = value["type"], as_dict(value.get("payload"))
        start = start or line
        if kind == "session_meta":
            written = first(payload, "base_instructions", "instructions")
            system = system or as_text(first(written, "text") or written)
        elif kind == "response_item" and payload.get("type") != "ghost_snapshot":
            turns += read_messages([payload], line, tally)
        elif kind == "compacted" and turns:
            tally.note("kept the full history across {}", "compaction")
        elif kind == "compacted":
            summary = {"role": "user", "content": payload.get("message")}
            kept = as_list(payload.get("replacement_history")) or [summary]
            turns += read_messages(kept, line, tally)
        elif payload.get("type") == "thread_rolled_back":
            _roll_back(turns, payload.get("num_turns"), tally)
    yield Draft([Turn("system", system), *turns], start)


def _roll_back(turns: list[Turn], count: Any, tally: Tally) -> None:
    """Remove the last `count` prompts and all that followed them."""
    while isinstance(count, int) and count > 0 and turns:
        turn = turns.pop()
        if turn.role == "user" and not turn.text.startswith(_INJECTED):
            count -= 1
            tally.left_out("rolled-back turn")


FORMAT = Format("Codex", matches, read)
