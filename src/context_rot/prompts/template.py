"""What every template syntax produces: the author's text, kept apart from the data put in it.

Turns, JSON and YAML are looked for in the author's text alone, so data needs no escaping and
can never be taken for structure.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.errors import InputError, Where

MAX_CHARACTERS = 32_000_000

# Unicode noncharacters: no text should hold them, yet JSON and YAML parsers let them through.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
SLOT = re.compile(f"{_OPEN}[0-9]+{_CLOSE}")


class Piece(str):
    """Text whose kind survives `str()`, through which Jinja passes all that it prints."""

    __slots__ = ()

    def __str__(self) -> str:
        return self


class Written(Piece):
    """Text that the template's author wrote. Any other piece is data."""

    __slots__ = ()


class Dumped(Piece):
    """The JSON of `value`, which a chat file takes as the value itself."""

    value: Any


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


class Skeleton:
    """Rendered text with a numbered slot in the place of each piece of data."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._data: list[str] = []
        self.text = "".join([self._slot(piece) for piece in pieces if piece])

    def _slot(self, piece: str) -> str:
        if isinstance(piece, Written) and _OPEN not in piece:
            return piece
        self._data.append(piece)
        return f"{_OPEN}{len(self._data) - 1}{_CLOSE}"

    def fill(self, part: str) -> str:
        """`part` of the text with its data back. A lone slot gives the very piece it stands for."""
        if SLOT.fullmatch(part):
            return self._data[int(part[1:-1])]
        return SLOT.sub(lambda slot: self._data[int(slot[0][1:-1])], part)


def trimmed(pieces: Iterable[str]) -> str:
    """The whole text, less the blank space that its author left at either end."""
    skeleton = Skeleton(pieces)
    return skeleton.fill(skeleton.text.strip())


def undefined(name: str, where: Where, or_else: str = "") -> InputError:
    remedy = (
        "Set it under `vars`; if it stands for the history, the question or the documents, "
        f"say so under `bind`, as in `bind: {{question: {name}}}`. {or_else}"
    )
    return InputError(where, f"the variable `{name}` is not set", remedy.strip())


def too_long(where: Where) -> InputError:
    return InputError(
        where,
        f"the template makes more than {MAX_CHARACTERS:,} characters",
        "Look for text that is repeated by mistake.",
    )
