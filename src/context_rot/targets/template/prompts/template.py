"""The output of every template syntax: segments of literal text and of inserted data.

Turns, JSON and YAML are looked for in the author's text alone, so data needs no escaping and
can never be taken for structure.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree, join

ValuePath = tuple[str, ...]
"""A variable's name, and the fields under it. `EACH` steps into a list; `FLAG` ends a condition."""
EACH, FLAG = "[]", "?"

# Unicode noncharacters: no text should hold them, yet JSON and YAML parsers let them through.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
MASK = re.compile(f"{_OPEN}[0-9]+{_CLOSE}")
SLOT = re.compile("(\ufdd2[0-9]+\ufdd3)")


class Segment(str):
    """A part of a rendering. Its class survives `str()`, which Jinja calls on all output."""

    __slots__ = ()

    def __str__(self) -> str:
        return self


class LiteralText(Segment):
    """Text that the template's author wrote. Any other segment is data."""

    __slots__ = ()


class JsonText(Segment):
    """The JSON of `value`, which a chat file takes as the value itself."""

    value: Any


class RoleMarker(Segment):
    """Opens a turn. Where a text cannot hold turns, it is a paragraph break."""

    role: str

    def __new__(cls, role: str) -> "RoleMarker":
        marker = super().__new__(cls, "\n\n")
        marker.role = role
        return marker


@dataclass(frozen=True)
class Source:
    """A template's text and where it starts."""

    text: str
    path: str
    line: int | None = 1
    verbatim: bool = True
    """Whether its lines are the file's lines, which those of a quoted string are not."""

    def where(self, line: int = 1) -> Where:
        if self.line is None or not self.verbatim:
            return Where(self.path, self.line)
        return Where(self.path, self.line + line - 1)

    def at(self, offset: int) -> Where:
        return self.where(self.text.count("\n", 0, offset) + 1)


@dataclass(frozen=True)
class Template:
    render: Callable[[Mapping[str, Any]], list[str]]
    names: frozenset[str] = frozenset()
    """The variables that it uses."""
    optional: frozenset[str] = frozenset()
    """Those of them that it can do without."""
    notes: tuple[str, ...] = ()
    paths: frozenset[ValuePath] = frozenset()
    """How it uses them, in the languages where that can be read from the template."""


def slot(number: int) -> str:
    """Stands in a template's source for a text that is put in after rendering."""
    return f"\ufdd2{number}\ufdd3"


@dataclass(frozen=True)
class Inserts:
    """The texts for a source's slots: imported files, or the values in a program's string."""

    text: Callable[[str, Mapping[str, Any]], str]
    """From a slot and the variables."""
    names: frozenset[str] = frozenset()
    optional: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def into(self, template: Template) -> Template:
        def render(values: Mapping[str, Any]) -> list[str]:
            return [part for segment in template.render(values) for part in filled(segment, values)]

        def filled(segment: str, values: Mapping[str, Any]) -> list[str]:
            if not isinstance(segment, LiteralText):
                return [segment]
            parts = enumerate(SLOT.split(segment))
            return [self.text(part, values) if n % 2 else LiteralText(part) for n, part in parts]

        names = template.names | self.names
        required = (template.names - template.optional) | (self.names - self.optional)
        notes = template.notes + self.notes
        return replace(template, render=render, names=names, optional=names - required, notes=notes)


class MaskedText:
    """Rendered text with a numbered mask in the place of each segment of data."""

    def __init__(self, segments: Iterable[str]) -> None:
        self._data: list[str] = []
        self.text = "".join([self.mask(segment) for segment in segments if segment])

    def mask(self, segment: str) -> str:
        if isinstance(segment, LiteralText) and _OPEN not in segment:
            return segment
        self._data.append(segment)
        return f"{_OPEN}{len(self._data) - 1}{_CLOSE}"

    def segments(self, text: str) -> list[str]:
        """The segments of a text that was joined from results of `mask`."""
        parts = enumerate(re.split(f"({MASK.pattern})", text))
        return [self.fill(part) if n % 2 else LiteralText(part) for n, part in parts]

    def fill(self, part: str) -> str:
        """`part` of the text with its data back. A lone mask gives the segment itself."""
        if MASK.fullmatch(part):
            return self._data[int(part[1:-1])]
        return MASK.sub(lambda mask: self._data[int(mask[0][1:-1])], part)


def trimmed(segments: Iterable[str]) -> str:
    """The whole text, less the blank space that its author left at either end."""
    masked = MaskedText(segments)
    return masked.fill(masked.text.strip())


def find_include(tree: Tree, wanted: str, folders: Iterable[str], where: Where) -> str | None:
    """The path of the file `wanted`, from the first of `folders` that has it."""
    paths = (join(folder, wanted, where) for folder in folders)
    path = next((path for path in paths if tree.exists(path)), None)
    if path and posixpath.basename(path).startswith("."):
        raise InputError(where, f"`{wanted}` is a hidden file, and may hold secrets", "Rename it.")
    return path


def undefined(name: str, where: Where, or_else: str = "") -> InputError:
    meant = "history" if "history" in name.lower() or "messages" in name.lower() else "question"
    remedy = (
        "Set it under `vars`; if it stands for the history, the question or the documents, "
        f"say so under `bind`, as in `bind: {{{meant}: {name}}}`. {or_else}"
    )
    return InputError(where, f"the variable `{name}` is not set", remedy.strip())
