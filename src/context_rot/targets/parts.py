"""The parts of a change, which are tried apart to find the one that causes a loss."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from context_rot.core.errors import Where


@dataclass(frozen=True)
class Part:
    """One setting of a change, one file, or one edit to a file."""

    kind: str
    """`edit`, `file`, `model`, `params`, or another key of the setup."""
    where: Where
    """In head's files."""
    old: range = range(0)
    """For an edit, the lines of the base's file that it replaces, from 0."""
    new: tuple[str, ...] = ()
    text: str = ""
    """For an edit, its first line, or the first that it removes."""


def split_edits(path: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Part]:
    """One for each hunk."""
    for tag, start, stop, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield _edit(path, min(first + 1, len(new)), range(start, stop), new[first:last], old)


def by_line(edit: Part, base: Sequence[str]) -> Iterator[Part]:
    """The edit's lines in pairs, old with new. Those left over are plain insertions or removals."""
    first = edit.where.line or 1
    for n in range(max(len(edit.old), len(edit.new))):
        old = edit.old[n : n + 1] or range(edit.old.stop, edit.old.stop)
        line = first + min(n, max(len(edit.new) - 1, 0))
        yield _edit(edit.where.path, line, old, edit.new[n : n + 1], base)


def apply_edits(base: Sequence[str], edits: Iterable[Part]) -> list[str]:
    """The lines of one of the base's files, with these edits to it."""
    lines = list(base)
    for edit in sorted(edits, key=lambda e: (e.old.start, e.where.line or 0), reverse=True):
        lines[edit.old.start : edit.old.stop] = edit.new
    return lines


def _edit(path: str, line: int, old: range, new: Sequence[str], base: Sequence[str]) -> Part:
    texts = (text.strip() for text in (*new, *base[old.start : old.stop]))
    return Part("edit", Where(path, line), old, tuple(new), next(filter(None, texts), ""))
