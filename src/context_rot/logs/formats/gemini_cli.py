"""Gemini CLI's sessions: one document, or a header line followed by messages and edits."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_str, dig
from context_rot.logs.messages import read_messages
from context_rot.logs.model import Draft, Format, Json, Record, Tally, Turn


def matches(value: Any) -> bool:
    return "sessionId" in as_dict(value) and "projectHash" in value


def read(records: Iterable[Record], tally: Tally) -> Iterator[Draft]:
    sessions: dict[str, tuple[int, dict[object, Json]]] = {}
    messages: dict[object, Json] = {}
    for value, line in tally.each(records, lambda value: isinstance(value, dict)):
        if matches(value):
            messages = sessions.setdefault(as_str(value["sessionId"]), (line, {}))[1]
        if "$patch" in value:
            tally.warn(line, "a `$patch` record was not applied, so edited turns may be stale")
        _apply(value, messages, tally)
    for line, messages in sessions.values():
        yield Draft([turn for raw in messages.values() for turn in _turns(raw, line, tally)], line)


def _apply(record: Json, messages: dict[object, Json], tally: Tally) -> None:
    """A message is written again, under the same id, each time that it grows."""
    listed = as_list(record.get("messages") or dig(record, "$set", "messages"))
    if listed:
        messages.clear()
    for raw in listed or [record]:
        if "type" in as_dict(raw):
            messages[as_str(raw.get("id")) or object()] = raw
    while as_str(record.get("$rewindTo")) in messages:
        messages.popitem()
        tally.left_out("rewound message")


def _turns(raw: Json, line: int, tally: Tally) -> list[Turn]:
    if raw["type"] not in ("user", "gemini"):
        return []  # Notices for the terminal, which the model never read.
    results = [
        {"role": "user", "content": call["result"]}
        for call in as_list(raw.get("toolCalls"))
        if dig(call, "result")
    ]
    return read_messages([{**raw, "thinking": raw.get("thoughts")}, *results], line, tally)


FORMAT = Format("Gemini CLI", matches, read)
