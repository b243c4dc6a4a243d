"""Each kind of fault, through a real process, the gateway and the command."""

import json

import pytest

from tests.support.app_project import AppProject, findings

BOOKINGS = 'TOOLS = [tool("find_booking", reference={"type": "string"}), tool("refund")]\n'
SUMMARY = """
def prepare(turn, history):
    if len(history) > 12:
        try:
            summary = ask("Summarise the conversation.", json.dumps(history[:-3]))
        except RuntimeError:
            summary = ""
        if summary or {drops}:
            history[:-3] = [said("system", "Earlier: " + summary)]
"""
CLOCK = """
import datetime
def request(turn, history):
    return [said("system", f"It is {datetime.datetime.now()}. {SYSTEM}"), *history]
"""


def edited_request(expression):
    return f"import datetime\ndef request(turn, history):\n    return {expression}\n"


def before_each_turn(statement):
    return f"import uuid\ndef prepare(turn, history):\n    {statement}\n"


def window(size):
    return f'def request(turn, history):\n    return [said("system", SYSTEM), *history[-{size}:]]\n'


# By kind: a sound application, and the same with the fault.
FAULTS = {
    "fact_lost": ("", window(4)),
    "system_lost": (
        window(7),
        'def request(turn, history):\n    return [said("system", SYSTEM), *history][-7:]',
    ),
    "orphan": (
        BOOKINGS,
        BOOKINGS
        + """
def finish(turn, history, text):
    history[:] = [message for message in history if message["role"] != "tool"]
    return text
""",
    ),
    "duplicate": (
        "",
        'def request(turn, history):\n    return [said("system", SYSTEM), *history, history[-1]]',
    ),
    "leak": ("", 'def history_of(turn):\n    return histories.setdefault("everyone", [])'),
    "crash": ("", "def prepare(turn, history):\n    1 / (len(history) - 5)"),
    "overflow": ("", 'MODEL = "gpt-4"\nSYSTEM += " and" * 8200'),
    "side_call": (SUMMARY.format(drops=False), SUMMARY.format(drops=True)),
    "cost": ("SYSTEM += ' Be kind.' * 700\n", "SYSTEM += ' Be kind.' * 700\n" + CLOCK),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_blocks_when_it_is_new_and_only_stands_when_the_base_has_it(tmp_path, kind):
    sound, faulty = FAULTS[kind]
    project = AppProject(tmp_path, sound, tools=["find_booking"])

    run = project.against_base(faulty)

    assert (run.code, run.report["verdict"]) == (1, "regressed"), run.output
    assert findings(run)[0] == kind

    again = project.against_base(faulty + "\n# A comment.")

    assert (again.code, again.report["verdict"]) == (0, "pass"), again.output
    assert kind in findings(again, "standing")


def test_failures_of_a_side_call_that_lose_the_same_facts_are_one_reason(tmp_path):
    sound, faulty = FAULTS["side_call"]

    run = AppProject(tmp_path, sound).against_base(faulty)

    (reason,) = run.report["reasons"]
    assert "is rate-limited (429), fails (500) or gets an empty reply on turn" in reason


def test_keeping_the_oldest_turns_in_place_of_the_newest_loses_facts(tmp_path):
    oldest = edited_request('[said("system", SYSTEM), *history[:-1][:6], history[-1]]')
    run = AppProject(tmp_path, window(7)).against_base(oldest)

    (shares,) = (row["retention"] for row in run.suite["lengths"])
    assert shares["head"] >= shares["base"]
    assert findings(run) == ["fact_lost"]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (edited_request("history"), "system_lost"),
        (
            SUMMARY.format(drops=False)
            + edited_request(
                'history if history[0]["role"] == "system" else [said("system", SYSTEM), *history]'
            ),
            "system_lost",
        ),
        (
            before_each_turn('TOOLS[:] = [tool("help"), tool(f"pick{len(history)}")]')
            + edited_request('[said("system", SYSTEM), *history][-7:]'),
            "system_lost",
        ),
        (
            before_each_turn('history.insert(0, said("system", SYSTEM))')
            + edited_request("history"),
            "duplicate",
        ),
    ],
    ids=["no prompt at all", "a summary in its place", "with changing tools", "a growing prompt"],
)
def test_other_forms_of_a_fault(recorded, code, kind):
    recorded.change(code)

    assert kind in findings(recorded.check())


def test_a_mended_fault_is_reported_as_fixed(tmp_path):
    run = AppProject(tmp_path, FAULTS["duplicate"][1]).against_base("")

    assert run.report["verdict"] == "pass"
    assert findings(run, "fixed") == ["duplicate"]


def test_every_report_names_the_turn_and_outlines_its_request(tmp_path):
    project = AppProject(tmp_path, FAULTS["system_lost"][0])
    project.settings["lengths"] = [300, 600]

    run = project.against_base(FAULTS["system_lost"][1])

    found = run.suite["request_findings"][0]
    assert (found["turn"], found["length"]) == (4, 300)
    reports = {path.name: path.read_text() for path in (tmp_path / ".context-rot/report").iterdir()}
    assert "| **missing** | the system prompt |" in reports["report.md"]
    assert 'y-axis "Retention (%)"' in reports["report.md"]
    assert "<figcaption>Retention</figcaption>" in reports["report.html"]
    for text in (run.output, reports["report.md"], reports["report.html"], reports["junit.xml"]):
        assert "First on turn 4" in text
        assert "Retention" in text

    shown = project.run("show", "support/1/4", "--base", "HEAD")

    base, _, head = shown.stdout.partition("Head's main call")
    assert "furniture shop" in base
    assert "--- user" in head
    assert "furniture shop" not in head


def test_the_baseline_stands_in_for_the_base_and_holds_no_text_of_a_request(tmp_path):
    project = AppProject(tmp_path)
    assert project.check().report["verdict"] == "inconclusive"
    project.record()

    assert "furniture" not in project.baseline.read_text()
    project.change(window(4))
    assert findings(project.check()) == ["fact_lost"]

    project.settings["lengths"] = [500]
    project.save()
    run = project.check()
    assert run.report["verdict"] == "inconclusive"
    assert "other sessions, lengths or tools" in run.output


def test_the_same_application_gives_the_same_observations_on_another_date(tmp_path):
    dated = """
def request(turn, history):
    return [said("system", f"Today is {os.environ['TODAY']}. {SYSTEM}"), *history][-7:]
"""
    recorded = []
    for today in ("Monday 5 May 2031", "Sunday 9 June 2041"):
        project = AppProject(tmp_path / today, dated, env={"TODAY": today})
        project.record()
        recorded.append(json.loads(project.baseline.read_text())["suites"]["support"]["observed"])

    assert recorded[0]["faults"]
    assert recorded[0] == recorded[1]


HARMLESS = {
    "a reworded prompt": 'SYSTEM = "You help customers of a shop for furniture. Keep it short."',
    "a request id": before_each_turn("OPTIONS['user'] = str(uuid.uuid4())"),
    "a title call": before_each_turn('len(history) > 1 or ask("Write a title.", turn["text"])'),
    "a later title call": before_each_turn('len(history) != 11 or ask("Name it.", turn["text"])'),
    "streaming": "OPTIONS = {'stream': True}",
    "a larger window": window(19),
    "a temperature": "OPTIONS = {'temperature': 0.2}",
    "an output limit": "OPTIONS = {'max_tokens': 500}",
    "a new tool": 'TOOLS = [tool("refund")]',
    "the developer role": edited_request('[said("developer", SYSTEM), *history[-17:]]'),
    "today's date": edited_request(
        '[said("system", f"{SYSTEM} {datetime.date.today()}"), *history[-17:]]'
    ),
    "a session id": edited_request(
        '[said("system", SYSTEM + turn["session"][:8]), *history[-17:]]'
    ),
    "a reminder": edited_request(
        '[said("system", SYSTEM), *history[-17:], said("system", "Be brief.")]'
    ),
    "two system messages": edited_request(
        '[*(said("system", s) for s in SYSTEM.split(". ")), *history[-17:]]'
    ),
    "the prompt as a user turn": edited_request('[said("user", SYSTEM), *history[-17:]]'),
    "content as parts": edited_request(
        '[said(m["role"], [{"type": "text", "text": m["content"]}])'
        ' for m in [said("system", SYSTEM), *history[-17:]]]'
    ),
    "a wrapped question": edited_request(
        '[said("system", SYSTEM), *history[-17:-1], said("user", "Question: " + turn["text"])]'
    ),
    "a signature": 'def finish(turn, history, text):\n    return f"<p>{text}</p> Your shop"',
    "logging": before_each_turn('print(json.dumps(turn)); print("busy", end="")'),
    "moderation": before_each_turn('post("moderations", {"input": turn["text"]})'),
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = AppProject(tmp_path_factory.mktemp("recorded"), window(17))
    project.record()
    return project


@pytest.mark.parametrize("change", HARMLESS)
def test_a_harmless_change_passes(recorded, change):
    recorded.change(window(17) + HARMLESS[change])

    run = recorded.check()

    assert run.report["verdict"] == "pass", run.output
    assert ("The model changes" in run.output) == (change == "a cheaper model")


def test_a_template_suite_reports_retention_too(project):
    project.settings["samples"] = 8
    project.save()
    project.record()
    project.suite["history"] = {"keep_last": 1200}
    project.save()

    run = project.check()

    short, long = (row["retention"] for row in run.suite["lengths"])
    assert short == {"base": 1, "head": 1}
    assert run.suite["lengths"][1]["recall"]["head"] <= long["head"] < 0.7 < long["base"]
    assert (
        'y-axis "Retention (%)"' in (project.folder / ".context-rot/report/report.md").read_text()
    )


@pytest.mark.parametrize("messages", [15, 21])
def test_the_request_shown_for_a_lost_fact_lacks_it(tmp_path, monkeypatch, messages):
    # With the wider window, only the later probes push a fact out.
    monkeypatch.setattr("context_rot.targets.app.script_writer.PROBES", 8)
    (found,) = AppProject(tmp_path).against_base(window(messages)).suite["request_findings"]
    assert found["outline"][0]["role"] == "missing"
