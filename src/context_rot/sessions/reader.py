"""Detects a log's format and reads its conversations."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.core.errors import InputError, Where, suggest
from context_rot.files.text import decode, encoding_of
from context_rot.sessions.columns import layout_of, missing_columns
from context_rot.sessions.formats import FORMATS, api, formats_for
from context_rot.sessions.grouping import how_to_name
from context_rot.sessions.model import Conversation, Diagnostics, Format, Log, Record, TableRow
from context_rot.sessions.records import check_bytes, decode_log, read_records
from context_rot.sessions.repair import repair
from context_rot.sessions.tables import find_header, is_log_header, read_table

_START_BYTES = 200_000
_RECORDS_TO_DETECT = 1_000
_RECORDS_TO_TELL_A_PROMPT = 50
_COLUMNS_SHOWN = 12
# JSON under a stray line or two gets the parser's error, which names the line.
_LOOKS_LIKE_JSON = re.compile(r'(?:.{1,200}\n){0,2}?\s*(?:\{\s*["}]|\[\s*(?:[]["{]|\Z))')


class NotALogError(InputError):
    """The file is not a log at all, as opposed to a damaged one."""


class LogReader:
    """Reads a log a conversation at a time. Its `notes` are complete after the last."""

    def __init__(self, name: str, data: bytes, columns: Columns = USUAL_COLUMNS) -> None:
        self.notes = Diagnostics(name)
        found, self._records = _detect(_records(data, columns, self.notes), columns)
        if found is None:
            raise _unknown(name, next(self._records, None), columns)
        self._format = found
        self.format = found.name

    def __iter__(self) -> Iterator[Conversation]:
        any_read = False
        for transcript in self._format.read(self._records, self.notes):
            conversation, _ = repair(transcript, self.notes)
            if any(message.role == "assistant" for message in conversation.messages):
                any_read = True
                yield conversation
            else:
                self.notes.note("left out {} with no reply", "conversation")
        if not any_read:
            self.notes.warn(None, "holds no conversation with a reply from the assistant")


def read_log(name: str, data: bytes, columns: Columns = USUAL_COLUMNS) -> Log:
    """Read a log in any of `FORMATS`, detected by its content. `name` is for messages."""
    reader = LogReader(name, data, columns)
    conversations = tuple(reader)
    return Log(reader.format, conversations, reader.notes.warnings, reader.notes.summary)


def log_format(name: str, data: bytes, *, data_sets: bool = False) -> str | None:
    """The format's name, judged by the first records; `None` for anything that is not a log.

    Bare questions and answers may be a test set, so they count only with `data_sets`.
    """
    notes = Diagnostics(name)
    try:
        start = islice(_records(data, USUAL_COLUMNS, notes), _RECORDS_TO_DETECT)
        found, records = _detect(start, USUAL_COLUMNS)
    except InputError:
        return None
    if found is None or found.name not in api.NAMES:
        return found.name if found else None
    sample = list(_until_broken(islice(records, _RECORDS_TO_TELL_A_PROMPT)))
    if not data_sets and api.is_data_set(sample[0].value):
        return None
    # An ambiguous log is a log all the same.
    with suppress(InputError):
        if api.is_prompt(list(found.read(sample, notes))):
            return None
    return found.name


def _records(data: bytes, columns: Columns, notes: Diagnostics) -> Iterator[Record]:
    name = notes.name
    check_bytes(name, data)
    encoding = encoding_of(data)
    start = data[:_START_BYTES].decode(encoding, "replace").lstrip("\ufeff")
    start = start.replace("\r\n", "\n").replace("\r", "\n")
    header = None if start.lstrip().startswith(("{", "[")) else find_header(start, columns)
    is_json = _LOOKS_LIKE_JSON.match(start) or not start.strip()
    if header and is_log_header(header[2], columns) and (header[0] == 1 or not is_json):
        rows = read_table(data, encoding, header, notes)
        if (first := next(rows, None)) is None:
            cause = " ".join(notes.warnings) or "there are no rows below the header"
            raise NotALogError(Where(name, header[0]), cause, "Export the log again.")
        return chain([first], rows)
    if is_json:
        text = decode_log(name, data, encoding)
        if not text or text.isspace():
            raise NotALogError(name, "the file is empty", "Remove it, or export the log again.")
        return read_records(name, text, notes)
    if data.isascii():
        decode(data[:_START_BYTES], name)  # It has its own message for a Git LFS pointer.
    raise _unknown(name, header and Record(TableRow.fromkeys(header[2], ""), header[0]), columns)


def _detect(records: Iterator[Record], columns: Columns) -> tuple[Format | None, Iterator[Record]]:
    """The first format that matches a record, and the records from the start."""
    candidates = formats_for(columns)
    seen: list[Record] = []
    for record in records:
        seen.append(record)
        for candidate in candidates:
            if candidate.matches(record.value):
                return candidate, chain(seen, records)
        if len(seen) == _RECORDS_TO_DETECT and isinstance(record.value, TableRow):
            break
    return None, iter(seen)


def _until_broken(records: Iterator[Record]) -> Iterator[Record]:
    with suppress(InputError):
        yield from records


def _unknown(name: str, first: Record | None, columns: Columns) -> InputError:
    """Why the file cannot be read, as far as its first record shows."""
    row = first.value if first and isinstance(first.value, dict) else {}
    layout = layout_of(tuple(row), columns)
    where = Where(name, first and first.line)
    if layout.has_message and layout.columns["role"]:
        cause = f"the column `{layout.first('role')}` holds no role such as `user` or `assistant`"
        remedy = f"Name the assistant as it is written there, with {how_to_name('assistant_role')}."
        return NotALogError(where, cause, remedy)
    if isinstance(row, TableRow):
        for missing in missing_columns(tuple(row), columns).values():
            return NotALogError(where, f"there is no column `{missing}`", suggest(missing, row))
        listed = ", ".join(f"`{column.strip()[:40]}`" for column in islice(row, _COLUMNS_SHOWN))
        return NotALogError(
            where,
            f"no conversation was found in the columns {listed}",
            "Name those of `user` and `assistant`, or of `role` and `content`, each with"
            f" {how_to_name('user')}.",
        )
    names = ", ".join(sorted((known.name for known in FORMATS), key=str.lower))
    return NotALogError(
        name,
        "this is not a log in a known format",
        f'Use one of: {names}. The simplest is a line of {{"messages": [{{"role": "user", '
        '"content": "..."}, ...]} for each conversation. For rows, name the `columns`.',
    )
