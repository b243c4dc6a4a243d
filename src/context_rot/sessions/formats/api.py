"""Transcripts, request logs and rows, in the shape of a model API, a framework or a front end.

They have one reader, since a gateway's log mixes them. The names only tell users what was found.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.sessions.bodies import ModelCall, find_request, read_model_call, response_in
from context_rot.sessions.columns import layout_of
from context_rot.sessions.grouping import RowGroups, session_of
from context_rot.sessions.merging import merge_requests
from context_rot.sessions.messages import is_item, is_message
from context_rot.sessions.model import (
    BOOKKEEPING,
    Diagnostics,
    Format,
    Json,
    Record,
    TableRow,
    Transcript,
    Turn,
)
from context_rot.sessions.payloads import Payload, payloads_of
from context_rot.sessions.times import seconds_of
from context_rot.sessions.updates import join_updates

ROWS = "Rows"

_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "server_tool_use", "thinking", "image")
_PLACEHOLDER = re.compile(r"\{\{\s*[\w.]+[^{}]{0,80}\}\}|\{%|\A\{\w+\}\Z")


def formats(named: Columns) -> tuple[Format, ...]:
    reader = partial(_read, named=named)
    latest: tuple[Any, list[Payload]] = (None, [])

    def matches(holds: Callable[[list[Payload]], bool], value: Any) -> bool:
        nonlocal latest  # Each format is tried on the same record, which is slow to search.
        if (searched := latest)[0] is not value:
            searched = latest = (value, payloads_of(value, named))
        return holds(searched[1])

    shapes = ((name, partial(_any_shows, shows)) for name, shows in _SHAPES)
    tests = ((ROWS, partial(_has_flat_rows, named)), *shapes)
    return tuple(Format(name, partial(matches, holds), reader) for name, holds in tests)


def is_prompt(transcripts: list[Transcript]) -> bool:
    """Whether the file is a chat prompt: it has no reply, or is one chat with placeholders."""
    turns = [turn for transcript in transcripts for turn in transcript.turns]
    if not any(turn.role == "assistant" for turn in turns):
        return True
    ends = [turn for turn in turns if turn.role == "system"] + turns[-1:]
    asked = (turn.text for turn in ends if turn.role in ("system", "user"))
    return len(transcripts) == 1 and any(map(_PLACEHOLDER.search, asked))


def is_data_set(record: Any) -> bool:
    """Whether the rows are questions and answers with no conversation and no time."""
    rows = [payload for payload in payloads_of(record, USUAL_COLUMNS) if payload.is_row]
    if not rows or rows[0].session or session_of(rows[0].value, USUAL_COLUMNS):
        return False
    layout = layout_of(tuple(rows[0].value), USUAL_COLUMNS)
    return layout.has_exchange and not layout.columns["time"]


def _read(records: Iterable[Record], notes: Diagnostics, named: Columns) -> Iterator[Transcript]:
    rows = RowGroups(named, notes)
    yield from merge_requests(_calls(records, rows, named, notes), notes)
    yield from rows.transcripts()


def _calls(
    records: Iterable[Record], rows: RowGroups, named: Columns, notes: Diagnostics
) -> Iterator[ModelCall]:
    """The requests and transcripts. The other records go to `rows`."""
    chains = _ResponseChains()
    for payload, line in join_updates(_payloads(records, named), named, notes):
        value = payload.value
        response = None if payload.is_row else response_in(value)
        if not payload.is_row and (call := read_model_call(value, response, line, notes)):
            body = (find_request(value) or ({}, []))[0]
            call = _placed(call, payload, body, bool(response) or "model" in body, named)
            if not chains.defer(call, body, as_dict(unpacked(response))):
                yield call
        elif payload.is_copy:
            notes.note("left out {} beside the team's conversation", "agent state")
        elif "record_type" in as_dict(value):  # Early Codex logs mark their state so.
            notes.left_out(BOOKKEEPING)
        else:
            rows.add(as_dict(value), line, payload.scope, payload.session, payload.title)
    yield from chains.joined(notes)


def _payloads(records: Iterable[Record], named: Columns) -> Iterator[tuple[Payload, int]]:
    for number, (record, line) in enumerate(records):
        for payload in payloads_of(record, named) or [Payload(record)]:
            scope = payload.scope
            yield (payload._replace(scope=f"{number}{scope}") if scope else payload), line


def _placed(
    call: ModelCall, payload: Payload, body: Json, is_request: bool, named: Columns
) -> ModelCall:
    """The call with its title and its time, and what tells its conversation from others."""
    record = as_dict(payload.value)
    session = session_of(record, named) or session_of(body, named) or payload.session
    own_id = as_str(first(record, "id", "uuid"))
    return replace(
        call,
        title=as_str(first(record, "title", "name")),
        session=session,
        scope="" if is_request or session else own_id or payload.scope,
        is_request=is_request,
        time=seconds_of(record.get(layout_of(tuple(record), named).first("time"))) * is_request,
    )


class _ResponseChains:
    """Responses API calls that name the previous response in place of repeating it."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, ModelCall]] = {}

    def defer(self, call: ModelCall, body: Json, response: Json) -> bool:
        previous = as_str(body.get("previous_response_id"))
        own = as_str(response.get("id")) if "output" in response else ""
        if own or previous:
            self._calls[own or f"#{len(self._calls)}"] = (previous, call)
        return bool(previous)

    def joined(self, notes: Diagnostics) -> Iterator[ModelCall]:
        continued = {previous for previous, _ in self._calls.values()}
        for own, (previous, last) in self._calls.items():
            if own in continued or not previous:
                continue
            chain = {own: last}
            while previous in self._calls and previous not in chain:
                key = previous
                previous, chain[key] = self._calls[key]
            if previous:
                notes.warn(last.line, "a request continues a response that is not in this file")
            turns: list[Turn] = [turn for turn in last.sent if turn.role == "system"]
            for call in reversed(chain.values()):
                turns += [turn for turn in (*call.sent, *call.reply) if turn.role != "system"]
            yield replace(last, sent=turns, reply=[])


def _has_flat_rows(named: Columns, payloads: list[Payload]) -> bool:
    """Whether the record holds rows that are read by their columns."""
    rows = (payload.value for payload in payloads if payload.is_row)
    return any(isinstance(row, TableRow) or named.content or not is_message(row) for row in rows)


def _any_shows(shows: Callable[[Json, Json], bool], payloads: list[Payload]) -> bool:
    """Whether the record has a message for which `shows(body, message)` holds."""
    for payload in payloads[:3]:
        found = ({}, [payload.value]) if payload.is_row else find_request(payload.value)
        body, listed = found or ({}, [])
        if any(shows(body, as_dict(raw)) for raw in listed if is_message(raw) or body):
            return True
    return False


def _shows_anthropic(body: Json, raw: Json) -> bool:
    kinds = (dig(block, "type") for block in as_list(raw.get("content")))
    return "system" in body or any(kind in _ANTHROPIC_BLOCKS for kind in kinds)


def _shows_responses(body: Json, raw: Json) -> bool:
    is_typed = raw.get("type") == "message" and "content" in raw
    return is_item(raw) or is_typed or ("input" in body and "model" in body)


def _has_part_with(key: str, raw: Json) -> bool:
    return any(key in as_dict(part) for part in as_list(raw.get("parts")))


# The most particular come first.
_SHAPES: tuple[tuple[str, Callable[[Json, Json], bool]], ...] = (
    ("Open WebUI", lambda body, raw: "childrenIds" in raw),
    ("LibreChat", lambda body, raw: "isCreatedByUser" in raw),
    ("Pydantic AI", lambda body, raw: _has_part_with("part_kind", raw)),
    ("LlamaIndex", lambda body, raw: "blocks" in raw and "additional_kwargs" in raw),
    ("AutoGen", lambda body, raw: "source" in raw and as_str(raw.get("type")).endswith("Message")),
    ("AI SDK", lambda body, raw: _has_part_with("type", raw) or "toolInvocations" in raw),
    ("OpenAI Responses", _shows_responses),
    ("Anthropic", _shows_anthropic),
    ("Gemini", lambda body, raw: "contents" in body or "parts" in raw),
    ("OpenAI chat", lambda body, raw: True),
)
NAMES = (ROWS, *(name for name, _ in _SHAPES))
