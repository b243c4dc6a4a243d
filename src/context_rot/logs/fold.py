"""Requests that each repeat the growing history, folded into one conversation each.

Every logged turn is looked at a fixed number of times, and only the latest request of each
conversation is kept, so a log of any length takes linear time.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from context_rot.core.loose import unpacked
from context_rot.logs.bodies import Call
from context_rot.logs.model import Draft, Tally, Turn

_Mark = tuple[str, str, tuple[tuple[str, str], ...]]


@dataclass
class _Thread:
    order: int
    call: Call
    marks: list[_Mark]


@dataclass
class _Node:
    """A history that has been seen. `threads` are the calls that sent exactly this one."""

    children: dict[_Mark, int] = field(default_factory=dict)
    threads: list[_Thread] = field(default_factory=list)


def fold(calls: Iterable[Call], tally: Tally) -> list[Draft]:
    nodes: list[_Node] = []
    roots: dict[str, int] = {}
    count = 0
    for count, call in enumerate(map(_whole_if_a_run, calls), 1):
        if call.session not in roots:
            roots[call.session] = len(nodes)
            nodes.append(_Node())
        _insert(nodes, nodes[roots[call.session]], _Thread(count, call, _marks(call.sent)))
    threads = sorted((t for node in nodes for t in node.threads), key=lambda t: t.order)
    kept = [thread.call for thread in _stitched(threads)]
    tally.note("folded {} into later ones", "request", count - len(kept))
    return [Draft([*c.sent, *c.reply], c.line, c.tools, title=c.title) for c in kept]


def _whole_if_a_run(call: Call) -> Call:
    """An output of many steps is a conversation of its own, though another began the same way."""
    is_run = any(turn.role != "assistant" for turn in call.reply)
    return replace(call, sent=[*call.sent, *call.reply], reply=[]) if is_run else call


def _marks(turns: list[Turn]) -> list[_Mark]:
    """What stays the same when a turn is sent again: not ids, spacing or the system prompt."""
    return [
        (turn.role, turn.text.strip(), tuple((c.name, _canonical(c.arguments)) for c in turn.calls))
        for turn in turns
        if turn.role != "system" and not turn.empty
    ]


def _canonical(arguments: str) -> str:
    return json.dumps(unpacked(arguments), sort_keys=True)


def _insert(nodes: list[_Node], node: _Node, thread: _Thread) -> None:
    """Keep only the leaves of the tree of histories, whichever order the calls come in."""
    for mark in thread.marks:
        for earlier in node.threads:
            _absorb(thread, earlier)
        node.threads.clear()
        if mark not in node.children:
            node.children[mark] = len(nodes)
            nodes.append(_Node())
        node = nodes[node.children[mark]]
    if not node.children:
        thread.marks += _marks(thread.call.reply)
        if node.threads and _is_retry(thread, node.threads[-1]):
            earlier = node.threads.pop()
            thread, earlier = (thread, earlier) if thread.call.reply else (earlier, thread)
            _absorb(thread, earlier)
        node.threads.append(thread)


def _is_retry(thread: _Thread, earlier: _Thread) -> bool:
    """Two short chats may open alike, but a longer history is sent twice only for a retry."""
    if not thread.call.is_request:
        return False
    failed = not (thread.call.reply and earlier.call.reply)
    under_way = sum(turn.role in ("user", "tool") for turn in thread.call.sent) > 1
    return failed or under_way or thread.marks == earlier.marks


def _absorb(thread: _Thread, earlier: _Thread) -> None:
    """A conversation keeps the place of its first request, so appending to a log moves none."""
    if earlier.order < thread.order:
        thread.order = earlier.order
        tools = thread.call.tools or earlier.call.tools
        thread.call = replace(thread.call, line=earlier.call.line, tools=tools)


def _stitched(threads: list[_Thread]) -> list[_Thread]:
    """Join requests from an application that trims: each begins with the end of another."""
    kept: list[_Thread] = []
    by_ending: dict[tuple[object, ...], _Thread] = {}
    for thread in threads:
        earlier, overlap = _continued(thread, by_ending) if thread.call.is_request else (None, 0)
        if earlier is None:
            kept.append(thread)
        else:
            turns = [*thread.call.sent, *thread.call.reply]
            spoken = [i for i, t in enumerate(turns) if t.role != "system" and not t.empty]
            earlier.call.reply.extend(turns[spoken[overlap - 1] + 1 :])
            earlier.marks += thread.marks[overlap:]
        thread = earlier or thread
        by_ending[(thread.call.session, *thread.marks[-2:])] = thread
    return kept


def _continued(
    thread: _Thread, by_ending: dict[tuple[object, ...], _Thread]
) -> tuple[_Thread | None, int]:
    marks = thread.marks
    for end in range(len(marks) - 1, 1, -1):
        key = (thread.call.session, *marks[end - 2 : end])
        if earlier := by_ending.get(key):
            # Only the latest candidate is compared in full, which keeps this linear.
            if earlier.marks[-end:] == marks[:end]:
                return by_ending.pop(key), end
            break
    return None, 0
