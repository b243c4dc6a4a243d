"""Reads CSV and TSV, a row at a time, as records keyed by the names in the header."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from context_rot.config.columns import Columns
from context_rot.core.errors import InputError, Where
from context_rot.sessions.columns import layout_of, missing_columns
from context_rot.sessions.model import Diagnostics, Record, TableRow
from context_rot.sessions.roles import folded
from context_rot.sessions.stored import ATTRIBUTE_COLUMN, from_python

_SEPARATORS = ",\t;|"
_ROWS_ABOVE_A_HEADER = 30
_LONGEST_HEADER = 20_000
_WHOLE_CONVERSATIONS = {"messages", "conversation", "conversations", "history", "chathistory"}
_MODEL_ATTRIBUTES = (f"{ATTRIBUTE_COLUMN}llm.", f"{ATTRIBUTE_COLUMN}gen_ai")
_NULLS = ("NULL", "\\N")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d")
_LONGEST_CELL = 2**31 - 1

_Dialect = dict[str, Any]


def find_header(start: str, named: Columns) -> tuple[int, str, list[str]] | None:
    """The header's line, separator and names. It is the line that looks most like one."""
    best, found = (0, 0), None
    for number, line in enumerate(start.split("\n", _ROWS_ABOVE_A_HEADER)[:-1] or [start], 1):
        is_markdown = line.startswith("|")  # A prompt may hold a table of examples.
        for separator in "" if is_markdown or len(line) > _LONGEST_HEADER else _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = _distinct(cells)
            # An index column has no name, and a row of values may read `message,assistant`.
            score = (_likelihood(names, named), sum(map(bool, cells[1:])))
            if score > best and not (found and any(map(_DATE.match, cells))):
                best, found = score, (number, separator, names)
        if best[0] > 1:
            break
    return found


def is_log_header(names: list[str], named: Columns) -> bool:
    return _likelihood(names, named) > 0


def read_table(
    data: bytes, encoding: str, header: tuple[int, str, list[str]], notes: Diagnostics
) -> Iterator[Record]:
    above, separator, names = header
    csv.field_size_limit(_LONGEST_CELL)
    dialect = _dialect(data, encoding, above, separator)
    rows = csv.reader(_lines(data, encoding, above), **dialect)
    line = above + 1
    try:
        for raw in rows:
            cells = [cell.strip() for cell in raw]
            if any(cells[len(names) :]):
                notes.warn(line, "skipped a row with more cells than the header: quote its text")
            elif len(cells) == 1 < len(names) and cells[0].strip("`"):
                notes.warn(line, "skipped a line that is not a row of the table")
            elif any(cell.strip("`") for cell in cells) and not _is_header(cells, names):
                cells += [""] * (len(names) - len(cells))
                yield Record(TableRow(zip(names, map(_value, cells), strict=False)), line)
            line = above + rows.line_num + 1
    except csv.Error:
        raise InputError(
            Where(notes.name, line),
            "a quoted cell in this row is not closed, or holds a lone quotation mark",
            'Close it, and write each quotation mark inside it as `""`.',
        ) from None
    except UnicodeError:
        where = Where(notes.name, line)
        cause = f"text from here on is not valid {encoding.upper()}"
        raise InputError(where, cause, "Save the file as UTF-8.") from None


def _likelihood(names: list[str], named: Columns) -> int:
    """2 for a log's header, 1 for what may be one, and 0 for any other row."""
    layout = layout_of(tuple(names), named)
    keyed = (layout.first("conversation") or layout.first("time")) and layout.first("content")
    of_spans = any(name.startswith(_MODEL_ATTRIBUTES) for name in names)
    if layout.has_exchange or layout.has_message or keyed or of_spans:
        return 2
    any_named = len(missing_columns(names, named)) < len(missing_columns([], named))
    return int(any_named or any(folded(name) in _WHOLE_CONVERSATIONS for name in names))


def _distinct(cells: list[str]) -> list[str]:
    """The header's names. A repeated one gains a space, so that both columns are seen."""
    names: dict[str, None] = {}
    for cell in cells:
        name = cell.strip().lstrip("\ufeff")
        while name in names:
            name += " "
        names[name] = None
    return list(names)


def _is_header(cells: list[str], names: list[str]) -> bool:
    """Whether the header stands here again, as it does in exports joined end to end."""
    return cells[0].lstrip("\ufeff") == names[0] and _distinct(cells) == names


def _lines(data: bytes, encoding: str, skipped: int) -> Iterator[str]:
    return islice(io.TextIOWrapper(io.BytesIO(data), encoding), skipped, None)


def _dialect(data: bytes, encoding: str, above: int, separator: str) -> _Dialect:
    """The first way of quoting that reads the whole file: the standard's, MySQL's, or none."""
    standard: _Dialect = {"delimiter": separator, "skipinitialspace": True, "strict": True}
    others: list[_Dialect] = [{"escapechar": "\\"}]
    others += [{"quoting": csv.QUOTE_NONE}] if separator == "\t" else []
    for quoting in ({}, *reversed(others)):
        with suppress(csv.Error, UnicodeError):
            for _ in csv.reader(_lines(data, encoding, above), **standard, **quoting):
                pass
            return standard | quoting
    return standard


def _value(cell: str) -> Any:
    if cell.startswith("[{'") and "'role'" in cell:
        return from_python(cell)
    return "" if cell in _NULLS else cell
