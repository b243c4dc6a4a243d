"""The least that the job can cost: read each request, send it, and look at the reply.

python bare_loop.py BASE_URL CONCURRENCY EXPECTED FILE...
"""

import asyncio
import json
import sys
from pathlib import Path

import httpx


async def main(base_url: str, concurrency: str, expected: str, *files: str) -> None:
    waiting = iter(files)

    async def work(client: httpx.AsyncClient) -> None:
        for file in waiting:
            body = {"model": "simulated", "messages": json.loads(Path(file).read_bytes())}
            response = await client.post("/chat/completions", json=body)
            assert expected in response.json()["choices"][0]["message"]["content"]

    async with httpx.AsyncClient(base_url=base_url, timeout=None) as client:
        await asyncio.gather(*(work(client) for _ in range(int(concurrency))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
