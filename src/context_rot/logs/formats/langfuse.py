"""Langfuse: a downloaded trace, the API's pages, and exports of traces or observations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_str, as_text, first, unpacked
from context_rot.logs.bodies import Call, read_model_call
from context_rot.logs.fold import fold
from context_rot.logs.model import Draft, Format, Json, Record, Tally

_MARKS = (
    "traceId",
    "trace_id",
    "projectId",
    "project_id",
    "htmlPath",
    "observations",
    "bookmarked",
)
_TIMES = ("startTime", "start_time", "timestamp")


def matches(value: Any) -> bool:
    return any(
        "id" in row and "input" in row and first(row, *_TIMES) and any(k in row for k in _MARKS)
        for row, _ in _rows(value, "")
    )


def read(records: Iterable[Record], tally: Tally) -> list[Draft]:
    rows = [
        (row, session, line)
        for value, line in tally.each(records, matches)
        for row, session in _rows(value, "")
    ]
    rows.sort(key=lambda entry: as_str(first(entry[0], *_TIMES)))
    return fold(_calls(rows, tally), tally)


def _rows(value: Any, session: str) -> Iterator[tuple[Json, str]]:
    """Every trace and observation within `value`, with its session."""
    if not isinstance(value, dict):
        return
    row = as_dict(value.get("trace")) or value
    session = as_str(first(row, "sessionId", "session_id")) or session
    yield row, session
    inner = first(value, "observations", "traces", "data") or row.get("observations")
    for child in as_list(inner):
        yield from _rows(child, session)


def _calls(rows: list[tuple[Json, str, int]], tally: Tally) -> Iterator[Call]:
    """What the model was sent, where a trace recorded that; else the trace's own input."""
    covered: set[str] = set()
    for row, session, line in rows:
        is_generation = as_str(row.get("type")).upper() == "GENERATION"
        if is_generation and (call := read_model_call(row.get("input"), _out(row), line, tally)):
            covered.add(_trace_id(row))
            yield replace(call, session=session)
    plain: dict[str, Call] = {}
    for row, session, line in rows:
        is_root = not first(row, "parentObservationId", "parent_observation_id")
        if _trace_id(row) in covered or not is_root or row.get("input") is None:
            continue
        covered.add(_trace_id(row))
        if call := read_model_call(row["input"], _out(row), line, tally):
            yield replace(call, session=session)
        elif call := _plain_exchange(row, line, tally):
            # Each trace is one question and its answer, and the session is the conversation.
            whole = Call([], [], line, session=session, is_request=False)
            plain.setdefault(session or _trace_id(row), whole).sent.extend(call.sent + call.reply)
    yield from plain.values()


def _trace_id(row: Json) -> str:
    return as_str(first(row, "traceId", "trace_id", "id"))


def _out(row: Json) -> Any:
    return _unquoted(row.get("output"))


def _plain_exchange(row: Json, line: int, tally: Tally) -> Call | None:
    question = [{"role": "user", "content": as_text(_unquoted(row["input"]))}]
    return read_model_call(question, as_text(_out(row)), line, tally)


def _unquoted(value: Any) -> Any:
    """Exports hold plain text as a JSON string."""
    is_quoted = isinstance(value, str) and value.startswith('"') and unpacked(value) is value
    return (as_list(unpacked(f"[{value}]")) or [value])[0] if is_quoted else value


FORMAT = Format("Langfuse", matches, read)
