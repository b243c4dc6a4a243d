"""OpenTelemetry spans of model calls, in the GenAI conventions and those that preceded them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.untyped_json import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.sessions.blocks import stored_content
from context_rot.sessions.bodies import ModelCall, read_model_call
from context_rot.sessions.merging import merge_requests
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript
from context_rot.sessions.roles import folded
from context_rot.sessions.spans import Span, find_spans, nested
from context_rot.sessions.times import seconds_of
from context_rot.sessions.tool_runs import ToolRun, with_results

_PREFIXES = ("gen_ai.", "llm.input_messages", "ai.prompt", "gcp.vertex.agent.")
# Matched against the end of an attribute's name, without case or separators.
_SESSION = ("conversationid", "threadid", "chatid", "sessionid")
_OS_THREAD = "thread.id"
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_TOOL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_TOOL_INPUT = (
    *("gen_ai.tool.call.arguments", "ai.toolCall.args", "ai.toolCall.input", "tool_arguments"),
    *("gcp.vertex.agent.tool_call_args", "traceloop.entity.input", "input.value"),
)
_TOOL_OUTPUT = (
    *("gen_ai.tool.call.result", "ai.toolCall.result", "ai.toolCall.output", "tool_response"),
    *("gcp.vertex.agent.tool_response", "traceloop.entity.output", "output.value"),
)
_Convention = Callable[[Span], tuple[Any, Any]]


def matches(value: Any) -> bool:
    return any(_is_about_a_model(span) or _tool_run(span) for span in find_spans(value))


def read(records: Iterable[Record], notes: Diagnostics) -> list[Transcript]:
    traces: defaultdict[str, dict[object, tuple[Span, int]]] = defaultdict(dict)
    for value, line in notes.each(records, lambda value: any(find_spans(value))):
        for span in find_spans(value):
            known, _ = traces[span.trace].setdefault(span.id or object(), (span, line))
            if known is not span:
                known.attributes |= span.attributes
                known.events += span.events
    calls = [call for trace in traces.values() for call in _read_trace(trace.values(), notes)]
    if not calls:
        notes.warn(None, "no span holds messages: turn on content capture in the instrumentation")
    return merge_requests(sorted(calls, key=lambda call: call.time), notes)


def _is_about_a_model(span: Span) -> bool:
    return any(key.startswith(_PREFIXES) for key in (*span.attributes, *dict(span.events)))


def _read_trace(trace: Iterable[tuple[Span, int]], notes: Diagnostics) -> list[ModelCall]:
    spans = sorted(trace, key=lambda entry: seconds_of(entry[0].start))
    # The session may be named only on the root span, or differ from call to call.
    session = next(filter(None, (_session(span) for span, _ in spans)), "")
    calls = list(_calls([entry for entry in spans if _is_about_a_model(entry[0])], notes))
    runs = [run for span, _ in spans if (run := _tool_run(span))]
    notes.note("left out {} with no messages", "span", max(0, len(spans) - len(calls) - len(runs)))
    events = (name for span, _ in spans for name, _ in span.events)
    notes.left_out("other span event", sum(not name.startswith("gen_ai.") for name in events))
    calls = [replace(call, session=call.session or session) for call in calls]
    return with_results(calls, runs, notes)


def _session(span: Span) -> str:
    for ending in _SESSION:
        for key, value in span.attributes.items():
            if folded(key).endswith(ending) and key != _OS_THREAD and as_str(value):
                return as_str(value)
    return as_str(first(unpacked(span.attributes.get("metadata")), "thread_id", "session_id"))


def _tool_run(span: Span) -> ToolRun | None:
    held = span.attributes
    kinds = (held.get("openinference.span.kind"), held.get("traceloop.span.kind"))
    name = as_str(first(held, *_TOOL_NAME)) or span.name * ("TOOL" in kinds or "tool" in kinds)
    if not name or (output := first(held, *_TOOL_OUTPUT)) is None:
        return None
    name = name.removesuffix(".tool")
    return ToolRun(name, as_str(first(held, *_TOOL_ID)), first(held, *_TOOL_INPUT), output)


def _calls(spans: list[tuple[Span, int]], notes: Diagnostics) -> Iterator[ModelCall]:
    """A trace's model calls. Two instrumentations may record the same call, in two conventions."""
    seen: set[str] = set()
    done: set[int] = set()
    for convention in _CONVENTIONS:
        calls = []
        for index, (span, line) in enumerate(spans):
            if index in done:
                continue
            request, response = convention(span)
            if call := read_model_call(request, response, line, notes):
                done.add(index)
                calls.append(replace(call, session=_session(span), time=seconds_of(span.start)))
            elif isinstance(dig(request, "messages"), str):
                notes.warn(line, "skipped a span whose messages were cut short by a length limit")
        yield from (call for call in calls if _question(call) not in seen)
        seen.update(map(_question, calls))


def _question(call: ModelCall) -> str:
    return next((turn.text.strip() for turn in reversed(call.sent) if turn.role == "user"), "")


def _current(span: Span) -> tuple[Any, Any]:
    request = {
        "messages": nested(span.attributes, "gen_ai.input.messages"),
        "system": nested(span.attributes, "gen_ai.system_instructions"),
        "tools": nested(span.attributes, "gen_ai.tool.definitions"),
    }
    return request, nested(span.attributes, "gen_ai.output.messages")


def _indexed(span: Span) -> tuple[Any, Any]:
    """OpenLLMetry's `gen_ai.prompt.0.role`."""
    sent, reply = (nested(span.attributes, key) for key in ("gen_ai.prompt", "gen_ai.completion"))
    request = {
        "messages": [_with_blocks(raw) for raw in as_list(sent)] or sent,
        "tools": nested(span.attributes, "llm.request.functions"),
    }
    return request, [{"role": "assistant", **_with_blocks(raw)} for raw in as_list(reply)] or reply


def _events(span: Span) -> tuple[Any, Any]:
    """An event for each message, such as `gen_ai.user.message`, and one for each choice."""
    sent, replies = [], []
    for name, body in span.events:
        if name == "gen_ai.choice":
            message = unpacked(body.get("message"))
            inner = message if isinstance(message, dict) else {"content": message}
            replies.append({"role": "assistant", **inner})
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            role = name.split(".")[1]
            sent.append({"role": role, "tool_call_id": body.get("id"), **_with_blocks(body)})
    return {"messages": sent}, replies[:1]


def _openinference(span: Span) -> tuple[Any, Any]:
    sent, reply, tools = (
        as_list(nested(span.attributes, f"llm.{key}"))
        for key in ("input_messages", "output_messages", "tools")
    )
    if not sent and span.attributes.get("llm.input_messages"):
        # The messages were cut short or printed as an array, but the bodies are logged too.
        return span.attributes.get("input.value"), span.attributes.get("output.value")
    request = {
        "messages": [_from_openinference(raw) for raw in sent],
        "tools": [_field(tool, "tool").get("json_schema") for tool in tools],
    }
    return request, [_from_openinference(raw) for raw in reply]


def _ai_sdk(span: Span) -> tuple[Any, Any]:
    get = span.attributes.get
    request = {"messages": get("ai.prompt.messages"), "tools": get("ai.prompt.tools")}
    text, calls = get("ai.response.text"), get("ai.response.toolCalls")
    return request, {"role": "assistant", "content": text, "tool_calls": calls}


def _adk(span: Span) -> tuple[Any, Any]:
    get = span.attributes.get
    return unpacked(get("gcp.vertex.agent.llm_request")), get("gcp.vertex.agent.llm_response")


_CONVENTIONS: tuple[_Convention, ...] = (_current, _indexed, _openinference, _events, _ai_sdk, _adk)


def _with_blocks(raw: Any) -> Json:
    """The message with its content parsed, if the attribute held a list of blocks as JSON."""
    return {**as_dict(raw), "content": stored_content(dig(raw, "content"))}


def _field(raw: Any, name: str) -> Json:
    return as_dict(nested(as_dict(raw), name))


def _from_openinference(raw: Any) -> Json:
    message = _field(raw, "message")
    blocks = [_field(block, "message_content") for block in as_list(message.get("contents"))]
    calls = [_field(call, "tool_call") for call in as_list(message.get("tool_calls"))]
    content = blocks or stored_content(message.get("content"))
    return {**message, "content": content, "tool_calls": calls}


FORMAT = Format("OpenTelemetry", matches, read)
