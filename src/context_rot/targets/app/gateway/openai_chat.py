"""OpenAI's Chat Completions API, which Azure and most other servers also speak."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from context_rot.core.chat import Reply, Tool
from context_rot.core.untyped_json import as_dict, as_str, dig, first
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


@dataclass(frozen=True)
class ChatCompletions:
    reader: ItemReader
    new_id: NewId

    def read(self, body: Json, model: str) -> Received:
        items = self.reader.read(body.get("messages"), "messages")
        tools = declared_tools(body.get("tools"))
        choice = body.get("tool_choice")
        return Received(
            self.reader.raw_request("chat", model, body, "messages", items),
            self.reader.messages(items),
            tools,
            read_format(tools, choice, body.get("response_format")),
            choice != "none",
        )

    def write(self, received: Received, reply: Reply) -> Json:
        message: Json = {"role": "assistant", "content": reply.text, "refusal": None}
        if reply.calls:
            message["content"] = reply.text or None
            message["tool_calls"] = [
                {
                    "id": c.id,
                    "type": "function",
                    "function": {"name": c.name, "arguments": c.arguments},
                }
                for c in reply.calls
            ]
        stop = "tool_calls" if reply.calls else "length" if reply.stop == "cut_off" else "stop"
        usage = reply.usage
        return {
            "id": self.new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": received.raw.model,
            "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
            },
        }

    def events(self, received: Received, response: Json) -> Iterator[Event]:
        (choice,) = response["choices"]
        head = {key: response[key] for key in ("id", "created", "model")}
        head["object"] = "chat.completion.chunk"

        def chunk(delta: Json, stop: str | None = None) -> Event:
            return None, {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}

        yield chunk({"role": "assistant", "content": ""})
        for piece in pieces(choice["message"]["content"] or ""):
            yield chunk({"content": piece})
        for index, call in enumerate(choice["message"].get("tool_calls") or ()):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            yield chunk({"tool_calls": [opening]})
            for piece in pieces(call["function"]["arguments"]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        yield chunk({}, choice["finish_reason"])
        if dig(dict(received.raw.body), "stream_options", "include_usage"):
            yield None, {**head, "choices": [], "usage": response["usage"]}
        yield None, "[DONE]"


def read_format(tools: Sequence[Tool], choice: Any, asked: Any) -> Format:
    """From `tool_choice` and the response format, as Chat or Responses spells them."""
    name = as_str(first(choice, "name") or dig(choice, "function", "name"))
    if (name or choice == "required") and (forced := required_tool(tools, [name] if name else [])):
        return forced
    schema = as_dict(dig(asked, "json_schema", "schema") or dig(asked, "schema"))
    return Format(as_str(dig(asked, "type")).startswith("json"), schema or None)


def error_body(status: int, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "rate_limit_exceeded" if status == 429 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
