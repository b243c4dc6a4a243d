"""Writes logs as fixtures into a folder, and never overwrites an edited one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from context_rot.commands.importing import fixture
from context_rot.commands.importing.sources import Source, expand, head
from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.core.errors import InputError
from context_rot.core.redact import Redactor
from context_rot.core.units import count_of
from context_rot.files.text import decode, write_text
from context_rot.files.tree import read_file
from context_rot.sessions import Conversation, redact_conversation

State = Literal["written", "unchanged", "kept", "duplicate"]
"""`kept` has been edited since it was imported. `duplicate` came earlier in this import."""


@dataclass(frozen=True)
class Fixture:
    id: str
    path: Path
    state: State
    has_probes: bool


@dataclass(frozen=True)
class ImportResult:
    """The result of importing one file. It has no `format` or `error` if it is not a log."""

    name: str
    format: str = ""
    fixtures: tuple[Fixture, ...] = ()
    counts: Counter[str] = field(default_factory=Counter)
    """Conversations, messages and so on, keyed by a singular noun."""
    redacted: Counter[str] = field(default_factory=Counter)
    """What was redacted in the fixtures that were written."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: InputError | None = None


def format_counts(counts: Counter[str]) -> str:
    """The counts as a phrase, such as `1 key, 2 e-mail addresses`."""
    return ", ".join(
        f"{count:,} {noun}es" if count != 1 and noun.endswith("s") else count_of(count, noun)
        for noun, count in counts.items()
    )


def import_logs(
    arguments: Sequence[str],
    out: Path,
    *,
    redact: bool = True,
    columns_of: Callable[[Path], Columns] = lambda _: USUAL_COLUMNS,
) -> Iterator[ImportResult]:
    """Import one file at a time. A file that cannot be read does not stop the others."""
    folder = _Folder(out, redact)
    done: set[Path] = set()
    for argument in arguments:
        try:
            sources = expand(argument)
        except InputError as error:
            yield ImportResult(argument, error=error)
            continue
        for source in sources:
            real = source.path.resolve()
            if real not in done and (source.named or not folder.holds(real)):
                done.add(real)
                yield _import(source, folder, columns_of(source.path))


def _import(source: Source, folder: "_Folder", columns: Columns) -> ImportResult:
    """Write each conversation as soon as it is read, so that a large log need not fit in memory."""
    name = str(source.path)
    fixtures: list[Fixture] = []
    counts: Counter[str] = Counter()
    redacted: Counter[str] = Counter()
    prompted = False
    try:
        if (log := source.open(columns)) is None:
            return ImportResult(name)
        for conversation in log:
            fixtures.append(folder.add(conversation, source.path.name, redacted))
            counts.update(_counts(conversation))
            prompted |= bool(conversation.system)
    except InputError as error:
        return ImportResult(name, fixtures=tuple(fixtures), error=error)
    notes = (
        log.notes.summary + ("left out the system prompt, which your suite supplies",) * prompted
    )
    return ImportResult(
        name, log.format, tuple(fixtures), +counts, redacted, notes, log.notes.warnings
    )


def _counts(conversation: Conversation) -> dict[str, int]:
    return {
        "conversation": 1,
        "message": len(conversation.messages),
        "tool call": sum(len(message.calls) for message in conversation.messages),
        "probe": len(conversation.probes),
    }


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
