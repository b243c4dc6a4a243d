"""Loading the golden set: fixtures, and raw logs as they are."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from context_rot.config.node import Node
from context_rot.config.probes import read_probes
from context_rot.config.schemas import FIXTURE_SCHEMA
from context_rot.core.chat import Tool
from context_rot.core.errors import InputError, Where
from context_rot.core.golden import Session
from context_rot.files.schema import validate
from context_rot.files.text import decode
from context_rot.files.tree import Tree
from context_rot.files.yamlfile import parse_yaml
from context_rot.logs import Conversation, Log, read_chat_messages, read_log, read_tools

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
    _sessions: dict[str, list[Session]] = field(default_factory=dict)
    _logs: dict[str, Log] = field(default_factory=dict)

    def paths(self, globs: Sequence[str], where: Where) -> list[str]:
        paths: dict[str, None] = {}
        for pattern in globs:
            found = [p for p in self.tree.glob(pattern) if p == pattern or not _is_stray(p)]
            if not found:
                self.warnings.append(f"{where}: `{self.name(pattern)}` matches no file.")
            paths.update(dict.fromkeys(found))
        return list(paths)

    def sessions(self, globs: Sequence[str], where: Where) -> list[Session]:
        found = [session for path in self.paths(globs, where) for session in self.read(path)]
        if not found:
            raise InputError(
                where,
                f"there are no sessions in {', '.join(f'`{self.name(glob)}`' for glob in globs)}",
                "Name your logs or fixtures by paths relative to the config.",
            )
        # A log that a fixture annotates is that fixture, even if a glob also finds it.
        annotated = {session.key for session in found if session.probes or session.vars}
        return [s for s in found if s.probes or s.vars or s.key not in annotated]

    def read(self, path: str) -> list[Session]:
        if path not in self._sessions:
            self._sessions[path] = self._read(path)
        return self._sessions[path]

    def name(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def _read(self, path: str) -> list[Session]:
        data = self.tree.read(path)
        if _is_fixture(path, data):
            return [self._fixture(path, decode(data, path))]
        conversations = self._log(path, data).conversations
        numbered = len(conversations) > 1
        return [
            Session(self.name(path) + f"#{n}" * numbered, c.messages, c.probes, tools=c.tools)
            for n, c in enumerate(conversations, 1)
        ]

    def _log(self, path: str, data: bytes | None = None) -> Log:
        if path not in self._logs:
            log = self._logs[path] = read_log(path, data or self.tree.read(path))
            self.warnings += log.warnings
            if log.notes:
                self.notes.append(f"{self.name(path)}: {'; '.join(log.notes)}.")
        return self._logs[path]

    def _fixture(self, path: str, text: str) -> Session:
        node = Node.of(parse_yaml(text, path))
        if isinstance(node.value, list):
            conversation, _ = _inline(node)
            return Session(self.name(path), conversation.messages)
        validate(node.file, FIXTURE_SCHEMA)
        if bool(node["messages"]) == bool(node["transcript"]):
            raise InputError(
                node.where, "a fixture needs one of `messages` and `transcript`", "Give just one."
            )
        conversation, indexes = (
            _inline(node["messages"]) if node["messages"] else self._transcript(node)
        )
        return Session(
            self.name(path),
            conversation.messages,
            read_probes(node["probes"], conversation.messages, indexes) or conversation.probes,
            node["vars"].spelt() or {},
            _tools(node["tools"]) if node["tools"] else conversation.tools,
        )

    def _transcript(self, node: Node) -> tuple[Conversation, Mapping[int, int]]:
        path = node["transcript"].path()
        if not self.tree.exists(path):
            # The config's paths are relative to the config, so people write these that way too.
            path = posixpath.normpath(posixpath.join(self.folder, node["transcript"].text()))
        if not self.tree.exists(path):
            raise node["transcript"].error("names no file", "Give a path relative to this fixture.")
        conversations = self._log(path).conversations
        number = node["conversation"].value or (1 if len(conversations) == 1 else 0)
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


def _tools(node: Node) -> tuple[Tool, ...]:
    try:
        return read_tools(node.value)
    except ValueError as error:
        raise InputError(
            node.where,
            f"these are not tool declarations ({error})",
            "Give the list that you pass to your provider as `tools`.",
        ) from None


def load_tools(tree: Tree, path: str) -> tuple[Tool, ...]:
    return _tools(Node.of(parse_yaml(tree.text(path), path)))
