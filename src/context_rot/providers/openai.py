"""OpenAI: the Responses API, or Chat Completions with `api: chat`."""

import re

from context_rot.core.chat import Reply, Request, digest_messages
from context_rot.core.settings import Model
from context_rot.providers import chat_api, responses_api
from context_rot.providers.params import Spelling, lacking, lowest_limit, spell, written_limit
from context_rot.providers.spec import Json, Spec, Wire, join_url
from context_rot.providers.turns import paired

_CHAT = Spelling("max_completion_tokens", {})
_RESPONSES = Spelling(
    "max_output_tokens", {"reasoning_effort": "reasoning.effort", "verbosity": "text.verbosity"}
)
_LEAST_LIMIT = 16
_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Enough to tell contexts apart, and few enough that a growing session keeps its key.
_KEYED_MESSAGES = 8


class OpenAI(Wire):
    adapts_to = re.compile("prompt_cache")

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.path = "/chat/completions" if model.api == "chat" else "/responses"
        self.url = join_url(model.base_url or "https://api.openai.com/v1", self.path)
        self._api, self._spelling = (
            (chat_api, _CHAT) if model.api == "chat" else (responses_api, _RESPONSES)
        )

    def encode(self, request: Request, rejection: str) -> Json:
        marks = not rejection and _charges_for_cache_writes(self.model.name)
        turns = paired(request)
        body = self._api.encode(self.model.name, turns, request.tools, _MARK if marks else None)
        if marks:
            # The default mark follows the question, so each request would write and none read.
            body["prompt_cache_options"] = {"mode": "explicit"}
        if request.shared and not rejection:
            opening = request.messages[: min(request.shared, _KEYED_MESSAGES)]
            body["prompt_cache_key"] = digest_messages(opening)
        return spell(
            body, self.model.params, self._spelling, lowest_limit(limit(self.model), request)
        )

    def decode(self, body: Json) -> Reply:
        reply: Reply = self._api.decode(body)
        return reply


def _charges_for_cache_writes(name: str) -> bool:
    version = re.search(r"gpt-(\d)(?!\d)(?:\.(\d+))?", name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def limit(model: Model) -> int | None:
    written = written_limit(model)
    return written if written is None or model.api == "chat" else max(written, _LEAST_LIMIT)


def problem(model: Model) -> str | None:
    found = None if model.api == "chat" else lacking(model, "The Responses API", "seed", "stop")
    return found and f"{found} Or set `api: chat`."


SPEC = Spec(OpenAI, "OPENAI_API_KEY", "openai", limit=limit, problem=problem)
