"""LangSmith runs: listed by the SDK, nested as a trace, or sent as `post` and `patch`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_str, dig, first
from context_rot.logs.bodies import read_model_call
from context_rot.logs.fold import fold
from context_rot.logs.model import Draft, Format, Json, Record, Tally
from context_rot.logs.tools import declared_tools


def matches(value: Any) -> bool:
    return any("run_type" in run and "inputs" in run for run in _runs(value))


def read(records: Iterable[Record], tally: Tally) -> list[Draft]:
    runs: dict[object, tuple[dict[str, Any], int]] = {}
    for value, line in tally.each(records, lambda value: any(_runs(value))):
        for run in _runs(value):
            merged, _ = runs.setdefault(as_str(run.get("id")) or object(), ({}, line))
            merged.update({key: part for key, part in run.items() if part})
    ordered = sorted(runs.values(), key=lambda entry: as_str(entry[0].get("start_time")))
    of_models = [(run, line) for run, line in ordered if run.get("run_type") == "llm"]
    calls = []
    for run, line in of_models or ordered:
        if call := read_model_call(run.get("inputs"), run.get("outputs"), line, tally):
            metadata = dig(run, "extra", "metadata")
            tools = call.tools or declared_tools(dig(run, "extra", "invocation_params", "tools"))
            session = as_str(first(metadata, "thread_id", "session_id", "conversation_id"))
            calls.append(replace(call, tools=tools, session=session))
        elif of_models:
            tally.note("left out {} with no chat messages", "model run")
    return fold(calls, tally)


def _runs(value: Any) -> Iterator[Json]:
    run = as_dict(value)
    if "run_type" in run or "dotted_order" in run:
        yield run
    for key in ("post", "patch", "runs", "child_runs"):
        for child in as_list(run.get(key)):
            yield from _runs(child)


FORMAT = Format("LangSmith", matches, read)
