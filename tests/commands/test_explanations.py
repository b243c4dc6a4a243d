"""What a report says beside its verdict: the changed requests, latency, and the missed facts."""

import json
import shutil
import time
from collections import Counter

import pytest

from tests.support.app_project import AppProject
from tests.support.project import Project

KEY = "sk-proj-" + "Ab3dE6gH9jK2mN5pQ8sT1vW4" * 2
FORMS = ("report.md", "report.html", "junit.xml")


@pytest.fixture
def project(tmp_path, model):
    return Project(tmp_path, model.base_url, lengths=[1500], samples=10)


def written(project, name):
    return (project.folder / ".context-rot/report" / name).read_text()


def changes(run):
    found = run.suite["request_changes"]
    return {tuple(change.values()) for change in found if change["kind"] != "size"}


def test_a_templates_changed_requests_are_told_in_every_form(project):
    project.suite["history"] = {"summarize": {"at": 600, "keep": 100, "prompt": "summary.md"}}
    project.write("summary.md", "Summarise.\nKeep every code.")
    project.save()
    project.record()
    project.write("summary.md", "Summarise.\nBe very short.")
    project.prompt(f"Greet <b>@everyone</b> with {KEY}")
    project.settings["model"]["params"] = {"temperature": 0.5}
    project.save()
    run = project.check()
    (greeting,) = (c for c in changes(run) if "Greet" in str(c))
    assert changes(run) - {greeting} == {
        ("main", "parameter", "temperature", None, "0.5"),
        ("side", "parameter", "temperature", None, "0.5"),
        ("side", "prompt", "", "Keep every code.", None),
        ("side", "prompt", "", None, "Be very short."),
    }
    for text in (run.output, *(written(project, name) for name in FORMS)):
        assert "Prompt line of a side call added" in text
        assert KEY[8:] not in text
    assert "`Greet <b>@everyone</b> with" in written(project, "report.md")
    assert "<b>@everyone" not in written(project, "report.html")


def test_another_history_policy_changes_the_size_and_no_prompt_line(project):
    project.suite["history"] = {"summarize": {"at": 500, "keep": 100}}
    project.save()
    project.record()
    project.suite["history"] = {"summarize": {"at": 1000, "keep": 800}}
    project.save()
    (size,) = project.check().suite["request_changes"]
    assert (size["kind"], size["name"]) == ("size", "1.5k")


APP = """
import datetime, random
RULE, GUARD = "Answer in 3 sentences.", "Is this about the shop? Say yes or no."
TOOLS = [tool("search")]
def prepare(turn, history):
    ask(GUARD, turn["text"])
def request(turn, history):
    lines = [SYSTEM, f"It is {datetime.datetime.now()}.", f"Your desk is {random.random()} now."]
    return [said("system", "\\n".join([*lines, RULE])), *history]
"""


def test_an_applications_changed_requests_are_told_with_no_model(tmp_path):
    project = AppProject(tmp_path, APP, env={"SHOP_PASSWORD": "open-sesame"})
    run = project.against_base(
        APP
        + """
RULE = "Answer in 2 sentences. Log in with " + os.environ["SHOP_PASSWORD"]
GUARD += "\\nBe strict."
OPTIONS, TOOLS = {"temperature": 1}, [tool("refund")]
"""
    )
    assert {change[:3] for change in changes(run) if change[1] == "tool"} == {
        ("main", "tool", "search"),
        ("main", "tool", "refund"),
    }
    assert {change for change in changes(run) if change[1] != "tool"} == {
        ("main", "parameter", "temperature", None, "1"),
        ("main", "prompt", "", "Answer in 3 sentences.", None),
        ("main", "prompt", "", None, "Answer in 2 sentences. Log in with $SHOP_PASSWORD"),
        ("side", "prompt", "", None, "Be strict."),
    }
    for name in FORMS:
        assert "Be strict." in written(project, name)
        assert "open-sesame" not in written(project, name)


def test_latency_is_kept_with_the_baseline_which_stays_the_same(project, model):
    model.intercept = lambda call: time.sleep(0.02)
    project.record()
    recorded = project.baseline.read_bytes()
    shutil.rmtree(project.folder / ".context-rot/cache")
    assert project.run("baseline", "--refresh").code == 0
    project.record()
    assert project.baseline.read_bytes() == recorded
    shutil.rmtree(project.folder / ".context-rot/cache")
    project.prompt("Be kind.")
    latency = project.check().suite["lengths"][0]["latency"]
    assert min(latency.values()) >= 0.02
    assert project.check().suite["lengths"][0]["latency"] == latency
    assert "| Latency |" in written(project, "report.md")

    old = json.loads(recorded)
    for case in old["suites"]["support"]["cases"]:
        del case["seconds"]
    project.baseline.write_text(json.dumps(old))
    assert project.check().suite["lengths"][0]["latency"] == {**latency, "base": None}


@pytest.mark.parametrize(
    ("history", "prompt", "miss", "words"),
    [
        ({"keep_last": 300}, "", "never_sent", "never reached the model"),
        (
            {"summarize": {"at": 600, "keep": 100, "prompt": "summary.md"}},
            "",
            "lost_in_summary",
            "lost in a summary",
        ),
        ({}, "[reach=300]", "not_used", "there and not used"),
    ],
)
def test_a_missed_fact_is_traced(project, history, prompt, miss, words):
    project.suite.update(history=history, canaries={"kinds": ["literal"]})
    project.write("summary.md", "Summarise. [reach=5]")
    project.prompt(prompt)
    project.save()
    run = project.check()
    missed = Counter(c["head"]["miss"] for c in run.suite["cases"] if not c["head"]["recall"])
    assert list(missed) == [miss]
    for text in (run.output, *(written(project, name) for name in FORMS)):
        assert f"{missed[miss]} {words}" in text


def test_plan_gives_a_typical_cost_that_follows_the_noise(project, model):
    def requests():
        plan = json.loads(project.run("plan", "--json").stdout)
        return [plan[key]["requests"] for key in ("first_look", "typical", "at_most")]

    least, typical, most = requests()
    assert 2 * least < typical < most
    project.record()
    assert requests()[:2] == [least, least]
    model.change(misses=0.3)
    assert project.run("baseline", "--refresh", "--accept").code == 0
    least, typical, most = requests()
    assert least < typical < most
    assert "Typically" in project.run("plan").output
