"""A simulated chat server's answers, and a short way to ask through a `Caller`."""

import asyncio
import threading
from contextlib import contextmanager

from context_rot.config.model import Model, Price
from context_rot.core.chat import Message, Request
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.models import Cap
from context_rot.models.caller import Caller
from context_rot.models.retries import RetryPolicy
from tests.support.server import Answer

count = Tokenizer("estimate", estimate_tokens).request
PRICE = Price(input=1.0, output=4.0)
QUICK = RetryPolicy(first_delay=0.001)


def question(name, words=0):
    return Request((Message("user", f"{name}" + " word" * words),))


def questions(how_many, words=0):
    return [question(f"q{index}", words) for index in range(how_many)]


def text_of(call):
    return call.json["messages"][-1]["content"]


def name_of(call):
    return text_of(call).split()[0]


def limit_of(call):
    return call.json.get("max_tokens", call.json.get("max_completion_tokens"))


def completion(text, usage, finish="stop"):
    message = {"role": "assistant", "content": text}
    body = {"model": "simulated", "choices": [{"message": message, "finish_reason": finish}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Answer(body)


def echo(call):
    return completion(f"about {name_of(call)}", (estimate_tokens(text_of(call)) + 7, 5))


def failure(status, message="it broke", headers=None):
    return Answer({"error": {"message": message}}, status, headers or {})


OVERFLOW = failure(400, "This model's maximum context length is 4096 tokens.")


def model_at(url, name="simulated", **settings):
    return Model("openai-compatible", name, **{"base_url": f"{url}/v1", "price": PRICE, **settings})


def caller(**options):
    usual = {"count": count, "cap": Cap(), "concurrency": 4, "env": {}, "retry_policy": QUICK}
    return Caller(**{**usual, "warn": lambda text: None, **options})


def run(coroutine):
    """A deadlock fails the test instead of hanging it."""
    return asyncio.run(asyncio.wait_for(coroutine, 60))


def ask_all(model, requests, **options):
    """Each request's reply or exception, and the spend."""

    async def main():
        async with caller(**options) as calls:
            asks = [calls.ask(model, request) for request in requests]
            results = await asyncio.gather(*asks, return_exceptions=True)
        return results, calls.spend

    return run(main())


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


class Crowd:
    """Counts the requests that a server is handling at once."""

    def __init__(self):
        self.now = 0
        self._lock = threading.Lock()

    @contextmanager
    def enter(self):
        with self._lock:
            self.now += 1
            size = self.now
        try:
            yield size
        finally:
            with self._lock:
                self.now -= 1
