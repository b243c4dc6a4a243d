"""OpenAI's Responses API, with the responses and conversations that the vendor would store."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from context_rot.core.chat import Reply
from context_rot.core.untyped_json import as_str, dig
from context_rot.sessions.tools import declared_tools
from context_rot.targets.app.gateway.items import Item, ItemReader
from context_rot.targets.app.gateway.openai_chat import read_format
from context_rot.targets.app.gateway.wire import (
    Event,
    HttpError,
    Json,
    NewId,
    Received,
    pieces,
    stored,
)

_REFERENCES = ("previous_response_id", "conversation")


@dataclass(frozen=True, kw_only=True)
class _Received(Received):
    items: list[Item]
    conversation: list[Item] | None
    previous: str | None


@dataclass(frozen=True)
class Responses:
    reader: ItemReader
    new_id: NewId
    _responses: dict[str, list[Item]] = field(default_factory=dict)
    """By id: a response's input and output."""
    _conversations: dict[str, list[Item]] = field(default_factory=dict)
    _outputs: dict[str, Item] = field(default_factory=dict)

    def read(self, body: Json, model: str) -> Received:
        """The request with every id of a stored thing replaced by that thing."""
        previous, named = (body.get(key) for key in _REFERENCES)
        conversation = self.conversation(as_str(dig(named, "id") or named)) if named else None
        earlier = stored(self._responses, previous, "response") if previous else conversation
        items = [*(earlier or ()), *self._items(body.get("input") or [])]
        whole = {key: value for key, value in body.items() if key not in _REFERENCES}
        whole["input"] = [item.raw for item in items]
        tools = declared_tools(body.get("tools"))
        choice = body.get("tool_choice")
        return _Received(
            self.reader.raw_request("responses", model, whole, "input", items),
            self.reader.messages(items, body.get("instructions")),
            tools,
            read_format(tools, choice, dig(body, "text", "format")),
            choice != "none",
            items=items,
            conversation=conversation,
            previous=previous,
        )

    def _items(self, given: Any) -> list[Item]:
        if isinstance(given, str):
            given = [{"role": "user", "content": given}]
        if not isinstance(given, list):
            raise HttpError(400, "`input` must be text or a list.")
        resolved = [
            stored(self._outputs, raw["id"], "item").raw if _is_reference(raw) else raw
            for raw in given
        ]
        return self.reader.read(resolved, "input")

    def write(self, received: Received, reply: Reply) -> Json:
        assert isinstance(received, _Received)
        body, usage = received.raw.body, reply.usage
        response: Json = {
            "id": self.new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "model": received.raw.model,
            "output": list(self._output(reply)),
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "previous_response_id": received.previous,
            "tool_choice": body.get("tool_choice") or "auto",
            "tools": body.get("tools") or [],
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.input + usage.output,
            },
        }
        output = list(map(self.reader.item, response["output"]))
        if body.get("store") is not False:
            self._responses[response["id"]] = received.items + output
            self._outputs.update((item.raw["id"], item) for item in output)
        if received.conversation is not None:
            received.conversation[:] = received.items + output
        return response

    def _output(self, reply: Reply) -> Iterator[Json]:
        if reply.text or not reply.calls:
            part = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
            message = {"type": "message", "role": "assistant", "content": [part]}
            yield {"id": self.new_id("msg_"), "status": "completed", **message}
        for call in reply.calls:
            body = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
            yield {"id": self.new_id("fc_"), "status": "completed", "type": "function_call", **body}

    def events(self, received: Received, response: Json) -> Iterator[Event]:
        for number, (name, data) in enumerate(_events(response)):
            yield (
                f"response.{name}",
                {"type": f"response.{name}", "sequence_number": number, **data},
            )

    def conversation(self, name: str) -> list[Item]:
        items: list[Item] = stored(self._conversations, name, "conversation")
        return items

    def start_conversation(self, body: Json) -> Json:
        name = self.new_id("conv_")
        self._conversations[name] = []
        self.add_items(name, body)
        created = {"id": name, "object": "conversation", "created_at": int(time.time())}
        return {**created, "metadata": body.get("metadata") or {}}

    def add_items(self, name: str, body: Json) -> Json:
        added = [
            self.reader.item({"id": self.new_id("msg_"), "type": "message", **item.raw})
            for item in self._items(body.get("items") or [])
        ]
        self.conversation(name).extend(added)
        return _page(added)

    def list_items(self, name: str, order: str) -> Json:
        """Every item on one page, whatever limit was asked for."""
        return _page(self.conversation(name)[:: 1 if order == "asc" else -1])


def _is_reference(raw: Any) -> bool:
    return isinstance(raw, dict) and "id" in raw and raw.keys() <= {"type", "id"}


def _page(items: list[Item]) -> Json:
    data = [item.raw for item in items]
    first, last = (data[0].get("id"), data[-1].get("id")) if data else (None, None)
    return {"object": "list", "data": data, "first_id": first, "last_id": last, "has_more": False}


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    begun: Json = {"response": {**response, "status": "in_progress", "output": [], "usage": None}}
    yield "created", begun
    yield "in_progress", begun
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty: Json = {"content": []} if item["type"] == "message" else {"arguments": ""}
        opening = {**item, **empty, "status": "in_progress"}
        yield "output_item.added", {"output_index": index, "item": opening}
        if item["type"] == "message":
            yield from _text_events(item["content"][0], {**at, "content_index": 0})
        else:
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", {**at, "delta": piece}
            whole = {"name": item["name"], "arguments": item["arguments"]}
            yield "function_call_arguments.done", {**at, **whole}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def _text_events(part: Json, at: Json) -> Iterator[tuple[str, Json]]:
    yield "content_part.added", {**at, "part": {**part, "text": ""}}
    for piece in pieces(part["text"]):
        yield "output_text.delta", {**at, "delta": piece, "logprobs": []}
    yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
    yield "content_part.done", {**at, "part": part}
