import asyncio

from context_rot.core.chat import Message, Request, Tool, ToolCall
from context_rot.models.providers import connect
from tests.support.vendors import VENDORS

HELLO = Request((Message("user", "Hello, what is my locker code?"),))
LOOKUP = Tool("lookup", "Finds a booking.", {"type": "object", "properties": {"id": {}}})


def user(text):
    return Message("user", text)


def assistant(text="", *calls):
    return Message("assistant", text, calls)


def system(text):
    return Message("system", text)


def result(text):
    return Message("tool", text, call_id="same id!")


def call(arguments='{"id": 7}', name="lookup"):
    return ToolCall("same id!", name, arguments)


def send_all(model, env, requests):
    async def run():
        provider = connect(model, env)
        try:
            return [await provider.send(request) for request in requests]
        finally:
            await provider.close()

    return asyncio.run(run())


def send(model, env, request=HELLO):
    return send_all(model, env, [request])[0]


def ask(vendor, answer, request=HELLO, **settings):
    """The reply, when the vendor answers with `answer`."""
    vendor = VENDORS[vendor]
    with vendor.serve(lambda asked: answer) as server:
        return send(vendor.model(server.url, **settings), vendor.env, request)


def received(vendor, *requests, **settings):
    """What the vendor made of each request, having accepted them all."""
    vendor, seen = VENDORS[vendor], []
    with vendor.serve(lambda asked: seen.append(asked) or "OK") as server:
        replies = send_all(vendor.model(server.url, **settings), vendor.env, requests or [HELLO])
    assert server.rejected == []
    assert [reply.text for reply in replies] == ["OK"] * len(replies)
    return seen


def body_of(vendor, request=HELLO, **settings):
    return received(vendor, request, **settings)[0].body
