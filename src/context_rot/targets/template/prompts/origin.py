"""Finds the file and line that a line of a rendered prompt came from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from context_rot.core.errors import Where

_ESCAPE = re.compile(r"\\[nrt]")
_WORD = re.compile(r"\w+")


class Span(NamedTuple):
    """The lines of a file that hold some of a prompt."""

    path: str
    first: int
    last: int


def locate(text: str, files: Mapping[str, str], spans: Sequence[Span]) -> Where | None:
    """The line that shares the most words with `text`, in order; `None` if none shares half.

    Comparing words sees through quotes, escapes, folding and placeholders in every format. A file
    that has `spans` is searched only there.
    """
    wanted = _WORD.findall(text)
    known = set(wanted)
    best, score = None, (0, 0)
    for where, words in _lines(files, spans):
        if known.isdisjoint(words):
            continue
        blocks = SequenceMatcher(None, wanted, words, autojunk=False).get_matching_blocks()
        shared = sum(block.size for block in blocks)
        if 2 * shared >= min(len(wanted), len(words)) and (shared, -len(words)) > score:
            best, score = where, (shared, -len(words))
    return best


def _lines(files: Mapping[str, str], spans: Sequence[Span]) -> Iterator[tuple[Where, list[str]]]:
    for path, text in files.items():
        lines = text.split("\n")
        own = [span for span in spans if span.path == path] or [Span(path, 1, len(lines))]
        for number in sorted({n for span in own for n in range(span.first, span.last + 1)}):
            if number <= len(lines):
                yield Where(path, number), _WORD.findall(_ESCAPE.sub(" ", lines[number - 1]))
