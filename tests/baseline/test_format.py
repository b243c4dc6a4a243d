import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.baseline.format import dump_baseline, parse_baseline
from context_rot.baseline.model import Record, StoredCase
from context_rot.core.chat import Reply, Usage
from context_rot.core.errors import InputError


def record(prompt="Be brief.\n", reply="It is 4821."):
    cases = {f"2k/p-{n}": StoredCase(f"key{n}", Reply(reply, usage=Usage(9, 2))) for n in range(3)}
    settings = {"prompt": "a.md"}
    return Record({"recall": 1.0}, "estimate", "d", settings, {"a.md": prompt}, (), cases, {})


@given(st.text(max_size=30), st.text(max_size=30), st.text(max_size=8))
def test_any_text_survives(prompt, reply, suite):
    baseline = {suite: record(prompt, reply)}
    assert parse_baseline(dump_baseline(baseline), "b.json") == baseline


def test_half_a_surrogate_pair_survives():
    baseline = {"s": record("a\ud83d", "b\ud83d")}
    assert parse_baseline(dump_baseline(baseline), "b.json") == baseline


def test_a_prompt_that_shows_a_merge_conflict_is_not_one():
    baseline = {"s": record("<<<<<<< HEAD\n=======\n>>>>>>> other\n")}
    assert parse_baseline(dump_baseline(baseline), "b.json") == baseline


def test_one_edited_line_of_a_prompt_is_one_line_of_diff():
    before, after = (dump_baseline({"s": record(f"a\n{x}\nc")}).splitlines() for x in "bB")
    assert sum(old != new for old, new in zip(before, after, strict=True)) == 1
    assert sum('"case":' in line for line in before) == 3


def test_a_key_in_a_prompt_or_a_reply_is_not_written():
    key = "sk-ant-api03-" + "aB3dE6gH9" * 10
    assert key not in dump_baseline({"s": record(f"Use {key}", f"Here: {key}")})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda text: text.replace('"suites"', '\n<<<<<<< HEAD\n"suites"'),
            r":4: .*merge conflict",
        ),
        (lambda text: json.dumps({"version": 2, "new": []}), "newer context-rot. Upgrade"),
        (lambda text: text[:200], r":\d+: the baseline is not JSON"),
        (lambda text: text.replace('"cases"', '"other"'), "s.cases`: Field required"),
        (lambda text: text.replace('"It is 4821."', "7"), "damaged"),
        (lambda text: "[]", "damaged"),
    ],
)
def test_a_baseline_that_cannot_be_read_says_why(damage, message):
    with pytest.raises(InputError, match=message):
        parse_baseline(damage(dump_baseline({"s": record()})), "b.json")
