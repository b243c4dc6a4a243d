"""The adapter that sends an application's request as it was written."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass

from context_rot.config.model import Model
from context_rot.core.chat import Api, RawRequest, Reply, Request, Usage
from context_rot.core.untyped_json import first
from context_rot.models.providers import anthropic, chat_api, gemini, responses_api
from context_rot.models.providers.base import Adapter, Json
from context_rot.models.providers.openai_compatible import limit_name
from context_rot.models.providers.params import ParamMap, apply_params, user_limit
from context_rot.models.providers.parsing import count
from context_rot.models.providers.raw import reply_count

# The vendor is asked for the whole reply at once. The gateway streams it to the application.
_DELIVERY = ("stream", "stream_options", "background")
# These switch features on. Any other header could carry a login or choose another account.
_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta")


@dataclass(frozen=True)
class ForwardedModel(Model):
    """A model that gets an application's requests untranslated."""

    forwards: Api = "chat"
    price_settings: tuple[tuple[str, str], ...] = ()
    """The application's settings that change the price, such as its service tier."""


class Forwarder(Adapter):
    """Forwards an application's requests. `vendor` gives the address and how to send the key."""

    def __init__(self, model: ForwardedModel, vendor: Adapter) -> None:
        super().__init__(model)
        self.url = vendor.url_for(model.forwards)
        self._api = model.forwards
        self._vendor = vendor
        # Only the name of a limit that we add can change: the application's body is never repaired.
        self.fallback_pattern = vendor.fallback_pattern

    def headers(self, key: str) -> dict[str, str]:
        return self._vendor.headers(key)

    def encode(self, request: Request, rejection: str) -> Json:
        raw = request.raw
        if raw is None:
            raise ValueError("only an application's request can be forwarded")
        body = {name: value for name, value in raw.body.items() if name not in _DELIVERY}
        if not self._api.startswith("gemini"):
            body["model"] = self.model.name
        elif self.model.name != raw.model:
            body.pop("model", None)  # it is in the URL
        if raw.embeds or not (self.model.params or request.output_limit):
            return body
        by_cap = request.output_limit and max(1, request.output_limit // reply_count(raw))
        settings = self._param_map(body, rejection)
        return apply_params(
            deepcopy(body), self.model.params, settings, user_limit(self.model), by_cap
        )

    def decode(self, body: Json) -> Reply:
        return _DECODERS.get(self._api, _embeddings)(body)

    def _param_map(self, body: Json, rejection: str) -> ParamMap:
        if self._api == "gemini":
            group = "generation_config" if "generation_config" in body else "generationConfig"
            return ParamMap(f"{group}.maxOutputTokens", {}, group, (group,))
        if self._api == "responses":
            return responses_api.PARAM_MAP
        if self._api == "anthropic":
            return anthropic.PARAM_MAP
        for name in ("max_completion_tokens", "max_tokens"):
            if body.get(name):
                return ParamMap(name, {})
        at_openai = self.model.provider in ("openai", "azure")
        name = "max_completion_tokens" if at_openai else limit_name(self.model, rejection)
        return ParamMap(name, {})


def forwarded_headers(raw: RawRequest) -> dict[str, str]:
    return {
        name.lower(): value.strip()
        for name, value in raw.headers.items()
        if name.lower() in _HEADERS and value.isascii() and value.isprintable()
    }


def _embeddings(body: Json) -> Reply:
    """The vectors stay in the raw reply."""
    if not first(body, "data", "embeddings", "embedding"):
        raise LookupError("no embeddings")
    read = count(body, "usage", "prompt_tokens") or count(body, "usageMetadata", "promptTokenCount")
    return Reply(usage=Usage(read), model_version=str(body.get("model") or ""))


def _anthropic(body: Json) -> Reply:
    # A paused turn is no failure here, since the application can continue it.
    paused = body.get("stop_reason") == "pause_turn"
    return anthropic.decode({**body, "stop_reason": "end_turn"} if paused else body)


_DECODERS: dict[Api, Callable[[Json], Reply]] = {
    "chat": chat_api.decode,
    "responses": responses_api.decode,
    "anthropic": _anthropic,
    "gemini": gemini.decode,
}
