"""HTTP POST to one URL, concurrently, with the environment's proxy and CAs."""

import asyncio
import os
import ssl
import urllib.request
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import httpx

from context_rot.core.errors import MeasureError

# Far above any reply; it stops a wrong URL from filling the memory.
_LARGEST_BODY = 16_000_000


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


@dataclass(frozen=True)
class Failure:
    """A network failure. It is a value, since httpx's exceptions hold the request's key."""

    cause: str
    remedy: str = ""
    sent: bool = True
    permanent: bool = False


class Transport:
    """A connection pool, as a stack of httpx transports with one connection each.

    One shared pool looks over all its connections at every step of every request, which takes
    most of the CPU with hundreds in flight. Going without httpx's client also means no redirects,
    no cookies, and no reference cycle to keep a large body alive.
    """

    def __init__(
        self, url: str, headers: Mapping[str, str], ca_bundle: str | None, env: Mapping[str, str]
    ) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise MeasureError(f"`base_url` cannot be used ({error}). Correct it.") from None
        self.host = self._url.netloc.decode()
        self._headers = httpx.Headers(headers)
        trusted = ca_bundle or env.get("SSL_CERT_FILE") or env.get("SSL_CERT_DIR") or None
        self._proxy = _proxy_for(self._url, env, trusted)
        # Left to itself httpx would load every CA for each connection, even for plain HTTP.
        secure = self._url.scheme == "https"
        self._tls = _tls(trusted) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._all: list[httpx.AsyncHTTPTransport] = []
        self._idle: list[httpx.AsyncHTTPTransport] = []

    @property
    def secrets(self) -> list[str]:
        """The proxy's password, as written and as sent."""
        if not (self._proxy and self._proxy.auth):
            return []
        return [self._proxy.auth[1], b64encode(":".join(self._proxy.auth).encode()).decode()]

    async def post(
        self, body: bytes, headers: Mapping[str, str], deadline: float
    ) -> Response | Failure:
        """`deadline` is on the event loop's clock."""
        if not self._idle:
            self._all.append(httpx.AsyncHTTPTransport(verify=self._tls, proxy=self._proxy))
            self._idle.append(self._all[-1])
        connection = self._idle.pop()
        try:
            async with asyncio.timeout_at(deadline):
                return await self._exchange(connection, body, headers)
        except TimeoutError:
            return Failure("no whole reply came in time", "If it needs longer, raise `timeout`.")
        except (httpx.HTTPError, OSError) as error:
            return _failure(error)
        finally:
            self._idle.append(connection)

    async def _exchange(
        self, connection: httpx.AsyncHTTPTransport, body: bytes, headers: Mapping[str, str]
    ) -> Response | Failure:
        request = httpx.Request("POST", self._url, headers=self._headers, content=body)
        request.headers.update(headers)
        response = await connection.handle_async_request(request)
        received = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > _LARGEST_BODY:
                    return Failure("the response is far too large", "Check `base_url`.")
        finally:
            await response.aclose()
        return Response(
            response.status_code, response.headers, received.decode("utf-8-sig", "replace")
        )

    async def close(self) -> None:
        for connection in self._all:
            await connection.aclose()


def _failure(error: Exception) -> Failure:
    cause = str(error) or type(error).__name__
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        remedy = "If a private CA signed it, name that CA's file in `ca_bundle` or SSL_CERT_FILE."
        return Failure(f"its certificate is not trusted ({cause})", remedy, False, permanent=True)
    if isinstance(error, httpx.ProxyError):
        remedy = "Check HTTPS_PROXY, its login, and NO_PROXY."
        return Failure(f"the proxy answered {cause}", remedy, False, cause[:3] in ("403", "407"))
    if isinstance(error, httpx.ConnectError):
        remedy = "Check `base_url`, any proxy, and that the server is running."
        return Failure(f"could not connect ({cause})", remedy, sent=False)
    return Failure(f"the connection broke ({cause})")


@cache
def _tls(trusted: str | None) -> ssl.SSLContext:
    if trusted is None:
        return httpx.create_ssl_context(trust_env=False)
    try:
        if os.path.isdir(trusted):
            return ssl.create_default_context(capath=trusted)
        return ssl.create_default_context(cafile=trusted)
    except OSError as error:
        raise MeasureError(
            f"{trusted}: cannot read CA certificates ({error.strerror}). "
            "Point `ca_bundle` or SSL_CERT_FILE at a PEM file."
        ) from None


def _proxy_for(url: httpx.URL, env: Mapping[str, str], trusted: str | None) -> httpx.Proxy | None:
    def setting(name: str) -> str:
        return env.get(f"{name}_proxy", env.get(f"{name.upper()}_PROXY", "")).strip()

    address = setting(url.scheme) or setting("all")
    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    hosts = (url.host, url.netloc.decode())
    if not address or any(bypass(host, {"no": setting("no")}) for host in hosts):
        return None
    try:
        proxy = httpx.URL(address if "://" in address else f"http://{address}")
    except httpx.InvalidURL:
        proxy = httpx.URL()
    if proxy.scheme not in ("http", "https"):
        raise MeasureError(
            "The proxy in the environment is not an HTTP or HTTPS address. Correct "
            f"{url.scheme.upper()}_PROXY or ALL_PROXY, or add {url.host} to NO_PROXY."
        )
    return httpx.Proxy(proxy, ssl_context=_tls(trusted) if proxy.scheme == "https" else None)
