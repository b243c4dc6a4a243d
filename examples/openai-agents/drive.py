"""The driver: a line of JSON in for each user turn, and a line out for the reply."""

import asyncio
import json
import sys

from desk import reply


async def main():
    for turn in map(json.loads, sys.stdin):
        try:
            answer = {"text": await reply(turn["session"], turn["text"])}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps({"session": turn["session"], **answer}), flush=True)


asyncio.run(main())
