"""The types that log readers take and return."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from context_rot.core.chat import Document, Message, Role, Tool, ToolCall
from context_rot.core.errors import Where
from context_rot.core.golden import Probe
from context_rot.core.units import count_of

BOOKKEEPING = "bookkeeping record"


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    """Holds no system or empty turn. Each call has a unique id and is followed by its result."""
    system: str = ""
    tools: tuple[Tool, ...] = ()
    probes: tuple[Probe, ...] = ()
    title: str = ""
    line: int | None = None
    """Where it starts in its file."""


@dataclass(frozen=True)
class Log:
    format: str
    conversations: tuple[Conversation, ...]
    warnings: tuple[str, ...] = ()
    """Warnings of lost data, each beginning with the file's name."""
    notes: tuple[str, ...] = ()
    """What was left out or repaired on purpose, with counts."""


class Record(NamedTuple):
    """A line of JSON Lines, an element of a top-level array, a whole document, or a row."""

    value: Any
    line: int


class TableRow(dict[str, Any]):
    """A row of a CSV or TSV file, by its columns' names."""


class Turn(NamedTuple):
    """A message as it was logged: perhaps empty, out of order, or with no id."""

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    name: str = ""
    """The tool that a result came from, which pairs it when ids are missing."""
    documents: tuple[Document, ...] = ()
    joins: bool = False
    """Whether it continues the assistant turn just before it, if there is one."""
    left_out: tuple[str, ...] = ()
    """A noun for each part that cannot be replayed as text."""
    results: tuple[tuple[ToolCall, "Turn"], ...] = ()
    """Results of its calls that a trace logged apart, for when no message holds them."""
    arguments: str = ""
    """What a result's tool was given, for when no message holds the call."""

    @property
    def empty(self) -> bool:
        return not (self.calls or self.documents or self.role == "tool" or self.text.strip())


@dataclass(frozen=True)
class Transcript:
    """A conversation before repair. Its probes' evidence indexes `turns`."""

    turns: list[Turn]
    line: int
    tools: tuple[Tool, ...] = ()
    probes: tuple[Probe, ...] = ()
    title: str = ""


class MalformedError(ValueError):
    """A message or record does not have the shape that its format gives it."""

    def __init__(self, cause: str, remedy: str = "Correct or remove it.") -> None:
        super().__init__(cause)
        self.remedy = remedy


class Diagnostics:
    """Collects one file's warnings and notes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._notes: Counter[tuple[str, str]] = Counter()
        self._warnings: dict[str, list[int | None]] = {}

    def note(self, sentence: str, noun: str, count: int = 1) -> None:
        """Count `noun`; the total goes in place of the sentence's `{}`."""
        self._notes[sentence, noun] += count

    def left_out(self, noun: str, count: int = 1) -> None:
        self.note("left out {}", noun, count)

    def warn(self, line: int | None, text: str) -> None:
        self._warnings.setdefault(text, []).append(line)

    def each(
        self, records: Iterable[Record], matches: Callable[[Any], bool]
    ) -> Iterator[tuple[Any, int]]:
        """The records that match, with a warning about the others."""
        for value, line in records:
            if matches(value):
                yield value, line
            else:
                self.warn(line, "skipped a record that holds no messages in this log's format")

    @property
    def summary(self) -> tuple[str, ...]:
        counted = self._notes.items()
        return tuple(text.format(count_of(n, noun)) for (text, noun), n in counted if n)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{Where(self.name, lines[0])}: {text}"
            + (f" (and {len(lines) - 1:,} more like it)" if lines[1:] else "")
            for text, lines in self._warnings.items()
        )


@dataclass(frozen=True)
class Format:
    """A log format: how to recognise it and how to read it."""

    name: str
    matches: Callable[[Any], bool]
    """Whether one record shows the file to be in this format. It is given any JSON value."""
    read: Callable[[Iterable[Record], Diagnostics], Iterable[Transcript]]


Json = Mapping[str, Any]
