"""Ollama's `/api/chat`."""

from tests.support.server import Answer
from tests.support.vendors.base import VERSION, Vendor, call_turn, require


class Ollama(Vendor):
    provider, name, key_env = "ollama", "qwen3:4b", "MY_KEY"
    path, extra = "/api/chat", (("api_key_env", "MY_KEY"),)
    format = "ollama"

    def read(self, body):
        require(body["messages"], "no messages would only load the model")
        require(body.get("stream") is False, "the reply would be a stream")
        require(body.get("truncate") is body.get("shift") is False, "history would be dropped")
        waiting = []
        for message in body["messages"]:
            role = message["role"]
            require((role == "tool") == bool(waiting), "calls and results are not paired")
            if role == "tool":
                require(message["tool_name"] == waiting.pop(0), "a result names the wrong tool")
            if message["content"] or role == "tool":
                yield role, message["content"]
            for call in message.get("tool_calls", ()):
                waiting.append(call["function"]["name"])
                yield call_turn(call["function"]["name"], call["function"]["arguments"])

    def reply(self, said, usage):
        calls = [{"function": {"name": name, "arguments": args}} for name, args in said.calls]
        message = {"role": "assistant", "content": said.text, "thinking": "Let me see."}
        return {
            "model": VERSION,
            "message": {**message, "tool_calls": calls},
            "done": True,
            "done_reason": "length" if said.stop == "cut_off" else "stop",
            "prompt_eval_count": usage.input,
            "eval_count": usage.output,
        }

    def error(self, status, message):
        return Answer({"error": message}, status)

    def errors(self, wait):
        return {
            "overflow": self.error(400, "the input length exceeds the context length"),
            # Ollama has no filter of its own, but a gateway in front of it may.
            "refusal": self.error(400, "content_policy_violation"),
            "model_gone": self.error(404, "model 'qwen3:4b' not found"),
        }
