"""Helpers for reading JSON of unknown shape."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

MAX_DEPTH = 100

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str:
    """A name or an id. Anything but text or a whole number counts as missing."""
    return str(value) if isinstance(value, str | int) else ""


def as_text(value: Any) -> str:
    """Any value as a model would be shown it."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def first(value: Any, *keys: str) -> Any:
    """The value under the first of `keys` that is not null."""
    if isinstance(value, dict):
        for key in keys:
            if (found := value.get(key)) is not None:
                return found
    return None


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = as_dict(value).get(key)
    return value


def children(value: Any) -> Iterable[tuple[Any, Any]]:
    """An object's keys or a list's indexes, each with its value. Anything else has none."""
    return value.items() if isinstance(value, dict) else enumerate(as_list(value))


def too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def unpacked(value: Any) -> Any:
    """The object or list that a string holds as JSON, encoded once or twice; else `value`."""
    inner = value
    while isinstance(inner, str) and inner.lstrip().startswith(("{", "[", '"')):
        try:
            inner = json.loads(inner, strict=False)
        except (ValueError, RecursionError):
            break
    return value if inner is value or isinstance(inner, str) or too_deep(inner) else inner


def well_formed(text: str) -> str:
    """Join surrogate pairs and replace lone halves, which UTF-8 cannot carry."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def storable(text: str) -> str:
    """Replace NUL and halves of surrogate pairs, which UTF-8, YAML or a provider would refuse."""
    if not _UNSTORABLE.search(text):
        return text
    return well_formed(text).replace("\x00", "\ufffd")


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A plain JSON copy of `value` with `change` applied to every string, keys included."""
    if isinstance(value, Mapping):
        return {change(str(key)): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    return value if value is None or isinstance(value, int | float) else change(str(value))
