"""Rewrites rows that are stored as pairs, as columns or with typed values, as plain objects."""

import ast
import re
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from context_rot.config.columns import USUAL_COLUMNS
from context_rot.core.untyped_json import as_dict, as_list, as_str, first, map_text
from context_rot.sessions.columns import layout_of
from context_rot.sessions.messages import is_message
from context_rot.sessions.model import Json
from context_rot.sessions.roles import known_role
from context_rot.sessions.times import read_time

ATTRIBUTE_COLUMN = "attributes."
KEY_COLUMN = "key"

_LONGEST_PYTHON_VALUE = 1_000_000
_DYNAMODB_TYPES = {"S", "N", "B", "BOOL", "NULL", "M", "L", "SS", "NS"}
_FIRST_LEVEL = re.compile(r"\A[(\[]'?([^,']*)'?,.*")  # Of an index such as `('a', 0)`.
_DIGIT = re.compile(r"\d")


def plain_rows(value: Any, is_record: bool) -> Any:
    """The row or rows in `value`. Anything unrecognised is returned as it is."""
    if is_record and isinstance(value, list) and list(map(type, value)) == [str, str]:
        keys = ("role", "content") if known_role(value[0]) else ("user", "assistant")
        return dict(zip(keys, value, strict=True))
    match value:  # LangGraph puts the subgraph and the mode before an update.
        case [*_, "updates" | "values", dict() as update] | [[] | [str(), *_], dict() as update]:
            if is_record and len(value) < 4 and not is_message(value[0]):
                return update
    if "" in as_dict(value):
        # pandas leaves its index unnamed, and a layout gives "" for a column that is absent.
        return type(value)({name or " ": cell for name, cell in value.items()})
    if rows := _from_arrays(as_dict(value)):
        return rows
    fields = value.values() if isinstance(value, dict) else ()
    if not fields or not all(isinstance(field, dict) and field for field in fields):
        return value
    if all(len(field) == 1 and field.keys() <= _DYNAMODB_TYPES for field in fields):
        return _untyped({"M": value})
    index = next(iter(fields)).keys()  # pandas keys the cells of each column by row number or id.
    is_table = all(map(_DIGIT.search, index)) and all(f.keys() == index for f in fields)
    if is_table and any(isinstance(cell, str) for field in fields for cell in field.values()):
        # A writer that sorts keys puts row 10 before row 2.
        is_resorted = all(map(str.isdecimal, index)) and list(index) == sorted(index)
        order = sorted(index, key=len) if is_resorted else list(index)
        return with_keys([{name: cells[n] for name, cells in value.items()} for n in order], order)
    return value


def with_keys(rows: list[Json], keys: list[Any]) -> list[Json]:
    """The rows with their index as a column. One that repeats a text names conversations."""
    ids = [_FIRST_LEVEL.sub(r"\1", str(key)) for key in keys]
    name = "session" if len(set(ids)) < len(ids) and not read_time(ids[0]) else KEY_COLUMN
    return [{**row, name: row.get(name, key)} for row, key in zip(rows, ids, strict=True)]


def from_python(cell: Any) -> Any:
    """The list or object in a cell that pandas wrote as Python would print it; else the cell."""
    if as_str(cell).startswith(("[{'", "{'")) and len(cell) < _LONGEST_PYTHON_VALUE:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return map_text(ast.literal_eval(cell), str)
    return cell


def _from_arrays(table: Json) -> list[Json]:
    """The rows of `{"columns": [...], "data": [[...], ...]}`, or of an array for each column."""
    if names := as_list(table.get("columns")):
        names = [as_str(first(name, "name") or name) for name in names]
        rows = as_list(first(table, "data", "rows", "values", "results"))
    elif table and all(isinstance(cells, list) for cells in table.values()):
        names = list(table)
        layout = layout_of(tuple(names), USUAL_COLUMNS)
        said = layout.first("role") if layout.has_message else layout.first("user")
        is_table = layout.has_message or layout.has_exchange
        if not (is_table and set(map(type, table.get(said, ()))) == {str}):
            return []
        rows = [list(cells) for cells in zip_longest(*table.values())]
    else:
        return []
    if any(len(as_list(row)) != len(names) for row in rows):
        return []
    named: list[Json] = [dict(zip(names, row, strict=True)) for row in rows]
    index = as_list(table.get("index")) if "columns" in table else []
    return with_keys(named, index) if len(index) == len(rows) else named


def _untyped(value: Any) -> Any:
    match value:
        case {"M": dict() as fields}:
            return {name: _untyped(field) for name, field in fields.items()}
        case {"L": list() as items}:
            return list(map(_untyped, items))
    return first(value, "S", "N", "BOOL")
