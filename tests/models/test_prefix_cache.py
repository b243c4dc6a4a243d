import pytest

from context_rot.config.model import Model
from context_rot.core.chat import Message, RawRequest, Request
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.models import pricing
from context_rot.models.forwarding import listed_model
from context_rot.models.prefix_cache import PrefixCache

RULES = "Be brief. " * 1_000
GPT = Model("openai", "gpt-5.4")


def chat(turns=20, system=lambda turn: RULES):
    history = [Message("user", f"turn {n} " + "word " * 100) for n in range(turns)]
    return [Request((Message("system", system(n)), *history[: n + 1])) for n in range(turns)]


def usages(model, requests):
    cache = PrefixCache(Tokenizer("estimate", estimate_tokens))
    return [cache.usage(model, request) for request in requests]


def share_of_list_price(model, requests):
    found, prices = usages(model, requests), pricing(model)
    return sum(map(prices.usd, found)) / sum(map(prices.list_usd, found))


def test_a_growing_history_reads_all_that_the_last_request_sent():
    found = usages(GPT, chat())
    assert [usage.cached for usage in found] == [0] + [usage.input for usage in found[:-1]]


def test_a_clock_costs_what_comes_after_it():
    steady = share_of_list_price(GPT, chat())
    below = share_of_list_price(GPT, chat(system=lambda turn: f"{RULES} It is 10:{turn}."))
    above = share_of_list_price(GPT, chat(system=lambda turn: f"It is 10:{turn}. {RULES}"))
    assert steady < 0.2 < below < 0.5
    assert above == pytest.approx(1)


def test_a_short_prefix_is_not_cached():
    assert {usage.cached for usage in usages(GPT, chat(5, lambda turn: "Hi"))} == {0}


def claude(requests, mark):
    for request in requests:
        messages = [{"role": "user", "content": [{"text": "…"}]} for _ in request.messages[1:]]
        body = {"system": [{"text": "…"}], "messages": messages}
        holder = {"system": body["system"][0], "last": messages[-1]["content"][0], None: {}}[mark]
        holder["cache_control"] = {"type": "ephemeral"}
        yield Request(request.messages, raw=RawRequest("anthropic", "claude-sonnet-5", body, ""))


def test_claude_caches_only_up_to_a_mark_and_charges_for_writing():
    def share(mark, **options):
        requests = list(claude(chat(**options), mark))
        return share_of_list_price(listed_model(requests[0].raw), requests)

    assert share("last") < share("system") < share(None) == pytest.approx(1)
    assert share("last", system=lambda turn: f"{turn} {RULES}") == pytest.approx(1.25)
