"""A JSON client for GitHub's and GitLab's REST APIs, with retries and paging."""

import ssl
import time
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import count
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt
from tenacity.wait import wait_exponential

from context_rot.core.errors import MeasureError
from context_rot.core.untyped_json import dig

_ATTEMPTS = 4
_FIRST_WAIT = 1.0
_LONGEST_WAIT = 120.0
"""Seconds. An hourly limit is not worth holding a runner for."""


class ApiError(MeasureError):
    """A failed API call. `status` is 0 when no usable answer came."""

    status = 0
    throttled = False
    retry_after: float | None = None

    @property
    def refused(self) -> bool:
        """Whether the token lacks permission. Hosts answer 404 for what it may not see."""
        return self.status in (401, 403, 404) and not self.throttled

    @property
    def may_have_applied(self) -> bool:
        """Whether the request may have taken effect despite the error."""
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
        retrying = Retrying(
            retry=retry_if_exception(partial(_is_retryable, method)),
            wait=_wait,
            stop=stop_after_attempt(_ATTEMPTS),
            reraise=True,
        )
        url = path if "://" in path else self._url + path
        return retrying(self._send_once, method, url, json=body, params=params or None)

    def _send_once(self, method: str, url: str, **content: Any) -> httpx.Response:
        try:
            with httpx.Client(headers=self._headers, timeout=30, verify=_ssl_context()) as client:
                response = client.request(method, url, **content)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as failure:
            # Not its text, which may quote the header that holds the token.
            raise ApiError(f"{method} {url} got no answer ({type(failure).__name__})") from None
        if not response.is_success:
            raise _failure(response)
        return response


def _is_retryable(method: str, error: BaseException) -> bool:
    if not isinstance(error, ApiError) or (error.retry_after or 0) > _LONGEST_WAIT:
        return False
    # Repeating a POST that may have worked would leave two comments.
    return error.throttled or (error.may_have_applied and method != "POST")


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return wait_exponential(_FIRST_WAIT)(state) if asked is None else float(asked)


@cache
def _ssl_context() -> ssl.SSLContext:
    """A shared SSL context: loading the certificates takes longer than a request does."""
    return httpx.create_ssl_context()


def _json(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise ApiError(f"{_request_line(response)} did not answer with JSON") from None


def _request_line(response: httpx.Response) -> str:
    return f"{response.request.method} {response.request.url.path}"


def _failure(response: httpx.Response) -> ApiError:
    try:
        said = str(response.json()["message"])[:200]
    except (ValueError, LookupError, TypeError):
        said = response.reason_phrase
    status = response.status_code
    error = ApiError(f"{_request_line(response)} answered {status}: {said}")
    error.status = status
    error.throttled = status == 429 or (
        status == 403 and ("retry-after" in response.headers or "rate limit" in said.lower())
    )
    error.retry_after = _retry_after(response.headers, 60.0 if error.throttled else None)
    return error


def _retry_after(headers: httpx.Headers, otherwise: float | None) -> float | None:
    """The seconds that the host asks the client to wait."""
    try:
        if "retry-after" in headers:
            return max(0.0, float(headers["retry-after"]))
        if headers.get("x-ratelimit-remaining") == "0":
            return max(0.0, float(headers["x-ratelimit-reset"]) + 1 - time.time())
    except (ValueError, KeyError):
        pass
    return otherwise


def text_at(data: Any, *keys: str) -> str:
    """A nested value as text; empty for `null`, as for a deleted user, fork or label."""
    found = dig(data, *keys)
    return "" if found is None else str(found)
