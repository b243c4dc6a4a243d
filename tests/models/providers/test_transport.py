import asyncio
import datetime
import gc
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
import time
import tracemalloc
from base64 import b64encode
from contextlib import contextmanager, suppress

import pytest

from context_rot.config.model import Model
from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError, TransientError
from context_rot.models.providers import connect
from tests.models.providers.support import HELLO, send, user
from tests.support.server import DROP, Answer, Server

HI = Answer({"choices": [{"message": {"content": "Hi"}}]})


def model(url, **settings):
    return Model("openai-compatible", "m", url, **settings)


@contextmanager
def raw_server(handle):
    """Gives `handle` each connection and the first bytes read from it."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self.request, self.request.recv(65536))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture
def secure(tmp_path):
    """An HTTPS server, and the file of the certificate that it signed itself."""
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(forms.Encoding.PEM))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    server = Server(lambda call: HI)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http", "https")
    with server:
        yield server, str(tmp_path / "ca.pem")


def test_a_private_ca_is_trusted_only_when_named(secure):
    server, ca = secure
    assert send(model(server.url, ca_bundle=ca), {}).text == "Hi"
    assert send(model(server.url), {"SSL_CERT_FILE": ca}).text == "Hi"
    with pytest.raises(MeasureError, match=r"not trusted.*`ca_bundle`"):
        send(model(server.url), {})
    with pytest.raises(MeasureError, match="cannot read CA certificates"):
        send(model(server.url, ca_bundle=ca + ".absent"), {})


def test_https_is_tunnelled_through_the_proxy(secure):
    server, ca = secure
    greetings = []

    def tunnel(client, greeting):
        greetings.append(greeting)
        with socket.create_connection(server.server_address) as upstream:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                source = select.select([client, upstream], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (upstream if source is client else client).sendall(data)

    with raw_server(tunnel) as proxy:
        env = {"HTTPS_PROXY": proxy.replace("//", "//me:pa%40ss@")}
        assert send(model(server.url, ca_bundle=ca), env).text == "Hi"
    assert greetings[0].startswith(b"CONNECT 127.0.0.1:")
    assert b64encode(b"me:pa@ss") in greetings[0]


def test_a_proxy_that_wants_a_login_stops_the_run(secure):
    refusal = b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n"
    with (
        raw_server(lambda client, _: client.sendall(refusal)) as proxy,
        pytest.raises(MeasureError, match="HTTPS_PROXY"),
    ):
        send(model(secure[0].url), {"https_proxy": proxy})


def test_http_goes_through_the_proxy_unless_it_is_exempt():
    with Server(lambda call: HI) as server, Server(lambda call: HI) as proxy:
        send(model(server.url), {"http_proxy": proxy.url.removeprefix("http://")})
        send(model(server.url), {"ALL_PROXY": proxy.url, "NO_PROXY": "a.example, 127.0.0.1"})
        send(model(server.url), {"HTTP_PROXY": proxy.url, "no_proxy": "*"})
        with pytest.raises(MeasureError, match="not an HTTP or HTTPS address"):
            send(model(server.url), {"ALL_PROXY": proxy.url.replace("http", "socks5")})
    assert [call.path for call in proxy.calls] == [f"{server.url}/chat/completions"]
    assert len(server.calls) == 2


def test_a_redirect_is_not_followed():
    with (
        Server(lambda call: HI) as other,
        Server(lambda call: Answer("", 307, {"Location": other.url})) as server,
        pytest.raises(MeasureError, match="Redirects"),
    ):
        send(model(server.url), {})
    assert other.calls == []


def test_the_deadline_covers_a_trickling_body():
    def trickle(client, _):
        client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
        while True:
            client.sendall(b" ")
            time.sleep(0.01)

    with raw_server(trickle) as url, pytest.raises(TransientError, match="raise `timeout`"):
        send(model(url, timeout=0.2), {})


def test_an_endless_body_is_abandoned():
    def flood(client, _):
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            client.sendall(b" " * 1_000_000)

    with raw_server(flood) as url, pytest.raises(TransientError, match="too large"):
        send(model(url), {})


def test_a_refused_connection_was_not_billed():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TransientError, match="could not connect") as caught:
            send(model(f"http://127.0.0.1:{deaf.getsockname()[1]}"), {})
    assert not caught.value.maybe_billed


def test_hundreds_are_in_flight_at_once_and_connections_are_reused():
    everyone, threads = threading.Barrier(300), set()

    def respond(call):
        threads.add(threading.current_thread())
        everyone.wait(30)
        return HI

    async def two_waves(url):
        provider = connect(model(url), {})
        for _ in range(2):
            await asyncio.gather(*(provider.send(HELLO) for _ in range(300)))
        await provider.close()

    with Server(respond) as server:
        asyncio.run(two_waves(server.url))
    assert len(server.calls) == 600
    assert len(threads) < 600


def test_a_provider_works_after_a_cancelled_request():
    async def run(server):
        provider = connect(model(server.url), {})
        first = asyncio.create_task(provider.send(HELLO))
        while not server.calls:
            await asyncio.sleep(0.005)
        first.cancel()
        with pytest.raises(asyncio.CancelledError):
            await first
        reply = await provider.send(HELLO)
        await provider.close()
        return reply

    with Server(
        lambda call: HI if len(server.calls) > 1 else server.stopping.wait() and DROP
    ) as server:
        assert asyncio.run(run(server)).text == "Hi"


@pytest.mark.parametrize("answer", [HI, Answer("", 500), DROP], ids=["reply", "error", "dropped"])
def test_a_large_body_is_freed_without_the_garbage_collector(answer):
    async def held_after_five(url):
        provider, errors = connect(model(url), {}), []
        request = Request((user("x" * 1_000_000),))
        tracemalloc.start()
        for _ in range(5):
            try:
                await provider.send(request)
            except TransientError as error:
                errors.append(error)
        ours = [tracemalloc.Filter(True, "*/context_rot/models/providers/*")]
        held = sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(ours).traces)
        await provider.close()
        return held

    gc.disable()
    try:
        with Server(lambda call: answer, keep_calls=False) as server:
            assert asyncio.run(held_after_five(server.url)) < 1_000_000
    finally:
        tracemalloc.stop()
        gc.enable()
