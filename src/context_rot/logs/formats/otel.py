"""OpenTelemetry spans of model calls, in the GenAI conventions and those that preceded them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from context_rot.core.loose import as_dict, as_list, as_str, dig, first, unpacked
from context_rot.logs.bodies import Call, find_request, read_model_call
from context_rot.logs.fold import fold
from context_rot.logs.model import Draft, Format, Json, Record, Tally
from context_rot.logs.spans import Span, find_spans, nested

_PREFIXES = ("gen_ai.", "llm.input_messages", "ai.prompt", "gcp.vertex.agent.")
_SESSION = ("gen_ai.conversation.id", "session.id")
_Convention = Callable[[Span], tuple[Any, Any]]


def matches(value: Any) -> bool:
    return any(map(_is_about_a_model, find_spans(value)))


def read(records: Iterable[Record], tally: Tally) -> list[Draft]:
    traces: defaultdict[str, dict[object, tuple[Span, int]]] = defaultdict(dict)
    for value, line in records:
        for span in filter(_is_about_a_model, find_spans(value)):
            known, _ = traces[span.trace].setdefault(span.id or object(), (span, line))
            if known is not span:
                known.attributes |= span.attributes
                known.events += span.events
    timed = [entry for trace in traces.values() for entry in _calls(list(trace.values()), tally)]
    if not timed:
        tally.warn(None, "no span holds messages: turn on content capture in the instrumentation")
    timed.sort(key=lambda entry: entry[0])
    return fold((call for _, call in timed), tally)


def _is_about_a_model(span: Span) -> bool:
    return any(key.startswith(_PREFIXES) for key in (*span.attributes, *dict(span.events)))


def _calls(spans: list[tuple[Span, int]], tally: Tally) -> Iterator[tuple[str, Call]]:
    """Two instrumentations may record the same call, so a trace is read in one convention."""
    session = max(as_str(first(span.attributes, *_SESSION)) for span, _ in spans)
    for convention in _CONVENTIONS:
        bodies = [(span, line, *convention(span)) for span, line in spans]
        if not any(find_request(request) for _, _, request, _ in bodies):
            continue
        for span, line, request, response in bodies:
            if call := read_model_call(request, response, line, tally):
                yield span.start, replace(call, session=session)
            elif isinstance(dig(request, "messages"), str):
                tally.warn(line, "skipped a span whose messages were cut short by a length limit")
        return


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
    """An attribute is text, so a list of blocks arrives as its JSON."""
    blocks = as_list(unpacked(dig(raw, "content")))
    keys = {"type", "text", "toolUse", "toolResult"}
    are_blocks = blocks and all(keys & as_dict(block).keys() for block in blocks)
    return {**raw, "content": blocks} if are_blocks and raw.get("role") != "tool" else as_dict(raw)


def _field(raw: Any, name: str) -> Json:
    return as_dict(nested(as_dict(raw), name))


def _from_openinference(raw: Any) -> Json:
    message = _field(raw, "message")
    blocks = [_field(block, "message_content") for block in as_list(message.get("contents"))]
    calls = [_field(call, "tool_call") for call in as_list(message.get("tool_calls"))]
    return {**message, "content": blocks or message.get("content"), "tool_calls": calls}


FORMAT = Format("OpenTelemetry", matches, read)
