"""Ollama's native API. Its `/v1` drops old messages in silence, and cannot be told not to."""

import re

from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.reasoning import without_reasoning
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.models.providers import chat_api
from context_rot.models.providers.base import Adapter, Json, ProviderSpec, join_url
from context_rot.models.providers.known_errors import OVERFLOW
from context_rot.models.providers.params import ParamMap, apply_params, user_limit
from context_rot.models.providers.parsing import count, read_call, with_stop
from context_rot.models.providers.tools import calls_in_text, valid_arguments
from context_rot.models.providers.turns import Turn, alternating, to_turns, user_last, without_tools

_PARAM_MAP = ParamMap(
    "options.num_predict",
    {"reasoning_effort": "think"},
    rest="options",
    top_level=("options", "think", "format", "keep_alive", "truncate", "shift"),
)
_ROOM_TO_REPLY = 4096
_MIN_WINDOW = 4096
_NO_TOOLS = "does not support tools"


class Ollama(Adapter):
    fallback_pattern = f"{chat_api.ROLE_ORDER}|{OVERFLOW}|{_NO_TOOLS}"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        base = re.sub(r"/(v1|api)/?$", "", model.base_url or "http://127.0.0.1:11434")
        self.url = join_url(base, "/api/chat")
        self._params = dict(model.params)
        if self._params.get("reasoning_effort") == "none":
            self._params["reasoning_effort"] = False
        self._estimate = Tokenizer("estimate", estimate_tokens)
        self._window = _MIN_WINDOW

    def encode(self, request: Request, rejection: str) -> Json:
        as_text = _NO_TOOLS in rejection
        turns = without_tools(request) if as_text else to_turns(request)
        turns = alternating(turns) if rejection else user_last(turns)
        # An overflow may only mean that the window was estimated too small.
        margin = 4 if re.search(OVERFLOW, rejection, re.I) else 1.4
        limit = min(filter(None, (user_limit(self.model), request.output_limit)), default=None)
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
        return apply_params(body, self._params, _PARAM_MAP, limit)

    def _fit(self, request: Request, limit: int | None, margin: float) -> int:
        """The context window to ask for. It doubles and never shrinks: each change reloads."""
        room = min(limit or _ROOM_TO_REPLY, 4 * _ROOM_TO_REPLY)
        while self._window < self._estimate.request(request) * margin + room:
            self._window *= 2
        return self._window

    def decode(self, body: Json) -> Reply:
        message = body["message"]
        text, written = calls_in_text(without_reasoning(message.get("content") or ""))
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
        return with_stop(
            reply, reason, {"length": "cut_off", "unfinished": "error", "load": "error"}
        )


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


SPEC = ProviderSpec(Ollama, self_hosted=True)
