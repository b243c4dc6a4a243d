"""A value in a YAML file together with its position, so that any error can name the line."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from context_rot.core.errors import InputError, Where
from context_rot.core.fields import InvalidValueError
from context_rot.files.schema import dotted
from context_rot.files.tree import join
from context_rot.files.yamlfile import Key, Keys, YamlFile

T = TypeVar("T")
adapter_of: Any = cache(TypeAdapter)


@dataclass(frozen=True)
class Node:
    file: YamlFile
    value: Any
    keys: Keys = ()
    root: Path = Path()
    """Where the repository is on this machine."""
    merged: Mapping[Key, "Node"] = field(default_factory=dict)
    """Entries that were inherited from elsewhere in the file, and keep their position there."""

    @classmethod
    def of(cls, file: YamlFile, root: Path = Path()) -> "Node":
        return cls(file, file.data, root=root)

    def __getitem__(self, key: Key) -> "Node":
        """A missing key gives a node that is false. A single value stands for a list of one."""
        if key in self.merged:
            return self.merged[key]
        if isinstance(key, int):
            if not isinstance(self.value, list):
                return self
            value = self.value[key]
        else:
            value = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(self.file, value, (*self.keys, key), self.root)

    def __bool__(self) -> bool:
        return self.value is not None

    def __iter__(self) -> Iterator["Node"]:
        count = len(self.value) if isinstance(self.value, list) else int(bool(self))
        return (self[index] for index in range(count))

    def entries(self) -> dict[str, "Node"]:
        return {key: self[key] for key in self.value or {}}

    def with_entries(self, entries: Mapping[str, "Node"]) -> "Node":
        """A mapping at this position that holds `entries` in place of its own."""
        value = {key: node.value for key, node in entries.items()}
        return replace(self, value=value, merged={**entries})  # type: ignore[dict-item]

    def read(self, model: type[T], **known: Any) -> T:
        """The value as one of the models in `config`. `known` gives fields already built."""
        try:
            value = adapter_of(model).validate_python(self.value | known, context=self)
        except ValidationError as errors:
            first = errors.errors()[0]
            error = first.get("ctx", {}).get("error")
            if not isinstance(error, InvalidValueError):
                error = InvalidValueError(f"cannot be read ({first['msg']})", "See the reference.")
            node = reduce(getitem, (*first["loc"], *error.keys), self)
            raise node.error(error.cause, error.remedy) from None
        return self._located(value, skip=known)  # type: ignore[no-any-return]

    def _located(self, value: Any, skip: Mapping[str, Any]) -> Any:
        """`value` with the fields filled in that say where it was read from."""
        if not is_dataclass(value) or isinstance(value, type):
            return value
        place = {"where": self.where, "folder": self.folder, "config_dir": self.on_disk("")}
        filled = {}
        for name in (each.name for each in fields(value) if each.name not in skip):
            if self[name]:
                filled[name] = self[name]._located(getattr(value, name), {})
            elif name in place:
                filled[name] = place[name]
        return replace(value, **filled)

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

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file.path)

    def from_root(self, path: str) -> str:
        try:
            return join(self.folder, path, self.where)
        except InputError as error:
            raise InvalidValueError("is outside the repository", error.remedy) from None

    def on_disk(self, path: str) -> str:
        return str(self.root / self.folder / path)
