"""OpenAI: the Responses API, or Chat Completions with `api: chat`."""

from context_rot.config.model import Model
from context_rot.core.chat import Api, Reply, Request
from context_rot.models.providers import cache_marks, chat_api, responses_api
from context_rot.models.providers.base import Adapter, Json, ProviderSpec, api_url
from context_rot.models.providers.params import ParamMap, apply_params, unsupported, user_limit
from context_rot.models.providers.turns import to_turns

APIS: tuple[Api, ...] = ("chat", "responses", "embeddings")
_CHAT = ParamMap("max_completion_tokens", {})
_MIN_LIMIT = 16


class OpenAI(Adapter):
    fallback_pattern = cache_marks.REJECTED

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = self.url_for("chat" if model.api == "chat" else "responses")
        self._api, self._param_map = (
            (chat_api, _CHAT) if model.api == "chat" else (responses_api, responses_api.PARAM_MAP)
        )

    def url_for(self, api: Api) -> str:
        return api_url(self.model.base_url or "https://api.openai.com/v1", api)

    def encode(self, request: Request, rejection: str) -> Json:
        mark = cache_marks.mark_for(self.model.name, rejection)
        if mark and self._api is responses_api and "cache_control" in mark:
            mark = None  # that API has no such field
        body = self._api.encode(self.model.name, to_turns(request), request.tools, mark)
        body |= cache_marks.cache_options(mark, request)
        if not rejection:
            body |= cache_marks.cache_key(request)
        return apply_params(
            body, self.model.params, self._param_map, limit(self.model), request.output_limit
        )

    def decode(self, body: Json) -> Reply:
        reply: Reply = self._api.decode(body)
        return reply


def limit(model: Model) -> int | None:
    written = user_limit(model)
    return written if written is None or model.api == "chat" else max(written, _MIN_LIMIT)


def problem(model: Model) -> str | None:
    found = None if model.api == "chat" else unsupported(model, "The Responses API", "seed", "stop")
    return found and f"{found} Or set `api: chat`."


SPEC = ProviderSpec(OpenAI, "OPENAI_API_KEY", "openai", limit=limit, problem=problem, serves=APIS)
