"""LangSmith runs: listed by the SDK, nested as a trace, or sent as `post` and `patch`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first
from context_rot.sessions.bodies import ModelCall, read_model_call
from context_rot.sessions.merging import merge_requests
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript
from context_rot.sessions.rows import exchange_messages
from context_rot.sessions.times import seconds_of
from context_rot.sessions.tool_runs import ToolRun, with_results
from context_rot.sessions.tools import declared_tools


def matches(value: Any) -> bool:
    return any("run_type" in run and "inputs" in run for run in _runs(value))


def read(records: Iterable[Record], notes: Diagnostics) -> list[Transcript]:
    runs: dict[object, tuple[dict[str, Any], int]] = {}
    for value, line in notes.each(records, lambda value: any(_runs(value))):
        for run in _runs(value):
            merged, _ = runs.setdefault(as_str(run.get("id")) or object(), ({}, line))
            merged.update({key: part for key, part in run.items() if part})
    traces: defaultdict[str, list[tuple[Json, int]]] = defaultdict(list)
    for run, line in sorted(runs.values(), key=lambda entry: _started(entry[0])):
        traces[as_str(run.get("trace_id"))].append((run, line))
    calls = [call for trace in traces.values() for call in _read_trace(trace, notes)]
    return merge_requests(sorted(calls, key=lambda call: call.time), notes)


def _read_trace(runs: list[tuple[Json, int]], notes: Diagnostics) -> list[ModelCall]:
    """What the model was sent, where the trace recorded that; else its other runs' messages."""
    of_models = [(run, line) for run, line in runs if run.get("run_type") == "llm"]
    calls = _calls(of_models, notes) or _calls(runs, notes) or _plain_exchanges(runs, notes)
    tools = [
        ToolRun(as_str(run.get("name")), "", run.get("inputs"), first(run, "outputs", "error"))
        for run, _ in runs
        if run.get("run_type") == "tool"
    ]
    others = max(0, len(runs) - len(calls) - len(tools))
    notes.note("left out {} beside the model's calls", "run", others)
    session = next(filter(None, (_session(run) for run, _ in runs)), "")
    return with_results([replace(c, session=c.session or session) for c in calls], tools, notes)


def _calls(runs: list[tuple[Json, int]], notes: Diagnostics) -> list[ModelCall]:
    calls = []
    for run, line in runs:
        if call := read_model_call(run.get("inputs"), run.get("outputs"), line, notes):
            tools = call.tools or declared_tools(dig(run, "extra", "invocation_params", "tools"))
            calls.append(replace(call, tools=tools, session=_session(run), time=_started(run)))
    return calls


def _plain_exchanges(runs: list[tuple[Json, int]], notes: Diagnostics) -> list[ModelCall]:
    """The root runs' questions and answers."""
    calls = []
    for run, line in runs:
        if run.get("inputs") and run.get("run_type") == "chain" and not run.get("parent_run_id"):
            messages = exchange_messages(run["inputs"], run.get("outputs"))
            turns, own = read_messages(messages, line, notes), as_str(run.get("id"))
            call = ModelCall(turns, [], line, session=_session(run), is_request=False, scope=own)
            calls.append(replace(call, time=_started(run)))
    return calls


def _session(run: Json) -> str:
    return as_str(
        first(dig(run, "extra", "metadata"), "thread_id", "session_id", "conversation_id")
    )


def _started(run: Json) -> float:
    return seconds_of(run.get("start_time"))


def _runs(value: Any) -> Iterator[Json]:
    run = as_dict(value)
    if "run_type" in run or "dotted_order" in run:
        yield run
    for key in ("post", "patch", "runs", "child_runs"):
        for child in as_list(run.get(key)):
            yield from _runs(child)


FORMAT = Format("LangSmith", matches, read)
