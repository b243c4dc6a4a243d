"""A patient JSON client for GitHub's and GitLab's REST APIs."""

import ssl
import time
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count
from typing import Any

import httpx

from context_rot.core.errors import MeasureError
from context_rot.core.loose import dig

_ATTEMPTS = 4
_FIRST_WAIT = 1.0
_LONGEST_WAIT = 120.0
"""Seconds. An hourly limit is not worth holding a runner for."""


class ApiError(MeasureError):
    """`status` is 0 when no usable answer came."""

    def __init__(self, message: str, status: int = 0, *, throttled: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.throttled = throttled

    @property
    def refused(self) -> bool:
        """The token may not do this. Hosts answer 404 for what it may not see."""
        return self.status in (401, 403, 404) and not self.throttled

    @property
    def unsure(self) -> bool:
        """The request may have taken effect all the same."""
        return self.status == 0 or self.status >= 500


class Api:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url = url.rstrip("/")
        self._headers = {"User-Agent": "context-rot", **headers}

    def call(self, method: str, path: str, body: object = None) -> Any:
        return _json(self._send(method, path, body, {}))

    def pages(self, path: str, **params: str) -> Iterator[Any]:
        # Counting pages, and not following the link, keeps the token on this host.
        for page in count(1):
            response = self._send("GET", path, None, {**params, "per_page": "100", "page": page})
            items = _json(response)
            if not isinstance(items, list):
                raise ApiError(f"GET {path} did not answer with a list")
            yield from items
            if not items or not ("next" in response.links or response.headers.get("x-next-page")):
                return

    def _send(
        self, method: str, path: str, body: object, params: Mapping[str, Any]
    ) -> httpx.Response:
        url = path if "://" in path else self._url + path
        for attempt in count(1):
            wait = _FIRST_WAIT * 2 ** (attempt - 1)
            try:
                with httpx.Client(headers=self._headers, timeout=30, verify=_trust()) as client:
                    response = client.request(method, url, json=body, params=params)
            except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as failure:
                # Not its text, which may quote the header that holds the token.
                error = ApiError(f"{method} {url} got no answer ({type(failure).__name__})")
            else:
                if response.is_success:
                    break
                error = _failure(response)
                wait = _hint(response.headers, 60.0 if error.throttled else wait)
            # Repeating a POST that may have worked would leave two comments.
            again = error.throttled or (error.unsure and method != "POST")
            if not again or attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
                raise error
            time.sleep(wait)
        return response


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificates takes longer than a request does."""
    return httpx.create_ssl_context()


def _json(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise ApiError(f"{_named(response)} did not answer with JSON") from None


def _named(response: httpx.Response) -> str:
    return f"{response.request.method} {response.request.url.path}"


def _failure(response: httpx.Response) -> ApiError:
    try:
        said = str(response.json()["message"])[:200]
    except (ValueError, LookupError, TypeError):
        said = response.reason_phrase
    status = response.status_code
    throttled = status == 429 or (
        status == 403 and ("retry-after" in response.headers or "rate limit" in said.lower())
    )
    return ApiError(f"{_named(response)} answered {status}: {said}", status, throttled=throttled)


def _hint(headers: httpx.Headers, otherwise: float) -> float:
    """How many seconds the host asks for."""
    try:
        if "retry-after" in headers:
            return max(0.0, float(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0":
            return max(0.0, float(headers["x-ratelimit-reset"]) + 1 - time.time())
    except (ValueError, KeyError):
        pass
    return otherwise


def text_at(data: Any, *keys: str) -> str:
    """Empty where the host gives `null`, as for a deleted user, fork or label."""
    found = dig(data, *keys)
    return "" if found is None else str(found)
