import asyncio
import gc
import subprocess
import sys
import threading
import weakref
from collections import Counter
from pathlib import Path

import pytest

from context_rot.core.chat import Reply, Usage
from context_rot.core.errors import MeasureError, MissingKeyError
from context_rot.models import ReplyCache, reply_key
from tests.models.harness import (
    ask_all,
    caller,
    echo,
    failure,
    model_at,
    name_of,
    question,
    questions,
    run,
    until,
)
from tests.support.server import HANG, Server


def test_a_call_is_billed_timed_and_never_repeated(tmp_path):
    with Server(echo) as server:
        model, cache = model_at(server.url), ReplyCache(tmp_path)
        first, spend = ask_all(model, questions(3), cache=cache)
        again, respend = ask_all(model, questions(3), cache=cache)
    assert [reply.text for reply in first] == ["about q0", "about q1", "about q2"]
    assert all(reply.seconds > 0 for reply in first)
    assert (spend.requests, spend.reused, spend.usage) == (3, 0, Usage(27, 15))
    assert spend.usd == pytest.approx((27 + 15 * 4) / 1e6)
    assert again == first
    assert (len(server.calls), respend.requests, respend.reused, respend.usd) == (3, 0, 3, 0)


def test_the_record_comes_before_the_cache_and_neither_needs_a_key(tmp_path):
    with Server(echo) as server:
        model, cache = model_at(server.url, api_key_env="UNSET"), ReplyCache(tmp_path)
        keys = [reply_key(model, request) for request in questions(3)]
        for key in keys[:2]:
            cache.put(key, Reply("cached"))
        stores = {"cache": cache, "recorded": {keys[0]: Reply("recorded")}}
        known = [caller(**stores).known(model, request) for request in questions(3)]
        results, _ = ask_all(model, questions(3), **stores)
    assert known == [Reply("recorded"), Reply("cached"), None]
    assert results[:2] == known[:2]
    assert isinstance(results[2], MissingKeyError)
    assert server.calls == []


def test_refresh_asks_each_key_once_and_renews_the_cache(tmp_path):
    async def main():
        async with caller(cache=cache, recorded={key: Reply("old")}, refresh=True) as calls:
            assert calls.known(model, request) is None
            return [(await calls.ask(model, request)).text for _ in range(2)]

    with Server(echo) as server:
        model, request, cache = model_at(server.url), question("a"), ReplyCache(tmp_path)
        key = reply_key(model, request)
        cache.put(key, Reply("old"))
        assert run(main()) == ["about a"] * 2
    assert (len(server.calls), cache.get(key).text) == (1, "about a")


def test_identical_askers_share_a_call_and_another_sample_does_not():
    async def main(model):
        async with caller() as calls:
            await asyncio.gather(*[calls.ask(model, question("a")) for _ in range(9)])
            await calls.ask(model, question("a"))
            assert len(server.calls) == 1
            await calls.ask(model, question("a"), "again")
            assert len(server.calls) == 2

    with Server(echo) as server:
        run(main(model_at(server.url)))


def test_requests_are_not_kept_alive():
    async def main(model):
        async with caller() as calls:
            alive = []
            for name in ("good", "bad"):
                request = question(name)
                alive.append(weakref.ref(request))
                await calls.ask(model, request)
            del request
            await asyncio.sleep(0.01)
            gc.collect()
            assert [ref() for ref in alive] == [None, None]

    with Server(lambda call: echo(call) if name_of(call) == "good" else failure(500)) as server:
        run(main(model_at(server.url)))


def test_an_unwritable_cache_warns_once_and_the_run_goes_on(tmp_path):
    (tmp_path / "file").touch()
    cache, warnings = ReplyCache(tmp_path / "file" / "cache"), []
    with Server(echo) as server:
        replies, _ = ask_all(model_at(server.url), questions(5), cache=cache, warn=warnings.append)
    assert [reply.stop for reply in replies] == ["done"] * 5
    assert len(warnings) == 1
    assert str(cache.folder) in warnings[0]


def test_a_model_that_fails_for_good_is_not_called_again_and_others_go_on():
    async def main():
        async with caller(concurrency=2) as calls:
            asks = [calls.ask(model_at(server.url, "old"), request) for request in questions(20)]
            results = await asyncio.gather(*asks, return_exceptions=True)
            assert all(isinstance(result, MeasureError) for result in results)
            with pytest.raises(MeasureError):
                await calls.ask(model_at(server.url, "old"), question("later"))
            assert len(server.calls) <= 2
            assert (await calls.ask(model_at(server.url, "new"), question("a"))).text == "about a"

    with Server(lambda call: failure(401) if call.json["model"] == "old" else echo(call)) as server:
        run(main())


def test_after_a_failure_what_is_in_flight_is_kept_and_what_is_queued_is_dropped(tmp_path):
    release, cache = threading.Event(), ReplyCache(tmp_path)

    async def main(model):
        async with caller(cache=cache, concurrency=2) as calls:
            try:
                async with asyncio.TaskGroup() as group:
                    for request in questions(10):
                        group.create_task(calls.ask(model, request))
                    await until(lambda: len(server.calls) == 2)
                    raise MeasureError("another model has no credit")
            finally:
                asyncio.get_running_loop().call_later(0.02, release.set)

    with Server(lambda call: release.wait() and echo(call)) as server:
        model = model_at(server.url)
        with pytest.raises(ExceptionGroup):
            run(main(model))
    kept = [bool(cache.get(reply_key(model, request))) for request in questions(10)]
    assert (kept, len(server.calls)) == ([True] * 2 + [False] * 8, 2)


def test_one_asker_leaving_does_not_cost_the_other_its_reply():
    release = threading.Event()

    async def main(model):
        async with caller() as calls:
            leaver = asyncio.create_task(calls.ask(model, question("a")))
            await until(lambda: server.calls)
            leaver.cancel()
            await asyncio.wait([leaver])
            release.set()
            return await calls.ask(model, question("a"))

    with Server(lambda call: release.wait() and echo(call)) as server:
        assert run(main(model_at(server.url))).text == "about a"
    assert len(server.calls) == 1


def first_ten_only(call):
    return echo(call) if int(name_of(call)[1:]) < 10 else HANG


def test_an_interrupt_keeps_what_has_arrived_and_does_not_wait_for_the_rest(tmp_path):
    calls = caller(cache=ReplyCache(tmp_path))

    async def work(model):
        async with calls:
            await asyncio.gather(*[calls.ask(model, request) for request in questions(20)])

    async def main(model):
        task = asyncio.create_task(work(model))
        await until(lambda: len(server.calls) == 14)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    with Server(first_ten_only) as server:
        run(main(model_at(server.url)))
    assert len(list(tmp_path.rglob("*.json"))) == calls.spend.requests == 10
    assert calls.spend.unconfirmed_usd > 0


def test_after_kill_9_only_the_requests_in_flight_are_repeated(tmp_path):
    script = """
import pathlib, sys
from context_rot.models import ReplyCache
from tests.models.harness import ask_all, model_at, questions
ask_all(model_at(sys.argv[1]), questions(20), cache=ReplyCache(pathlib.Path(sys.argv[2])))
"""
    with Server(first_ten_only) as server:
        command = [sys.executable, "-c", script, server.url, tmp_path]
        with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as process:
            try:
                run(until(lambda: len(server.calls) == 14))
            finally:
                process.kill()
        server.respond = echo
        _, spend = ask_all(model_at(server.url), questions(20), cache=ReplyCache(tmp_path))
    sent = Counter(map(name_of, server.calls))
    assert {name for name, times in sent.items() if times > 1} == {"q10", "q11", "q12", "q13"}
    assert (spend.reused, spend.requests) == (10, 10)
