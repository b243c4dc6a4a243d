"""The keys under `model`, with its price. A field's docstring is its entry in the reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

from pydantic import (
    ValidateAs,
)

from context_rot.core.fields import (
    DiskPath,
    Internal,
    Name,
    Number,
    Scalar,
    Text,
    Tokens,
    schema,
)
from context_rot.core.hashing import digest


@dataclass(frozen=True)
class _Rates:
    # pydantic does not read the docstrings of inherited fields.
    input: Annotated[Number, schema(description="USD per million input tokens.")]
    output: Annotated[Number, schema(description="USD per million output tokens.")]
    cached_input: Annotated[
        Number | None, schema(description="For cached tokens read; default: as `input`.")
    ] = None
    cache_write: Annotated[
        Number | None, schema(description="For tokens written to the cache; default: as `input`.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class _Tier(_Rates):
    tokens: Tokens
    """Applies to larger requests."""


def _by_size(tiers: list[_Tier]) -> tuple[tuple[int, "Price"], ...]:
    ascending = sorted(tiers, key=lambda tier: tier.tokens)
    return tuple(
        (t.tokens, Price(t.input, t.output, t.cached_input, t.cache_write)) for t in ascending
    )


@dataclass(frozen=True)
class Price(_Rates):
    above: Annotated[tuple[tuple[int, "Price"], ...], ValidateAs(list[_Tier], _by_size)] = ()
    """Long-context tiers. Each reprices the whole request."""


@dataclass(frozen=True)
class Model:
    provider: Annotated[str, schema(registry="providers")]
    """Who serves the model."""
    name: Name = ""
    """The model's name there; on Azure, the deployment. In an `app` suite it is optional, and
    overrides the application's own."""
    base_url: Text | None = None
    """The endpoint, if not the provider's own."""
    api_key_env: Annotated[Text, schema(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    """The name of the environment variable that holds the key, never the key itself.
    Default: the vendor's usual one."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Request parameters, such as `max_tokens`. Sent only when set."""
    price: Price | None = None
    """Overrides the price table."""
    context_window: Tokens | None = None
    """Overrides the price table's window."""
    api: Annotated[str, schema(enum=["responses", "chat"])] | None = None
    """For `openai` and `azure`."""
    api_version: Text | None = None
    """For `azure` and `anthropic`."""
    region: Text | None = None
    """For `bedrock`."""
    headers: Mapping[str, Scalar] = field(default_factory=dict, repr=False)
    """Extra HTTP headers. Write a secret as `${VARIABLE}`."""
    ca_bundle: DiskPath | None = None
    """A PEM file of certificates to trust."""
    timeout: Number = 600.0
    """Seconds for one attempt."""
    config_dir: Internal[str] = field(default="", compare=False)
    """On this machine. A local model's `name` may be a folder, relative to it."""

    @cached_property
    def digest(self) -> str:
        """Identifies who answers and how. Keys, prices and timeouts change no reply."""
        where = (self.base_url, self.api, self.api_version, self.region)
        # A vendor's window is only described by the config; these two are given theirs by it.
        window = self.context_window if self.provider in ("local", "ollama") else None
        # A gateway may choose the model by a header.
        headers = [self.headers] if self.headers else []
        return digest(self.provider, self.name, where, self.params, window, *headers)

    @property
    def label(self) -> str:
        return f"{self.provider}/{self.name}" if self.name else self.provider


InheritingModel = Annotated[Model, schema(required=[])]
NO_MODEL = Model("", "")
"""The model of an `app` suite that runs only the request check."""
