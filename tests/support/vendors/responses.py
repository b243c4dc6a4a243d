"""The Responses API, at OpenAI and at Azure."""

import json

from tests.support.server import Answer
from tests.support.vendors.base import (
    KEY,
    VERSION,
    call_turn,
    require,
    require_object,
    require_tool_name,
    text_of,
)
from tests.support.vendors.chat import OpenAIErrors


class OpenAIResponses(OpenAIErrors):
    provider, name, key_env = "openai", "gpt-5.6-luna", "OPENAI_API_KEY"
    suffix, path = "/v1", "/v1/responses"
    format = "responses"

    def read(self, body):
        require(body["input"], "input must not be empty")
        require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens is below the minimum")
        for tool in body.get("tools", ()):
            require_tool_name(tool["name"])
        waiting, seen = set(), set()
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind == "function_call":
                require(len(item["call_id"]) <= 64 and item["call_id"] not in seen, "bad call id")
                require_object(item["arguments"])
                seen.add(item["call_id"])
                waiting.add(item["call_id"])
                yield call_turn(item["name"], json.loads(item["arguments"]))
            elif kind == "function_call_output":
                require(item["call_id"] in waiting, "No tool call found for function call output")
                waiting.remove(item["call_id"])
                yield "tool", text_of(item["output"])
            else:
                plain = isinstance(item["content"], str)
                require(plain or item["role"] != "assistant", "Invalid value: 'input_text'")
                yield item["role"], text_of(item["content"])
        require(not waiting, "No tool output found for function call")

    def reply(self, said, usage):
        output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
        if said.text:
            content = [{"type": "output_text", "text": said.text, "annotations": []}]
            message = {"type": "message", "id": "m_1", "role": "assistant", "status": "completed"}
            output.append({**message, "content": content})
        output += [
            {"type": "function_call", "call_id": f"r{n}", "name": name, "arguments": json.dumps(a)}
            for n, (name, a) in enumerate(said.calls)
        ]
        reason = {"cut_off": "max_output_tokens", "refused": "content_filter"}.get(said.stop)
        return {
            "object": "response",
            "model": VERSION,
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": output,
            "usage": {
                "input_tokens": usage.input,
                "output_tokens": usage.output,
                "input_tokens_details": {
                    "cached_tokens": usage.cached,
                    "cache_write_tokens": usage.cache_write,
                },
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
            },
        }

    def errors(self, wait):
        error = {"code": "server_error", "message": "The model failed to respond."}
        failed = Answer({"status": "failed", "output": [], "error": error})
        return {**super().errors(wait), "error_in_200": failed}


class AzureResponses(OpenAIResponses):
    provider, name, key_env = "azure", "support-bot", "AZURE_OPENAI_API_KEY"
    suffix, path, auth = "", "/openai/v1/responses", ("api-key", KEY)
