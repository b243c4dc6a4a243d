import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.chat import Message, Request
from context_rot.core.hashing import SeededRandom
from context_rot.core.tokens import estimate_tokens
from context_rot.models import ReplyCache
from tests.models.harness import ask_all, completion, model_at
from tests.support.server import Answer, Server

TEXTS = (
    "Wipe the shelf with a damp cloth, then dry it along the grain.",
    json.dumps({"order": 48213, "items": [{"sku": "A-17", "price": 12.5}]}),
    "Протрите полку влажной тканью.",
)
TOKENIZERS = {
    "ours": estimate_tokens,
    "efficient": lambda text: round(estimate_tokens(text) * 0.7),
    "costly": lambda text: round(estimate_tokens(text) * 1.35),
    "by bytes": lambda text: len(text.encode()) // 4,
}


def history(turns, seed=0, texts=TEXTS[:2]):
    dice = SeededRandom(seed, turns)
    roles = ("user", "assistant")
    return Request(tuple(Message(roles[n % 2], dice.pick(texts) * 2) for n in range(turns | 1)))


def server_that(count, keeps=1.0, adds=0, per_turn=4):
    def respond(call):
        sizes = [count(message["content"]) + per_turn for message in call.json["messages"]]
        kept = sizes[-round(len(sizes) * keeps) :] if sum(sizes) > 1_000 else sizes
        return completion("OK", (sum(kept) + adds, 1))

    return Server(respond)


@pytest.mark.parametrize("tokenizer", ["ours", "efficient", "costly"])
@pytest.mark.parametrize("adds", [0, 40])
def test_a_server_that_drops_30_percent_of_long_requests_is_noticed(tokenizer, adds, tmp_path):
    warnings, requests = [], [history(3), history(100), history(300)]
    with server_that(TOKENIZERS[tokenizer], 0.7, adds) as server:
        options = {"cache": ReplyCache(tmp_path), "warn": warnings.append, "concurrency": 1}
        replies, _ = ask_all(model_at(server.url), requests, **options)
        again, _ = ask_all(model_at(server.url), requests, **options)
    assert [reply.stop for reply in replies] == ["done", "error", "error"]
    assert [reply.stop for reply in again] == ["done", "error", "error"]
    assert "silently truncates" in warnings[0]


@pytest.mark.parametrize("tokenizer", ["ours", "efficient", "costly"])
@pytest.mark.parametrize("keeps", [0.85, 0.9])
def test_a_smaller_loss_is_shown_by_counting_the_halves(tokenizer, keeps):
    count = TOKENIZERS[tokenizer]
    requests = [history(300), history(100), history(3)]
    window = keeps * sum(count(message.text) + 4 for message in requests[0].messages)

    def respond(call):
        size = sum(count(message["content"]) + 4 for message in call.json["messages"])
        return completion("OK", (min(size, round(window)), 1))

    with Server(respond) as server:
        replies, _ = ask_all(model_at(server.url), requests, concurrency=1)
    assert [reply.stop for reply in replies] == ["error", "done", "done"]


@settings(max_examples=20)
@given(st.sampled_from(list(TOKENIZERS)), st.integers(0, 300), st.integers(0, 999))
def test_another_tokenizer_or_a_hidden_prompt_is_not_truncation(tokenizer, adds, seed):
    requests = [history(turns, seed, TEXTS[: 1 + (seed + turns) % 3]) for turns in (3, 40, 80, 201)]
    with server_that(TOKENIZERS[tokenizer], adds=adds) as server:
        replies, _ = ask_all(model_at(server.url), requests, concurrency=1)
    assert [reply.stop for reply in replies] == ["done"] * 4


def test_a_server_that_adds_less_to_each_short_turn_is_not_truncating():
    with server_that(estimate_tokens, per_turn=1) as server:
        (reply,), _ = ask_all(model_at(server.url), [history(500, texts=["Yes. ", "Go on "])])
    assert reply.stop == "done"


def test_an_efficient_tokenizer_costs_one_sample_and_no_more():
    with server_that(TOKENIZERS["efficient"]) as server:
        ask_all(model_at(server.url), [history(n) for n in range(50, 150, 10)], concurrency=1)
    assert len(server.calls) == 10 + 2


def test_truncation_is_not_blamed_on_the_assistant(project, model):
    def drop_the_start(call):
        messages = call.json["messages"]
        if len(call.body) < 6_000:
            return None
        kept = messages[:1] + messages[len(messages) * 35 // 100 :]
        size = sum(
            estimate_tokens(json.dumps(m.get("tool_calls", "")) + m["content"]) + 2 for m in kept
        )
        return Answer(completion("I don't know.", (size, 4)).body)

    model.intercept = drop_the_start
    run = project.run("baseline")
    assert run.code == 3
    assert "silently truncates long requests" in run.output
    assert not project.baseline.exists()
