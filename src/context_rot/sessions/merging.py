"""Merges logged requests, which each repeat the growing history, into conversations.

Every logged turn is looked at a fixed number of times, and only the latest request of each
conversation is kept, so a log of any length takes linear time.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile

from context_rot.core.untyped_json import unpacked
from context_rot.sessions.bodies import ModelCall
from context_rot.sessions.model import Diagnostics, Transcript, Turn

_TurnKey = tuple[str, str, tuple[tuple[str, str], ...]]


_DIGITS = re.compile(r"\d+")


@dataclass
class _Thread:
    order: tuple[float, int]
    call: ModelCall
    keys: list[_TurnKey]
    """Those of what was sent, and then those of the reply."""
    depth: int
    """How many of the keys were sent."""
    number: int
    """Which request of its session it is."""


@dataclass
class _Node:
    """A node of the trie of histories. `threads` are the calls that sent exactly this history."""

    children: dict[_TurnKey, int] = field(default_factory=dict)
    threads: list[_Thread] = field(default_factory=list)
    openings: dict[_TurnKey, _Thread] = field(default_factory=dict)
    """First requests with no session id, by their reply: only that tells such chats apart."""


def merge_requests(calls: Iterable[ModelCall], notes: Diagnostics) -> list[Transcript]:
    nodes: list[_Node] = []
    roots: dict[tuple[str, str], int] = {}
    count = 0
    numbers: Counter[str] = Counter()
    apart: dict[tuple[str, str, str], Turn] = {}
    for count, call in enumerate(map(_with_agent_steps, calls), 1):
        results = (pair for turn in call.reply for pair in turn.results)
        apart |= {(call.session, c.id, canonical(c.arguments)): r for c, r in results if c.id}
        root = roots.setdefault((call.session, call.scope), len(nodes))
        if root == len(nodes):
            nodes.append(_Node())
        sent = _turn_keys(call.sent)
        numbers[call.session] += 1
        keys = sent + _turn_keys(call.reply)
        thread = _Thread((call.time, count), call, keys, len(sent), numbers[call.session])
        _insert(nodes, nodes[root], thread, notes)
    threads = sorted(_leaves(nodes), key=lambda thread: thread.order)
    kept = [thread.call for thread in _join_sessions(_join_trimmed(threads), notes)]
    notes.note("merged {} into later ones", "request", count - len(kept))
    return [Transcript(_turns(c, apart), c.line, c.tools, title=c.title) for c in kept]


def _turns(call: ModelCall, apart: dict[tuple[str, str, str], Turn]) -> list[Turn]:
    """Its turns, with the results that were logged beside the requests merged into it."""
    turns = [*call.sent, *call.reply]
    for index, turn in enumerate(turns if apart else ()):
        found = ((c, apart.get((call.session, c.id, canonical(c.arguments)))) for c in turn.calls)
        turns[index] = turn._replace(results=turn.results or tuple((c, r) for c, r in found if r))
    return turns


@lru_cache(maxsize=1024)  # Each request repeats the calls of the one before.
def canonical(arguments: str) -> str:
    return json.dumps(unpacked(arguments), sort_keys=True)


def _with_agent_steps(call: ModelCall) -> ModelCall:
    """Move an agent's multi-step output into the history, so that two runs are not merged."""
    is_run = any(turn.role != "assistant" for turn in call.reply)
    return replace(call, sent=[*call.sent, *call.reply], reply=[]) if is_run else call


def _turn_keys(turns: list[Turn]) -> list[_TurnKey]:
    """Keys to compare turns by. They ignore ids, spacing and the system prompt."""
    return [
        (turn.role, turn.text.strip(), tuple((c.name, canonical(c.arguments)) for c in turn.calls))
        for turn in turns
        if turn.role != "system" and not turn.empty
    ]


def _insert(nodes: list[_Node], node: _Node, thread: _Thread, notes: Diagnostics) -> None:
    """Keep only the leaves of the tree of histories, whichever order the calls come in."""
    for key in thread.keys[: thread.depth]:
        for earlier in node.threads:
            _count_dropped_reply(earlier, [key], notes)
            _absorb(thread, earlier)
        node.threads.clear()
        if opening := node.openings.pop(key, None):
            _absorb(thread, opening)
        if key not in node.children:
            node.children[key] = len(nodes)
            nodes.append(_Node())
        node = nodes[node.children[key]]
    if _is_opening(thread):
        if node.threads and not node.threads[-1].call.reply and node.threads[-1].call.is_request:
            _absorb(thread, node.threads.pop())
        if (reply := thread.keys[thread.depth]) not in node.children:
            node.openings.setdefault(reply, thread)
    elif node.children or (node.openings and thread.call.is_request and not thread.call.reply):
        _count_dropped_reply(thread, node.children, notes)
    else:
        if node.threads and _is_retry(thread, node.threads[-1]):
            earlier = node.threads.pop()
            thread, earlier = (thread, earlier) if thread.call.reply else (earlier, thread)
            _count_dropped_reply(earlier, thread.keys[thread.depth :], notes)
            _absorb(thread, earlier)
        node.threads.append(thread)


def _leaves(nodes: list[_Node]) -> list[_Thread]:
    threads = [thread for node in nodes for thread in node.threads]
    # An agent's own span holds a question and its final answer, and the model's hold the steps.
    answers = {(t.keys[0], key) for t in threads if (key := next(filter(_is_answer, t.keys), None))}
    openings = (opening for node in nodes for opening in node.openings.values())
    return threads + [t for t in openings if (t.keys[0], t.keys[t.depth]) not in answers]


def _is_answer(key: _TurnKey) -> bool:
    role, _, calls = key
    return role == "assistant" and not calls


def _is_opening(thread: _Thread) -> bool:
    """Whether only its reply tells this request from the opening of other users' chats."""
    reply = thread.keys[thread.depth :]
    in_words = bool(reply) and not any(calls for _, _, calls in reply)
    return in_words and not thread.call.session and not _is_under_way(thread)


def _is_under_way(thread: _Thread) -> bool:
    return sum(role in ("user", "tool") for role, _, _ in thread.keys[: thread.depth]) > 1


def _count_dropped_reply(thread: _Thread, kept: Collection[_TurnKey], notes: Diagnostics) -> None:
    reply = thread.keys[thread.depth : thread.depth + 1]
    if reply and kept and reply[0] not in kept and all(map(_is_answer, (*reply, next(iter(kept))))):
        notes.note("left out {} that a later request does not repeat", "answer")


def _is_retry(thread: _Thread, earlier: _Thread) -> bool:
    """Whether a call with the same history is a retry, and not another chat that opens alike."""
    if not thread.call.is_request:
        return False
    failed = not (thread.call.reply and earlier.call.reply)
    # Where an application sends no history, a user may well say "yes" again later on.
    moved_on = thread.number > earlier.number + 1 and thread.call.time != earlier.call.time
    said_again = moved_on and bool(thread.call.session)
    return failed or _is_under_way(thread) or (thread.keys == earlier.keys and not said_again)


def _absorb(thread: _Thread, earlier: _Thread) -> None:
    """Take the earlier request's position, so that appending to a log reorders nothing."""
    if earlier.order < thread.order:
        thread.order = earlier.order
        tools = thread.call.tools or earlier.call.tools
        thread.call = replace(thread.call, line=earlier.call.line, tools=tools)


def _join_trimmed(threads: list[_Thread]) -> list[_Thread]:
    """Join requests from an application that trims: each begins with the end of another."""
    kept: list[_Thread] = []
    by_ending: dict[tuple[object, ...], _Thread] = {}
    for thread in threads:
        earlier, overlap = _continued(thread, by_ending) if thread.call.is_request else (None, 0)
        if earlier is None:
            kept.append(thread)
        else:
            _extend(earlier, thread, overlap)
        thread = earlier or thread
        by_ending[(thread.call.session, *thread.keys[-2:])] = thread
    return kept


def _continued(
    thread: _Thread, by_ending: dict[tuple[object, ...], _Thread]
) -> tuple[_Thread | None, int]:
    keys = thread.keys
    for end in range(len(keys) - 1, 1, -1):
        key = (thread.call.session, *keys[end - 2 : end])
        if earlier := by_ending.get(key):
            # Only the latest candidate is compared in full, which keeps this linear.
            if earlier.keys[-end:] == keys[:end]:
                return by_ending.pop(key), end
            break
    return None, 0


def _join_sessions(threads: list[_Thread], notes: Diagnostics) -> list[_Thread]:
    """Join a session's requests where the application rewrites its history, or sends none.

    A side call, such as one for a title, has its own system prompt and repeats no reply as a turn.
    """
    kept: list[_Thread] = []
    by_reply: dict[tuple[str, _TurnKey], _Thread] = {}
    by_prompt: dict[tuple[str, str], _Thread] = {}
    for thread in threads:
        session, sent = thread.call.session, thread.keys[: thread.depth]
        prompt = "".join(turn.text for turn in thread.call.sent if turn.role == "system")
        prompt = _DIGITS.sub("", prompt)
        ends = [n for n in range(1, len(sent)) if (session, sent[n - 1]) in by_reply]
        exact = (n for n in ends if by_reply[session, sent[n - 1]].keys[-2:] == sent[n - 2 : n])
        end = next(exact, ends[0] if ends else 0)
        earlier = by_reply[session, sent[end - 1]] if end else by_prompt.get((session, prompt))
        # A history that the earlier request does not lead to is a fork.
        if earlier and (end or earlier.keys[:1] != sent[:1] or not _is_under_way(thread)):
            by_reply.pop((session, earlier.keys[-1]), None)
            known = {*earlier.keys[:2], *earlier.keys[-2 * len(sent) :]}
            if not end and _is_under_way(thread):
                end = len(list(takewhile(known.__contains__, sent[:-1])))
            rewritten = sum(key not in known for key in sent[:end])
            notes.note("left out {} from a rewritten history", "message", rewritten)
            _extend(earlier, thread, end)
            thread = earlier
        else:
            kept.append(thread)
        if session and thread.keys:
            by_prompt[session, prompt] = thread
            if thread.keys[-1][0] == "assistant":
                by_reply[session, thread.keys[-1]] = thread
    return kept


def _extend(earlier: _Thread, thread: _Thread, overlap: int) -> None:
    """Add the turns of `thread` that follow its first `overlap` keys."""
    turns = [*thread.call.sent, *thread.call.reply]
    spoken = [i for i, turn in enumerate(turns) if turn.role != "system" and not turn.empty]
    new = turns[spoken[overlap - 1] + 1 :] if overlap else turns
    earlier.call.reply.extend(turn for turn in new if turn.role != "system")
    earlier.keys += thread.keys[overlap:]
