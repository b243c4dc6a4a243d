"""Langfuse: a downloaded trace, the API's pages, and exports of traces or observations."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.sessions.bodies import ModelCall, read_model_call
from context_rot.sessions.merging import merge_requests
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript
from context_rot.sessions.roles import folded
from context_rot.sessions.rows import exchange_messages
from context_rot.sessions.times import seconds_of
from context_rot.sessions.tool_runs import ToolRun, with_results

_IDS = ("traceId", "trace_id", "projectId", "project_id")
_OWN_KEYS = (*_IDS, "htmlPath", "observations", "bookmarked")
_PARENT = ("parentObservationId", "parent_observation_id")
_TIMES = ("startTime", "start_time", "timestamp")


class _Row(NamedTuple):
    """A trace or an observation."""

    fields: Json
    session: str
    line: int
    time: float

    @property
    def kind(self) -> str:
        return folded(self.fields.get("type"))


def matches(value: Any) -> bool:
    return any(
        "id" in row and "input" in row and first(row, *_TIMES) and row.keys() & _OWN_KEYS
        for row, _ in _rows(value, "")
    )


def read(records: Iterable[Record], notes: Diagnostics) -> list[Transcript]:
    traces: defaultdict[str, list[_Row]] = defaultdict(list)
    for value, line in notes.each(records, matches):
        for row, session in _rows(value, ""):
            if "id" in row:
                time = seconds_of(first(row, *_TIMES))
                traces[_trace_id(row)].append(_Row(row, session, line, time))
    calls = [call for rows in traces.values() for call in _read_trace(rows, notes)]
    return merge_requests(sorted(calls, key=lambda call: call.time), notes)


def _rows(value: Any, session: str) -> Iterator[tuple[Json, str]]:
    """Every trace and observation within `value`, with its session."""
    if not isinstance(value, dict):
        return
    row = as_dict(value.get("trace")) or value
    session = as_str(first(row, "sessionId", "session_id", "thread_id")) or session
    yield row, session
    inner = first(value, "observations", "traces", "data") or row.get("observations")
    for child in as_list(inner):
        yield from _rows(child, session)


def _read_trace(rows: list[_Row], notes: Diagnostics) -> list[ModelCall]:
    """What the model was sent, where the trace recorded that; else the trace's own input."""
    rows.sort(key=lambda row: row.time)
    generations = [row for row in rows if row.kind == "generation"]
    calls = [call for row in generations if (call := _model_call(row, notes))]
    if not calls:
        roots = [row for row in rows if not first(row.fields, *_PARENT) and row.fields.get("input")]
        for row in (roots or generations)[:1]:
            calls += filter(None, [_model_call(row, notes) or _plain_exchange(row, notes)])
    runs = [run for row in rows if (run := _tool_run(row))]
    others = max(0, len(rows) - len(calls) - len(runs))
    notes.note("left out {} beside the model's calls", "trace record", others)
    session = next((row.session for row in rows if row.session), "")
    return with_results([replace(call, session=session) for call in calls], runs, notes)


def _model_call(row: _Row, notes: Diagnostics) -> ModelCall | None:
    output = _unquoted(row.fields.get("output"))
    call = read_model_call(row.fields.get("input"), output, row.line, notes)
    return call and replace(call, time=row.time)


def _plain_exchange(row: _Row, notes: Diagnostics) -> ModelCall | None:
    """A trace that holds one question and its answer. Its session is the conversation."""
    asked, answered = (unpacked(_unquoted(row.fields.get(key))) for key in ("input", "output"))
    call = read_model_call(exchange_messages(asked, answered), None, row.line, notes)
    return call and replace(call, time=row.time, is_request=False, scope=_trace_id(row.fields))


def _tool_run(row: _Row) -> ToolRun | None:
    attributes = as_dict(unpacked(dig(unpacked(row.fields.get("metadata")), "attributes")))
    name = as_str(first(attributes, "ai.toolCall.name", "gen_ai.tool.name"))
    if not (name or row.kind == "tool"):
        return None
    call_id = as_str(first(attributes, "ai.toolCall.id", "gen_ai.tool.call.id"))
    output = first(row.fields, "output", "statusMessage")
    name = name or as_str(row.fields.get("name"))
    return ToolRun(name, call_id, row.fields.get("input"), _unquoted(output))


def _trace_id(row: Json) -> str:
    return as_str(first(row, "traceId", "trace_id", "id"))


def _unquoted(value: Any) -> Any:
    """The text inside a JSON string, which is how exports hold plain text."""
    is_quoted = isinstance(value, str) and value.startswith('"') and unpacked(value) is value
    return (as_list(unpacked(f"[{value}]")) or [value])[0] if is_quoted else value


FORMAT = Format("Langfuse", matches, read)
