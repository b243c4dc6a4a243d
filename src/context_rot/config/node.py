"""A value in a checked YAML file that knows its place, so that any error can name the line."""

import math
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.core.units import parse_tokens
from context_rot.files.schema import dotted
from context_rot.files.tree import join
from context_rot.files.yamlfile import Key, Spelt, YamlFile


@dataclass(frozen=True)
class Node:
    file: YamlFile
    value: Any
    keys: tuple[Key, ...] = ()
    root: Path = Path()
    """Where the repository is on this machine."""

    @classmethod
    def of(cls, file: YamlFile, root: Path = Path()) -> "Node":
        return cls(file, file.data, root=root)

    def __getitem__(self, key: str) -> "Node":
        """A missing key gives a node that is false."""
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(self.file, value, (*self.keys, key), self.root)

    def __bool__(self) -> bool:
        return self.value is not None

    def __iter__(self) -> Iterator["Node"]:
        """The items of a list; a single value stands for a list of one."""
        if isinstance(self.value, list):
            return (
                Node(self.file, item, (*self.keys, n), self.root)
                for n, item in enumerate(self.value)
            )
        return iter([self] if self else [])

    def entries(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self.value or {}}

    def given(self, **readers: Callable[["Node"], Any]) -> dict[str, Any]:
        """The named keys that are present, each read its own way: arguments for a dataclass."""
        return {key: read(self[key]) for key, read in readers.items() if self[key]}

    @property
    def where(self) -> Where:
        return self.file.where(*self.keys)

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(self.where, f"`{dotted(self.keys)}` {cause}", remedy)

    def refuse(self, problem: str | None) -> None:
        """Raise a problem that another package found, worded as "Cause. Remedy."."""
        if problem:
            cause, _, remedy = problem.partition(". ")
            raise InputError(self.where, cause, remedy)

    def raw(self) -> Any:
        return self.value

    def text(self) -> str:
        return str(self.value).lower() if isinstance(self.value, bool) else str(self.value)

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self)

    def whole(self) -> int:
        return int(self.value)

    def flag(self) -> bool:
        return self.text().lower() in ("true", "yes", "on")

    def spelt(self) -> Any:
        """The value with `007` and `1.10` as text, which is how they survive JSON."""
        if isinstance(self.value, dict):
            return {key: node.spelt() for key, node in self.entries().items()}
        if isinstance(self.value, list):
            return [item.spelt() for item in self]
        return str(self.value) if isinstance(self.value, Spelt) else self.value

    def tokens(self) -> int:
        try:
            count = parse_tokens(self.value)
        except ValueError:
            count = 0
        if count <= 0:
            raise self.error(
                f"is `{self.value}`", "Write a number of tokens, such as `8k` or `8000`."
            )
        return count

    def number(self) -> float:
        """Also `$10` and `5%`."""
        try:
            number = float(self.text().strip().removeprefix("$").removesuffix("%"))
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise self.error(f"is `{self.value}`", "Write a number, zero or more, such as `2.5`.")
        return number

    def percent(self) -> float:
        number = self.number()
        if 0 < number < 1 and not self.text().endswith("%"):
            remedy = f"Write `{number * 100:g}%`, or `{number:g}%` if you do mean so little."
            raise self.error("is a percentage, and this looks like a fraction", remedy)
        return number / 100

    def share(self) -> float:
        """A percentage of a whole."""
        if self.percent() > 1 or (self.number() == 1 and not self.text().endswith("%")):
            raise self.error("is a percentage", "Write it from `0%` to `100%`.")
        return self.percent()

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file.path)

    def path(self) -> str:
        return join(self.folder, self.text(), self.where)

    def on_disk(self) -> str:
        """For a file of the machine's, which may lie outside the repository."""
        return str(self.root / self.folder / self.text())

    def paths(self) -> tuple[str, ...]:
        return tuple(item.path() for item in self)
