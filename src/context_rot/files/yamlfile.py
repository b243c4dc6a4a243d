"""YAML as plain data that remembers its line numbers and how each number was written.

ruamel.yaml parses; values are built here from its events, so that nesting and aliases are
bounded before anything expands, and no tag can construct an object.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from context_rot.core.errors import InputError, Where
from context_rot.core.units import NumberAsWritten

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

Key = str | int
Keys = tuple[Key, ...]
"""The path to a value inside a file."""
_INT = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?")
_THOUSANDS = re.compile(r"\$?[1-9][0-9]{0,2}")
_GROUP = re.compile(r"[0-9]{3}(\.[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_SYNTAX_REMEDY = (
    "Indent with spaces, and put quotes around a value that holds `: ` or starts with a symbol."
)


class _Int(NumberAsWritten, int):
    pass


class _Float(NumberAsWritten, float):
    pass


@dataclass(frozen=True)
class YamlFile:
    path: str
    data: Any
    lines: dict[Keys, int]

    def where(self, *keys: Key) -> Where:
        """The line of the value at `keys`, or of the nearest value around it."""
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return Where(self.path, self.lines.get(keys))


def parse_yaml(text: str, path: str, first_line: int = 1) -> YamlFile:
    """Read one document. `first_line` is where `text` starts in its file, for front matter."""
    try:
        try:
            return _build(text, path, first_line, pure=False)
        except YAMLError:
            # The fast C parser knows only YAML 1.1, which rejects `{ask: Which one?}`.
            return _build(text, path, first_line, pure=True)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        where = Where(path, mark.line + first_line if mark else None)
        problem = ", ".join(str(part) for part in (error.context, error.problem) if part)
        remedy = _remedy(text, first_line)
        raise InputError(where, f"this is not valid YAML ({problem})", remedy) from None
    except YAMLError as error:
        problem = str(error).splitlines()[0]
        raise InputError(path, f"this is not valid YAML ({problem})", _SYNTAX_REMEDY) from None


def _remedy(text: str, first_line: int) -> str:
    """Names the traces of pasting from a web page or a chat, which are hard to see."""
    if text.lstrip().startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if space := re.search("(?m)(?:^ *|:)[\u00a0\u202f\u3000]", text):
        line = text.count("\n", 0, space.start()) + first_line
        return f"Line {line} holds a no-break or wide space. Type an ordinary one."
    return _SYNTAX_REMEDY


def _build(text: str, path: str, first_line: int, *, pure: bool) -> YamlFile:
    stream = _rejoin_thousands(YAML(typ="safe", pure=pure).parse(text))
    builder = _Builder(path, stream, first_line)
    return YamlFile(path, builder.document(), builder.lines)


class _Builder:
    def __init__(self, path: str, stream: Iterator[Any], first_line: int) -> None:
        self.lines: dict[Keys, int] = {}
        self._path = path
        self._stream = stream
        self._first_line = first_line
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self._aliased = 0

    def document(self) -> Any:
        found = None
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                value = self._value(event, ())
                if found is not None and value is not None:
                    raise self._error(event, "a second document starts here", "Keep one a file.")
                found = value if found is None else found
        return found

    def _value(self, event: Any, keys: Keys) -> Any:
        self.lines.setdefault(keys, self._line(event))
        if len(keys) > MAX_DEPTH:
            raise self._error(event, f"values nest more than {MAX_DEPTH} deep", "Flatten them.")
        if isinstance(event, events.AliasEvent):
            return self._alias(event)
        before = self._values
        self._values += 1
        if isinstance(event, events.ScalarEvent):
            value = _scalar(event.value) if event.implicit[0] and not event.style else event.value
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, (*keys, n)) for n, item in enumerate(self._children())]
        else:
            value = self._mapping(keys)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - before)
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._stream), events.CollectionEndEvent):
            yield event

    def _mapping(self, keys: Keys) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self._children():
            if not isinstance(event, events.ScalarEvent):
                raise self._error(
                    event, "a key must be text", "Put quotes around a value that starts with `{{`."
                )
            key = event.value
            if key in own:
                raise self._error(event, f"`{key}` is given twice", "Remove one of them.")
            self.lines[(*keys, key)] = self._line(event)
            value = self._value(next(self._stream), (*keys, key))
            parents: Sequence[Any] = value if isinstance(value, list) else [value]
            if (
                key == "<<"
                and not event.style
                and all(isinstance(parent, dict) for parent in parents)
            ):
                for parent in parents:
                    merged = {**parent, **merged}
            else:
                own[key] = value
        return {**merged, **own}

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event,
                f"the alias `*{event.anchor}` has no anchor before it",
                "Put quotes around a value that starts with `*`.",
            )
        value, size = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(
                event,
                f"aliases expand to more than {MAX_ALIASED_VALUES:,} values",
                "Use fewer aliases inside one another.",
            )
        return value

    def _line(self, event: Any) -> int:
        return int(event.start_mark.line) + self._first_line

    def _error(self, event: Any, cause: str, remedy: str) -> InputError:
        return InputError(Where(self._path, self._line(event)), cause, remedy)


def _rejoin_thousands(stream: Iterator[Any]) -> Iterator[Any]:
    """Inside `[]` and `{}`, YAML splits `8,000` at the comma. Nobody who writes it means that."""
    in_mapping = [False]
    held = None
    for event in stream:
        if held is not None and _continues(held, event, in_mapping[-1]):
            held.value += f",{event.value}"
            held.end_mark = event.end_mark
            if in_mapping[-1]:
                next(stream)  # the empty value that YAML gave the "key" 000
            continue
        if held is not None:
            yield held
        plain = isinstance(event, events.ScalarEvent) and not event.style
        held = event if plain and _THOUSANDS.fullmatch(event.value) else None
        if isinstance(event, events.CollectionStartEvent):
            in_mapping.append(isinstance(event, events.MappingStartEvent))
        elif isinstance(event, events.CollectionEndEvent):
            in_mapping.pop()
        if held is None:
            yield event


def _continues(number: Any, event: Any, in_mapping: bool) -> bool:
    if not isinstance(event, events.ScalarEvent) or event.style:
        return False
    touches = event.start_mark.index == number.end_mark.index + 1
    group = (
        touches and event.start_mark.line == number.end_mark.line and _GROUP.fullmatch(event.value)
    )
    # `[256,512]` and `[64,128]` are lists; `[128,000]`, `[2,500]` and `[$12,500]` are not.
    lead = number.value.partition(",")[0]
    return bool(group) and (in_mapping or event.value[0] == "0" or len(lead) == 1 or lead[0] == "$")


def _scalar(text: str) -> Any:
    """YAML 1.2's reading of an unquoted value: `no` and dates are text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for pattern, plain, as_written in ((_INT, int, _Int), (_FLOAT, float, _Float)):
        if pattern.fullmatch(text):
            if str(plain(text)) == text:
                return plain(text)
            number = as_written(text)
            number.spelling = text
            return number
    return text
