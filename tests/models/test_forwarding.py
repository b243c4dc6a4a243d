"""An application's own requests, through the caller, to simulated vendors."""

import asyncio
from dataclasses import replace

import pytest

from context_rot.config.model import Model, Price
from context_rot.config.settings import Budget
from context_rot.core.chat import Message, RawRequest, Reply, Request, Usage
from context_rot.core.errors import CapReachedError, MeasureError
from context_rot.core.hashing import digest
from context_rot.models import Cap, ReplyCache, cap_for, pricing, reply_key
from context_rot.models.forwarding import listed_model, route
from tests.models.harness import ask_all, caller, completion, limit_of, run
from tests.support.server import Answer, Server
from tests.support.vendors import KEY, VENDORS, Said

VENDOR_OF = {
    "chat": "openai-chat",
    "responses": "openai",
    "anthropic": "anthropic",
    "gemini": "gemini",
}
NAMES = {
    "chat": "gpt-4o-mini",
    "responses": "gpt-5.4",
    "anthropic": "claude-sonnet-5",
    "gemini": "gemini-2.5-flash",
}


def written(api, text="Hello", name=None, headers=None, **settings):
    name, turn = name or NAMES[api], {"role": "user", "content": text}
    body = {
        "chat": {"model": name, "messages": [turn], "user": "u1"},
        "responses": {"model": name, "input": [turn], "store": True},
        "anthropic": {
            "model": name,
            "max_tokens": 300,
            "messages": [{"role": "user", "content": [{"type": "text", "text": text}]}],
        },
        "gemini": {"contents": [{"role": "user", "parts": [{"text": text}]}]},
    }.get(api, {}) | settings
    raw = RawRequest(api, name, body, digest(body), headers or {})
    return Request((Message("user", text),), raw=raw)


def entry(vendor, url, **changes):
    return VENDORS[vendor].model(url, **{"name": "", **changes})


def forward(vendor, url, *requests, settings=None, **options):
    model = route([entry(vendor, url, **(settings or {}))], requests[0].raw)
    return ask_all(model, requests, env=VENDORS[vendor].env, **options)


@pytest.mark.parametrize("api", VENDOR_OF)
def test_a_request_arrives_as_written_and_is_priced_by_its_name(api, tmp_path):
    vendor, request = VENDOR_OF[api], written(api, unknown_setting={"a": [1]})
    options = {"cache": ReplyCache(tmp_path), "cap": Cap(10)}
    with VENDORS[vendor].serve(lambda asked: Said("4821", usage=Usage(12, 9))) as server:
        (reply,), spend = forward(vendor, server.url, request, **options)
        (again,), _ = forward(vendor, server.url, request, **options)
    assert [call.json for call in server.calls] == [request.raw.body]
    assert (reply.text, reply.raw.status) == ("4821", 200)
    assert reply.raw.body == VENDORS[vendor].reply(Said("4821"), Usage(12, 9))
    assert again.raw == reply.raw
    assert spend.usd == pricing(Model(VENDORS[vendor].provider, NAMES[api])).usd(Usage(12, 9)) > 0


def test_streaming_and_the_applications_own_key_stay_behind():
    headers = {"X-Api-Key": "dummy", "Cookie": "a=b", "Anthropic-Beta": "context-1m"}
    request = written("anthropic", headers=headers, stream=True)
    with VENDORS["anthropic"].serve(lambda asked: f"It is {KEY}") as server:
        (reply,), _ = forward("anthropic", server.url, request)
    (call,) = server.calls
    assert "stream" not in call.json
    assert "cookie" not in call.headers
    assert (call.headers["x-api-key"], call.headers["anthropic-beta"]) == (KEY, "context-1m")
    assert KEY not in str(reply.raw.body)


def test_a_request_that_the_vendor_rejects_is_not_repaired():
    request = written("chat", messages=[{"role": "assistant", "content": "Hi"}])
    rejection = Answer({"error": {"message": "roles must alternate"}}, 400)
    with Server(lambda call: rejection) as server:
        (reply,), _ = forward("openai-compatible", server.url, request)
    assert (reply.stop, reply.raw.status, reply.raw.body) == ("error", 400, rejection.body)
    assert len(server.calls) == 1


@pytest.mark.parametrize("api", VENDOR_OF)
def test_failures_are_retried_and_overflow_and_truncation_are_noticed(api):
    vendor = VENDORS[VENDOR_OF[api]]
    faults = ["server_error", "retry_seconds", "overflow", "silent_truncation"]
    requests = [written(api, f"{n}" + " word" * 8_000) for n in range(2)]
    with vendor.serve(lambda asked: vendor.fault(faults.pop(0))) as server:
        replies, _ = forward(VENDOR_OF[api], server.url, *requests, concurrency=1)
    assert [(r.stop, r.raw and r.raw.status) for r in replies] == [
        ("overflow", 400),
        ("error", None),
    ]


def test_truncation_that_the_application_asks_for_is_its_own():
    request = written("responses", "word " * 8_000, truncation="auto")
    with VENDORS["openai"].serve(lambda asked: Said("No idea", usage=Usage(2_048, 3))) as server:
        (reply,), _ = forward("openai", server.url, request)
    assert (reply.stop, reply.usage.input) == ("done", 2_048)


@pytest.mark.parametrize("api", VENDOR_OF)
def test_a_tight_cap_adds_a_limit_in_the_apis_own_spelling(api):
    with VENDORS[VENDOR_OF[api]].serve() as server:
        request = written(api)
        (reply,), _ = forward(VENDOR_OF[api], server.url, request, cap=Cap(tokens=3_000))
    body = server.calls[0].json
    limit = {
        "chat": lambda: body["max_completion_tokens"],
        "responses": lambda: body["max_output_tokens"],
        "anthropic": lambda: body["max_tokens"],
        "gemini": lambda: body["generationConfig"]["maxOutputTokens"],
    }[api]()
    assert reply.stop == "done"
    assert limit == 300 if api == "anthropic" else 256 <= limit < 3_000
    assert request == written(api)


def test_each_of_several_choices_counts_against_the_cap():
    request = written("chat", max_tokens=1_000, n=8)
    (result,), _ = forward("openai-chat", "http://127.0.0.1:1", request, cap=Cap(tokens=5_000))
    assert isinstance(result, CapReachedError)


def test_only_names_with_no_price_are_capped_in_tokens():
    async def main(url):
        models = [entry("openai-chat", url)]
        cap = replace(cap_for(Budget(), models), tokens=5_000)
        async with caller(cap=cap, env=VENDORS["openai"].env) as calls:
            for name in ("gpt-4o-mini", "our-own-model"):
                requests = [written("chat", f"{n} " * 1_000, name, max_tokens=9) for n in range(9)]
                asks = [calls.ask(route(models, r.raw), r) for r in requests]
                results = await asyncio.gather(*asks, return_exceptions=True)
                answered.append(sum(isinstance(result, Reply) for result in results))

    answered = []
    with Server(lambda call: completion("x", (1_010, 1))) as server:
        run(main(server.url))
    assert answered == [9, 4]


def test_the_applications_tier_and_cache_lifetime_are_priced():
    def usd(request, usage):
        return pricing(listed_model(request.raw)).usd(usage)

    read, write = Usage(1_000), Usage(1_000, cache_write=1_000)
    priority = written("responses", service_tier="priority")
    assert usd(priority, read) == pytest.approx(2 * usd(written("responses"), read))
    hour = written("anthropic", cache_control={"type": "ephemeral", "ttl": "1h"})
    assert usd(hour, write) == pytest.approx(2 * usd(hour, read))


def test_a_name_overrides_the_applications_and_keeps_the_rest():
    request = written("chat", response_format={"type": "json_object"})
    with VENDORS["openai-compatible"].serve() as server:
        forward("openai-compatible", server.url, request, settings={"name": "small"})
    assert server.calls[0].json == {**request.raw.body, "model": "small"}


@pytest.mark.parametrize("api", ["responses", "anthropic", "gemini"])
def test_a_named_model_stands_in_for_another_api(api):
    limits = {"max_output_tokens": 300, "generationConfig": {"maxOutputTokens": 300}}
    with VENDORS["openai-compatible"].serve(lambda asked: asked.question) as server:
        request = written(api, "Echo", **limits)
        (reply,), _ = forward("openai-compatible", server.url, request, settings={"name": "small"})
    assert (reply.text, reply.raw, limit_of(server.calls[0])) == ("Echo", None, 300)


@pytest.mark.parametrize(
    ("api", "name", "provider"),
    [
        ("chat", "gpt-4o", "openai"),
        ("chat", "anthropic/claude-sonnet-5", "openrouter"),
        ("chat", "qwen3", "openai-compatible"),
        ("anthropic", "claude-sonnet-5", "anthropic"),
        ("gemini", "gemini-2.5-flash", "gemini"),
    ],
)
def test_a_list_gives_one_entry_for_each_vendor(api, name, provider):
    names = ("openrouter", "openai-compatible", "openai", "anthropic", "gemini")
    models = [entry(vendor, "http://127.0.0.1:1") for vendor in names]
    for order in (models, models[::-1]):
        routed = route(order, written(api, name=name).raw)
        assert (routed.provider, routed.name) == (provider, name)


def test_an_api_that_no_entry_serves_names_the_entry_to_add():
    with pytest.raises(MeasureError, match="`provider: gemini`"):
        route([Model("openai", "")], written("gemini").raw)
    assert route([Model("local", "m")], written("embeddings", name="e").raw) is None


VECTOR = {"values": [0.25, -1.0]}


@pytest.mark.parametrize(
    ("api", "vendor", "name", "path", "answer"),
    [
        ("embeddings", "openai", "text-embedding-3-small", "/v1/embeddings", {"data": [VECTOR]}),
        (
            "gemini_embed",
            "gemini",
            "models/gemini-embedding-001",
            "/v1beta/models/gemini-embedding-001:embedContent",
            {"embedding": VECTOR},
        ),
        (
            "gemini_batch_embed",
            "gemini",
            "gemini-embedding-001",
            "/v1beta/models/gemini-embedding-001:batchEmbedContents",
            {"embeddings": [VECTOR]},
        ),
    ],
)
def test_embeddings_keep_their_own_name_and_price(api, vendor, name, path, answer, tmp_path):
    request, warnings = written(api, "word " * 1_000, name, input="word " * 1_000), []
    chat = {"name": "a-chat-model", "price": Price(1_000, 1_000)}
    with Server(lambda call: Answer(answer)) as server:
        model = route([entry(vendor, server.url, **chat)], request.raw)
        # A baseline holds no vectors, so its record cannot answer.
        options = {"recorded": {reply_key(model, request): Reply()}, "warn": warnings.append}
        options |= {"cache": ReplyCache(tmp_path), "cap": Cap(0.001), "env": VENDORS[vendor].env}
        (reply,), spend = ask_all(model, [request], **options)
        (again,), _ = ask_all(model, [request], **options)
    assert [call.path for call in server.calls] == [path]
    assert reply.raw.body == again.raw.body == answer
    assert 0 < spend.usd < 0.001
    assert warnings == []


def test_the_digest_alone_decides_whether_a_request_is_asked_again():
    first, second = written("chat", "It is 10:01."), written("chat", "It is 10:02.")
    second = replace(second, raw=replace(second.raw, digest=first.raw.digest))
    with VENDORS["openai-chat"].serve() as server:
        forward("openai-chat", server.url, first, second, written("chat", "Other"))
    assert len(server.calls) == 2
