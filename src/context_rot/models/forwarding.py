"""Chooses the model that gets a request which an application wrote."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from context_rot.config.model import Model
from context_rot.core.chat import RawRequest
from context_rot.core.errors import MeasureError
from context_rot.models.prices import price_settings, pricing
from context_rot.models.providers import PROVIDERS, output_limit
from context_rot.models.providers.forwarder import ForwardedModel
from context_rot.models.providers.raw import cache_marks, common_params

_VENDOR_OF_API = {
    "chat": "openai",
    "responses": "openai",
    "embeddings": "openai",
    "anthropic": "anthropic",
    "gemini": "gemini",
    "gemini_embed": "gemini",
    "gemini_batch_embed": "gemini",
}
_VENDOR_OF_NAME = (
    (r"(models/)?gemini", "gemini"),
    (r".+/", "openrouter"),
    (r"claude", "anthropic"),
    (r"gpt-(?!oss)|o\d|chatgpt|ft:|text-embedding-(3|ada)", "openai"),
)


def route(models: Sequence[Model], raw: RawRequest) -> Model | None:
    """The model to ask, from a suite's `model` entries. `None` for embeddings that none serves.

    An entry with no name takes the application's. One with a name stands in for the
    application's chat model, and the request is translated if it needs to be.
    """
    takers = [model for model in models if _takes(model, raw)]
    if takers:
        return _forwarded(max(takers, key=lambda model: _fit(model, raw)), raw)
    if raw.embeds:
        return None
    for model in models:
        if model.name:
            return _translated(model, raw)
    raise MeasureError(
        f"The application calls `{raw.model}` through an API that no provider under the suite's "
        f"`model` serves. Add an entry with `provider: {_VENDOR_OF_API[raw.api]}`, or set "
        "`model.name` to have the request translated."
    )


def listed_model(raw: RawRequest) -> Model:
    """The model that the request names, at the vendor that the name suggests, for `pricing`."""
    return _forwarded(Model(_vendor_of_name(raw.model) or _VENDOR_OF_API[raw.api], ""), raw)


def unforwarded(model: Model) -> Model:
    """The same model, for a request that no application wrote."""
    if not isinstance(model, ForwardedModel):
        return model
    return replace(Model(**_settings(model)), api="chat" if model.forwards == "chat" else model.api)


def _takes(model: Model, raw: RawRequest) -> bool:
    """Whether the entry's server takes this request untranslated."""
    if raw.api not in PROVIDERS[model.provider].serves:
        return False
    if not model.name:
        return True
    # A server that stands in may know only the API that a template suite would use.
    if raw.embeds:
        return model.provider == _VENDOR_OF_API[raw.api]
    if model.provider in ("openai-compatible", "openrouter"):
        return raw.api == "chat"
    return model.api in (None, raw.api)


def _fit(model: Model, raw: RawRequest) -> tuple[bool, ...]:
    """How well an entry suits the name in the request, when several serve its API."""
    vendor = _vendor_of_name(raw.model)
    return (
        model.name == raw.model,
        model.provider == vendor,
        pricing(replace(model, name=raw.model, price=None)).price is not None,
        vendor is None and model.provider == "openai-compatible",
    )


def _vendor_of_name(name: str) -> str | None:
    return next((vendor for start, vendor in _VENDOR_OF_NAME if re.match(start, name)), None)


def _forwarded(model: Model, raw: RawRequest) -> Model:
    if raw.embeds:
        # The entry's name, price and window describe a chat model.
        listed = replace(model, name=raw.model, params={}, price=None, context_window=None)
        model = listed if pricing(listed).price else replace(listed, price=model.price)
    elif not model.name:
        model = replace(model, name=raw.model)
    settings = price_settings(raw.body)
    if any(mark.get("ttl") == "1h" for _, mark in cache_marks(raw)):
        settings += (("cache_ttl", "1h"),)
    return ForwardedModel(**_settings(model), forwards=raw.api, price_settings=settings)


def _translated(model: Model, raw: RawRequest) -> Model:
    params = common_params(raw)
    if PROVIDERS[model.provider].price_id:
        params.pop("temperature", None)  # many hosted models reject it
    if model.provider == "local" and params.get("max_tokens", 0) > (output_limit(model) or 0):
        del params["max_tokens"]  # a small model would fill a limit meant for a large one
    return replace(model, params={**params, **model.params})


def _settings(model: Model) -> dict[str, Any]:
    return {field.name: getattr(model, field.name) for field in fields(Model)}
