"""The interfaces that a provider implements."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit

from context_rot.config.model import Model
from context_rot.core.chat import Api, Reply, Request
from context_rot.models.providers.params import user_limit

Json = dict[str, Any]

# Under a base URL that ends in `/v1`.
PATHS: dict[Api, str] = {
    "chat": "/chat/completions",
    "responses": "/responses",
    "embeddings": "/embeddings",
    "anthropic": "/messages",
}


class Provider(Protocol):
    async def send(self, request: Request) -> Reply:
        """Make one attempt, within the model's timeout.

        Raises `TransientError` when another attempt may succeed, and `MeasureError` when no
        request will. A failure of this request alone is a reply whose `stop` is `error`.
        No text that is returned or raised holds a secret.
        """

    async def close(self) -> None: ...


class Adapter(ABC):
    """Translates requests and replies to and from one vendor's HTTP API, with no I/O."""

    fallback_pattern = ""
    """Matches the rejections that `encode` has a fallback for."""
    url: str

    def __init__(self, model: Model) -> None:
        self.model = model

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def url_for(self, api: Api) -> str:
        """Where an application's request goes, for an API that the provider `serves`."""
        return self.url

    @abstractmethod
    def encode(self, request: Request, rejection: str) -> Json:
        """The body to post. `rejection` is what the server said of earlier forms, or empty."""

    @abstractmethod
    def decode(self, body: Json) -> Reply:
        """Read a successful response. One of the wrong shape may raise any lookup or type error."""


@dataclass(frozen=True)
class ProviderSpec:
    """A provider's entry in the registry."""

    open: Callable[[Model], Adapter | Provider]
    key_env: str | None = None
    """The vendor's usual variable. Without one, a key is needed only if the config names one."""
    price_id: str | None = None
    """The vendor's id in genai-prices."""
    self_hosted: bool = False
    limit: Callable[[Model], int | None] = user_limit
    problem: Callable[[Model], str | None] = lambda model: None
    serves: tuple[Api, ...] = ()
    """The APIs in which it takes an application's request as it is."""


def api_url(base: str, api: Api, query: str = "") -> str:
    """The URL of one API, from a base URL that may end with the path of any."""
    parts = urlsplit(base.strip())
    root = re.sub(f"({'|'.join(PATHS.values())})/*$", "", parts.path)
    return join_url(parts._replace(path=root).geturl(), PATHS[api], query)


def join_url(base: str, path: str, query: str = "") -> str:
    """Add `path` to a base URL that may already end with it, or carry a query."""
    parts = urlsplit(base.strip())
    return parts._replace(
        path=parts.path.rstrip("/").removesuffix(path) + path,
        query="&".join(filter(None, (parts.query, query))),
    ).geturl()
