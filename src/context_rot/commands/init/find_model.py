"""Finds a model from the flags, the API keys that are set, or the repository's files."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from context_rot.commands.init.repository import Repository
from context_rot.config.model import Model
from context_rot.models import pricing
from context_rot.models.providers import PROVIDERS

LOCAL_WINDOW = 8_192
DEFAULT_MODELS = {
    "openai": "gpt-6-luna",
    "anthropic": "claude-haiku-5-5",
    "gemini": "gemini-3.8-flash",
    "openrouter": "openai/gpt-6-luna",
    "bedrock": "global.anthropic.claude-haiku-5-5",
    "local": "HuggingFaceTB/SmolLM2-360M-Instruct",
}
"""Each vendor's current inexpensive model, so that a first run costs little."""

# The most particular first: a user of Azure or OpenRouter also depends on `openai`.
_MENTIONS = {
    "azure": r"azure.?openai",
    "openrouter": r"openrouter",
    "bedrock": r"bedrock",
    "openai": r"openai",
    "anthropic": r"anthropic",
    "gemini": r"google.gen(erative.?)?ai|gemini",
}
_NAMES = {"openai": r"gpt-|o\d", "anthropic": r"claude-", "gemini": r"gemini-"}
_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
}
_MANIFEST = re.compile(r"requirements[\w-]*\.txt|pyproject\.toml|package\.json|go\.mod|Gemfile")
_ENV_SAMPLES = (".env.example", ".env.sample", ".env.template")
_MAX_MANIFESTS = 20
_NAMED_MODEL = re.compile(r"""^\s*(?:model|azure_deployment): *["']?(\w[\w./:-]*)""", re.M)


@dataclass(frozen=True)
class ModelOptions:
    provider: str | None = None
    name: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    region: str | None = None


@dataclass(frozen=True)
class ModelChoice:
    model: Model
    """The model's `name` is empty if the user must be asked for it."""
    reason: str = ""
    """Why this provider was chosen; empty if a flag named it."""
    guessed_name: bool = False


def is_model_given(options: ModelOptions, env: Mapping[str, str]) -> bool:
    """Whether a flag or a key says which model to call, so that none need be guessed."""
    return options != ModelOptions() or any(_set_key_variable(p, env) for p in _MENTIONS)


def find_model(
    options: ModelOptions, env: Mapping[str, str], repo: Repository, prompt: str | None
) -> ModelChoice:
    top = repo.head(prompt, 2_000).decode(errors="replace") if prompt else ""
    named = found[1] if (found := _NAMED_MODEL.search(top)) else ""
    provider, reason = _provider(options, env, repo, prompt if named else None)
    url = options.base_url or env.get(_URL_VARIABLES.get(provider, "")) or None
    model = Model(
        provider, options.name or "", url, options.api_key_env or _other_key(provider, env)
    )
    if provider == "bedrock":
        model = replace(model, region=options.region or env.get("AWS_REGION") or "us-east-1")
    if not model.name:
        model = replace(model, name=_own_name(model, named) or DEFAULT_MODELS.get(provider, ""))
    guessed = not options.name and model.name == DEFAULT_MODELS.get(provider)
    if provider == "local" and model.name == DEFAULT_MODELS["local"]:
        model = replace(model, params={"max_tokens": 32}, context_window=LOCAL_WINDOW)
    return ModelChoice(model, reason, guessed)


def _provider(
    options: ModelOptions, env: Mapping[str, str], repo: Repository, prompt: str | None
) -> tuple[str, str]:
    if options.provider:
        return options.provider, ""
    if options.base_url:
        return "azure" if ".azure.com" in options.base_url else "openai-compatible", ""
    hints = _hints(repo, prompt)
    usable = [p for p in _MENTIONS if p != "azure" or env.get(_URL_VARIABLES[p])]
    keys = {p: key for p in usable if (key := _set_key_variable(p, env))}
    for provider, pattern in _NAMES.items():
        if re.match(pattern, options.name or "") and not (provider == "openai" and "azure" in keys):
            return provider, "the model's name is one of theirs"
    if keys:
        provider = next((p for p in hints if p in keys), None) or next(iter(keys))
        return provider, f"{keys[provider]} is set"
    if "azure" in hints and "azure" not in usable:
        return "local", f"{hints['azure']} mentions Azure, but no --base-url gives its endpoint"
    for provider, path in hints.items():
        if not options.name or provider not in _NAMES:
            return provider, f"{path} mentions it"
    return "local", "no vendor's key is set"


def _set_key_variable(provider: str, env: Mapping[str, str]) -> str | None:
    usual = PROVIDERS[provider].key_env or ""
    return usual if env.get(usual) else _other_key(provider, env)


def _other_key(provider: str, env: Mapping[str, str]) -> str | None:
    """Gemini's second key variable, if only that one is set."""
    other = provider == "gemini" and env.get("GOOGLE_API_KEY") and not env.get("GEMINI_API_KEY")
    return "GOOGLE_API_KEY" if other else None


def _hints(repo: Repository, prompt: str | None) -> dict[str, str]:
    """Providers by the file that mentions them, the most telling first. `.env` is never read."""
    manifests = sorted((p for p in repo.files if _MANIFEST.fullmatch(p.split("/")[-1])), key=len)
    samples = [posixpath.join(repo.folder, name) for name in _ENV_SAMPLES]
    hints: dict[str, str] = {}
    for path in (*([prompt] if prompt else []), *samples, *manifests[:_MAX_MANIFESTS]):
        text = repo.head(path, 2_000 if path == prompt else 100_000).decode(errors="replace")
        for provider, sign in _MENTIONS.items():
            by_name = provider in _NAMES and re.search(rf"model: *\W?({_NAMES[provider]})", text)
            if by_name or re.search(sign, text, re.I):
                hints.setdefault(provider, repo.from_shell(path))
    return hints


def _own_name(model: Model, named: str) -> str:
    """The model that the prompt's file names, if this provider serves it."""
    if model.provider == "azure":
        return named
    name = named if model.provider == "openrouter" else named.rpartition("/")[2]
    served = name and model.provider in _MENTIONS and pricing(replace(model, name=name)).price
    return name if served else ""
