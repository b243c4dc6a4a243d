import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Request, Tool, Usage
from context_rot.models import ReplyCache
from context_rot.models.estimator import TokenEstimator
from tests.models.harness import ask_all, completion, count, model_at, question, questions
from tests.support.server import Server


def read(request, reported, provider="openai-compatible"):
    estimator = TokenEstimator(Model(provider, "m"), count, lambda text: None)
    return estimator.read(
        request, estimator.size(request), Reply("yes", usage=Usage(reported, 1)), 100
    )


def test_a_truncated_request_is_an_error_that_is_billed_once_and_not_cached(tmp_path):
    warnings = []
    with Server(lambda call: completion("I forget", (4_096, 3))) as server:
        options = {"cache": ReplyCache(tmp_path), "warn": warnings.append}
        replies, spend = ask_all(model_at(server.url), questions(2, words=8_000), **options)
    assert [(reply.stop, reply.text) for reply in replies] == [("error", "")] * 2
    assert "read 4,096 of about 8,009 tokens" in replies[0].detail
    assert "context window" in replies[0].detail
    assert (spend.usage, len(server.calls), len(warnings)) == (Usage(8_192, 6), 2, 1)
    assert list(tmp_path.rglob("*.json")) == []


@pytest.mark.parametrize("usage", [None, (0, 0), (1, 1), (100, 0)])
def test_unusable_usage_is_replaced_by_our_own_count(usage):
    warnings, requests = [], questions(2, words=3_000)
    with Server(lambda call: completion("one two three", usage)) as server:
        replies, spend = ask_all(model_at(server.url), requests, warn=warnings.append)
    assert [(reply.stop, reply.usage) for reply in replies] == [("done", Usage(3_009, 3))] * 2
    assert spend.usd == pytest.approx(2 * (3_009 + 3 * 4) / 1e6)
    assert len(warnings) == 1


@given(st.integers(0, 20_000), st.floats(0.65, 2.5), st.integers(1, 900))
def test_another_tokenizer_is_not_truncation(words, ratio, overhead):
    request = question("a", words)
    reported = round(count(request) * ratio) + overhead
    assert read(request, reported) == Reply("yes", usage=Usage(reported, 1))


def test_a_script_that_we_overcount_is_not_truncation():
    request = Request((Message("user", "привет друзья " * 2_000),))
    assert count(request) > 24_000
    assert read(request, 6_000).stop == "done"
    assert read(request, 2_048).stop == "error"


def test_the_smallest_real_window_is_noticed_but_never_in_a_local_model():
    assert read(question("a", 2_000), 500).stop == "error"
    assert read(question("a", 2_000), 500, provider="local").stop == "done"


@given(st.text(max_size=2_000), st.text(max_size=200))
def test_the_bound_holds_for_a_tokenizer_that_spends_a_token_on_each_byte(text, description):
    request = Request((Message("user", text * 20),), (Tool("find", description * 20),))
    estimator = TokenEstimator(Model("openai", "m"), count, lambda text: None)
    size = estimator.size(request)
    assert size.least <= size.counted <= estimator.likely_max(size) <= size.most
    assert size.most > 20 * len((text + description).encode())
