"""Splits a reply into prose and the labelled values of its tables and JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from context_rot.grading.units import MEASURES, SIGNS

_TABLE_RULE = re.compile(r"-[ :]*\||\|[ :]*-")
_JSON_START = re.compile(r'\{\s*"|\[\s*[{"]')
_STRUCK = re.compile(r"~~([^~\n]{1,80})~~|<(?:s|del)>([^<\n]{1,80})</(?:s|del)>")
_DIFF = re.compile(r"```diff\n[^`]*")
_HTML_TABLE = re.compile(r"<table\b(?:(?!</?table\b).)*+</table>", re.DOTALL)
_REASONING_KEY = re.compile(r"reasoning|thoughts?|thinking|scratchpad|chain.of.thought", re.I)
_THOUGHT = re.compile(
    rf"(?is)\A\W*(?:{_REASONING_KEY.pattern})\**:.*\n[ *#]*(?=(?:final )?answer\**:)"
    r"|\Aanalysis.*assistantfinal|\Athinking\.{3}.*\.{3}done thinking\."
)
_KEY_WORD_GAP = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
_KEY_UNITS = {*SIGNS, *MEASURES} - {"min", "day", "month", "year"}
"""Those that may end a key, as in `weight_kg`."""
_MOST_BROKEN_JSON = 20
_WIDEST_ROW = 12
_LONGEST_LABEL = 60


@dataclass(frozen=True)
class Passage:
    """Prose, or one value of a table or of JSON."""

    text: str
    key: str = ""
    """Its column's heading, or the JSON keys that lead to it."""
    row: tuple[str, ...] = ()
    """The other values of its row or object."""
    is_key: bool = False


def passages(text: str) -> Iterator[Passage]:
    text = _THOUGHT.sub("", text)
    text = _STRUCK.sub(lambda struck: f"(not {struck[1] or struck[2]})", text)
    text = _DIFF.sub(lambda diff: diff[0].replace("\n-", "\nold:").replace("\n+", "\nnew:"), text)
    text = _HTML_TABLE.sub(_as_markdown, text)
    start = position = broken = 0
    while broken < _MOST_BROKEN_JSON and (opening := _JSON_START.search(text, position)):
        try:
            data, position = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, broken = opening.end(), broken + 1
            continue
        yield from _prose_and_tables(text[start : opening.start()])
        yield from json_cells(data)
        start = position
    yield from _prose_and_tables(text[start:])


def json_cells(data: Any) -> Iterator[Passage]:
    # A stack, since a model can nest deeper than Python recurses.
    stack: list[tuple[Any, str, tuple[str, ...]]] = [(data, "", ())]
    keys = []
    while stack:
        value, key, row = stack.pop()
        if isinstance(value, list):
            stack.extend((item, key, row) for item in reversed(value))
        elif isinstance(value, dict):
            fields = _fields(value)
            labels = {name: _label(name, item) for name, item in fields[:_WIDEST_ROW]}
            for name, item in reversed(fields):
                others = tuple(label for other, label in labels.items() if other != name and label)
                stack.append((item, f"{key[-_LONGEST_LABEL:]}\n{name}".strip(), others))
                keys.append(Passage(name, labels.get(name) or name, is_key=True))
        elif isinstance(value, float) and round(value, 1) == value:
            # JSON's 12.5 is a number, never a version, so it is also 12.50.
            yield Passage(f"{value} {value:.2f}", key, row)
        elif isinstance(value, int) and (unit := key.rpartition(" ")[2]) in _KEY_UNITS:
            yield Passage(f"{value} {unit}", key, row)
        elif value is not None:
            yield Passage(str(value), key, row)
    # Last, so that a number and its unit in the next field stay side by side.
    yield from keys


def _fields(data: dict[str, Any]) -> list[tuple[str, Any]]:
    """An object's fields, less the model's reasoning. A first value of null means "unknown"."""
    kept = [name for name in data if not _REASONING_KEY.fullmatch(name)] or list(data)
    fields = [(_KEY_WORD_GAP.sub(" ", name), data[name]) for name in kept]
    for index, (name, value) in enumerate(fields):
        if value is None:
            fields[index] = (name, "unknown")
        if not isinstance(value, bool):
            break
    return fields


def _label(name: str, value: Any) -> str:
    """What a field says about the other fields of its object."""
    if isinstance(value, bool):
        return name if value else f"not {name}"
    return value if isinstance(value, str) and len(value) <= _LONGEST_LABEL else ""


def _as_markdown(table: re.Match[str]) -> str:
    rows = [re.split(r"<t[dh]\b[^<>]*>", row)[1:] for row in re.split(r"<tr\b", table[0])[1:]]
    if not rows:
        return table[0]
    rows.insert(1, ["-"] * len(rows[0]))
    lines = (" ".join(f"|{'|'.join(row)}|".split()) for row in rows)
    return "\n\n" + re.sub(r"</?t[a-z]+>", "", "\n".join(lines)) + "\n\n"


def _prose_and_tables(text: str) -> Iterator[Passage]:
    if not _TABLE_RULE.search(text):
        yield Passage(text)
        return
    lines = re.split(r"\r\n?|\n", text)
    done = 0
    rows: list[list[str]] = []
    in_table = False
    for token in _markdown().parse(text):
        if token.type == "table_open":
            yield Passage("\n".join(lines[done : token.map[0]]))
            in_table, done, rows = True, token.map[1], []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and in_table:
            rows[-1].append(token.content)
        elif token.type == "table_close":
            in_table = False
            yield from _table_cells(*rows)
    yield Passage("\n".join(lines[done:]))


def _table_cells(headings: list[str], *rows: list[str]) -> Iterator[Passage]:
    for column, heading in enumerate(headings):
        yield Passage(heading, row=_short([row[column] for row in rows[:1]]), is_key=True)
    for row in rows:
        for column, cell in enumerate(row):
            yield Passage(cell, headings[column], _short(row[:column] + row[column + 1 :]))


def _short(cells: list[str]) -> tuple[str, ...]:
    return tuple(cell for cell in cells[:_WIDEST_ROW] if 0 < len(cell) <= _LONGEST_LABEL)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    # Cells keep their Markdown, which `fold` removes as it does from prose.
    return MarkdownIt("zero").enable("table").disable("inline")
