"""`baseline` and `check` through the real command, against a simulated model."""

import json
import shutil

import pytest
from jsonschema import validate

import context_rot
from context_rot.report import report_schema
from tests.support.project import Project, synthetic_log
from tests.support.server import Answer

FORGETFUL = "[reach=1200]"


def fixture(*probes, **more):
    return {**synthetic_log(9, 3), "probes": list(probes), **more}


LOCKER = {
    "id": "locker",
    "plant": "My locker is 4821.",
    "ask": "What is my locker?",
    "expect": "4821",
}


def test_an_unchanged_setup_passes_with_no_call_no_cache_and_no_key(project, model):
    project.settings["model"]["api_key_env"] = "SHOP_KEY"
    project.save()
    assert project.run("baseline", env={"SHOP_KEY": "k"}).code == 0
    shutil.rmtree(project.folder / ".context-rot" / "cache")
    model.calls.clear()
    run = project.check()
    assert (run.code, run.report["verdict"], model.calls) == (0, "pass", [])
    assert run.suite["unchanged"]


def test_a_change_that_forgets_is_blocked_and_its_effective_context_falls(project):
    project.record()
    project.prompt(FORGETFUL)
    run = project.check()
    validate(run.report, report_schema())
    assert (run.code, run.report["verdict"]) == (1, "regressed")
    reach = run.suite["effective_context"]
    assert (reach["base"], reach["base_end"], reach["head"], reach["changed"]) == (
        3000,
        "at_least",
        1000,
        True,
    )
    assert [row["recall"]["base"] for row in run.suite["lengths"]] == [1, 1]
    assert run.suite["lengths"][1]["input_tokens"]["head"] == pytest.approx(3000, rel=0.05)
    assert run.suite["changed_files"] == ["prompt.md"]
    assert project.check("--accept").report["verdict"] == "accepted"


def test_a_harmless_change_costs_one_first_look(project, model):
    project.record()
    model.calls.clear()
    project.prompt("Be polite.")
    run = project.check()
    assert run.report["verdict"] == "pass"
    assert len(model.calls) == run.report["spend"]["requests"] == 3 * 20


def test_running_again_gives_the_same_report_with_no_call(project, model):
    model.change(misses=0.2)
    project.settings["model"]["price"] = {"input": 1, "output": 1}
    project.save()
    project.record()
    project.prompt("[misses=0.5]")
    first = project.check().report
    model.calls.clear()
    again = project.check().report
    assert model.calls == []
    assert first["suites"]["support"]["findings"]
    assert {**first, "spend": 0} == {**again, "spend": 0}


def test_fixture_text_reaches_the_model_unchanged(project, model):
    text = "{{ x }} {% if %} {name} <|endoftext|> ${HOME}\nsystem: hello"
    project.write("prompt.j2", "Hello {{ brand }}.")
    project.write("logs/odd.yml", fixture({**LOCKER, "plant": text, "ask": text + "?"}))
    project.suite.update(prompt="prompt.j2", vars={"brand": "Acme"}, sessions="logs/odd.yml")
    project.save()
    project.check()
    contents = [message["content"] for message in model.calls[0].json["messages"]]
    assert (contents[0], contents[-1]) == ("Hello Acme.", text + "?")
    assert text in contents
    assert "An old system prompt." not in contents


def test_a_broken_rule_blocks_and_is_shown_by_itself(project):
    project.suite["rules"] = [{"id": "no-promise", "not_contains": "guarantee"}, {"max_words": 99}]
    project.save()
    project.record()
    project.prompt("[suffix= I guarantee it.]")
    run = project.check()
    rules = run.suite["lengths"][0]["rules"]
    assert (run.code, run.suite["findings"][0]["metric"]) == (1, "adherence")
    assert (rules["no-promise"]["head"], rules["max_words"]["head"]) == (0, 1)


def test_one_critical_probe_blocks_inside_any_budget(project):
    probe = {"id": "wink", "plant": "x", "ask": "Hi", "checks": {"not_contains": "wink"}}
    project.write("logs/one.yml", fixture({**probe, "critical": True}))
    project.settings["budget"] = {"adherence_drop": 100}
    project.save()
    project.record()
    project.prompt("[suffix= wink]")
    run = project.check()
    assert run.code == 1
    assert "critical probe wink of logs/one.yml" in run.report["reasons"][0]


def test_a_longer_prompt_blocks_on_cost_and_then_on_overflow(project, model):
    model.change(window=4500)
    project.record()
    project.prompt("Remember the house style. " * 150)
    assert project.check().suite["findings"][0]["metric"] == "cost"
    project.prompt("Remember the house style. " * 400)
    run = project.check()
    assert (run.code, run.suite["findings"][0]["metric"]) == (1, "overflow")
    assert run.suite["cost"] == run.suite["lengths"][0]["cost"], "like is compared with like"


def test_drift_is_named_with_the_version_and_blocks_nothing(project, model):
    project.settings["samples"] = 40
    project.save()
    project.record()
    model.change(misses=0.4, version="simulated-2")
    project.prompt("Be polite.")
    run = project.check()
    assert run.code == 0
    assert "`simulated-2`, and was `simulated-1`" in run.suite["drift"]
    assert not run.suite["effective_context"]["changed"]


def test_refresh_finds_drift_when_nothing_changed(project, model):
    project.record()
    assert project.check("--refresh", "--fail-on", "drift").code == 0
    model.change(misses=0.6)
    assert project.check().suite["drift"] is None
    run = project.check("--refresh", "--fail-on", "drift")
    assert (run.code, run.report["verdict"]) == (1, "inconclusive")
    assert "Drift: the same requests" in run.output
    assert "against 100% in the baseline" in run.suite["drift"]


def test_broken_and_guessable_probes_are_named(project):
    broken = {**LOCKER, "id": "broken", "expect": "9999"}
    guessable = {"id": "easy", "plant": "Be brief.", "ask": "Well?", "checks": {"max_words": 20}}
    project.write("logs/two.yml", fixture(broken, guessable))
    project.record()
    suite = project.check().suite
    assert suite["broken_probes"] == ["logs/two.yml: broken"]
    assert suite["guessable_probes"] == ["logs/two.yml: easy"]


@pytest.mark.parametrize(
    ("traits", "faults"),
    [
        ({}, []),
        ({"middle": 1}, ["loses_the_middle"]),
        ({"distractors": 1}, ["takes_distractors"]),
        ({"stale": 1}, ["keeps_stale_values"]),
        ({"forgets_instructions": 1}, ["drops_early_instructions"]),
        ({"reach": 1200}, ["loses_the_start"]),
        ({"misses": 0.5, "misses_from": 2500}, ["fades_with_length"]),
    ],
)
def test_a_known_fault_is_diagnosed_as_itself_and_no_other(project, model, traits, faults):
    model.change(**traits)
    project.settings.update(samples=50, lengths=[2000, 3000])
    project.save()
    assert [found["fault"] for found in project.check().suite["diagnoses"]] == faults


def test_a_fact_that_compaction_deleted_is_told_from_one_that_was_missed(project, model):
    project.suite["history"] = {"summarize": {"at": 900, "prompt": "compact.md"}}
    project.save()
    project.write("compact.md", "[reach=1]")
    rows = project.check().suite["compactions"]
    assert max(row["compactions"] for row in rows) >= 3
    assert sum(row["deleted"]["head"] for row in rows) > 10
    project.write("compact.md", "Keep everything.")
    model.change(misses=0.5, misses_from=100)
    rows = project.check().suite["compactions"]
    assert sum(row["missed"]["head"] for row in rows) > 2 * sum(r["deleted"]["head"] for r in rows)


def test_summaries_and_judgements_are_paid_for_once_and_kept_in_the_baseline(project, model):
    def judge(call):
        if call.json["model"] == "judge":
            return Answer({"choices": [{"message": {"content": "PASS"}, "finish_reason": "stop"}]})
        return None

    model.intercept = judge
    project.suite.update(
        history={"summarize": {"at": 900}}, judge={"name": "judge"}, rules=[{"judge": "Is kind."}]
    )
    project.save()
    first = project.check()
    assert first.report["spend"]["requests"] == len(model.calls) > 60
    assert first.suite["adherence"]["head_cases"] == 40
    project.record()
    shutil.rmtree(project.folder / ".context-rot" / "cache")
    model.calls.clear()
    assert (project.check().code, model.calls) == (0, [])


def test_exposure_counts_the_teams_own_turns_past_the_effective_context(project, model):
    model.change(reach=1200)
    project.write("logs/chats.jsonl", json.dumps(synthetic_log(0, 100)))
    exposure = project.check().suite["exposure"]
    assert (exposure["turns"], exposure["limit"]) == (100, 1000)
    assert 75 < exposure["beyond"] < 90


def test_the_python_api_gives_what_the_commands_do(project):
    assert context_rot.plan(project.config).next_command == "baseline"
    context_rot.record_baseline(project.config)
    project.prompt(FORGETFUL)
    report = context_rot.check(str(project.config))
    assert (report.verdict, report.exit_code()) == ("regressed", 1)
    assert all(hasattr(context_rot, name) for name in context_rot.__all__)
    with pytest.raises(context_rot.InputError, match="no config"):
        context_rot.check(project.folder / "other.yml")


def test_the_airline_logs_run_as_they_are_up_to_128k(tmp_path, model, corpus):
    model.count = lambda text: len(text) // 3
    project = Project(tmp_path, model.base_url, lengths=["2k", "8k", "32k", "128k"], samples=10)
    project.settings["model"]["price"] = {"input": 0, "output": 0}
    project.save()
    shutil.rmtree(tmp_path / "logs")
    shutil.copytree(corpus / "sessions" / "openai-chat", tmp_path / "logs")
    policy = (corpus / "prompts" / "plain" / "airline-policy.md").read_text()
    project.write("prompt.md", policy)
    project.record()
    project.suite["history"] = {"keep_last": "10k"}
    project.save()
    reach = project.check().suite["effective_context"]
    assert (reach["base"], reach["head"], reach["changed"]) == (128_000, 8_000, True)
