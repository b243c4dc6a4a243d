"""Applications with guards, handoffs, memory and tools are played as their users would."""

import json

import pytest

from tests.support.app_project import AppProject, findings
from tests.support.project import synthetic_log

GUARDS = {
    "a flag whose name misleads": """
def prepare(turn, history):
    form = structured(why={"type": "string"}, stop={"type": "boolean"})
    verdict = ask("Judge it.", turn["text"], **form)
    return json.loads(verdict)["stop"] and "Refused: " + json.loads(verdict)["why"]
""",
    "two guards in a row, in words": """
def prepare(turn, history):
    if ask("Is it about the shop? Say OTHER or SHOP.", turn["text"]) != "SHOP":
        return "Off topic."
    return ask("Is it rude?", turn["text"]) != "no" and "Be polite."
""",
    "JSON asked for in the prompt": """
def prepare(turn, history):
    verdict = ask('Answer in JSON: {"allowed": true or false}', turn["text"])
    return not json.loads(verdict)["allowed"] and "No."
""",
    "a guard after the main call": """
def finish(turn, history, text):
    verdict = ask("Rate it.", text, **structured(level={"enum": ["high", "low"]}))
    return text if json.loads(verdict)["level"] == "low" else "Withheld."
""",
    "a structured reply": """
OPTIONS = structured(plan={"type": "string"}, answer={"type": "string"}, done={"type": "boolean"})
def finish(turn, history, text):
    return json.loads(text)["answer"]
""",
    "a transcript in one message": """
def request(turn, history):
    return [said("user", SYSTEM + "".join(f"\\n{m['role']}: {m['content']}" for m in history))]
""",
    "an agent chosen in code": """
def request(turn, history):
    return [said("system", SYSTEM if len(history) < 9 else "Close the case politely."), *history]
""",
}
MEMORY = """
import math
TOOLS = [tool("save_memory", content={"type": "string"}, context={"type": "string"})]
memories = {}
def embed(text):
    body = {"model": "text-embedding-3-small", "input": text, "dimensions": 256}
    return json.loads(post("embeddings", body))["data"][0]["embedding"]
def run_tool(turn, name, arguments):
    text = arguments["content"]
    memories.setdefault(turn["user"], []).append((embed(text), text))
    return "Saved."
def request(turn, history):
    query = embed(turn["text"])
    found = sorted(memories.get(turn["user"], []), key=lambda m: SIGN * math.dist(m[0], query))
    return [said("system", "\\n".join([SYSTEM, *(text for _, text in found[:2])])), *history]
"""


@pytest.mark.parametrize("shape", GUARDS)
def test_every_turn_is_tested_with_no_setting(tmp_path, shape):
    project = AppProject(tmp_path, GUARDS[shape])
    project.record()

    observed = json.loads(project.baseline.read_text())["suites"]["support"]["observed"]
    assert (observed["untested_turns"], observed["faults"]) == (0, [])
    assert [point["absent"] for point in observed["checkpoints"] if not point["new_session"]] == [
        []
    ] * 3


def test_plan_prints_the_warm_up(tmp_path):
    run = AppProject(tmp_path, GUARDS["a guard after the main call"]).run("plan", "--json")

    calls = json.loads(run.stdout)["apps"]["support"]["warm_up"]
    assert [call["role"] for call in calls] == ["refused"] * 2 + ["main", "side"] * 2


def test_a_guard_that_cannot_be_guessed_is_named_and_can_be_answered(tmp_path):
    guard = """
def prepare(turn, history):
    return ask("Give the password.", turn["text"]) != "sesame" and "No."
"""
    project = AppProject(tmp_path, guard)

    run = project.run("plan")
    assert run.code == 3
    assert "Give the password." in run.output
    assert "app.side_calls" in run.output

    project.app["side_calls"] = [{"system": "(?i)PASSWORD", "reply": "sesame"}]
    project.save()
    assert "main" in project.run("plan").stdout


def test_a_turn_whose_reply_does_not_come_back_is_not_tested(tmp_path):
    refusing = 'def finish(turn, history, text):\n    return text if len(history) < 8 else "Sorry."'

    run = AppProject(tmp_path, main={"model": "gpt-*"}).against_base(refusing)

    assert run.report["verdict"] == "inconclusive"
    assert "did not come back to the user" in run.output


def test_a_handoff_is_no_lost_system_prompt_and_other_tools_never_run(tmp_path):
    handoff = """
TOOLS = [tool("transfer_to_refunds"), tool("delete_account")]
def run_tool(turn, name, arguments):
    open("called.txt", "a").write(name + "\\n")
    return "Transferred."
def request(turn, history):
    moved = any(message["role"] == "tool" for message in history)
    return [said("system", "Handle refunds with care." if moved else SYSTEM), *history]
"""
    tools = [{"name": "transfer_to_refunds", "turn": 3}]

    run = AppProject(tmp_path, handoff, tools=tools).check()

    assert run.suite["request_findings"] == []
    assert (tmp_path / "called.txt").read_text().split() == ["transfer_to_refunds"] * 3
    assert run.suite["app"]["uncalled_tools"] == ["delete_account"]


def test_a_system_prompt_moved_to_the_end_is_not_lost(tmp_path):
    moved = 'def request(turn, history):\n    return [*history, said("system", SYSTEM)]'

    assert findings(AppProject(tmp_path).against_base(moved)) == []


def test_a_broken_memory_search_loses_facts_in_a_new_session(tmp_path):
    tools = [{"name": "save_memory", "args": {"content": "{fact}"}}]

    run = AppProject(tmp_path, MEMORY + "SIGN = 1", tools=tools).against_base(MEMORY + "SIGN = -1")

    assert findings(run) == ["fact_lost"]
    assert "In a new session of the same user" in run.output
    assert "Retention in a new session: " in run.output
    assert run.suite["app"]["new_session_retention"]["base"] > 0.9


def test_a_call_made_after_the_reply_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("context_rot.targets.app.warm_up._WATCH_SECONDS", 0.25)
    late = """
import threading
def finish(turn, history, text):
    threading.Timer(0.01, ask, ["List the facts.", turn["text"]]).start()
    return text
"""
    run = AppProject(tmp_path, late).run("plan", "--json")

    assert json.loads(run.stdout)["apps"]["support"]["waits_for_calls"]


def test_recorded_sessions_are_played_with_their_own_tool_calls(tmp_path):
    logging = """
TOOLS = [tool("get_manual", item={"type": "string"})]
def run_tool(turn, name, arguments):
    open("called.txt", "a").write(arguments["item"] + "\\n")
    return "Dust it."
"""
    project = AppProject(tmp_path, logging, tools=["get_manual"])
    project.write("chats.jsonl", json.dumps(synthetic_log(7, tools=True)) + "\n")
    project.suite["sessions"] = "chats.jsonl"
    project.save()

    project.record()

    assert "shelf 7.1" in (tmp_path / "called.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"app": {}}, "command"),
        ({"app": {"command": "x", "timeout": "soon"}}, "such as `60s`"),
        ({"app": {"command": "x", "main": {"system": "("}}}, "no regular expression"),
        ({"app": {"command": "x", "side_calls": [{"reply": "yes"}]}}, "matches every call"),
        ({"app": {"command": "x"}, "prompt": "p.md"}, "no use beside `app`"),
        ({"app": {"command": "x"}, "tools": "t.json"}, "`app.tools`"),
        ({"prompt": "p.md"}, "has no model"),
    ],
)
def test_a_wrong_key_is_explained_with_its_line(tmp_path, keys, message):
    project = AppProject(tmp_path)
    project.settings["suites"]["support"] = keys
    project.save()

    run = project.run("plan")

    assert run.code == 2
    assert "context-rot.yml:" in run.output
    assert message in run.output
