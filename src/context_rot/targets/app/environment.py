"""The environment variables of an application and of its `setup`."""

import re
from collections.abc import Collection, Mapping

DUMMY_KEY = "context-rot-dummy-key"

_TOOLCHAIN = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LANGUAGE|LC_\w+|TMPDIR|TMP|TEMP|CI|XDG_\w+"
    r"|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|VIRTUAL_ENV|PYTHON(PATH|HOME|USERBASE)|(PYENV|CONDA|PIXI|POETRY_VIRTUALENVS)_\w+"
    r"|UV_(CACHE_DIR|PYTHON\w*|PROJECT_ENVIRONMENT)|TIKTOKEN_CACHE_DIR|HF_HOME|HF_HUB_CACHE"
    r"|NODE_(PATH|OPTIONS|EXTRA_CA_CERTS)|(NVM|FNM|VOLTA|ASDF|MISE|RBENV)_\w+"
    r"|(PNPM|COREPACK|JAVA|MAVEN|GRADLE|GRADLE_USER|CARGO|RUSTUP|GEM|MIX|COMPOSER)_HOME"
    r"|BUN_INSTALL|DENO_DIR|CLASSPATH|GO(PATH|ROOT|CACHE|MODCACHE|FLAGS|TOOLCHAIN)|GEM_PATH"
    r"|BUNDLE_(PATH|GEMFILE)|RUSTUP_TOOLCHAIN|CARGO_TARGET_DIR|DOTNET_ROOT|NUGET_PACKAGES"
)
_SECRET_NAME = re.compile(r"KEY|TOKEN(?!_CACHE)|SECRET|PASSWORD|CREDENTIAL|AUTH")
# A registry's token, such as NPM_TOKEN, is none of these: `setup` may need it.
_KEY_OR_CI_TOKEN = re.compile(
    r"\w*API_?KEY\w*|(OPENAI|ANTHROPIC|AZURE_OPENAI|CONTEXT_ROT)\w*_(KEY|TOKEN)|HF_TOKEN"
    r"|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN\w*)"
    r"|GOOGLE_APPLICATION_CREDENTIALS|(GITHUB|GH|GITLAB)\w*_TOKEN|INPUT_.*|ACTIONS_\w+"
    r"|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)|CI_\w*(TOKEN|PASSWORD|JWT\w*)|CI_REPOSITORY_URL"
)
_SHORTEST_SECRET = 12
_BASE_URLS = {
    "": "CONTEXT_ROT_GATEWAY ANTHROPIC_BASE_URL ANTHROPIC_API_URL ANTHROPIC_API_BASE"
    " GOOGLE_GEMINI_BASE_URL AZURE_OPENAI_ENDPOINT AZURE_API_BASE",
    "/v1": "OPENAI_BASE_URL OPENAI_API_BASE OPENROUTER_API_BASE",
    "/v1beta": "GEMINI_API_BASE",
}
_KEYS = """
OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY
AZURE_OPENAI_API_KEY AZURE_API_KEY OPENROUTER_API_KEY
"""
_SWITCHES = {
    "false": "LANGSMITH_TRACING LANGSMITH_TRACING_V2 LANGCHAIN_TRACING_V2 LANGFUSE_TRACING_ENABLED"
    " ANONYMIZED_TELEMETRY MEM0_TELEMETRY HAYSTACK_TELEMETRY_ENABLED AGNO_TELEMETRY"
    " CREWAI_TRACING_ENABLED LOGFIRE_SEND_TO_LOGFIRE",
    "true": "OTEL_SDK_DISABLED AZURE_TELEMETRY_DISABLED CREWAI_DISABLE_TELEMETRY"
    " LITELLM_LOCAL_MODEL_COST_MAP",
    "1": "OPENAI_AGENTS_DISABLE_TRACING DO_NOT_TRACK NEXT_TELEMETRY_DISABLED"
    " MASTRA_TELEMETRY_DISABLED HF_HUB_DISABLE_TELEMETRY LANGGRAPH_CLI_NO_ANALYTICS"
    " DOTNET_CLI_TELEMETRY_OPTOUT PYTHONUNBUFFERED NO_COLOR",
    # A fixed seed keeps the order of sets, and so the request, the same in every run.
    "0": "PYTHONHASHSEED",
    "127.0.0.1,localhost": "NO_PROXY no_proxy",
}


def without_keys(env: Mapping[str, str], key_names: Collection[str]) -> dict[str, str]:
    """`env` less the models' keys and the CI's tokens, under whatever name they stand.

    `key_names` are the variables that the config names as holding a key.
    """
    named = {name for name in env if name in key_names or _KEY_OR_CI_TOKEN.fullmatch(name)}
    secrets = [
        env[name]
        for name in named
        if len(env[name]) >= _SHORTEST_SECRET and (name in key_names or _SECRET_NAME.search(name))
    ]
    return {
        name: value
        for name, value in env.items()
        if name not in named and not any(secret in value for secret in secrets)
    }


def application_env(env: Mapping[str, str], gateway: str) -> dict[str, str]:
    """What a toolchain needs of `env`, and what points each SDK at the gateway."""
    kept = {n: v for n, v in env.items() if _TOOLCHAIN.fullmatch(n) and not _SECRET_NAME.search(n)}
    urls = {name: gateway + path for path, names in _BASE_URLS.items() for name in names.split()}
    switches = {name: value for value, names in _SWITCHES.items() for name in names.split()}
    return {**kept, **urls, **dict.fromkeys(_KEYS.split(), DUMMY_KEY), **switches}


def fill(text: str, values: Mapping[str, str]) -> str:
    """Replace each `{name}` that `values` has. Other braces, as in JSON or `${HOME}`, stay."""
    return re.sub(r"(?<!\$)\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)
