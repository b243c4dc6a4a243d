"""What a provider's file declares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from context_rot.core.chat import Reply, Request
from context_rot.core.settings import Model
from context_rot.providers.base import Provider
from context_rot.providers.params import written_limit

Json = dict[str, Any]


class Wire(ABC):
    """One vendor's HTTP API, as a translation with no I/O."""

    url: str
    adapts_to: re.Pattern[str] | None = None
    """Matches the rejections that `encode` has a plainer form for."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def encode(self, request: Request, rejection: str) -> Json:
        """The body to post. `rejection` is what the server said of the first form, or empty."""

    @abstractmethod
    def decode(self, body: Json) -> Reply:
        """Read a successful response. One of the wrong shape may raise any lookup or type error."""


@dataclass(frozen=True)
class Spec:
    open: Callable[[Model], Wire | Provider]
    key_env: str | None = None
    """The vendor's usual variable. Without one, a key is needed only if the config names one."""
    price_id: str | None = None
    """The vendor's id in genai-prices."""
    self_hosted: bool = False
    limit: Callable[[Model], int | None] = written_limit
    problem: Callable[[Model], str | None] = lambda model: None


def join_url(base: str, path: str, query: str = "") -> str:
    """Add `path` to a base URL that may already end with it, or carry a query."""
    parts = urlsplit(base.strip())
    return parts._replace(
        path=parts.path.rstrip("/").removesuffix(path) + path,
        query="&".join(filter(None, (parts.query, query))),
    ).geturl()
