"""Gemini's `generateContent` API. It takes each key in camel case or in snake case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from context_rot.core.chat import Reply
from context_rot.core.untyped_json import as_dict, as_list, as_str, first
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
)

_ERRORS = {404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}


@dataclass(frozen=True)
class GenerateContent:
    reader: ItemReader
    new_id: NewId

    def read(self, body: Json, model: str) -> Received:
        body = as_dict(field(body, "generateContentRequest")) or body  # as a token count wraps it
        contents = body.get("contents")
        items = self.reader.read([contents] if isinstance(contents, dict) else contents, "contents")
        tools = declared_tools(body.get("tools"))
        calling = field(field(body, "toolConfig"), "functionCallingConfig")
        mode = as_str(field(calling, "mode")).upper()
        allowed = as_list(field(calling, "allowedFunctionNames"))
        forced = required_tool(tools, allowed) if mode == "ANY" else None
        config = field(body, "generationConfig")
        schema = field(config, "responseJsonSchema") or field(config, "responseSchema")
        as_json = field(config, "responseMimeType") == "application/json"
        system = field(body, "systemInstruction")
        return Received(
            self.reader.raw_request("gemini", model, body, "contents", items),
            self.reader.messages(items, first(system, "parts") or system),
            tools,
            forced or Format(as_json, as_dict(schema) or None),
            mode != "NONE",
        )

    def write(self, received: Received, reply: Reply) -> Json:
        parts: list[Json] = [{"text": reply.text}] if reply.text or not reply.calls else []
        parts += ({"functionCall": {"name": c.name, "args": c.args}} for c in reply.calls)
        stop = "MAX_TOKENS" if reply.stop == "cut_off" else "STOP"
        usage = reply.usage
        return {
            "candidates": [{**_candidate(parts), "finishReason": stop}],
            "usageMetadata": {
                "promptTokenCount": usage.input,
                "candidatesTokenCount": usage.output,
                "totalTokenCount": usage.input + usage.output,
            },
            "modelVersion": received.raw.model,
            "responseId": self.new_id(""),
        }

    def events(self, received: Received, response: Json) -> Iterator[Event]:
        (candidate,) = response["candidates"]
        opening, *rest = candidate["content"]["parts"]
        if len(halves := pieces(opening.get("text", ""))) == 2:
            early = {key: response[key] for key in ("modelVersion", "responseId")}
            yield None, {**early, "candidates": [_candidate([{"text": halves[0]}])]}
            opening = {"text": halves[1]}
        yield None, {**response, "candidates": [{**candidate, **_candidate([opening, *rest])}]}


def _candidate(parts: list[Json]) -> Json:
    return {"index": 0, "content": {"role": "model", "parts": parts}}


def field(holder: Any, name: str) -> Any:
    return first(holder, name, re.sub("[A-Z]", r"_\g<0>", name).lower())


def error_body(status: int, message: str) -> Json:
    name = _ERRORS.get(status, "INVALID_ARGUMENT")
    return {"error": {"code": status, "message": message, "status": name}}
