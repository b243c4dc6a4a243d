"""Any server that speaks Chat Completions: vLLM, llama.cpp, a gateway, another vendor."""

import re

from context_rot.core.chat import Reply, Request
from context_rot.core.settings import Model
from context_rot.providers import chat_api
from context_rot.providers.params import Spelling, lowest_limit, spell, written_limit
from context_rot.providers.spec import Json, Spec, Wire, join_url
from context_rot.providers.turns import alternating, paired, user_last

# OpenAI's reasoning models reject `max_tokens`, while some servers know nothing else.
_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d(?!-turbo))")


class Compatible(Wire):
    adapts_to = re.compile(chat_api.ROLE_ORDER, re.I)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.url = join_url(model.base_url or "", "/chat/completions")
        newer = "max_completion_tokens" in model.params or _REASONING.match(model.name)
        self._spelling = Spelling("max_completion_tokens" if newer else "max_tokens", {})

    def encode(self, request: Request, rejection: str) -> Json:
        turns = (alternating if rejection else user_last)(paired(request))
        body = chat_api.encode(self.model.name, turns, request.tools)
        limit = lowest_limit(written_limit(self.model), request)
        return spell(body, self.model.params, self._spelling, limit)

    def decode(self, body: Json) -> Reply:
        return chat_api.decode(body)


def _problem(model: Model) -> str | None:
    if model.base_url:
        return None
    return "`openai-compatible` needs a `base_url`. Add one, such as `http://127.0.0.1:8000/v1`."


SPEC = Spec(Compatible, problem=_problem)
