"""OpenRouter: Chat Completions in front of many vendors."""

from context_rot.core.chat import Reply, Request
from context_rot.core.settings import Model
from context_rot.providers import chat_api
from context_rot.providers.params import Spelling, lowest_limit, spell, written_limit
from context_rot.providers.spec import Json, Spec, Wire, join_url
from context_rot.providers.turns import bridged, paired, user_led

_SPELLING = Spelling("max_tokens", {"reasoning_effort": "reasoning.effort"})
_MARK = {"cache_control": {"type": "ephemeral"}}


class OpenRouter(Wire):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = join_url(model.base_url or "https://openrouter.ai/api/v1", "/chat/completions")
        self._vendor = model.name.lstrip("~").partition("/")[0]

    def encode(self, request: Request, rejection: str) -> Json:
        turns = paired(request) if self._vendor == "openai" else user_led(paired(request))
        if self._vendor == "mistralai":
            turns = bridged(turns)
        mark = _MARK if self._vendor == "anthropic" else None
        body = chat_api.encode(self.model.name, turns, request.tools, mark)
        # Compression drops the middle of a long history, which is the very thing under test.
        body["plugins"] = [{"id": "context-compression", "enabled": False}]
        limit = lowest_limit(written_limit(self.model), request)
        return spell(body, self.model.params, _SPELLING, limit)

    def decode(self, body: Json) -> Reply:
        return chat_api.decode(body)


SPEC = Spec(OpenRouter, "OPENROUTER_API_KEY", "openrouter")
