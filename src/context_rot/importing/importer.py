"""Writing the fixtures of some logs into a folder, without harming what is there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from context_rot.core.errors import InputError
from context_rot.core.redact import Redactor
from context_rot.core.units import count_of
from context_rot.files.text import decode, write_text
from context_rot.files.tree import read_file
from context_rot.importing import fixture
from context_rot.importing.sources import Source, expand, head
from context_rot.logs import Conversation, Log, redact_conversation

State = Literal["written", "unchanged", "kept", "duplicate"]
"""`kept` has been edited since it was imported. `duplicate` came earlier in this import."""


@dataclass(frozen=True)
class Fixture:
    id: str
    path: Path
    state: State
    has_probes: bool


@dataclass(frozen=True)
class Imported:
    """What came of one file. With neither `format` nor `error`, it was passed over as no log."""

    name: str
    format: str = ""
    fixtures: tuple[Fixture, ...] = ()
    counts: Counter[str] = field(default_factory=Counter)
    """Of what it holds, by a singular noun."""
    redacted: Counter[str] = field(default_factory=Counter)
    """In the fixtures that were written."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: InputError | None = None


def listed(counts: Counter[str]) -> str:
    """`1 key, 2 e-mail addresses`."""
    return ", ".join(
        f"{count:,} {noun}es" if count != 1 and noun.endswith("s") else count_of(count, noun)
        for noun, count in counts.items()
    )


def import_logs(arguments: Sequence[str], out: Path, *, redact: bool = True) -> Iterator[Imported]:
    """One file at a time, each finished before the next is read. A bad one stops no other."""
    folder = _Folder(out, redact)
    done: set[Path] = set()
    for argument in arguments:
        try:
            sources = expand(argument)
        except InputError as error:
            yield Imported(argument, error=error)
            continue
        for source in sources:
            real = source.path.resolve()
            if real not in done and (source.named or not folder.holds(real)):
                done.add(real)
                yield _import(source, folder)


def _import(source: Source, folder: "_Folder") -> Imported:
    name = str(source.path)
    try:
        log = source.read()
    except InputError as error:
        return Imported(name, error=error)
    if log is None:
        return Imported(name)
    redacted: Counter[str] = Counter()
    fixtures = tuple(folder.add(c, source.path.name, redacted) for c in log.conversations)
    prompted = any(conversation.system for conversation in log.conversations)
    notes = (*log.notes, *(["left out the system prompt, which your suite supplies"] * prompted))
    return Imported(name, log.format, fixtures, _counts(log), redacted, notes, log.warnings)


def _counts(log: Log) -> Counter[str]:
    counts = Counter({"conversation": len(log.conversations)})
    for conversation in log.conversations:
        counts["message"] += len(conversation.messages)
        counts["tool call"] += sum(len(message.calls) for message in conversation.messages)
        counts["probe"] += len(conversation.probes)
    return +counts


class _Folder:
    def __init__(self, out: Path, redact: bool) -> None:
        self._out = out
        self._real = out.resolve()
        self._redact = redact
        self._added: dict[str, Path] = {}
        self._earlier = {
            identity: file
            for file in sorted(out.rglob("*.y*ml"))
            if (identity := fixture.imported_id(file.name, _start(file)))
        }

    def holds(self, file: Path) -> bool:
        return file.suffix == ".yml" and file.is_relative_to(self._real)

    def add(self, conversation: Conversation, log_name: str, redacted: Counter[str]) -> Fixture:
        identity = fixture.conversation_id(conversation)
        state: State = "duplicate"
        if identity not in self._added:
            self._added[identity], state = self._put(conversation, identity, log_name, redacted)
        return Fixture(identity, self._added[identity], state, bool(conversation.probes))

    def _put(
        self, raw: Conversation, identity: str, log_name: str, redacted: Counter[str]
    ) -> tuple[Path, State]:
        redactor = Redactor()
        conversation = redact_conversation(raw, redactor) if self._redact else raw
        log_name = Redactor().text(log_name) if self._redact else log_name
        path = self._out / fixture.file_name(conversation, identity, log_name)
        text = fixture.body(conversation)
        if earlier := self._earlier.get(identity):
            path, found = earlier, _body_of(earlier)
            if found == text:
                return path, "unchanged"
            # Untouched, but imported with the other choice about redaction, it may be replaced.
            other = raw if self._redact else redact_conversation(raw, Redactor())
            if found != fixture.body(other):
                return path, "kept"
        elif path.exists():
            return path, "kept"
        write_text(path, fixture.header(conversation, identity, log_name) + text)
        redacted.update(redactor.counts)
        return path, "written"


def _start(file: Path) -> str:
    return head(file, 100).decode("utf-8-sig", "replace")


def _body_of(file: Path) -> str | None:
    try:
        first, _, rest = decode(read_file(file, str(file)), str(file)).partition("\n")
    except InputError:
        return None
    return rest if fixture.imported_id("", first) else None
