"""Rewrites rows that are stored as pairs, as columns or with typed values, as plain objects."""

from typing import Any

from context_rot.core.untyped_json import first
from context_rot.sessions.roles import known_role

_DYNAMODB_TYPES = {"S", "N", "B", "BOOL", "NULL", "M", "L", "SS", "NS"}


def plain_rows(value: Any, is_record: bool) -> Any:
    """The row or rows in `value`. Anything unrecognised is returned as it is."""
    if is_record and isinstance(value, list) and list(map(type, value)) == [str, str]:
        keys = ("role", "content") if known_role(value[0]) else ("user", "assistant")
        return dict(zip(keys, value, strict=True))
    fields = value.values() if isinstance(value, dict) else ()
    if not fields or not all(isinstance(field, dict) and field for field in fields):
        return value
    if all(len(field) == 1 and field.keys() <= _DYNAMODB_TYPES for field in fields):
        return _untyped({"M": value})
    index = next(iter(fields)).keys()  # pandas keys the cells of each column by row number.
    is_table = all(str(n).isdecimal() for n in index) and all(f.keys() == index for f in fields)
    if is_table and any(isinstance(cell, str) for field in fields for cell in field.values()):
        return [{name: cells[n] for name, cells in value.items()} for n in index]
    return value


def _untyped(value: Any) -> Any:
    match value:
        case {"M": dict() as fields}:
            return {name: _untyped(field) for name, field in fields.items()}
        case {"L": list() as items}:
            return list(map(_untyped, items))
    return first(value, "S", "N", "BOOL")
