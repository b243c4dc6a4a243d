"""Gemini CLI's sessions: one document, or a header line followed by messages and edits."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import (
    BOOKKEEPING,
    Diagnostics,
    Format,
    Json,
    Record,
    Transcript,
    Turn,
)
from context_rot.sessions.roles import folded


def matches(value: Any) -> bool:
    return "sessionId" in as_dict(value) and "projectHash" in value


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    sessions: dict[str, tuple[int, dict[object, Json]]] = {}
    messages: dict[object, Json] = {}
    for value, line in notes.each(records, lambda value: isinstance(value, dict)):
        if matches(value):
            messages = sessions.setdefault(as_str(value["sessionId"]), (line, {}))[1]
        if "$patch" in value:
            notes.warn(line, "a `$patch` record was not applied, so edited turns may be stale")
        _apply(value, messages, notes)
    for line, messages in sessions.values():
        yield Transcript(
            [turn for raw in messages.values() for turn in _turns(raw, line, notes)], line
        )


def _apply(record: Json, messages: dict[object, Json], notes: Diagnostics) -> None:
    """Apply one record. A message is written again, under its id, each time that it grows."""
    listed = as_list(record.get("messages") or dig(record, "$set", "messages"))
    if listed:
        kept = {as_str(dig(raw, "id")) for raw in listed}
        notes.left_out("replaced message", len(messages.keys() - kept))
        messages.clear()
    for raw in listed or [record]:
        if as_dict(raw).keys() & {"type", "content"}:
            messages[as_str(raw.get("id")) or object()] = raw
    while as_str(record.get("$rewindTo")) in messages:
        messages.popitem()
        notes.left_out("rewound message")


def _turns(raw: Json, line: int, notes: Diagnostics) -> list[Turn]:
    if "type" in raw and folded(raw["type"]) not in ("user", "gemini"):
        notes.left_out(BOOKKEEPING)  # A notice for the terminal, which the model never read.
        return []
    results = [
        {"role": "user", "content": call["result"]}
        for call in as_list(raw.get("toolCalls"))
        if dig(call, "result")
    ]
    calls = [{**as_dict(call), "result": None} for call in as_list(raw.get("toolCalls"))]
    message = {**raw, "thinking": raw.get("thoughts"), "toolCalls": calls}
    return read_messages([message, *results], line, notes)


FORMAT = Format("Gemini CLI", matches, read)
