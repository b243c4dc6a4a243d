"""Sessions of Google's Agent Development Kit: events, each holding a Gemini message."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.loose import as_dict, as_list, dig
from context_rot.logs.messages import read_messages
from context_rot.logs.model import Draft, Format, Json, Record, Tally, Turn


def matches(value: Any) -> bool:
    events = as_list(dig(value, "events")) or [value]
    return any(_is_event(event) and dig(event, "content", "parts") for event in events)


def read(records: Iterable[Record], tally: Tally) -> Iterator[Draft]:
    loose: list[Record] = []
    for value, line in tally.each(records, lambda v: "events" in as_dict(v) or _is_event(v)):
        if "events" in value:
            yield Draft(_turns(as_list(value["events"]), line, tally), line)
        else:
            loose.append(Record(value, line))
    if loose:
        turns = [turn for event, line in loose for turn in _turns([event], line, tally)]
        yield Draft(turns, loose[0].line)


def _is_event(value: Any) -> bool:
    return isinstance(dig(value, "author"), str)


def _turns(events: list[Any], line: int, tally: Tally) -> list[Turn]:
    # A streamed reply is followed by an event that holds the whole of it.
    whole = (e for e in events if dig(e, "content", "parts") and not e.get("partial"))
    return read_messages(map(_message, whole), line, tally)


def _message(event: Json) -> Json:
    implied = "user" if event.get("author") == "user" else "model"
    return {**event["content"], "role": event["content"].get("role") or implied}


FORMAT = Format("Google ADK", matches, read)
