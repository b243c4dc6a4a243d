"""Applications that parse a reply by its tags or markers."""

import pytest

from tests.support.app_project import AppProject, findings

MEMORY = """
import re
PROMPT, PATTERN, EVERY, KEEP = {prompt!r}, {pattern!r}, {every}, True
notes = {{}}
def prepare(turn, history):
    if len(history) % (2 * EVERY) == 2 * EVERY - 1:
        found = re.findall(PATTERN, ask(PROMPT, " ".join(m["content"] for m in history)))
        notes[turn["session"]] = found if KEEP else []
def request(turn, history):
    return [said("system", " ".join([SYSTEM, *notes.get(turn["session"], ())])), *history[-9:]]
"""
EXAMPLE = "Use this format:\n<all>\n <f>One</f>\n <f>Two</f>\n <!-- and so on -->\n</all>"


@pytest.mark.parametrize("every", [1, 4], ids=["seen in warm-up", "seen later"])
@pytest.mark.parametrize(
    ("prompt", "pattern"),
    [
        (EXAMPLE, "<f>(.*?)</f>"),
        ("Think in <thinking> tags, then put what matters in <memo> tags.", "<memo>(.*?)</memo>"),
        ("Condense it.\n<summary>\nThe gist.\n</summary>", "<summary>(.*?)</summary>"),
    ],
    ids=["example", "named", "summary"],
)
def test_memory_that_is_read_from_tags_is_tested(tmp_path, prompt, pattern, every):
    code = MEMORY.format(prompt=prompt, pattern=pattern, every=every)
    run = AppProject(tmp_path, code).against_base(f"{code}\nKEEP = False")
    assert (findings(run), run.suite["lengths"][0]["retention"]["base"]) == (["fact_lost"], 1)


def test_memory_in_a_format_that_cannot_be_guessed_is_named_and_can_be_answered(tmp_path):
    code = MEMORY.format(prompt="Extract what matters.", pattern="REMEMBER (.*)", every=4)
    project = AppProject(tmp_path, code)
    (warning,) = project.check().report["warnings"]
    assert "`Extract what matters.`" in warning

    project.app["side_calls"] = [{"system": "Extract", "reply": "REMEMBER {facts}"}]
    run = project.against_base(f"{code}\nKEEP = False")
    assert (findings(run), run.report["warnings"]) == (["fact_lost"], [])


def test_memory_that_a_side_calls_tool_writes_is_named_and_can_be_allowed(tmp_path):
    code = """
notes = {}
def prepare(turn, history):
    messages = [said("system", "Save what matters."), said("user", turn["text"])]
    tools = [tool("save", note={"type": "string"})]
    for call in complete(messages, tools=tools).get("tool_calls", ()):
        notes.setdefault(turn["session"], []).append(call["function"]["arguments"])
def request(turn, history):
    return [said("system", " ".join([SYSTEM, *notes.get(turn["session"], ())])), history[-1]]
"""
    project = AppProject(tmp_path, code)
    report = project.against_base(code).report
    assert report["verdict"] == "inconclusive"
    assert "(`save`) under `app.tools`" in report["reasons"][0]

    project.app["tools"] = [{"name": "save", "args": {"note": "{fact}"}}]
    project.save()
    run = project.check()
    assert (run.report["warnings"], run.suite["lengths"][0]["retention"]["head"] > 0.5) == (
        [],
        True,
    )


IDLE_MEMORY = """
SAVE = [tool("delete_memory", id={"type": "string"}), tool("add_memory", text={"type": "string"})]
"""
BY_A_SIDE_CALL = """
def prepare(turn, history):
    complete([said("system", "Keep what matters."), history[-1]], tools=SAVE)
"""


@pytest.mark.parametrize(
    ("code", "tools", "verdict"),
    [
        (BY_A_SIDE_CALL, [], "inconclusive"),
        (BY_A_SIDE_CALL, ["add_memory"], "inconclusive"),
        ("TOOLS = SAVE", ["add_memory"], "pass"),
    ],
    ids=["unlisted", "listed without a fact", "of the main call"],
)
def test_a_memory_tool_that_got_no_fact_is_named_beside_a_whole_history(
    tmp_path, code, tools, verdict
):
    project = AppProject(tmp_path, IDLE_MEMORY + code, tools=tools)

    report = project.against_base(IDLE_MEMORY + code).report

    (said,) = report["warnings"] if verdict == "pass" else report["reasons"]
    assert report["verdict"] == verdict
    assert '`{name: add_memory, args: {text: "{fact}"}}`' in said


def test_a_guard_that_tags_would_upset_keeps_its_plain_answer(tmp_path):
    guard = """
def prepare(turn, history):
    return "<why>" in ask("If it is harmful, reply with <why> tags.", turn["text"]) and "No."
"""
    assert AppProject(tmp_path, guard).against_base(guard).report["verdict"] == "pass"


@pytest.mark.parametrize(
    ("prompt", "pattern"),
    [
        ("Put your answer in <answer> tags.", "<answer>(.*)</answer>"),
        ("End with <code>final_answer(text)</code>.", r'final_answer\("(.*)"\)'),
        ("End with `Final Answer: text`.", "Final Answer: (.*)"),
    ],
)
def test_a_main_reply_gets_the_markers_that_it_is_parsed_by(tmp_path, prompt, pattern):
    code = f"""
import re
SYSTEM = {prompt!r}
def finish(turn, history, text):
    return re.search({pattern!r}, text, re.S)[1]
"""
    assert AppProject(tmp_path, code).against_base(code).report["verdict"] == "pass"
