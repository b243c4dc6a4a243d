"""Sessions of Google's Agent Development Kit: events, each holding a Gemini message."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript, Turn


def matches(value: Any) -> bool:
    events = as_list(dig(value, "events")) or [value]
    return any(_is_event(event) and dig(event, "content", "parts") for event in events)


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    loose: dict[str, list[Record]] = {}
    for value, line in notes.each(records, lambda v: "events" in as_dict(v) or _is_event(v)):
        if "events" in value:
            yield Transcript(_turns(as_list(value["events"]), line, notes), line)
        else:
            session = as_str(first(value, "session_id", "sessionId"))
            loose.setdefault(session, []).append(Record(value, line))
    for events in loose.values():
        turns = [turn for event, line in events for turn in _turns([event], line, notes)]
        yield Transcript(turns, events[0].line)


def _is_event(value: Any) -> bool:
    return isinstance(dig(value, "author"), str)


def _turns(events: list[Any], line: int, notes: Diagnostics) -> list[Turn]:
    # A streamed reply is followed by an event that holds the whole of it.
    whole = [e for e in events if dig(e, "content", "parts") and not e.get("partial")]
    notes.note("left out {} with no whole message", "event", len(events) - len(whole))
    return read_messages(map(_message, whole), line, notes)


def _message(event: Json) -> Json:
    implied = "user" if event.get("author") == "user" else "model"
    return {**event["content"], "role": event["content"].get("role") or implied}


FORMAT = Format("Google ADK", matches, read)
