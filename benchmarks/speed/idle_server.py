"""The least that a request check can cost: the same turns against a server that does nothing.

python idle_server.py TURNS_FILE APPLICATION_COMMAND...
"""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class DoNothing(BaseHTTPRequestHandler):
    """Reads a request without parsing it, and sends the reply that is due."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": self.server.reply}
        body = json.dumps({"choices": [{"index": 0, "message": message}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def play_one_side(turns, command):
    with ThreadingHTTPServer(("127.0.0.1", 0), DoNothing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        env = os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=env, **pipes) as app:
            for session, text, reply in turns:
                server.reply = reply
                print(json.dumps({"session": session, "text": text}), file=app.stdin, flush=True)
                assert json.loads(app.stdout.readline())["text"] == reply
        server.shutdown()


def main(turns_file, *command):
    turns = json.loads(Path(turns_file).read_bytes())
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda side: play_one_side(turns, command), ("base", "head")))


if __name__ == "__main__":
    main(*sys.argv[1:])
