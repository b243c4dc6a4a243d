import json
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.config.model import Price
from context_rot.core.chat import Reply, ToolCall, Usage
from context_rot.core.hashing import digest
from context_rot.models import ReplyCache, reply_key
from tests.models.harness import model_at, question

KEY, OTHER = digest("one"), digest("other")
DAY = 86_400


def file_of(folder, key=KEY):
    (path,) = folder.rglob(f"{key}.json")
    return path


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def test_a_key_holds_all_that_changes_a_reply_and_nothing_else():
    model, request = model_at("http://127.0.0.1:1"), question("a")
    keys = {
        reply_key(model, request),
        reply_key(model, request, "1"),
        reply_key(model, question("b")),
        reply_key(model_at("http://127.0.0.1:2"), request),
        reply_key(replace(model, params={"temperature": 0}), request),
    }
    assert len(keys) == 5
    cheaper = replace(model, price=Price(0, 0), api_key_env="K")
    assert reply_key(cheaper, replace(request, shared=1, output_limit=9)) in keys


@given(st.text() | st.just("half a pair \ud83d"))
def test_any_reply_comes_back_as_it_was(tmp_path_factory, text):
    cache = ReplyCache(tmp_path_factory.getbasetemp() / "any-reply")
    reply = Reply(text, (ToolCall("1", "find", text),), "cut_off", Usage(9, 8, 3, 2, 1), "v1")
    cache.put(KEY, reply)
    assert cache.get(KEY) == reply


def test_an_error_is_never_stored(tmp_path):
    ReplyCache(tmp_path).put(KEY, Reply(stop="error"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b"\xff\xfe\x00",
        b'{"version": 1, "ke',
        b"[]",
        b"{}",
        pytest.param(b"[" * 100_000, id="deep"),
        {"version": 2},
        {"key": OTHER},
        {"written": "today"},
        {"written": 0},
        {"reply": None},
        {"reply": {"stop": "error"}},
        {"reply": {"usage": {"input": float("inf")}}},
    ],
)
def test_a_damaged_or_old_entry_is_a_miss_and_can_be_replaced(tmp_path, damage):
    cache = ReplyCache(tmp_path)
    cache.put(KEY, Reply("first"))
    path = file_of(tmp_path)
    if isinstance(damage, dict):
        damage = json.dumps(json.loads(path.read_text()) | damage).encode()
    path.write_bytes(damage)
    assert cache.get(KEY) is None
    cache.put(KEY, Reply("second"))
    assert cache.get(KEY) == Reply("second")


def test_caches_are_joined_by_copying(tmp_path):
    ReplyCache(tmp_path / "a").put(KEY, Reply("a"))
    ReplyCache(tmp_path / "b").put(OTHER, Reply("b"))
    shutil.copytree(tmp_path / "b", tmp_path / "a", dirs_exist_ok=True)
    assert [ReplyCache(tmp_path / "a").get(key).text for key in (KEY, OTHER)] == ["a", "b"]


def test_runs_that_share_a_folder_never_see_half_a_reply(tmp_path):
    replies = [Reply(letter * 50_000) for letter in "abc"]

    def work(reply):
        cache = ReplyCache(tmp_path)
        for _ in range(30):
            cache.put(KEY, reply)
            cache.prune()
            assert cache.get(KEY) in replies

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, replies))


def test_pruning_drops_the_oldest_past_either_limit(tmp_path):
    cache, keys = ReplyCache(tmp_path), {days: digest(days) for days in (1, 2, 3, 31)}
    for days, key in keys.items():
        cache.put(key, Reply("x"))
        age(file_of(tmp_path, key), days)
    cache.prune()
    assert [days for days, key in keys.items() if cache.get(key)] == [1, 2, 3]
    replace(cache, max_bytes=2 * 4096).prune()
    assert [days for days, key in keys.items() if cache.get(key)] == [1, 2]


def test_pruning_clears_a_killed_runs_drafts_and_nobody_elses_files(tmp_path):
    cache = ReplyCache(tmp_path, max_bytes=0)
    cache.put(KEY, Reply("x"))
    folder = file_of(tmp_path).parent
    files = {f".{KEY}.json.dead.tmp": 2, f".{KEY}.json.live.tmp": 0, "notes.json": 99}
    for name, days in files.items():
        (folder / name).touch()
        age(folder / name, days)
    cache.prune()
    assert {path.name for path in folder.iterdir()} == {f".{KEY}.json.live.tmp", "notes.json"}
    ReplyCache(tmp_path / "never-made").prune()


def test_git_does_not_see_the_cache(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    ReplyCache(tmp_path / "cache").put(KEY, Reply("x"))
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
