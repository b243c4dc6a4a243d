"""The least that the job can cost: read each request, send it, and look at the reply.

python bare_loop.py BASE_URL CONCURRENCY EXPECTED FILE...
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path


def main(base_url: str, concurrency: str, expected: str, *files: str) -> None:
    width = int(concurrency)

    def work(first: int) -> None:
        with closing(HTTPConnection(base_url.removeprefix("http://"))) as connection:
            for file in files[first::width]:
                body = {"model": "simulated", "messages": json.loads(Path(file).read_bytes())}
                connection.request("POST", "/chat/completions", json.dumps(body).encode())
                reply = json.load(connection.getresponse())
                assert expected in reply["choices"][0]["message"]["content"]

    with ThreadPoolExecutor(width) as pool:
        list(pool.map(work, range(width)))


if __name__ == "__main__":
    main(*sys.argv[1:])
