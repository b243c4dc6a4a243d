"""Bedrock's Converse API."""

import re

from tests.support.server import Answer
from tests.support.vendors.base import Vendor, call_turn, require, require_tool_name, text_of


class Bedrock(Vendor):
    provider, key_env = "bedrock", "AWS_BEARER_TOKEN_BEDROCK"
    name, path = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", r"/model/[\w.%-]+/converse"
    format = "bedrock"

    def read(self, body):
        roles = [message["role"] for message in body["messages"]]
        alternating = ["user", "assistant"] * (len(roles) // 2) + ["user"]
        require(roles == alternating, "A conversation must alternate, from user to user")
        for tool in body.get("toolConfig", {}).get("tools", ()):
            require_tool_name(tool["toolSpec"]["name"])
        yield from (self._turn("system", b) for b in body.get("system", ()) if "text" in b)
        waiting, seen = [], set()
        for message in body["messages"]:
            blocks = [block for block in message["content"] if "cachePoint" not in block]
            require(blocks, "The content field is empty")
            results = [b["toolResult"]["toolUseId"] for b in blocks if "toolResult" in b]
            require(results == waiting, "Expected toolResult blocks for the preceding toolUse")
            require(all("toolResult" in b for b in blocks[: len(results)]), "results come first")
            waiting = [b["toolUse"]["toolUseId"] for b in blocks if "toolUse" in b]
            for call_id in waiting:
                require("toolConfig" in body, "The toolConfig field must be defined")
                require(re.fullmatch(r"[\w.:-]{1,64}", call_id, re.A), "bad toolUseId")
                require(call_id not in seen, "The toolUse blocks contain duplicate Ids")
                seen.add(call_id)
            yield from (self._turn(message["role"], block) for block in blocks)

    def _turn(self, role, block):
        if "toolUse" in block:
            return call_turn(block["toolUse"]["name"], block["toolUse"]["input"])
        result = block.get("toolResult")
        text = text_of(result["content"]) if result else block["text"]
        require(text.strip(), "The text field in the ContentBlock object is blank")
        return "tool" if result else role, text

    def reply(self, said, usage):
        content = [{"reasoningContent": {"reasoningText": {"text": "Let me see."}}}]
        content += [{"text": said.text}] if said.text else []
        content += [
            {"toolUse": {"toolUseId": f"r{n}", "name": name, "input": arguments}}
            for n, (name, arguments) in enumerate(said.calls)
        ]
        reasons = {"done": "end_turn", "cut_off": "max_tokens", "refused": "guardrail_intervened"}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": reasons[said.stop],
            "usage": {
                "inputTokens": usage.input - usage.cached - usage.cache_write,
                "cacheReadInputTokens": usage.cached,
                "cacheWriteInputTokens": usage.cache_write,
                "outputTokens": usage.output,
                "totalTokens": usage.input + usage.output,
            },
        }

    def error(self, status, message):
        return Answer({"message": message}, status)

    def errors(self, wait):
        return {
            "overloaded": self.error(429, "Too many tokens, please wait before trying again."),
            "no_credit": self.error(429, "Too many tokens per day, please wait."),
            "bad_key": Answer({"Message": "Authentication failed"}, 403),
            "overflow": self.error(400, "Input is too long for requested model."),
            "model_gone": self.error(400, "The provided model identifier is invalid."),
        }
