"""Compares prompts by their sentences, apart from what changes on every run."""

import re
from collections.abc import Iterable, Set
from functools import lru_cache

CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d(?::\d\d(?:\.\d+)?)?")
MARK = re.compile(r"note(\d+)qz(\d*)", re.I)
"""Ends each text that the stand-in writes: the number of its kind of call, and of its field."""

DAYS = "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
MONTHS = (
    "Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?"
)
_CHANGING = re.compile(
    rf"\b(?:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|\w*\d\w*|{DAYS}|{MONTHS}|[AP]M)\b"
)
_OF_THIS_RUN = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,}|(?<=127\.0\.0\.1:)\d+"
    r"|(?<=/context-rot-)\w{8}"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]++|[.!?](?!\s))*+[.!?]?")


def mark(kind: int, field: int | None = None) -> str:
    return f"note{kind}qz{'' if field is None else field}"


def masked(text: str) -> str:
    """With dates, clocks, ids and other words that hold a digit replaced by `#`."""
    return _CHANGING.sub("#", text)


def without_run_ids(text: str) -> str:
    """An error's text without the ids, addresses, ports and folders that differ in each run."""
    return _OF_THIS_RUN.sub("#", text)


def split_sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE.findall(text) if (sentence := part.strip())]


@lru_cache(maxsize=32)
def masked_sentences(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(masked, dict.fromkeys(split_sentences(text)))))


def size(sentences: Iterable[str]) -> int:
    return sum(map(len, sentences))


def share_in(part: Set[str], whole: Set[str]) -> float:
    """How much of `part`, by characters, is in `whole`."""
    return size(part & whole) / (size(part) or 1)
