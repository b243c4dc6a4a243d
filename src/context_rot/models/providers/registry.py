"""The registry of providers, and checks of a model that need no call."""

import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from context_rot.config.model import Model
from context_rot.core.chat import RawRequest
from context_rot.core.errors import MeasureError, suggest
from context_rot.models.providers import (
    anthropic,
    azure,
    bedrock,
    credentials,
    gemini,
    local,
    ollama,
    openai,
    openai_compatible,
    openrouter,
)
from context_rot.models.providers.base import Adapter, Provider, ProviderSpec
from context_rot.models.providers.forwarder import ForwardedModel, Forwarder
from context_rot.models.providers.params import params_problem, user_limit
from context_rot.models.providers.raw import reply_count, reply_limit

PROVIDERS: Mapping[str, ProviderSpec] = {
    "openai-compatible": openai_compatible.SPEC,
    "openai": openai.SPEC,
    "azure": azure.SPEC,
    "anthropic": anthropic.SPEC,
    "gemini": gemini.SPEC,
    "bedrock": bedrock.SPEC,
    "openrouter": openrouter.SPEC,
    "ollama": ollama.SPEC,
    "local": local.SPEC,
}


def connect(model: Model, env: Mapping[str, str]) -> Provider:
    """A provider for `model`, with keys, proxies and CAs from `env`. Nothing is sent yet."""
    if problem := settings_problem(model):
        raise MeasureError(problem)
    opened = PROVIDERS[model.provider].open(model)
    if not isinstance(opened, Adapter):
        return opened
    if isinstance(model, ForwardedModel):
        opened = Forwarder(model, opened)
    found = credentials.read(model, _key_env(model), env)

    from context_rot.models.providers.http_provider import HttpProvider

    return HttpProvider(opened, found, env)


def missing_key(model: Model, env: Mapping[str, str]) -> str | None:
    """The name of a variable that `connect` needs and would find unset or empty."""
    if not isinstance(PROVIDERS[model.provider].open(model), Adapter):
        return None
    return credentials.missing(model, _key_env(model), env)


def output_limit(model: Model, raw: RawRequest | None = None) -> int | None:
    """The most tokens that a reply can hold, reasoning included; None if no limit is sent."""
    if raw and isinstance(model, ForwardedModel):
        each = user_limit(model) or reply_limit(raw)
        return each and each * reply_count(raw)
    return PROVIDERS[model.provider].limit(model)


def price_id(model: Model) -> str | None:
    return PROVIDERS[model.provider].price_id


def self_hosted(model: Model) -> bool:
    """Whether the model is served on this machine. That may still be a gateway to a vendor."""
    if PROVIDERS[model.provider].self_hosted:
        return True
    try:
        host = urlsplit(model.base_url or "").hostname or ""
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def settings_problem(model: Model) -> str | None:
    """What is wrong with these settings, as a cause and a remedy."""
    spec = PROVIDERS.get(model.provider)
    if spec is None:
        return f"There is no provider `{model.provider}`. {suggest(model.provider, PROVIDERS)}"
    return (
        _url_problem(model.base_url)
        or _api_problem(model)
        or credentials.problem(model)
        or params_problem(model.params)
        or spec.problem(model)
    )


def _key_env(model: Model) -> str | None:
    return model.api_key_env or PROVIDERS[model.provider].key_env


def _url_problem(url: str | None) -> str | None:
    if url is None:
        return None
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\x00-\x20\x7f]|\$\{", url.strip()):
        return "`base_url` is not an HTTP address. Write it like `http://127.0.0.1:8000/v1`."
    if "@" in parts.netloc:
        return (
            "`base_url` holds a login, which would be committed with the config. "
            "Use `api_key_env`, or `headers` with `${NAME}`."
        )
    return None


def _api_problem(model: Model) -> str | None:
    if model.api not in (None, "responses", "chat"):
        return f"There is no API `{model.api}`. {suggest(str(model.api), ('responses', 'chat'))}"
    if model.api == "responses" and model.provider not in ("openai", "azure"):
        return (
            f"`{model.provider}` does not speak the Responses API. "
            "Remove `api`, or use `provider: openai` with your `base_url`."
        )
    return None
