"""Joins a graph's streamed updates, which each hold one step's messages, into a conversation."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from context_rot.config.columns import Columns
from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import as_dict, as_str, first
from context_rot.sessions.bodies import find_request, response_in
from context_rot.sessions.frameworks import plain_message
from context_rot.sessions.grouping import session_of
from context_rot.sessions.model import Diagnostics, Json
from context_rot.sessions.payloads import Payload
from context_rot.sessions.roles import role_name

_Located = tuple[Payload, int]


class _Piece(NamedTuple):
    """A list of messages with no id, which may be part of a conversation."""

    located: _Located
    body: Json
    messages: dict[object, Any]
    roles: list[str]
    is_named: bool
    """Whether it stands under a step's name, as in `{"tools": {"messages": [...]}}`."""


def join_updates(
    payloads: Iterable[_Located], named: Columns, notes: Diagnostics
) -> Iterator[_Located]:
    """The payloads with their lines, and one transcript in place of each run of updates."""
    run: list[_Piece] = []
    messages: dict[object, Any] = {}
    for payload, line in payloads:
        if payload.is_row or not (found := find_request(payload.value)):
            yield payload, line
            continue
        if "langgraph_node" in as_dict(found[1][-1]):
            remedy = 'Save it with `stream_mode="updates"` or `"values"`.'
            raise InputError(Where(notes.name, line), "this is a stream of tokens", remedy)
        piece = _piece((payload, line), *found, named, _is_stream(run))
        if not (piece and run and _continues(piece, run, messages)):
            yield from _joined(run, messages, notes)
            run, messages = [], {}
        if piece is None:
            yield payload, line
            continue
        run.append(piece)
        for key, raw in piece.messages.items():
            messages.pop(key, None)  # A subgraph returns the whole history again.
            messages[key] = raw
    yield from _joined(run, messages, notes)


def _piece(
    located: _Located, body: Json, listed: list[Any], named: Columns, in_stream: bool
) -> _Piece | None:
    payload, value = located[0], located[0].value
    is_named = payload.is_only_member or body is not value
    if not (in_stream or is_named or role_name(as_dict(plain_message(listed[-1]))) == "user"):
        return None  # A whole transcript, which begins no stream.
    has_id = any(first(v, "id", "uuid", "title") or session_of(v, named) for v in (value, body))
    if has_id or payload.session or "messages" not in body or "model" in body or response_in(value):
        return None
    plain = [as_dict(plain_message(raw)) for raw in listed]
    # The text is part of the key, since some applications number each list from one.
    keys = [(as_str(m["id"]), str(m.get("content"))) if m.get("id") else object() for m in plain]
    messages = dict(zip(keys, listed, strict=True))
    return _Piece(located, body, messages, list(map(role_name, plain)), is_named)


def _continues(piece: _Piece, run: list[_Piece], messages: dict[object, Any]) -> bool:
    if not _is_stream(run):
        is_input = run[0].roles[-1] == "user" and not (run[0].is_named and run[0].roles[1:])
        return is_input and _is_step(piece)
    repeats = not messages.keys().isdisjoint(piece.messages)
    return _is_step(piece) or piece.roles == ["user"] or repeats


def _is_stream(run: list[_Piece]) -> bool:
    return len(run) > 1 or any(map(_is_step, run))


def _is_step(piece: _Piece) -> bool:
    return piece.is_named and "user" not in piece.roles


def _joined(run: list[_Piece], messages: dict[object, Any], notes: Diagnostics) -> list[_Located]:
    if len(run) < 2:
        return [piece.located for piece in run]
    notes.note("read {} as one conversation, since no id names one", "update", len(run))
    payload, line = run[0].located
    return [(payload._replace(value={**run[0].body, "messages": [*messages.values()]}), line)]
