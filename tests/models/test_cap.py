import asyncio
import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.config.model import Price
from context_rot.core.chat import Usage
from context_rot.core.errors import CapReachedError, MeasureError
from context_rot.core.hashing import SeededRandom
from context_rot.models import Cap, Pricing, ReplyCache, Spend
from context_rot.models.ledger import Ledger, UsageBound, limits_for
from tests.models.harness import (
    OVERFLOW,
    ask_all,
    completion,
    echo,
    failure,
    limit_of,
    model_at,
    name_of,
    question,
    questions,
    run,
    text_of,
)
from tests.support.server import DROP, Server

TIERED = Price(3, 15, 0.3, 3.75, above=((2_000, Price(6, 22.5, 0.6, 7.5)),))
CAPS = st.builds(Cap, st.floats(0, 0.5) | st.floats(0, 20), st.none() | st.integers(0, 400_000))


class Biller:
    """A simulated vendor that keeps its own books, and charges for replies that it loses."""

    def __init__(self, ratio, seed):
        self.ratio, self.seed = ratio, seed
        self.bills = []

    def __call__(self, call):
        dice = SeededRandom(self.seed, name_of(call), len(self.bills))
        if not dice.below(10):
            return failure(dice.pick([429, 500]))
        wanted, limit = dice.pick([5, 300, 9_000, 128_000]), limit_of(call) or 128_000
        size = int(len(text_of(call).split()) * self.ratio) + 20
        self.bills.append(Usage(size, min(wanted, limit), cache_write=size))
        if not dice.below(10):
            return DROP
        answer = completion("x", (size, min(wanted, limit)), "length" if wanted > limit else "stop")
        answer.body["usage"]["prompt_tokens_details"] = {"cache_write_tokens": size}
        return answer


@settings(max_examples=25)
@given(
    cap=CAPS,
    concurrency=st.integers(1, 32),
    sizes=st.lists(st.integers(0, 4_000), min_size=5, max_size=25),
    ratio=st.floats(0.7, 1.5),
    params=st.sampled_from([{}, {"max_tokens": 500}]),
)
def test_the_vendors_own_bill_never_passes_the_cap(cap, concurrency, sizes, ratio, params):
    vendor = Biller(ratio, sizes)
    requests = [question(f"q{index}", size) for index, size in enumerate(sizes)]
    with Server(vendor) as server:
        model = model_at(server.url, price=TIERED, params=params)
        results, spend = ask_all(model, requests, cap=cap, concurrency=concurrency)
    assert all(isinstance(r, MeasureError) for r in results if isinstance(r, BaseException))
    usd = sum(map(Pricing(TIERED).usd, vendor.bills))
    assert usd - 1e-9 <= spend.capped_usd <= cap.usd + 1e-9
    tokens = sum(bill.input + bill.output for bill in vendor.bills)
    assert tokens <= spend.capped_tokens
    assert cap.tokens is None or spend.capped_tokens <= cap.tokens


JOBS = st.tuples(
    st.integers(1, 50_000),
    st.sampled_from([None, 100, 4_000]),
    st.floats(0, 1),
    st.integers(0, 5),
    st.none() | st.integers(0, 8),
)


@settings(max_examples=200)
@given(CAPS, st.integers(1, 300), st.lists(JOBS, max_size=30))
def test_holds_never_pass_the_cap_or_deadlock_in_any_order(cap, concurrency, jobs):
    ledger, holds = Ledger(cap, Spend(), concurrency), []

    async def work(size, own, used, steps, cancel_after):
        limits = range(0) if own else limits_for(None, size)
        need = UsageBound(Pricing(TIERED), size, size, own or 128_000, limits, prefer_limit=not own)
        try:
            hold = await ledger.reserve(lambda: need)
        except CapReachedError:
            assert not holds
            return
        holds.append(hold)
        usage = Usage(size, int(hold.output * used), cache_write=size)
        try:
            assert hold.output >= (own or 256)
            assert ledger.spend.capped_usd + sum(h.amount.usd for h in holds) <= cap.usd + 1e-9
            tokens = ledger.spend.capped_tokens + sum(h.amount.tokens for h in holds)
            assert cap.tokens is None or tokens <= cap.tokens
            for _ in range(steps):
                await asyncio.sleep(0)
        finally:
            holds.remove(hold)
            ledger.settle(hold, Spend(1, 0, usage, need.pricing.usd(usage)))

    async def main():
        tasks = [asyncio.create_task(work(*job)) for job in jobs]
        for step in range(9):
            await asyncio.sleep(0)
            for task, job in zip(tasks, jobs, strict=True):
                if job[-1] == step:
                    task.cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    assert [result for result in run(main()) if isinstance(result, Exception)] == []
    assert ledger.spend.capped_usd <= cap.usd + 1e-9


@pytest.mark.parametrize(
    ("cap", "key"), [(Cap(usd=0.001), "budget.spend_usd"), (Cap(tokens=900), "budget.spend_tokens")]
)
def test_a_request_that_cannot_fit_is_not_sent_and_names_the_key_to_raise(cap, key):
    with Server(echo) as server:
        (result,), _ = ask_all(model_at(server.url), questions(1, words=2_000), cap=cap)
    assert isinstance(result, CapReachedError)
    assert key in str(result)
    assert server.calls == []


def test_requests_wait_for_room_and_use_nearly_all_of_the_cap():
    with Server(echo) as server:
        model = model_at(server.url, params={"max_tokens": 50})
        _, spend = ask_all(model, questions(40, 1_000), cap=Cap(usd=0.03), concurrency=40)
    assert 0.028 < spend.usd <= 0.03


@pytest.mark.parametrize("ratio", [2, 4])
def test_a_far_costlier_tokenizer_is_learned_before_it_can_pass_the_cap(ratio):
    with Server(lambda call: completion("x", (1_010 * ratio, 1))) as server:
        model = model_at(server.url, params={"max_tokens": 1})
        _, spend = ask_all(model, questions(30, 1_000), cap=Cap(tokens=19_900), concurrency=30)
    assert 14_000 < spend.capped_tokens <= 19_900


def test_what_shards_spent_counts_even_beside_unpriced_calls():
    spent = Spend(requests=3, usd=0.9999) + Spend(requests=1, usd=None)
    with Server(echo) as server:
        (result,), spend = ask_all(model_at(server.url), questions(1), cap=Cap(1), spent=spent)
    assert isinstance(result, CapReachedError)
    assert spend == spent


def test_dollars_do_not_cap_a_model_with_no_price():
    with Server(echo) as server:
        (reply,), spend = ask_all(model_at(server.url, price=None), questions(1), cap=Cap(usd=0))
    assert (reply.stop, spend.usd, limit_of(server.calls[0])) == ("done", None, None)


def test_no_limit_is_sent_while_there_is_room_for_any_reply():
    with Server(echo) as server:
        ask_all(model_at(server.url), questions(8), cap=Cap(usd=10))
    assert set(map(limit_of, server.calls)) == {None}


def test_a_tight_cap_limits_replies_rather_than_run_them_one_at_a_time():
    together = threading.Barrier(8, timeout=20)

    def respond(call):
        if name_of(call) != "q0":  # the first goes alone
            together.wait()
        return echo(call)

    with Server(respond) as server:
        replies, _ = ask_all(model_at(server.url), questions(9), cap=Cap(usd=0.6), concurrency=8)
    assert [reply.stop for reply in replies] == ["done"] * 9
    assert set(map(limit_of, server.calls)) == {8_192}


def thinks_long(text):
    def respond(call):
        limit = limit_of(call) or 128_000
        if limit < 20_000:
            return completion(text, (9, limit), "length")
        return completion("the answer", (9, 20_000))

    return respond


def refuses_limits(answer):
    return lambda call: answer if limit_of(call) else completion("the answer", (9, 2))


SPOILED = [thinks_long("the ans"), thinks_long(""), refuses_limits(OVERFLOW)]


@pytest.mark.parametrize("respond", [*SPOILED, refuses_limits(failure(400, "too large"))])
def test_a_reply_that_our_limit_spoiled_is_asked_again_without_it(respond):
    with Server(respond) as server:
        (reply,), _ = ask_all(model_at(server.url), questions(1), cap=Cap(usd=1))
    assert (reply.stop, reply.text) == ("done", "the answer")
    assert list(map(limit_of, server.calls)) == [8_192, None]


@pytest.mark.parametrize("usd", [0.01, 0.06])
@pytest.mark.parametrize("respond", SPOILED)
def test_if_that_cannot_be_paid_for_it_is_an_error_and_is_not_cached(respond, usd, tmp_path):
    with Server(respond) as server:
        options = {"cap": Cap(usd), "cache": ReplyCache(tmp_path), "concurrency": 8}
        (reply,), spend = ask_all(model_at(server.url), questions(1), **options)
    assert (reply.stop, reply.text) == ("error", "")
    assert "spending cap limited the reply" in reply.detail
    assert spend.usd <= usd
    assert list(tmp_path.rglob("*.json")) == []


def test_a_limit_higher_than_the_model_allows_is_lowered():
    refusal = failure(400, "max_tokens is too large: this model supports at most 4096.")
    with Server(lambda call: refusal if limit_of(call) > 4_096 else echo(call)) as server:
        replies, _ = ask_all(model_at(server.url), questions(12), cap=Cap(usd=0.5))
    assert [reply.stop for reply in replies] == ["done"] * 12
    assert len(server.calls) <= 12 + 4


def test_a_model_that_takes_no_limit_stops_the_run_and_the_cap_is_named():
    with Server(refuses_limits(failure(400, "Unsupported parameter: max_tokens"))) as server:
        (result,), _ = ask_all(model_at(server.url), questions(1), cap=Cap(usd=0.5))
    assert isinstance(result, MeasureError)
    assert "spending cap" in str(result)


def test_the_models_own_limit_and_window_are_the_models_fault():
    with Server(thinks_long("the ans")) as server:
        model = model_at(server.url, params={"max_tokens": 300})
        (cut,), _ = ask_all(model, questions(1), cap=Cap(usd=0.01))
        server.respond = lambda call: OVERFLOW
        model = replace(model, params={}, context_window=4_096)
        (over,), spend = ask_all(model, questions(1, words=5_000), cap=Cap(usd=0.02))
    assert (cut.stop, over.stop, spend.usd, len(server.calls)) == ("cut_off", "overflow", 0, 2)


def test_lost_replies_count_against_the_cap_without_using_it_up():
    seen = set()

    def respond(call):
        first = name_of(call) not in seen
        seen.add(name_of(call))
        return DROP if first else echo(call)

    with Server(respond) as server:
        replies, spend = ask_all(model_at(server.url), questions(40), cap=Cap(10), concurrency=8)
    assert [reply.stop for reply in replies] == ["done"] * 40
    assert 0 < spend.unconfirmed_usd < 6
