"""Any server that speaks Chat Completions: vLLM, llama.cpp, a gateway, another vendor."""

import re

from context_rot.config.model import Model
from context_rot.core.chat import Api, Reply, Request
from context_rot.models.providers import cache_marks, chat_api
from context_rot.models.providers.base import PATHS, Adapter, Json, ProviderSpec, api_url
from context_rot.models.providers.params import ParamMap, apply_params, user_limit
from context_rot.models.providers.turns import alternating, to_turns, user_last

# OpenAI's reasoning models reject `max_tokens`, while some servers know nothing else.
_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d(?!-turbo))")
_OTHER_LIMIT = r"use \W*max_completion_tokens"


class Compatible(Adapter):
    fallback_pattern = "|".join(
        (chat_api.ROLE_ORDER, chat_api.MISSING_REASONING, cache_marks.REJECTED, _OTHER_LIMIT)
    )

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = self.url_for("chat")

    def url_for(self, api: Api) -> str:
        return api_url(self.model.base_url or "", api)

    def encode(self, request: Request, rejection: str) -> Json:
        model = self.model
        strict = re.search(chat_api.ROLE_ORDER, rejection, re.I)
        turns = (alternating if strict else user_last)(to_turns(request))
        mark = cache_marks.mark_for(model.name, rejection)
        body = chat_api.encode(model.name, turns, request.tools, mark)
        body = chat_api.add_placeholders(body, rejection) | cache_marks.cache_options(mark, request)
        limit = ParamMap(limit_name(model, rejection), {})
        return apply_params(body, model.params, limit, user_limit(model), request.output_limit)

    def decode(self, body: Json) -> Reply:
        return chat_api.decode(body)


def limit_name(model: Model, rejection: str) -> str:
    newer = (
        "max_completion_tokens" in model.params
        or _REASONING.match(model.name)
        or re.search(_OTHER_LIMIT, rejection, re.I)
    )
    return "max_completion_tokens" if newer else "max_tokens"


def _problem(model: Model) -> str | None:
    if model.base_url:
        return None
    return "`openai-compatible` needs a `base_url`. Add one, such as `http://127.0.0.1:8000/v1`."


SPEC = ProviderSpec(Compatible, problem=_problem, serves=tuple(PATHS))
