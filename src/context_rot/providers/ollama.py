"""Ollama's native API. Its `/v1` drops old messages in silence, and cannot be told not to."""

import re

from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.settings import Model
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.providers import chat_api
from context_rot.providers.faults import OVERFLOW
from context_rot.providers.params import Spelling, lowest_limit, spell, written_limit
from context_rot.providers.reading import count, ended, read_call, without_thinking
from context_rot.providers.spec import Json, Spec, Wire, join_url
from context_rot.providers.tools import calls_in_text, valid_arguments
from context_rot.providers.turns import Turn, alternating, paired, user_last, without_tools

_SPELLING = Spelling(
    "options.num_predict",
    {"reasoning_effort": "think"},
    rest="options",
    top_level=("options", "think", "format", "keep_alive", "truncate", "shift"),
)
_ROOM_TO_REPLY = 4096
_LEAST_WINDOW = 4096
_NO_TOOLS = "does not support tools"


class Ollama(Wire):
    adapts_to = re.compile(f"{chat_api.ROLE_ORDER}|{OVERFLOW}|{_NO_TOOLS}", re.I)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = re.sub(r"/(v1|api)/?$", "", model.base_url or "http://127.0.0.1:11434")
        self.url = join_url(base, "/api/chat")
        self._params = dict(model.params)
        if self._params.get("reasoning_effort") == "none":
            self._params["reasoning_effort"] = False
        self._estimate = Tokenizer("estimate", estimate_tokens)
        self._window = _LEAST_WINDOW

    def encode(self, request: Request, rejection: str) -> Json:
        as_text = _NO_TOOLS in rejection
        turns = without_tools(request) if as_text else paired(request)
        turns = alternating(turns) if rejection else user_last(turns)
        # An overflow may only mean that the window was estimated too small.
        margin = 4 if re.search(OVERFLOW, rejection, re.I) else 1.4
        limit = lowest_limit(written_limit(self.model), request)
        window = self.model.context_window or self._fit(request, limit, margin)
        body = {
            "model": self.model.name,
            "messages": [_message(turn) for turn in turns],
            **chat_api.declare(() if as_text else request.tools),
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": window},
        }
        return spell(body, self._params, _SPELLING, limit)

    def _fit(self, request: Request, limit: int | None, margin: float) -> int:
        """Each new size reloads the model, so the window doubles and never shrinks."""
        room = min(limit or _ROOM_TO_REPLY, 4 * _ROOM_TO_REPLY)
        while self._window < self._estimate.request(request) * margin + room:
            self._window *= 2
        return self._window

    def decode(self, body: Json) -> Reply:
        message = body["message"]
        text, written = calls_in_text(without_thinking(message.get("content") or ""))
        reply = Reply(
            text=text,
            calls=written
            + tuple(
                read_call(c.get("id"), c["function"]["name"], c["function"].get("arguments"))
                for c in message.get("tool_calls") or ()
            ),
            usage=Usage(input=count(body, "prompt_eval_count"), output=count(body, "eval_count")),
            model_version=str(body.get("model") or ""),
        )
        reason = "unfinished" if body.get("done") is False else body.get("done_reason")
        return ended(reply, reason, {"length": "cut_off", "unfinished": "error", "load": "error"})


def _message(turn: Turn) -> Json:
    role, text, _, calls = turn
    message: Json = {"role": role, "content": text}
    if role == "tool":
        message["tool_name"] = calls[0].name
    elif calls:
        message["tool_calls"] = [
            {"function": {"name": call.name, "arguments": valid_arguments(call.arguments)[1]}}
            for call in calls
        ]
    return message


SPEC = Spec(Ollama, self_hosted=True)
