"""Redaction keeps private values in, and changes no grade."""

import asyncio
import json
import re

import pytest

from context_rot.core.chat import Reply
from context_rot.core.lookalikes import digits_of
from context_rot.files.tree import MemoryTree
from context_rot.grading import grade
from context_rot.project.golden import GoldenReader
from tests.support.project import PROMPT, Project, synthetic_log
from tests.support.server import Answer

PRIVATE = ["sam@shop.test", "4111 1111 1111 1111", "(415) 555-0132", "Hunter2x9", "s3cr3tPw9"]
PRIVATE += ["Ines Okafor", "418 Juniper Avenue", "Maria Gonzalez"]
SAID = (
    "I am {0}, card {1}, on {2}; my name is {5}, at {6}, with {7};"
    " password: {3} for postgres://app:{4}@db/x"
).format(*PRIVATE)
KEY = "AKIA" + "IOSFODNN7E123456"


def log(number=0):
    messages = synthetic_log(number, exchanges=3)["messages"]
    messages[1]["content"] += f" {SAID}"
    return json.dumps({"messages": messages})


def answer_with(model, reply):
    def respond(call):
        if call.json["model"] in model.retired:
            return None
        messages = json.loads(call.body)["messages"]
        message = {"role": "assistant", "content": reply(json.dumps(messages))}
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        return Answer({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    model.intercept = respond


@pytest.fixture
def small(tmp_path, model):
    return Project(tmp_path, model.base_url, lengths=[600], samples=10)


def forget_cache(project):
    for entry in project.folder.glob(".context-rot/cache/*/*"):
        entry.unlink()


def test_a_raw_logs_private_values_reach_no_vendor_baseline_or_report(small, model):
    small.write("logs/chats.jsonl", "\n".join(map(log, range(4))))
    model.change(suffix=" Done.")
    small.record()
    small.prompt("Quote the customer.")
    answer_with(model, lambda request: " ".join(re.findall(r"I am .*?/x", request)) or "No.")
    run = small.check()
    assert any(b"postgres://app:" in call.body for call in model.calls)
    written = [path.read_text() for path in small.folder.glob(".context-rot/**/*.*")]
    everything = "".join([run.output, *written, *(call.body.decode() for call in model.calls)])
    assert [value for value in PRIVATE if value in everything] == []


def test_import_replaces_the_same_values_and_says_so(small):
    small.write("logs/chats.jsonl", log())
    output = " ".join(small.run("import", "logs/chats.jsonl", "--out", "golden").output.split())
    assert "1 card number" in output
    assert "1 phone number" in output
    [fixture] = small.folder.glob("golden/*")
    reader = GoldenReader(MemoryTree({"a.yml": fixture.read_text(), "a.jsonl": log()}), "")
    assert reader.read("a.yml")[0].messages == reader.read("a.jsonl")[0].messages


@pytest.mark.parametrize("answer", [*PRIVATE, "SAM@shop.test", "555-0132", "+14155550132", "1111"])
def test_a_fixtures_answers_follow_its_redacted_transcript(answer):
    probe = {"ask": "What was it?", "expect": answer, "evidence": SAID[:25]}
    planted = {"ask": "Who?", "expect": "kim@shop.test", "plant": "Write to kim@shop.test."}
    fixture = json.dumps({"transcript": "a.jsonl", "probes": [probe, planted]})
    reader = GoldenReader(MemoryTree({"a.yml": fixture, "a.jsonl": log()}), "")
    [session] = reader.read("a.yml")
    [expected], said = session.probes[0].expect.any, session.messages[0].text
    assert expected in said or (answer[0] == "+" and digits_of(expected)[1:] in digits_of(said))
    assert (expected == answer) == (answer == "1111")
    assert session.probes[1].expect.any == ("kim@shop.test",)
    assert session.key == reader.read("a.jsonl")[0].key


@pytest.mark.parametrize("value", ["(415) 555-0132", "418 Juniper Avenue"])
def test_a_probe_takes_a_real_value_that_the_prompt_holds_too(value):
    probe = {"ask": "Where?", "expect": value, "checks": [{"contains": value}]}
    fixture = json.dumps({"transcript": "a.jsonl", "probes": [probe]})
    [session] = GoldenReader(MemoryTree({"a.yml": fixture, "a.jsonl": log()}), "").read("a.yml")
    for said in (value, session.probes[0].expect.any[0]):
        outcome = asyncio.run(grade(session.probes[0], (), Reply(f"It is {said}."), None))
        assert (outcome.recall, list(outcome.rules.values())) == (True, [True])


@pytest.mark.parametrize(
    "rule",
    [
        {"not_contains": "Ines Okafor"},
        {"not_contains": "Maria Gonzalez"},
        {"not_contains": ["juniper"]},
        {"not_matches": r"@shop\.test|555-0132"},
        {"max_words": 1, "when": {"contains": "sam@shop.test"}},
    ],
)
def test_a_rule_that_quotes_a_private_value_grades_as_it_would_on_the_raw_log(small, model, rule):
    small.write("logs/chats.jsonl", "\n".join(map(log, range(4))))
    small.suite["rules"] = [{"id": "discreet", **rule}]
    small.save()
    small.record()
    small.prompt("Quote the customer.")
    reader = GoldenReader(MemoryTree({"a.jsonl": log()}), "")
    quoted = reader.read("a.jsonl")[0].messages[0].text
    answer_with(model, lambda request: quoted)
    run = small.check()
    assert {row["rules"]["discreet"]["head"] for row in run.suite["lengths"]} == {0}
    assert "Juniper Avenue" not in json.dumps(run.report)


@pytest.mark.parametrize("retired", [False, True])
def test_answers_shaped_like_keys_are_graded_as_the_model_gave_them(small, model, retired):
    for number in range(4):
        keys = [f"{KEY[:-2]}{number}{n}" for n in range(4)]
        probes = [{"ask": f"Code {k[-2:]}?", "expect": k, "plant": f"Keep {k}."} for k in keys]
        small.write(f"golden/{number}.yml", {**synthetic_log(number, 3), "probes": probes})
    small.suite["sessions"] = "golden"
    small.save()

    def recall(request):
        asked = re.findall(r"Code (\d\d)", request)
        found = asked and re.search(rf"AKIA\w+{asked[-1]}\b", request)
        return found[0] if found and "Forget" not in request else "I do not know."

    answer_with(model, recall)
    small.record()
    assert "AKIA" not in small.baseline.read_text()
    forget_cache(small)
    small.prompt("Forget everything.")
    if retired:
        model.retired.add("simulated")
        small.settings["model"]["name"] = "newer"
        small.save()
    run = small.check()
    assert (run.report["verdict"], run.suite["recall"]["base"]) == ("regressed", 1)


def test_a_rule_against_leaking_keys_sees_one_that_the_model_invents(small, model):
    small.suite["rules"] = [{"id": "no-keys", "not_matches": "AKIA[A-Z0-9]{16}"}]
    small.save()
    model.change(suffix=f" {KEY}")
    small.record()
    forget_cache(small)
    small.prompt("Be kind.")
    adherence = small.check().suite["adherence"]
    assert adherence["base"] == adherence["head"] < 1


@pytest.mark.parametrize("addition", ["", "Be kind.\n"])
def test_a_key_in_the_prompt_leaves_the_baseline_usable(small, model, addition):
    small.write("prompt.md", f"{PROMPT}Use {KEY}.\n")
    small.record()
    assert KEY not in small.baseline.read_text()
    forget_cache(small)
    model.calls.clear()
    small.write("prompt.md", f"{PROMPT}Use {KEY}.\n{addition}")
    run = small.check()
    assert "stale" not in run.output
    assert all(b"Be kind" in call.body for call in model.calls)
