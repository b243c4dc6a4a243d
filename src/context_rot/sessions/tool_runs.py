"""Gives a trace's tool calls the results that it logged in spans of their own."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from context_rot.core.chat import ToolCall
from context_rot.core.untyped_json import as_dict, as_text, unpacked
from context_rot.sessions.blocks import read_result
from context_rot.sessions.bodies import ModelCall
from context_rot.sessions.merging import canonical
from context_rot.sessions.messages import is_message, read_message
from context_rot.sessions.model import Diagnostics, MalformedError, Turn


class ToolRun(NamedTuple):
    name: str
    call_id: str
    arguments: Any
    output: Any


def with_results(
    calls: Sequence[ModelCall], runs: Sequence[ToolRun], notes: Diagnostics
) -> list[ModelCall]:
    """One trace's calls, in order. A run is matched by id, else by arguments, else by name."""
    if not runs:
        return list(calls)
    results = [_result(run) for run in runs]
    queues: defaultdict[object, deque[int]] = defaultdict(deque)
    for index, (run, result) in enumerate(zip(runs, results, strict=True)):
        arguments = canonical(as_text(unpacked(run.arguments)) or "{}")
        for key in (("id", result.call_id), ("args", run.name, arguments), ("name", run.name)):
            queues[key].append(index)
    queues.pop(("id", ""), None)
    made = dict.fromkeys(c for call in calls for turn in call.reply for c in turn.calls)
    matched: dict[ToolCall, int] = {}
    taken: set[int] = set()
    for rank in range(3):
        for call in made:
            keys = (
                ("id", call.id),
                ("args", call.name, canonical(call.arguments)),
                ("name", call.name),
            )
            queue = queues[keys[rank]]
            while queue and call not in matched:
                if (index := queue.popleft()) not in taken:
                    matched[call] = index
                    taken.add(index)
    sent = {c.name for call in calls for turn in call.sent for c in turn.calls}
    unused = sum(i not in taken and run.name not in sent for i, run in enumerate(runs))
    notes.note("left out {} that no logged reply asked for", "tool run", unused)

    def answered(turn: Turn) -> Turn:
        found = ((c, results[matched[c]]) for c in turn.calls if c in matched)
        return turn._replace(results=tuple(found))

    return [replace(call, reply=[answered(turn) for turn in call.reply]) for call in calls]


def _result(run: ToolRun) -> Turn:
    """The run's output, without the message or the object that a framework wraps it in."""
    held = unpacked(run.output)
    inner = held["output"] if as_dict(held).keys() == {"output"} else held
    try:
        turns = read_message(inner) if is_message(inner) else []
    except MalformedError:
        turns = []
    if len(turns) == 1 and turns[0].role == "tool":
        return turns[0]._replace(call_id=run.call_id or turns[0].call_id)
    return read_result({"output": inner, "id": run.call_id})
