"""Finds the conversations and rows inside a record, whatever wraps them."""

import re
from typing import Any, NamedTuple

from context_rot.config.columns import Columns
from context_rot.core.untyped_json import as_dict, as_list, as_str, first, unpacked
from context_rot.sessions.bodies import find_reply, find_request
from context_rot.sessions.columns import layout_of
from context_rot.sessions.grouping import session_of
from context_rot.sessions.messages import is_message
from context_rot.sessions.model import Json
from context_rot.sessions.roles import folded, role_name
from context_rot.sessions.rows import is_row
from context_rot.sessions.stored import plain_rows, with_keys

_MAX_WRAPPERS = 6
_REQUEST = re.compile("(request|input|prompt|kwarg|param)(s|body|messages|value)?$")
_RESPONSE = re.compile("(response|output|completion)(s|body|messages|value|choices)?$")


class Payload(NamedTuple):
    """A request, a transcript or a row, taken out of the objects and lists that wrap it."""

    value: Any
    is_row: bool = False
    scope: str = ""
    """Where it lies in the record. Payloads of different scopes are different conversations."""
    session: str = ""
    title: str = ""
    is_copy: bool = False
    """Whether it is only one agent's view of a conversation that another payload holds."""
    is_only_member: bool = False
    """Whether it is all that its object holds, unlike a conversation in a store of many."""


def payloads_of(value: Any, named: Columns) -> list[Payload]:
    """The record's requests, transcripts and rows, and whatever stands in a list beside them."""
    return _within(Payload(value), named, 0)


def _within(outer: Payload, named: Columns, depth: int) -> list[Payload]:
    if (value := plain_rows(outer.value, is_record=not depth)) is not outer.value:
        outer = outer._replace(value=value)
    if is_row(value, named):
        return [outer._replace(is_row=True)]
    if found := find_request(value):
        labelled = any(session_of(raw, named) for raw in (found[1][0], found[1][-1]))
        if not labelled or len({session_of(raw, named) for raw in found[1]} - {""}) < 2:
            return [outer]
        value = found[1]  # A page of a table of messages.
    if call := _model_call(value):
        return [outer._replace(value=call)]
    if depth > _MAX_WRAPPERS:
        return []
    if isinstance(value, list):
        inner = [outer._replace(value=payload) for payload in value]
        held = [_within(payload, named, depth + 1) for payload in inner]
        return [m for h, i in zip(held, inner, strict=True) for m in h or [i]] if any(held) else []
    return _in_mapping(outer, named, depth) if isinstance(value, dict) else []


def _in_mapping(outer: Payload, named: Columns, depth: int) -> list[Payload]:
    value = outer.value
    # An AutoGen team's state holds the conversation, and then each agent's view of it.
    threads = {key: v for key, v in value.items() if "message_thread" in as_dict(v)}
    session = session_of(value, named) or outer.session
    title = as_str(first(value, "title", "name")) or outer.title
    scope = f"{outer.scope}/{id(value)}"
    written = {key: value[key] for key in layout_of(tuple(value), named).columns["time"][:1]}
    alone = sum(isinstance(child, dict) for child in value.values()) == 1
    payloads: list[Payload] = []
    keyed: list[Payload] = []
    keys = []
    for key, child in (threads or value).items():
        if isinstance(child := unpacked(child), list | dict):
            inner = Payload(child, False, f"{scope}/{key}", session, title)
            found = _within(inner, named, depth + 1)
            if len(found) != 1 or found[0].scope != inner.scope or as_list(child):
                payloads += found
                continue
            own = found[0].value  # A logger puts the time on the envelope around it.
            timed = own if layout_of(tuple(own), named).columns["time"] else {**written, **own}
            if found[0].is_row:
                keyed.append(found[0]._replace(value=timed, scope=scope))
                keys.append(key)
            else:
                payloads.append(found[0]._replace(value=timed, is_only_member=alone))
    if len(keyed) == 1 and _opens(keyed[0].value, payloads):
        return [payloads[0]._replace(value=[keyed[0].value, *_listed(payloads[0])])]
    # Rows keyed by their own ids, as Firebase keeps them, belong together. A lone object with an
    # `input` and an `output` is more likely a program's settings.
    if keyed[1:]:
        rows = with_keys([row.value for row in keyed], keys)
        payloads += [old._replace(value=row) for old, row in zip(keyed, rows, strict=True)]
    elif session or any(is_message(r.value) or session_of(r.value, named) for r in keyed):
        payloads += keyed
    views = value.keys() - threads.keys() if threads and payloads else ()
    return payloads + [Payload(None, is_copy=True) for _ in views]


def _model_call(value: Any) -> Json | None:
    """The record with its request and response under the usual keys, if it prefixes their names."""
    if not (answers := [key for key in as_dict(value) if _RESPONSE.search(folded(key))]):
        return None
    sent = [key for key in value if key not in answers and find_request(value[key])]
    if len(sent) != 1 or not _REQUEST.search(folded(sent[0])):
        return None
    response = next(filter(find_reply, map(value.get, answers)), None)
    return {**value, "request": value[sent[0]], "response": response}


def _opens(row: Any, others: list[Payload]) -> bool:
    """Whether this is a ticket's first message, which help desks keep apart from the replies."""
    if len(others) != 1 or not (listed := _listed(others[0])) or not is_message(row):
        return False
    roles = [role_name(as_dict(raw)) for raw in (row, listed[0])]
    is_listed = any(first(raw, "id") == row.get("id") for raw in listed)
    return roles == ["user", "assistant"] and not is_listed


def _listed(payload: Payload) -> list[Any]:
    return (find_request(payload.value) or ({}, []))[1]
