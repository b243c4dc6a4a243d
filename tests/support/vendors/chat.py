"""Chat Completions, as OpenAI, Azure, OpenRouter and a self-hosted server speak it."""

import json

from tests.support.server import Answer
from tests.support.vendors.base import (
    KEY,
    VERSION,
    Vendor,
    call_turn,
    require,
    require_object,
    require_tool_name,
    text_of,
)

_UNANSWERED = "'tool_calls' must be followed by tool messages responding to each 'tool_call_id'"


class OpenAIErrors(Vendor):
    def error(self, status, message, code=None):
        return Answer({"error": {"message": message, "type": "error", "code": code}}, status)

    def errors(self, wait):
        return {
            "no_credit": self.error(429, "You exceeded your current quota.", "insufficient_quota"),
            "overflow": self.error(400, "Your input is too big.", "context_length_exceeded"),
        }


class OpenAIChat(OpenAIErrors):
    provider, name, key_env = "openai", "gpt-5.6-luna", "OPENAI_API_KEY"
    suffix, path, extra = "/v1", "/v1/chat/completions", (("api", "chat"),)
    format = "chat"

    def read(self, body):
        require(body["messages"], "messages must not be empty")
        if self.name.startswith("gpt-5"):
            require("max_tokens" not in body, "Unsupported parameter: 'max_tokens'")
        require(body.get("tools") != [], "tools must not be empty")
        for tool in body.get("tools", ()):
            require_tool_name(tool["function"]["name"])
        waiting, seen = [], set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "a tool message answers no call")
                waiting.remove(message["tool_call_id"])
            else:
                require(not waiting, _UNANSWERED)
            if message["content"] or message["role"] == "tool":
                yield message["role"], text_of(message["content"])
            for call in message.get("tool_calls", ()):
                require(len(call["id"]) <= 40 and call["id"] not in seen, "bad or repeated call id")
                require_object(call["function"]["arguments"])
                seen.add(call["id"])
                waiting.append(call["id"])
                yield call_turn(call["function"]["name"], json.loads(call["function"]["arguments"]))
        require(not waiting, _UNANSWERED)

    def reply(self, said, usage):
        message = {"role": "assistant", "content": said.text or None}
        message["tool_calls"] = [
            {
                "id": f"r{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(a)},
            }
            for n, (name, a) in enumerate(said.calls)
        ]
        reason = {"done": "stop", "cut_off": "length", "refused": "content_filter"}[said.stop]
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": VERSION,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "prompt_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            },
        }


class AzureChat(OpenAIChat):
    provider, name, key_env = "azure", "support-bot", "AZURE_OPENAI_API_KEY"
    suffix, extra, auth = "", (("api_version", "2024-10-21"),), ("api-key", KEY)
    path = r"/openai/deployments/[\w.-]+/chat/completions\?api-version=2024-10-21"

    def errors(self, wait):
        filtered = self.error(400, "The prompt was filtered.", "content_filter")
        return {**super().errors(wait), "refusal": filtered}


class Compatible(OpenAIChat):
    provider, name, key_env = "openai-compatible", "simulated", "MY_KEY"
    extra = (("api_key_env", "MY_KEY"),)

    def error(self, status, message, code=None):
        """In the shape of older vLLM versions, which have no `error` wrapper."""
        return Answer({"object": "error", "message": message, "code": status}, status)

    def errors(self, wait):
        return {"overflow": self.error(400, "This model's maximum context length is 4096 tokens.")}


class OpenRouter(OpenAIChat):
    provider, name, key_env = "openrouter", "anthropic/claude-sonnet-5", "OPENROUTER_API_KEY"
    suffix, path, extra = "/api/v1", "/api/v1/chat/completions", ()

    def read(self, body):
        off = {"id": "context-compression", "enabled": False}
        require(off in body.get("plugins", ()), "the middle of this history would be dropped")
        return super().read(body)

    def error(self, status, message, code=None):
        return Answer({"error": {"code": status, "message": message}}, status)

    def errors(self, wait):
        failed = {"finish_reason": "error", "error": {"code": 502, "message": "Provider failed"}}
        return {
            "overflow": self.error(400, "This endpoint's maximum context length is 8192 tokens."),
            "error_in_200": Answer({"choices": [{"message": {"content": "Hal"}, **failed}]}),
            "refusal": self.error(403, "This model requires moderation. Your input was flagged."),
            "model_gone": self.error(400, "acme/old is not a valid model ID"),
        }
