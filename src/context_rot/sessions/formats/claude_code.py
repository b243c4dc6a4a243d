"""Claude Code's session files, and its `--output-format stream-json`.

Records form a tree by `parentUuid`. The live branch ends at the last message written. A reply is
one record per block, and with parallel calls some of its blocks and results hang off that branch.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from context_rot.core.untyped_json import as_dict, as_str, dig, first
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import (
    BOOKKEEPING,
    Diagnostics,
    Format,
    Json,
    Record,
    Transcript,
    Turn,
)
from context_rot.sessions.roles import folded

_LOCAL_COMMAND = ("<local-command-", "<command-name>")


@dataclass(frozen=True, eq=False)
class _Node:
    parent: "_Node | None"
    root: int
    line: int
    turns: list[Turn]
    reply_id: str
    is_summary: bool


def matches(value: Any) -> bool:
    record = as_dict(value)
    if "type" not in record:
        return False
    marked = any(key in record for key in ("parentUuid", "leafUuid", "parent_tool_use_id"))
    return marked or record["type"] in ("file-history-snapshot", "queue-operation")


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    main, side = _Forest(), _Forest()
    title = ""
    for value, line in notes.each(records, lambda value: "type" in as_dict(value)):
        title = as_str(first(value, "customTitle", "aiTitle")) or title
        if value["type"] == "summary":
            title = title or as_str(value.get("summary"))
        is_side = value.get("isSidechain") or value.get("parent_tool_use_id")
        (side if is_side else main).add(value, line, notes)
    if main.trees:
        notes.left_out("side-chain record", sum(map(len, side.trees.values())))
    # A sub-agent's own file holds nothing but its side chain.
    for nodes in (main.trees or side.trees).values():
        yield Transcript(_merged(_live(nodes, notes), notes), nodes[0].line, title=title)


class _Forest:
    def __init__(self) -> None:
        self.trees: dict[int, list[_Node]] = {}
        """The records that hold messages, by their root."""
        self._by_id: dict[str, tuple[_Node, int]] = {}
        self._last: _Node | None = None
        self._count = 0

    def add(self, record: Json, line: int, notes: Diagnostics) -> None:
        uuid, written = as_str(record.get("uuid")), _written(record)
        notes.left_out(BOOKKEEPING, not written)
        if not uuid and not written:
            return
        turns = read_messages(written, line, notes)
        fingerprint = hash(tuple((turn.text, turn.calls) for turn in turns))
        if uuid in self._by_id and self._by_id[uuid][1] == fingerprint:
            # Resuming a session can write its records again.
            notes.left_out("repeated record", bool(written))
            return
        self._count += 1
        parent = self._parent(record)
        node = self._last = _Node(
            parent,
            parent.root if parent else self._count,
            line,
            turns,
            as_str(dig(record, "message", "id")),
            bool(record.get("isCompactSummary")),
        )
        if uuid:
            self._by_id[uuid] = (node, fingerprint)
        if turns:
            self.trees.setdefault(node.root, []).append(node)

    def _parent(self, record: Json) -> _Node | None:
        """The record's parent among earlier records, or the last record if the parent is lost."""
        named = as_str(first(record, "parentUuid", "logicalParentUuid"))
        if named in self._by_id:
            return self._by_id[named][0]
        continues = named or "parentUuid" not in record
        return self._last if continues or record.get("subtype") == "compact_boundary" else None


def _written(record: Json) -> list[Json]:
    if dig(record, "attachment", "type") == "queued_command":
        return [{"role": "user", "content": record["attachment"].get("prompt")}]
    message = as_dict(record.get("message"))
    by_client = record.get("isApiErrorMessage") or message.get("model") == "<synthetic>"
    if folded(record["type"]) not in ("user", "assistant") or not message or by_client:
        return []
    return [{"role": record["type"], **message}]


def _live(nodes: list[_Node], notes: Diagnostics) -> list[_Node]:
    branch: set[_Node] = set()
    node: _Node | None = nodes[-1]
    while node:
        branch.add(node)
        node = node.parent
    replies = {node.reply_id for node in branch} - {""}
    branch.update(node for node in nodes if node.reply_id in replies)
    calls = {call.id for node in branch for turn in node.turns for call in turn.calls} - {""}
    answered = {turn.call_id for node in branch for turn in node.turns}
    waiting = calls - answered
    live = [n for n in nodes if n in branch or any(turn.call_id in waiting for turn in n.turns)]
    notes.note("left out {} on abandoned branches", "record", len(nodes) - len(live))
    return live


def _merged(nodes: list[_Node], notes: Diagnostics) -> list[Turn]:
    """Each reply's blocks together, although a result may have been written between them."""
    groups: dict[object, list[Turn]] = {}
    for node in nodes:
        if node.is_summary and groups:
            notes.note("kept the full history across {}", "compaction")
        elif node.turns[0].role == "user" and node.turns[0].text.startswith(_LOCAL_COMMAND):
            notes.left_out("local-command record")
        else:
            group = groups.setdefault(node.reply_id or node, [])
            started = any(not turn.empty for turn in reversed(group))
            group += [turn._replace(joins=started) for turn in node.turns]
    return [turn for group in groups.values() for turn in group]


FORMAT = Format("Claude Code", matches, read)
