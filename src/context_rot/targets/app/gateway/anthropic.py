"""Anthropic's Messages API, with the threads that the vendor would store."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from context_rot.core.chat import Reply
from context_rot.core.untyped_json import as_dict, as_list, as_str, dig
from context_rot.sessions.tools import declared_tools
from context_rot.targets.app.gateway.items import ItemReader
from context_rot.targets.app.gateway.wire import (
    Event,
    Format,
    Json,
    NewId,
    Received,
    pieces,
    required_tool,
    stored,
)

_ERRORS = {404: "not_found_error", 429: "rate_limit_error", 500: "api_error"}


class _InThread(Received):
    """A request whose response a later one may continue."""


@dataclass(frozen=True)
class Messages:
    reader: ItemReader
    new_id: NewId
    _threads: dict[str, Json] = field(default_factory=dict)
    """By a response's id: the fields that a request which continues it leaves out."""

    def read(self, body: Json, model: str) -> Received:
        """The request as it would be without a thread."""
        if thread := body.get("thread"):
            body = {key: value for key, value in body.items() if key != "thread"}
            if previous := dig(thread, "previous_message_id"):
                held = stored(self._threads, previous, "thread")
                body |= {**held, "messages": [*held["messages"], *as_list(body.get("messages"))]}
        items = self.reader.read(body.get("messages"), "messages")
        tools = declared_tools(body.get("tools"))
        choice, name = (as_str(dig(body, "tool_choice", key)) for key in ("type", "name"))
        forced = required_tool(tools, [name] if name else []) if choice in ("any", "tool") else None
        asked = dig(body, "output_config", "format") or body.get("output_format")
        return (_InThread if thread else Received)(
            self.reader.raw_request("anthropic", model, body, "messages", items),
            self.reader.messages(items, body.get("system")),
            tools,
            forced or Format(bool(asked), as_dict(dig(asked, "schema")) or None),
            choice != "none",
        )

    def write(self, received: Received, reply: Reply) -> Json:
        content: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
        content += (
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}
            for call in reply.calls
        )
        ended = "max_tokens" if reply.stop == "cut_off" else "end_turn"
        name, body = self.new_id("msg_"), received.raw.body
        if isinstance(received, _InThread):
            held = {key: body[key] for key in ("system", "tools") if key in body}
            messages = [*body["messages"], {"role": "assistant", "content": content}]
            self._threads[name] = {**held, "messages": messages}
        return {
            "id": name,
            "type": "message",
            "role": "assistant",
            "model": received.raw.model,
            "content": content,
            "stop_reason": "tool_use" if reply.calls else ended,
            "stop_sequence": None,
            "usage": {"input_tokens": reply.usage.input, "output_tokens": reply.usage.output},
        }

    def events(self, received: Received, response: Json) -> Iterator[Event]:
        return ((name, {"type": name, **data}) for name, data in _events(response))


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    usage = response["usage"]
    begun: Json = {"content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    yield "message_start", {"message": {**response, **begun}}
    for index, block in enumerate(response["content"]):
        if block["type"] == "text":
            opening = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        elif block["type"] == "thinking":
            opening = {**block, "thinking": "", "signature": ""}
            deltas = [
                {"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")
            ]
        elif block["type"] == "redacted_thinking":
            opening, deltas = block, []
        else:
            opening = {**block, "input": {}}
            parts = pieces(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        yield "content_block_start", {"index": index, "content_block": opening}
        for delta in deltas:
            yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    stop = {"stop_reason": response["stop_reason"], "stop_sequence": None}
    yield "message_delta", {"delta": stop, "usage": usage}
    yield "message_stop", {}


def error_body(status: int, message: str) -> Json:
    kind = _ERRORS.get(status, "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}
