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
from context_rot.providers.tools import valid_arguments
from context_rot.providers.turns import Turn, bridged, merged, paired, user_led

_SPELLING = Spelling(
    "options.num_predict",
    {"reasoning_effort": "think"},
    rest="options",
    top_level=("options", "think", "format", "keep_alive", "truncate", "shift"),
)
_ROOM_TO_REPLY = 4096
_LEAST_WINDOW = 4096


class Ollama(Wire):
    # An overflow may only mean that the window was estimated too small.
    wants_plain = re.compile(f"{chat_api.ROLE_ORDER}|{OVERFLOW}", re.I)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = re.sub(r"/(v1|api)/?$", "", model.base_url or "http://127.0.0.1:11434")
        self.url = join_url(base, "/api/chat")
        self._params = dict(model.params)
        if self._params.get("reasoning_effort") == "none":
            self._params["reasoning_effort"] = False
        self._estimate = Tokenizer("estimate", estimate_tokens)
        self._window = _LEAST_WINDOW

    def encode(self, request: Request, plain: bool) -> Json:
        turns = merged(bridged(user_led(paired(request)))) if plain else paired(request)
        limit = lowest_limit(written_limit(self.model), request)
        window = self.model.context_window or self._fit(request, limit, 4 if plain else 1.4)
        body = {
            "model": self.model.name,
            "messages": [_message(turn) for turn in turns],
            **chat_api.declare(request.tools),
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
        reply = Reply(
            text=without_thinking(message.get("content") or ""),
            calls=tuple(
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
