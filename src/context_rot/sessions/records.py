"""Parses a file's JSON values: JSON Lines, a top-level array, or documents in a row."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.core.untyped_json import MAX_DEPTH, too_deep
from context_rot.files.text import decode
from context_rot.sessions.model import Diagnostics, Record

MAX_BYTES = 1_000_000_000

_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")  # zip, gzip, zstd
_DECODER = json.JSONDecoder(strict=False)
# A crash can leave a run of NUL in a file, and joining files leaves byte-order marks inside.
# Comments and the lines of a code fence may stand between records too.
_GAP = re.compile(r"(?:[\s,\x00\x1a\x1e\ufeff]+|(?://|#|```).*)*+")
_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//.*|,(?=\s*+[]}])')
_UNFINISHED = re.compile(r"[\w.+\\-]{0,12}[\s\x00]*\Z")
_NEXT_RECORD = re.compile(r'[^\n]*\n\s*?^(?:\{|\[\s*\{)\s*"', re.M)


def check_bytes(name: str, data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(
            name,
            f"the log is larger than the limit of {MAX_BYTES // 1_000_000:,} MB",
            "Split it, or keep a sample: a few dozen conversations are enough.",
        )
    if data.startswith(_ARCHIVES):
        remedy = "Unpack it and use the log inside. Save a spreadsheet as CSV."
        raise InputError(name, "this is a compressed archive", remedy)


def decode_log(name: str, data: bytes, encoding: str) -> str:
    try:
        return decode(data, name, encoding)
    except InputError:
        # A cut can fall inside the last character. The parser then reports it like any other.
        for partial in (1, 2, 3):
            with suppress(InputError):
                if text := decode(data[:-partial], name):
                    return text
        raise


def read_records(name: str, text: str, notes: Diagnostics) -> Iterator[Record]:
    position = _skip(text, 0)
    in_array = text.startswith("[", position) and not _is_line_of_many(text, position)
    position += in_array
    line, counted, any_read, tidied = 1, 0, False, False
    while (position := _skip(text, position)) < len(text):
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _parse(text, position, Where(name, line))
        except json.JSONDecodeError as error:
            if not tidied and _is_hand_edit(error):
                text, tidied = text[:position] + _tidied(text[position:]), True
                continue
            # In JSON Lines the parser runs on into the next record before it notices.
            own_line = not in_array and _NEXT_RECORD.match(text, position) is not None
            cut_off = not own_line and _ran_out(error)
            if not (cut_off and any_read):
                raise _broken(Where(name, line if own_line else error.lineno), error) from None
            notes.warn(line, "the last record is cut off, and was left out")
            return
        any_read = True
        yield Record(value, line)
    if in_array:
        notes.warn(line, "the file is cut off after this record")


def _is_hand_edit(error: json.JSONDecodeError) -> bool:
    """Whether the parser stopped at a comment or a trailing comma."""
    return error.doc.startswith(("//", "]", "}", ","), error.pos)


def _tidied(text: str) -> str:
    """The text with spaces in place of comments and trailing commas."""
    return _STRING_OR_EXTRA.sub(lambda found: found[1] or " " * len(found[0]), text)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _is_line_of_many(text: str, start: int) -> bool:
    """Whether the array at `start` is the first line of a JSON Lines file."""
    end = text.find("\n", start)
    if end < 0 or _skip(text, end) == len(text):
        return False
    try:
        return _DECODER.raw_decode(text[start:end])[1] > 0
    except (ValueError, RecursionError):
        return False


def _parse(text: str, start: int, where: Where) -> tuple[Any, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        brackets = text.count("{", start, end) + text.count("[", start, end)
        if brackets <= MAX_DEPTH or not too_deep(value):
            return value, end
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise InputError(where, "a number is too long to read", "Put it in quotes.") from None
    except RecursionError:
        pass
    raise InputError(
        where, f"the JSON is nested more than {MAX_DEPTH} levels deep", "Remove that record."
    )


def _ran_out(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or bool(_UNFINISHED.match(error.doc, error.pos))


def _broken(where: Where, error: json.JSONDecodeError) -> InputError:
    if where.line != error.lineno:
        return InputError(where, "this line is not complete JSON", "Correct or remove the line.")
    if _ran_out(error):
        return InputError(where, "the JSON is cut off", "Export or copy the file again.")
    detail = f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
    return InputError(where, f"this is not valid JSON ({detail})", "Correct or remove the line.")
