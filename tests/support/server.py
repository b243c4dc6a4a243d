"""A real HTTP server on loopback whose behaviour is one function."""

import json
import threading
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    method: str
    path: str
    headers: dict  # names in lower case
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    body: object = None  # bytes and text go as they are; anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


DROP = object()  # close the connection without a word
HANG = object()  # say nothing until the server stops


class Server(ThreadingHTTPServer):
    """`with Server(respond) as server:` serves `respond(call) -> Answer` at `server.url`."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, respond, *, keep_calls=True, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.calls = []
        self.keep_calls = keep_calls
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # the client gave up, which tests make it do

    def _serve(self):
        size = int(self.headers.get("content-length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, self.path, headers, self.rfile.read(size))
        if len(call.body) < size:
            raise ConnectionError
        if self.server.keep_calls:
            self.server.calls.append(call)
        answer = self.server.respond(call)
        if answer is HANG:
            self.server.stopping.wait()
        if answer is HANG or answer is DROP:
            raise ConnectionError
        body = answer.body if isinstance(answer.body, bytes | str) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *args):
        pass
