"""Converts a memory benchmark's reference answer into a probe's `expect`."""

import re

from context_rot.core.golden import Expect
from context_rot.core.untyped_json import as_text, storable

_MAX_WORDS = 3
_MAX_WORDS_WITH_A_NUMBER = 5

_ALSO_ACCEPTABLE = re.compile(r"([^.]+)\. ([^.(]+)(?:\([^)]*\) )?(?:is|are) also acceptable\.?")
_OR = re.compile(r"([^(]+)\((?:or|i\.e\.,?) ([^)]+)\)\.?")
_DATE = re.compile(r"(\d{1,2}) ([A-Z][a-z]+),? (\d{4})")
_ARTICLE = re.compile(r"\A(?:a|an|the) (?=\S)", re.I)
_NEEDS_READING = re.compile(r"[(;]|\b(?:yes|no|not|likely|before|after)\b", re.I)


def expect_answer(answer: object) -> Expect:
    """Match short answers as text; leave to a judge what can be put in many ways."""
    text = " ".join(storable(as_text(answer)).split())
    if len(text) > 200:
        return Expect(judge=text)
    either = _ALSO_ACCEPTABLE.fullmatch(text) or _OR.fullmatch(text)
    options = [_bare(option) for option in (either.groups() if either else [text])]
    if date := _DATE.fullmatch(options[0]):
        day, month, year = date.groups()
        spellings = (options[0], f"{day} {month} {year}", f"{month} {day}, {year}")
        return Expect(any=tuple(dict.fromkeys(spellings)))
    items = [_bare(item) for item in re.split(r", (?:and )?", text)]
    if len(items) > 1 and not any(map(str.isdigit, text)):
        return Expect(all=tuple(items)) if all(map(_is_short, items)) else Expect(judge=text)
    return Expect(any=tuple(options)) if all(map(_is_short, options)) else Expect(judge=text)


def _bare(text: str) -> str:
    return _ARTICLE.sub("", text.strip(" .\"'"))


def _is_short(text: str) -> bool:
    limit = _MAX_WORDS_WITH_A_NUMBER if any(map(str.isdigit, text)) else _MAX_WORDS
    return 0 < len(text.split()) <= limit and not _NEEDS_READING.search(text)
