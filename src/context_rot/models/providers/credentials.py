"""API keys and extra headers: read from the environment, and redacted from responses."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from context_rot.config.model import Model
from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError, MissingKeyError

_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(rf"\$\{{({_VARIABLE})\}}")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")
# Dummy keys and headers such as `X-Env: production` are also words that a reply may use.
_ORDINARY = re.compile(r".{1,7}|[A-Za-z][a-z]{1,14}")
_DUMMIES = (
    "test testing dummy fake mock empty none null unused anything whatever ignored placeholder"
    " local ollama vllm llama nokey no-key sk-xxx xxxx true false"
)
_HIDDEN = "[redacted]"


@dataclass(frozen=True)
class Credentials:
    key_env: str | None
    key: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    written: frozenset[str] = field(repr=False)
    """The headers' values as the config has them, for anyone to read."""


def problem(model: Model) -> str | None:
    if model.api_key_env and not re.fullmatch(_VARIABLE, model.api_key_env):
        return (
            "`api_key_env` is not the name of an environment variable. "
            "Give the bare name, such as `MY_KEY`, and never the key itself."
        )
    for name, value in model.headers.items():
        if not _HEADER_NAME.fullmatch(name):
            return "A name under `headers` cannot be sent. Use letters, digits and hyphens."
        if not _HEADER_VALUE.fullmatch(value.strip()):
            return f"The header `{name}` cannot be sent. Write it in ASCII, on one line."
    return None


def missing(model: Model, key_env: str | None, env: Mapping[str, str]) -> str | None:
    unset = (name for name in _variables(model, key_env) if not env.get(name, "").strip())
    return next(unset, None)


def read(model: Model, key_env: str | None, env: Mapping[str, str]) -> Credentials:
    if name := missing(model, key_env, env):
        raise MissingKeyError(
            f"{model.label} needs the environment variable {name}, which is unset or empty. "
            "Set it; in a workflow, pass the secret under `env`."
        )
    values = {name: env[name].strip() for name in _variables(model, key_env)}
    for name, value in values.items():
        if not _HEADER_VALUE.fullmatch(value):
            raise MeasureError(
                f"{name} holds a line break or a character that a header cannot carry. "
                "Set it again, with nothing but the key."
            )
    headers = {
        name.lower(): _REFERENCE.sub(lambda found: values[found[1]], value).strip()
        for name, value in model.headers.items()
    }
    # A server may echo a token without the scheme that came before it.
    sent = [*values.values(), *headers.values()]
    tokens = [re.sub(r"(?i)^(bearer|basic|token) +", "", value) for value in sent]
    written = frozenset(value.strip() for value in model.headers.values())
    return Credentials(key_env, values.get(key_env or "", ""), headers, tuple(tokens), written)


def _variables(model: Model, key_env: str | None) -> list[str]:
    named = [name for value in model.headers.values() for name in _REFERENCE.findall(value)]
    return [key_env, *named] if key_env else named


class Scrubber:
    """Hides secrets, whether they come back as they are, JSON-escaped or percent-encoded."""

    def __init__(self, secrets: Iterable[str], written: Collection[str]) -> None:
        longest_first = sorted(set(filter(None, secrets)), key=len, reverse=True)
        self._distinct = [
            re.compile("".join(map(_any_spelling, secret)))
            for secret in longest_first
            if not _ORDINARY.fullmatch(secret)
        ]
        self._ordinary = {
            secret: re.compile(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])")
            for secret in longest_first
            if _ORDINARY.fullmatch(secret) and len(secret) > 3
        }
        self._private = [
            s for s in self._ordinary if s not in written and s.lower() not in _DUMMIES.split()
        ]

    def reply(self, text: str, request: Request) -> str:
        """Redact a model's reply, which is graded.

        A model is never shown a key. So a word that the request holds is the model's own, and may
        be the answer, while any other may be the server's echo.
        """
        text = self._without_distinct(text)
        for secret in self._private:
            if secret in text and not _holds(request, secret):
                text = self._ordinary[secret].sub(_HIDDEN, text)
        return text

    def error(self, text: str) -> str:
        text = self._without_distinct(text)
        for pattern in self._ordinary.values():
            text = pattern.sub(_HIDDEN, text)
        return text

    def _without_distinct(self, text: str) -> str:
        for pattern in self._distinct:
            text = pattern.sub(_HIDDEN, text)
        return text


def _holds(request: Request, word: str) -> bool:
    texts = [*(message.content for message in request.messages), repr(request.tools)]
    alone = re.compile(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", re.I)
    return any(map(alone.search, texts))


def _any_spelling(char: str) -> str:
    if char.isalnum():
        return rf"(?:{char}|\\{{1,4}}u(?i:{ord(char):04x}))"
    return rf"(?:\\{{0,7}}{re.escape(char)}|(?i:\\{{1,4}}u{ord(char):04x}|%{ord(char):02x}))"
