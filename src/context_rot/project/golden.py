"""Loading the golden set: fixtures as they are written, and raw logs redacted."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.config.fixture import Fixture
from context_rot.core.errors import InputError, Where
from context_rot.core.golden import Probe, Session
from context_rot.core.redact import Redactor
from context_rot.files.text import decode
from context_rot.files.tree import Tree, join
from context_rot.files.yamlfile import parse_yaml
from context_rot.project.node import Node
from context_rot.project.probes import read_probes
from context_rot.project.schemas import validate_as
from context_rot.sessions import Conversation, Log, read_chat_messages, read_tools_at
from context_rot.sessions.redaction import follow_redaction, redact_conversation

_YAML = (".yml", ".yaml")
_NEVER_A_LOG = (".md", ".rst", ".py", ".png", ".jpg", ".html", ".ini", ".db")
_JSON_FIXTURE = re.compile(r'\s*\{.*?"(probes"\s*:\s*\[|transcript"\s*:\s*")', re.S)
_LARGEST_JSON_FIXTURE = 20_000_000


@dataclass
class GoldenReader:
    """Reads each file once, however many suites and fixtures name it."""

    tree: Tree
    folder: str
    """The config's. Sessions are named from here."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replaced: dict[str, str] = field(default_factory=dict, repr=False)
    """What redaction has put in place of each value."""
    _sessions: dict[tuple[str, Columns], list[Session]] = field(default_factory=dict)
    _logs: dict[tuple[str, Columns], Log] = field(default_factory=dict)

    def paths(self, globs: Sequence[str], where: Where) -> list[str]:
        paths: dict[str, None] = {}
        for pattern in globs:
            found = [p for p in self.tree.glob(pattern) if p == pattern or not _is_stray(p)]
            if not found:
                self.warnings.append(f"{where}: `{self.name(pattern)}` matches no file.")
            paths.update(dict.fromkeys(found))
        return list(paths)

    def sessions(
        self, globs: Sequence[str], where: Where, columns: Columns = USUAL_COLUMNS
    ) -> list[Session]:
        found = [s for path in self.paths(globs, where) for s in self.read(path, columns)]
        if globs and not found:
            raise InputError(
                where,
                f"there are no sessions in {', '.join(f'`{self.name(glob)}`' for glob in globs)}",
                "Name your logs or fixtures by paths relative to the config.",
            )
        # A log that a fixture annotates is that fixture, even if a glob also finds it.
        annotated = {session.key for session in found if session.probes or session.vars}
        return [s for s in found if s.probes or s.vars or s.key not in annotated]

    def read(self, path: str, columns: Columns = USUAL_COLUMNS) -> list[Session]:
        if (path, columns) not in self._sessions:
            self._sessions[path, columns] = self._read(path, columns)
        return self._sessions[path, columns]

    def name(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def _read(self, path: str, columns: Columns) -> list[Session]:
        data = self.tree.read(path)
        if _is_fixture(path, data):
            return [self._fixture(path, decode(data, path), columns)]
        conversations = self._redacted(path, self._log(path, columns, data).conversations)
        numbered = len(conversations) > 1
        return [
            Session(self.name(path) + f"#{n}" * numbered, c.messages, c.probes, tools=c.tools)
            for n, c in enumerate(conversations, 1)
        ]

    def _log(self, path: str, columns: Columns, data: bytes | None = None) -> Log:
        from context_rot.sessions.reader import read_log  # an unchanged suite reads no log

        if (path, columns) not in self._logs:
            log = self._logs[path, columns] = read_log(path, data or self.tree.read(path), columns)
            self.warnings += log.warnings
            if log.notes:
                self.notes.append(f"{self.name(path)}: {'; '.join(log.notes)}.")
        return self._logs[path, columns]

    def _redacted(self, path: str, raw: Sequence[Conversation]) -> list[Conversation]:
        redactor = Redactor()
        conversations = [redact_conversation(conversation, redactor) for conversation in raw]
        self.replaced |= redactor.replaced
        if counts := ", ".join(f"{noun} ({n:,})" for noun, n in redactor.counts.items()):
            self.notes.append(f"{self.name(path)}: replaced by invented values: {counts}.")
        return conversations

    def _fixture(self, path: str, text: str, columns: Columns) -> Session:
        node = Node.of(parse_yaml(text, path))
        if isinstance(node.value, list):
            [conversation] = self._redacted(path, [_inline(node)[0]])
            return Session(self.name(path), conversation.messages)
        validate_as(node.file, Fixture)
        fixture = node.read(Fixture, probes=None)
        if bool(node["messages"]) == bool(node["transcript"]):
            raise InputError(
                node.where, "a fixture needs one of `messages` and `transcript`", "Give just one."
            )
        conversation, indexes = (
            _inline(node["messages"])
            if node["messages"]
            else self._transcript(fixture, node, columns)
        )
        probes, variables = (
            read_probes(node["probes"], conversation.messages, indexes),
            fixture.vars,
        )
        if node["transcript"]:
            probes, variables = follow_redaction((probes, variables), conversation)
            [conversation] = self._redacted(path, [conversation])
            probes = tuple(map(self._with_originals, probes))
        tools = node["tools"]
        return Session(
            self.name(path),
            conversation.messages,
            probes or conversation.probes,
            variables,
            read_tools_at(tools.value, tools.where) if tools else conversation.tools,
        )

    def _with_originals(self, probe: Probe) -> Probe:
        graded = repr((probe.expect, probe.checks, probe.reject, probe.stale))
        pairs = ((new, old) for old, new in self.replaced.items() if new in graded)
        return replace(probe, originals=tuple(pairs))

    def _transcript(
        self, fixture: Fixture, node: Node, columns: Columns
    ) -> tuple[Conversation, Mapping[int, int]]:
        written = str(fixture.transcript)
        path = join(node.folder, written, node["transcript"].where)
        if not self.tree.exists(path):
            # The config's paths are relative to the config, so people write these that way too.
            path = posixpath.normpath(posixpath.join(self.folder, written))
        if not self.tree.exists(path):
            raise node["transcript"].error("names no file", "Give a path relative to this fixture.")
        conversations = self._log(path, columns).conversations
        number = fixture.conversation or (1 if len(conversations) == 1 else 0)
        if not 1 <= number <= len(conversations):
            raise node["transcript"].error(
                f"holds {len(conversations)} conversations", "Pick one with `conversation: N`."
            )
        conversation = conversations[number - 1]
        first = 1 if conversation.system else 0
        return conversation, {first + n: n for n in range(len(conversation.messages))}


def _inline(messages: Node) -> tuple[Conversation, Mapping[int, int]]:
    return read_chat_messages(messages.value, lambda n: messages.file.where(*messages.keys, n))


def _is_fixture(path: str, data: bytes) -> bool:
    if path.lower().endswith(_YAML):
        return True
    small_json = path.lower().endswith(".json") and len(data) < _LARGEST_JSON_FIXTURE
    return small_json and bool(_JSON_FIXTURE.match(decode(data, path)))


def _is_stray(path: str) -> bool:
    """A file that a folder of logs may hold beside them."""
    return path.lower().endswith(_NEVER_A_LOG) or posixpath.basename(path).startswith("LICEN")
