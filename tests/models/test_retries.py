import asyncio
import time
from collections import Counter

import pytest

from context_rot.core.errors import InputError, MeasureError, TransientError
from context_rot.models import ReplyCache
from context_rot.models.limiter import ConcurrencyLimiter
from context_rot.models.retries import RetryPolicy, RetryState
from tests.models.harness import (
    Crowd,
    ask_all,
    echo,
    failure,
    model_at,
    name_of,
    questions,
    run,
)
from tests.support.server import DROP, HANG, Answer, Server


def delays(error, retry_policy):
    retries, now, found = RetryState(retry_policy), 0.0, []
    while (delay := retries.delay(error, now)) is not None:
        found.append(delay)
        now += delay
    return found


def test_backoff_doubles_with_jitter_and_ends():
    found = delays(TransientError("x"), RetryPolicy())
    assert found == pytest.approx([1, 2, 4, 8, 16], rel=0.25)
    assert found != delays(TransientError("x"), RetryPolicy())
    assert len(delays(TransientError("x"), RetryPolicy(seconds=4))) == 2


def test_throttling_gets_more_attempts_than_a_fault():
    assert 300 < sum(delays(TransientError("x", throttled=True), RetryPolicy())) <= 600


def test_a_hint_is_followed_until_it_keeps_proving_too_short():
    assert delays(TransientError("x", wait=100), RetryPolicy()) == [100] * 6
    found = delays(TransientError("x", wait=0.01), RetryPolicy())
    assert found[:4] == pytest.approx([0.01, 0.01, 0.01, 8], rel=0.25)


def test_the_environment_sets_the_first_delay():
    assert RetryPolicy.from_env({"CONTEXT_ROT_RETRY_SECONDS": ""}) == RetryPolicy()
    assert RetryPolicy.from_env({"CONTEXT_ROT_RETRY_SECONDS": "0.01"}).first_delay == 0.01
    for wrong in ("soon", "-1", "nan", "inf"):
        with pytest.raises(InputError, match="CONTEXT_ROT_RETRY_SECONDS"):
            RetryPolicy.from_env({"CONTEXT_ROT_RETRY_SECONDS": wrong})


@pytest.mark.parametrize("fault", [failure(500), failure(429), DROP, Answer("{broken")])
def test_a_server_that_fails_every_request_twice_still_answers_them_all(fault):
    seen = Counter()

    def respond(call):
        seen[name_of(call)] += 1
        return fault if seen[name_of(call)] <= 2 else echo(call)

    with Server(respond) as server:
        replies, spend = ask_all(model_at(server.url), questions(12), concurrency=8)
    assert [reply.stop for reply in replies] == ["done"] * 12
    assert (spend.requests, len(server.calls)) == (12, 36)


def test_requests_that_break_a_healthy_server_are_errors_and_are_not_cached(tmp_path):
    broken = {"q3", "q16", "q17", "q18", "q19"}
    with Server(lambda call: failure(500) if name_of(call) in broken else echo(call)) as server:
        replies, spend = ask_all(model_at(server.url), questions(20), cache=ReplyCache(tmp_path))
    assert {f"q{n}" for n, reply in enumerate(replies) if reply.stop == "error"} == broken
    assert "after 6 attempts" in replies[3].detail
    assert "it broke" in replies[3].detail
    assert len(list(tmp_path.rglob("*.json"))) == spend.requests == 15


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize("healthy", [0, 10])
@pytest.mark.parametrize("fault", [failure(500), DROP])
def test_an_endpoint_that_is_down_stops_the_run_early(fault, healthy, concurrency):
    with Server(lambda call: echo(call) if int(name_of(call)[1:]) < healthy else fault) as server:
        results, _ = ask_all(model_at(server.url), questions(200), concurrency=concurrency)
    assert isinstance(results[-1], MeasureError)
    assert "not answering" in str(results[-1])
    assert len(set(map(name_of, server.calls))) <= healthy + 2 * 8 + 6


def test_an_endpoint_that_hangs_stops_the_run_at_the_first_timeouts():
    retry_policy = RetryPolicy(first_delay=30, down_after=0.1)
    with Server(lambda call: HANG) as server:
        model = model_at(server.url, timeout=0.2)
        results, _ = ask_all(model, questions(50), concurrency=8, retry_policy=retry_policy)
    assert all(isinstance(result, MeasureError) for result in results)
    assert len(server.calls) <= 8


def test_a_wait_of_hours_stops_the_run_at_once():
    with Server(lambda call: failure(429, headers={"Retry-After": "7200"})) as server:
        (result,), _ = ask_all(model_at(server.url), questions(1))
    assert isinstance(result, MeasureError)
    assert "120 minutes" in str(result)


def test_a_hint_pauses_requests_that_were_never_refused():
    arrivals = {}

    def respond(call):
        first = name_of(call) not in arrivals
        arrivals.setdefault(name_of(call), time.monotonic())
        if name_of(call) == "q0" and first:
            return failure(429, headers={"Retry-After": "0.5"})
        time.sleep(0.2 if name_of(call) in ("q1", "q2", "q3") else 0)
        return echo(call)

    with Server(respond) as server:
        ask_all(model_at(server.url), questions(6))
    assert min(arrivals["q4"], arrivals["q5"]) >= arrivals["q0"] + 0.5


def test_concurrency_shrinks_to_what_the_server_takes():
    crowd = Crowd()

    def respond(call):
        with crowd.enter() as size:
            if size > 3:
                return failure(429)
            time.sleep(0.01)
            return echo(call)

    with Server(respond) as server:
        replies, _ = ask_all(model_at(server.url), questions(80), concurrency=32)
    assert [reply.stop for reply in replies] == ["done"] * 80
    assert len(server.calls) < 2 * 80


def test_the_limiter_halves_once_for_a_burst_recovers_and_keeps_the_order():
    limiter, crowd, order, sizes = ConcurrencyLimiter(8), Crowd(), [], []

    async def visit(ticket):
        async with limiter.slot(ticket):
            with crowd.enter() as size:
                order.append(ticket)
                sizes.append(size)
                sent = time.monotonic()
                await asyncio.sleep(0)
            if ticket < 8:
                limiter.throttled(sent)
            else:
                limiter.answered()

    async def main():
        visits = [asyncio.create_task(visit(limiter.ticket())) for _ in range(100)]
        await asyncio.sleep(0)
        visits[50].cancel()
        await asyncio.wait(visits)

    run(main())
    assert order == [ticket for ticket in range(100) if ticket != 50]
    assert [max(sizes[:8]), max(sizes[8:16]), max(sizes[-24:])] == [8, 4, 8]
