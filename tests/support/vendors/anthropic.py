"""Anthropic's Messages API."""

import re

from tests.support.server import Answer
from tests.support.vendors.base import (
    KEY,
    VERSION,
    Vendor,
    call_turn,
    require,
    require_tool_name,
    text_of,
)

_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


class Anthropic(Vendor):
    provider, name, key_env = "anthropic", "claude-sonnet-5", "ANTHROPIC_API_KEY"
    path, auth = "/v1/messages", ("x-api-key", KEY)
    format = "anthropic"

    def read(self, body):
        roles = [message["role"] for message in body["messages"]]
        require("max_tokens" in body, "max_tokens: Field required")
        require(set(roles) <= {"user", "assistant"}, "Unexpected role")
        require(roles[:1] == roles[-1:] == ["user"], "must begin and end with a user message")
        names = [tool["name"] for tool in body.get("tools", ())]
        require(len(names) == len(set(names)), "Tool names must be unique")
        for tool in body.get("tools", ()):
            require_tool_name(tool["name"])
            require(tool["input_schema"]["type"] == "object", "input_schema must be an object")
        for block in body.get("system", ()):
            yield self._text("system", block)
        waiting, seen = [], set()
        for message in body["messages"]:
            blocks = message["content"]
            require(blocks, "messages must have non-empty content")
            answered = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
            require(answered == waiting, "ids were found without `tool_result` blocks after")
            yield from (("tool", text_of(b.get("content"))) for b in blocks[: len(answered)])
            waiting = []
            for block in blocks[len(answered) :]:
                if block["type"] != "tool_use":
                    yield self._text(message["role"], block)
                    continue
                require(names, "requests with `tool_use` blocks must define `tools`")
                require(re.fullmatch(r"[\w-]+", block["id"], re.A), "id does not match the pattern")
                require(block["id"] not in seen, "`tool_use` ids must be unique")
                seen.add(block["id"])
                waiting.append(block["id"])
                yield call_turn(block["name"], block["input"])

    def _text(self, role, block):
        require(block["type"] == "text", "unexpected `tool_use_id` found in `tool_result` blocks")
        require(block["text"].strip(), "text content blocks must be non-empty")
        return role, block["text"]

    def reply(self, said, usage):
        content = [{"type": "thinking", "thinking": "Let me see.", "signature": "s"}]
        content += [{"type": "text", "text": said.text}] if said.text else []
        content += [
            {"type": "tool_use", "id": f"r{n}", "name": name, "input": arguments}
            for n, (name, arguments) in enumerate(said.calls)
        ]
        reason = {"done": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}[said.stop]
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": VERSION,
            "content": content,
            "stop_reason": reason,
            "usage": {
                "input_tokens": usage.input - usage.cached - usage.cache_write,
                "cache_read_input_tokens": usage.cached,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": usage.output,
                "output_tokens_details": {"thinking_tokens": usage.reasoning},
            },
        }

    def error(self, status, message, kind=None):
        kind = kind or _TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return Answer({"type": "error", "error": {"type": kind, "message": message}}, status)

    def errors(self, wait):
        return {
            "overloaded": self.error(529, "Overloaded", "overloaded_error"),
            "error_in_200": self.error(200, "Overloaded", "overloaded_error"),
            "no_credit": self.error(400, "Your credit balance is too low to access the API."),
            "overflow": self.error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
            "bad_parameter": self.error(400, "temperature: Extra inputs are not permitted"),
        }
