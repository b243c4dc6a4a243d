"""From a file's bytes to its conversations."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from context_rot.core.errors import InputError
from context_rot.logs.formats import FORMATS, api
from context_rot.logs.model import Conversation, Format, Log, Record, Tally
from context_rot.logs.records import log_text, read_records
from context_rot.logs.repair import repair

_RECORDS_TO_DETECT = 1_000
_RECORDS_TO_TELL_A_PROMPT = 50
# JSON under a stray line or two, such as a comment, gets the parser's error, which names the line.
_LOOKS_LIKE_JSON = re.compile(r'(?:.{1,200}\n){0,2}?\s*(?:\{\s*["}]|\[\s*(?:[]["{]|\Z))')


class NotALogError(InputError):
    """The file is something else, rather than a damaged log."""


def read_log(name: str, data: bytes) -> Log:
    """Read a log in any of `FORMATS`, told by its content. `name` is for messages."""
    tally = Tally(name)
    found, records = _detect(_records(name, data, tally))
    if found is None:
        raise _unknown(name)
    conversations: list[Conversation] = []
    for draft in found.read(records, tally):
        conversation, _ = repair(draft, tally)
        if any(message.role == "assistant" for message in conversation.messages):
            conversations.append(conversation)
        else:
            tally.note("left out {} with no reply", "conversation")
    if not conversations:
        tally.warn(None, "holds no conversation with a reply from the assistant")
    return Log(found.name, tuple(conversations), tally.warnings, tally.notes)


def log_format(name: str, data: bytes) -> str | None:
    """The format's name, judged by the first records; `None` for anything that is not a log."""
    tally = Tally(name)
    try:
        found, records = _detect(islice(_records(name, data, tally), _RECORDS_TO_DETECT))
    except InputError:
        return None
    if found and found.read is api.read:
        sample = _until_broken(islice(records, _RECORDS_TO_TELL_A_PROMPT))
        return None if api.is_prompt(api.read(sample, tally)) else found.name
    return found.name if found else None


def _records(name: str, data: bytes, tally: Tally) -> Iterator[Record]:
    text = log_text(name, data)
    if not text or text.isspace():
        raise NotALogError(name, "the file is empty", "Remove it, or export the log again.")
    if not _LOOKS_LIKE_JSON.match(text):
        raise _unknown(name)
    return read_records(name, text, tally)


def _detect(records: Iterator[Record]) -> tuple[Format | None, Iterator[Record]]:
    """The format, and all the records again."""
    seen: list[Record] = []
    for record in records:
        seen.append(record)
        for candidate in FORMATS:
            if candidate.matches(record.value):
                return candidate, chain(seen, records)
    return None, records


def _until_broken(records: Iterator[Record]) -> Iterator[Record]:
    try:
        yield from records
    except InputError:
        return


def _unknown(name: str) -> NotALogError:
    names = ", ".join(sorted((known.name for known in FORMATS), key=str.lower))
    return NotALogError(
        name,
        "this is not a log in a known format",
        f'Use JSON or JSON Lines from one of: {names}. The simplest is a line of {{"messages": '
        '[{"role": "user", "content": "..."}, ...]} for each conversation.',
    )
