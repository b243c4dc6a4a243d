"""OpenRouter: Chat Completions in front of many vendors."""

from context_rot.config.model import Model
from context_rot.core.chat import Api, Reply, Request
from context_rot.models.providers import cache_marks, chat_api
from context_rot.models.providers.base import PATHS, Adapter, Json, ProviderSpec, api_url
from context_rot.models.providers.params import ParamMap, apply_params, user_limit
from context_rot.models.providers.turns import answer_results, to_turns, user_first

_PARAM_MAP = ParamMap("max_tokens", {"reasoning_effort": "reasoning.effort"})


class OpenRouter(Adapter):
    fallback_pattern = f"{cache_marks.REJECTED}|{chat_api.MISSING_REASONING}"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = self.url_for("chat")
        self._vendor = model.name.lstrip("~").partition("/")[0]

    def url_for(self, api: Api) -> str:
        return api_url(self.model.base_url or "https://openrouter.ai/api/v1", api)

    def encode(self, request: Request, rejection: str) -> Json:
        turns = to_turns(request) if self._vendor == "openai" else user_first(to_turns(request))
        if self._vendor == "mistralai":
            turns = answer_results(turns)
        mark = cache_marks.mark_for(self.model.name, rejection)
        body = chat_api.encode(self.model.name, turns, request.tools, mark)
        body = chat_api.add_placeholders(body, rejection) | cache_marks.cache_options(mark, request)
        # Compression drops the middle of a long history, which is the very thing under test.
        body["plugins"] = [{"id": "context-compression", "enabled": False}]
        return apply_params(
            body, self.model.params, _PARAM_MAP, user_limit(self.model), request.output_limit
        )

    def decode(self, body: Json) -> Reply:
        return chat_api.decode(body)


SPEC = ProviderSpec(OpenRouter, "OPENROUTER_API_KEY", "openrouter", serves=tuple(PATHS))
