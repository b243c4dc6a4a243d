"""Reads spans and log records from OTLP, Jaeger and the SDKs' own JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.sessions.model import Json
from context_rot.sessions.stored import ATTRIBUTE_COLUMN, from_python, plain_rows

_CONTAINERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "resourceLogs", "scopeLogs", "logRecords"),
    *("spans", "data", "traces", "trace"),
)
_MAX_KEY_PARTS = 12


@dataclass
class Span:
    trace: str
    id: str
    name: str
    start: str
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]
    """Each one's name and content. A log record is a span with one event."""


def find_spans(value: Any) -> Iterator[Span]:
    if isinstance(value := plain_rows(value, is_record=False), list):
        for member in value:
            yield from find_spans(member)
    elif isinstance(value, dict):
        inner = [value[key] for key in _CONTAINERS if isinstance(value.get(key), dict | list)]
        if inner:
            yield from find_spans(inner)
        elif first(value, "attributes", "tags", "eventName") is not None or _columns(value):
            yield _span(value)
        else:  # A data frame's rows may be keyed by their ids.
            yield from (_span(row) for row in value.values() if _columns(as_dict(row)))


def nested(attributes: Json, prefix: str) -> Any:
    """The value under `prefix`, whether held as JSON or spread over `prefix.0.role` and so on."""
    if prefix in attributes:
        return unpacked(attributes[prefix])
    root: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}."):
            *path, last = key[len(prefix) + 1 :].split(".", _MAX_KEY_PARTS)
            node = root
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node[last] = value
    return _with_lists(root) or None


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(child) for key, child in node.items()}


def _span(raw: Json) -> Span:
    attributes = _attributes(raw)
    logged = as_list(first(raw, "events", "span_events"))
    events = [(as_str(first(e, "name", "event_name")), _attributes(as_dict(e))) for e in logged]
    for _, content in events:
        attributes |= {key: value for key, value in content.items() if key.startswith("gen_ai.")}
    if name := as_str(first(raw, "eventName", "event_name") or attributes.get("event.name")):
        events.append((name, dict(as_dict(unpacked(_plain(raw.get("body")))))))
    ids = {**as_dict(raw.get("context")), **raw}
    start = first(raw, "startTimeUnixNano", "start_time", "startTime", "timeUnixNano", "timestamp")
    return Span(
        as_str(first(ids, "traceId", "trace_id", "traceID", "context.trace_id")),
        as_str(first(ids, "spanId", "span_id", "spanID", "context.span_id")),
        as_str(first(raw, "name", "operationName")),
        str(start),
        attributes,
        events,
    )


def _attributes(raw: Json) -> dict[str, Any]:
    held = unpacked(first(raw, "attributes", "tags"))
    own = _pairs(held) if isinstance(held, list) else dict(_flat(as_dict(held), ""))
    return own | _columns(raw)


def _columns(row: Json) -> dict[str, Any]:
    """The attributes of a span in a data frame, which has a column for each."""
    return {
        key.removeprefix(ATTRIBUTE_COLUMN): cell if key.endswith(".value") else from_python(cell)
        for key, cell in row.items()
        if key.startswith(ATTRIBUTE_COLUMN) and cell not in (None, "")
    }


def _flat(attributes: Json, prefix: str) -> Iterator[tuple[str, Any]]:
    """Attributes under dotted keys, which some back ends store as nested objects."""
    for key, value in attributes.items():
        if isinstance(value, dict) and key in (
            "gen_ai",
            "llm",
            "input",
            "output",
            "session",
            "tool",
        ):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _pairs(pairs: Any) -> dict[str, Any]:
    return {as_str(dig(pair, "key")): _plain(dig(pair, "value")) for pair in as_list(pairs)}


def _plain(value: Any) -> Any:
    """OTLP's `{"stringValue": "x"}` as `"x"`."""
    if not isinstance(value, dict) or len(value) != 1:
        return value
    [(kind, inner)] = value.items()
    if kind in ("arrayValue", "array_value"):
        return [_plain(member) for member in as_list(dig(inner, "values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(dig(inner, "values"))
    return inner if kind.endswith(("Value", "_value")) else value
