"""Failures that look like replies, and bills that differ from the price list."""

import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.chat import Reply
from context_rot.core.errors import CapReachedError, OutageError
from context_rot.core.hashing import SeededRandom
from context_rot.core.tokens import estimate_tokens
from context_rot.models import Cap, ReplyCache, reply_key
from tests.models.harness import (
    OVERFLOW,
    PRICE,
    QUICK,
    ask_all,
    caller,
    completion,
    echo,
    failure,
    model_at,
    name_of,
    question,
    questions,
    run,
    text_of,
)
from tests.support.server import DROP, HANG, Answer, Server


def ended(reason, text="", usage=(20, 0), **fields):
    answer = completion(text, usage, reason)
    answer.body["choices"][0].update(fields)
    return answer


def error(status, headers=None, **fields):
    return Answer({"error": fields}, status, headers or {})


MALFORMED = {"native_finish_reason": "MALFORMED_FUNCTION_CALL"}
FAILED_REPLIES = {
    "no reason": ended(None, usage=None),
    "no output": ended("stop"),
    "renamed": ended("stop", usage=(20, 9), provider_specific_fields=MALFORMED),
    "native": ended("stop", "Let me", (20, 9), **MALFORMED),
    "capacity": ended("insufficient_system_resource", "It is", (20, 2)),
    "error": ended("error", "It is", (20, 2)),
    "abort": ended("abort", "It is", (20, 2)),
}
FAULTS = [
    *FAILED_REPLIES.values(),
    error(402, {"Retry-After": "0"}, metadata={"reason": "in_flight_budget_exhausted"}),
    error(400, code="tool_use_failed", failed_generation="prompt is too long"),
    error(200, code=502, message="Provider failed"),
    failure(429),
    failure(500),
    DROP,
]


@pytest.mark.parametrize("fault", FAILED_REPLIES)
def test_a_failure_in_a_200_is_tried_again_and_is_an_uncached_error_if_it_lasts(fault, tmp_path):
    with Server(lambda call: FAILED_REPLIES[fault]) as server:
        model, cache = model_at(server.url), ReplyCache(tmp_path)
        (failed,), spend = ask_all(model, questions(1), cache=cache)
        attempts = len(server.calls)
        server.respond = lambda call: (
            echo(call) if server.calls[attempts + 1 :] else FAILED_REPLIES[fault]
        )
        (recovered,), _ = ask_all(model, questions(1), cache=cache)
    assert (failed.stop, failed.text, recovered.text) == ("error", "", "about q0")
    assert attempts > 1
    assert spend.usage.input == (0 if fault == "no reason" else 20 * attempts)


def test_a_burst_of_failures_for_want_of_capacity_is_waited_out():
    def respond(call):
        return FAILED_REPLIES["capacity"] if len(server.calls) <= 30 else echo(call)

    with Server(respond) as server:
        replies, _ = ask_all(model_at(server.url), questions(40), concurrency=8, cap=Cap(10))
    assert [reply.stop for reply in replies] == ["done"] * 40


@pytest.mark.parametrize(
    ("usage", "headers"),
    [
        ({"cost": 0.02}, {}),
        ({"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.019}}, {}),
        ({}, {"x-litellm-response-cost": "0.02"}),
    ],
)
@pytest.mark.parametrize("price", [PRICE, None])
def test_a_stated_cost_is_the_spend_and_is_capped(usage, headers, price):
    def respond(call):
        answer = echo(call)
        answer.body["usage"].update(usage)
        return replace(answer, headers=headers)

    with Server(respond) as server:
        model = model_at(server.url, price=price, params={"max_tokens": 50})
        _, spend = ask_all(model, questions(40, 1_000), cap=Cap(0.3), concurrency=16)
    assert spend.usd == pytest.approx(0.02 * len(server.calls))
    assert 0.2 < spend.usd <= 0.3


def test_a_fee_for_each_request_is_not_taken_for_a_price_per_token():
    requests = [question(f"q{size}", size) for size in (10, 1_000, 8_000, 64_000)] + questions(60)
    stated = {"x-litellm-response-cost": "0.02"}
    with Server(lambda call: replace(echo(call), headers=stated)) as server:
        model = model_at(server.url, price=None, params={"max_tokens": 10})

        async def main():
            async with caller(cap=Cap(5), concurrency=16) as calls:
                return [await calls.ask(model, request) for request in requests[:4]]

        assert [reply.stop for reply in run(main())] == ["done"] * 4
        _, spend = ask_all(model, requests[3:], cap=Cap(0.25), concurrency=16)
    assert spend.usd == pytest.approx(0.24)


def test_a_rejected_request_leaves_a_stated_total_known():
    def respond(call):
        return OVERFLOW if name_of(call) == "q0" else replace(echo(call), headers=stated)

    stated = {"x-litellm-response-cost": "0.02"}
    with Server(respond) as server:
        _, spend = ask_all(model_at(server.url, price=None), questions(3))
    assert spend.usd == pytest.approx(0.04)


@pytest.mark.parametrize("cost", [0, -1, "None", "nan", 1e999, [1]])
def test_a_stated_cost_that_is_no_amount_is_ignored(cost):
    answer = completion("x", (1_000, 0))
    answer.body["usage"] |= {"completion_tokens": 250, "cost": cost}
    with Server(lambda call: answer) as server:
        _, spend = ask_all(model_at(server.url), questions(1))
    assert spend.usd == pytest.approx(0.002)


@pytest.mark.parametrize("params", [{}, {"max_tokens": 100}])
def test_one_call_goes_first_to_see_whether_the_output_limit_is_obeyed(params):
    warnings = []
    with Server(lambda call: completion("x", (9, 20_000))) as server:
        options = {"cap": Cap(0.25), "concurrency": 8, "warn": warnings.append}
        results, spend = ask_all(model_at(server.url, params=params), questions(20), **options)
    assert spend.usd == pytest.approx(0.24, abs=0.001)
    assert isinstance(results[-1], CapReachedError)
    assert "ignores the output limit" in warnings[0]


def test_an_unpriced_gateway_on_this_machine_is_capped_in_tokens_and_the_run_says_so(
    project, model
):
    model.intercept = lambda call: completion("x", (3_000_000, 1))
    project.settings["budget"] = {"spend_usd": 0.01}
    project.save()
    result = project.run("baseline")
    assert (result.code, len(model.calls)) == (3, 3)
    assert "price of openai-compatible/simulated is unknown" in result.output
    assert "budget.spend_tokens" in result.output


def test_a_silent_server_is_reported_while_it_is_awaited_and_then_given_up_on():
    lines = []
    with Server(lambda call: HANG) as server:
        options = {"progress": lines.append, "progress_seconds": 0.05, "cap": Cap(10)}
        policy = replace(QUICK, down_after=0.1)
        model = model_at(server.url, timeout=0.3)
        results, _ = ask_all(model, questions(8), retry_policy=policy, **options)
    assert "Waiting for openai-compatible/simulated to answer 1 request" in lines[0]
    assert len(lines) > 1
    assert {type(result) for result in results} == {OutageError}
    assert len(server.calls) == 2


def test_a_long_wait_between_attempts_is_reported_with_its_cause():
    lines, answers = [], [failure(429, "Slow down", {"Retry-After": "0.4"})]
    with Server(lambda call: answers.pop() if answers else echo(call)) as server:
        ask_all(model_at(server.url), questions(1), progress=lines.append, progress_seconds=0.05)
    assert any("again" in line and "Slow down" in line for line in lines)


class FaultyVendor:
    """A simulated vendor that fails at random, and keeps its own books."""

    def __init__(self, seed, rate, markup, obeys, drops):
        self.seed, self.rate, self.markup, self.obeys, self.drops = seed, rate, markup, obeys, drops
        self.bills, self._seen, self._lock = [], {}, threading.Lock()

    def __call__(self, call):
        name = name_of(call)
        with self._lock:
            self._seen[name] = attempt = self._seen.get(name, 0) + 1
        dice = SeededRandom(self.seed, name, attempt)
        size = sum(estimate_tokens(m["content"]) + 4 for m in call.json["messages"]) + 3
        output = 40 if self.obeys else dice.between(5_000, 30_000)
        if name[0] == "q" and dice.below(100) < self.rate:
            answer = dice.pick(FAULTS)
        elif self.drops and size > 1_500:
            answer = completion("I forget", (size * 7 // 10, output))
        else:
            answer = completion(f"about {text_of(call).split()[0]}", (size, output))
        usage = answer is not DROP and answer.body.get("usage")
        if not usage:
            return answer
        bill = (
            usage["prompt_tokens"] * PRICE.input + usage["completion_tokens"] * PRICE.output
        ) / 1e6
        self.bills.append(bill * (self.markup or 1))
        stated = {"cost": self.bills[-1]} if self.markup else {}
        return Answer({**answer.body, "usage": usage | stated})


@settings(max_examples=25)
@given(
    vendor=st.builds(
        FaultyVendor,
        seed=st.integers(0, 999),
        rate=st.sampled_from([0, 30, 60, 90]),
        markup=st.sampled_from([None, 1, 12]),
        obeys=st.booleans(),
        drops=st.booleans(),
    ),
    usd=st.sampled_from([0.005, 0.03, 0.25, 10]),
    concurrency=st.integers(1, 16),
    priced=st.booleans(),
)
def test_no_mix_of_faults_is_graded_or_cached_or_passes_the_cap_by_more_than_a_request(
    tmp_path_factory, vendor, usd, concurrency, priced
):
    requests = questions(6, 1_000) + questions(12, 2_000)[6:]
    cache = ReplyCache(tmp_path_factory.mktemp("cache"))
    with Server(vendor) as server:
        price = PRICE if priced or not vendor.markup else None
        model = model_at(server.url, price=price, params={"max_tokens": 50})
        options = {"cap": Cap(usd), "concurrency": concurrency, "cache": cache}
        policy = replace(QUICK, first_delay=0)
        results, _ = ask_all(model, requests, retry_policy=policy, **options)
    for index, (request, result) in enumerate(zip(requests, results, strict=True)):
        assert isinstance(result, Reply | CapReachedError | OutageError)
        graded = isinstance(result, Reply) and result.stop != "error"
        assert not graded or (result.stop, result.text) == ("done", f"about q{index}")
        assert cache.get(reply_key(model, request)) == (result if graded else None)
    assert sum(vendor.bills) <= usd + max(vendor.bills, default=0)
