"""Gemini's `generateContent`."""

import re

from tests.support.server import Answer
from tests.support.vendors.base import KEY, VERSION, Vendor, call_turn, require

_STATUSES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_QUOTA = "You exceeded your current quota, please check your plan and billing details."


class Gemini(Vendor):
    provider, name, key_env = "gemini", "gemini-3.6-flash", "GEMINI_API_KEY"
    path, auth = r"/v1beta/models/[\w.-]+:generateContent", ("x-goog-api-key", KEY)
    format = "gemini"

    def read(self, body):
        roles = [content["role"] for content in body["contents"]]
        require(set(roles) <= {"user", "model"}, "Please use a valid role: user, model")
        require(roles[-1:] == ["user"], "Requests must end with a user turn")
        for tool in body.get("tools", ()):
            for function in tool["functionDeclarations"]:
                require(re.fullmatch(r"[A-Za-z_][\w.:-]{0,63}", function["name"], re.A), "bad name")
        for part in body.get("systemInstruction", {}).get("parts", ()):
            yield "system", part["text"]
        waiting, previous = [], None
        for content in body["contents"]:
            parts = content["parts"]
            require(parts, "contents.parts must not be empty")
            results = [part["functionResponse"] for part in parts if "functionResponse" in part]
            calls = [part for part in parts if "functionCall" in part]
            require(
                [result["name"] for result in results] == waiting,
                "ensure that the number of function response parts is equal to the number of calls",
            )
            require(len(results) in (0, len(parts)), "a function response shares its turn")
            if calls:
                require(previous == "user", "a function call turn must come after a user turn")
                require(
                    "thoughtSignature" in calls[0], "Function call is missing a thought_signature"
                )
            waiting, previous = [call["functionCall"]["name"] for call in calls], content["role"]
            yield from (self._turn(content["role"], part) for part in parts)

    def _turn(self, role, part):
        if "functionCall" in part:
            return call_turn(part["functionCall"]["name"], part["functionCall"]["args"])
        if "functionResponse" in part:
            return "tool", part["functionResponse"]["response"]["output"]
        require(part["text"], "a part must have one initialized field")
        return "assistant" if role == "model" else role, part["text"]

    def reply(self, said, usage):
        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cached,
            "candidatesTokenCount": usage.output - usage.reasoning,
            "thoughtsTokenCount": usage.reasoning,
        }
        body = {"modelVersion": VERSION, "usageMetadata": counts}
        if said.stop == "refused":
            return {**body, "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        parts = [{"text": "Let me see.", "thought": True}]
        parts += [{"text": said.text}] if said.text else []
        parts += [{"functionCall": {"name": name, "args": args}} for name, args in said.calls]
        reason = "STOP" if said.stop == "done" else "MAX_TOKENS"
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        return {**body, "candidates": [candidate]}

    def error(self, status, message, *details):
        error = {"code": status, "message": message, "status": _STATUSES.get(status, "INTERNAL")}
        return Answer({"error": {**error, "details": details}}, status)

    def errors(self, wait):
        def quota(name, value):
            violation = {"violations": [{"quotaId": name, "quotaValue": str(value)}]}
            return self.error(429, _QUOTA, violation, {"retryDelay": f"{wait}s"})

        return {
            "retry_in_body": quota("GenerateRequestsPerMinutePerProjectPerModel", 10),
            "no_credit": quota("GenerateRequestsPerDayPerProjectPerModel", 250),
            "never_fits": quota("GenerateContentInputTokensPerModelPerMinute", 1),
            "bad_key": self.error(400, f"{KEY} is wrong.", {"reason": "API_KEY_INVALID"}),
            "overflow": self.error(400, "The input exceeds the maximum number of tokens allowed."),
            "bad_parameter": self.error(400, 'Invalid JSON payload received. Unknown name "x".'),
        }
