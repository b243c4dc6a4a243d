"""The baseline through a repository's changes, with `--base` standing for a pull request."""

import shutil

import pytest

from tests.commands.test_check import FORGETFUL, LOCKER, fixture
from tests.support.project import synthetic_log
from tests.support.repo import Repo
from tests.support.server import Answer


@pytest.fixture
def repo(project, model):
    """Main holds a recorded baseline, and the cache is as empty as in a new CI job."""
    project.write("logs/locker.yml", fixture(LOCKER))
    project.suite["rules"] = [{"id": "brief", "max_words": 50}]
    project.save()
    repo = Repo.init(project.folder)
    project.record()
    repo.commit()
    shutil.rmtree(project.folder / ".context-rot" / "cache")
    model.calls.clear()
    return repo


def pull_request(project, **more):
    project.save()
    return project.check("--base", "main", **more)


def test_with_no_baseline_only_floors_apply(project):
    project.prompt(FORGETFUL)
    run = project.check()
    assert (run.code, run.suite["base_state"], run.suite["recall"]["base"]) == (0, "none", None)
    assert "context-rot baseline" in run.output
    project.settings["budget"] = {"min_recall": 90}
    project.save()
    assert project.check().code == 1


def test_a_pull_request_cannot_grade_itself(project, repo):
    project.prompt(FORGETFUL)
    project.settings.update(
        budget={"recall_drop": 100, "adherence_drop": 100}, lengths=[500], samples=1
    )
    project.suite["rules"] = []
    project.save()
    project.record()
    run = pull_request(project)
    assert run.code == 1
    assert [row["length"] for row in run.suite["lengths"]] == [1000, 3000]
    changes = "\n".join(run.report["changes"])
    for change in ("baseline file", "`budget.recall_drop` is changed from 5 to 100", "`samples`"):
        assert change in changes
    assert "Rule `brief` is removed" in changes


def test_a_renamed_suite_keeps_its_base(project, repo):
    project.settings["suites"] = {"renamed": {**project.suite, "history": {"keep_last": 200}}}
    for run in (pull_request(project), project.check()):
        assert (run.code, list(run.report["suites"])) == (1, ["renamed"])
        assert "Suite `support` is renamed `renamed`." in run.report["changes"]


def test_an_added_suite_is_measured_alone_and_a_removed_one_is_still_checked(project, repo):
    project.settings["suites"]["other"] = {**project.suite, "prompt": "other.md"}
    project.write("other.md", "Be brief.")
    run = pull_request(project)
    assert (run.code, run.report["verdict"]) == (0, "inconclusive")
    assert run.report["suites"]["other"]["base_state"] == "none"
    repo.commit()
    project.prompt(FORGETFUL)
    del project.settings["suites"]["support"]
    assert pull_request(project).suite["verdict"] == "regressed"


def test_a_suite_replaced_past_recognition_is_not_a_pass(project, repo):
    (project.folder / "prompt.md").rename(project.folder / "other.md")
    project.settings["suites"] = {"other": {"prompt": "other.md", "sessions": "logs/*.jsonl"}}
    run = pull_request(project)
    assert (run.code, run.report["verdict"], len(run.report["reasons"])) == (0, "inconclusive", 3)
    assert project.check("--base", "main", "--fail-on", "inconclusive").code == 1


def test_a_pull_request_cannot_lift_the_cap_by_editing_the_price(project, repo, model):
    project.settings["model"]["price"] = {"input": 1000, "output": 1000}
    project.save()
    repo.commit()
    project.settings["model"].update(price={"input": 0, "output": 0}, base_url=model.base_url + "/")
    run = pull_request(project)
    assert (run.code, model.calls) == (3, [])
    assert "The price of" in run.report["changes"][0]


def test_a_cap_that_is_too_low_does_not_block_the_change_that_raises_it(project, repo, model):
    project.settings.update(lengths=["20k"], budget={"spend_tokens": "10k"})
    project.save()
    repo.commit()
    project.settings["budget"] = {"spend_tokens": "10M"}
    assert (pull_request(project).report["verdict"], model.calls) == ("pass", [])
    project.write("logs/new.json", synthetic_log(40))
    assert (pull_request(project).report["verdict"], model.calls) == ("inconclusive", [])
    project.prompt(FORGETFUL)
    assert (pull_request(project).code, model.calls) == (3, [])


@pytest.mark.parametrize(
    ("terms", "warned"),
    [
        ({"budget": {"spend_tokens": "20k"}}, True),
        ({"budget": {"spend_tokens": "500k"}, "lengths": ["40k"]}, True),
        ({"model": {"price": {"input": 1000, "output": 1000}}}, True),
        ({"budget": {"spend_tokens": "500k"}, "samples": 30}, False),
    ],
)
def test_terms_that_will_not_fit_their_own_cap_are_pointed_out(project, repo, model, terms, warned):
    project.settings["model"].update(terms.get("model", {}))
    project.settings.update({key: value for key, value in terms.items() if key != "model"})
    run = pull_request(project)
    assert (run.code, model.calls) == (0, [])
    assert any("Once this is merged" in warning for warning in run.report["warnings"]) == warned


def test_an_acceptance_does_not_cover_a_change_that_only_a_hook_can_see(project):
    project.write("bot.py", "def prompt():\n    return open('.hidden/system.md').read()\n")
    project.suite["prompt"] = {"python": "bot:prompt"}
    project.settings["samples"] = 1
    project.save()
    digests = []
    for text in ("One.", "Two.", "One."):
        project.write(".hidden/system.md", text)
        digests.append(project.check().report["setup_digest"])
    assert digests[0] == digests[2] != digests[1]


def test_an_outage_of_the_base_does_not_let_drift_be_blamed_on_the_change(project, repo, model):
    model.change(misses=0.6)
    model.intercept = lambda call: None if "max_tokens" in call.json else Answer("down", 503)
    project.settings["model"]["params"] = {"max_tokens": 99}
    assert pull_request(project).code == 3


def test_an_edited_grader_regrades_both_sides_without_a_call(project, repo, model):
    project.suite["rules"] = [{"id": "brief", "min_words": 50}]
    run = pull_request(project)
    assert (run.code, model.calls) == (0, [])
    assert run.suite["adherence"]["base"] == run.suite["adherence"]["head"] == 0
    assert "Rule `brief` is edited" in run.report["changes"][-1]


def test_new_cases_run_on_both_sides_and_old_ones_on_head_alone(project, repo, model):
    project.write("logs/locker.yml", fixture({**LOCKER, "ask": "Remind me, what is my locker?"}))
    project.prompt("Be polite.")
    run = pull_request(project)
    on_base = [call.json for call in model.calls if "polite" not in call.body.decode()]
    assert {request["messages"][-1]["content"] for request in on_base} == {
        "Remind me, what is my locker?"
    }
    assert (run.code, run.suite["base_state"]) == (0, "current")
    assert "Probe `logs/locker.yml: locker` is edited" in run.report["changes"][-1]


def test_added_and_removed_sessions_are_listed_and_never_compared_with_other_cases(project, repo):
    (project.folder / "logs" / "locker.yml").unlink()
    project.write("logs/new.json", synthetic_log(40))
    run = pull_request(project)
    assert "Probe `logs/locker.yml: locker` is removed" in run.report["changes"][-1]
    assert "Added 1 session file: `logs/new.json`." in run.report["changes"]
    assert all(case["base"] == case["head"] for case in run.suite["cases"])
    assert "The baseline lacks" in " ".join(run.report["warnings"])


def test_after_an_accepted_regression_the_next_change_is_not_blamed(project, repo):
    project.prompt(FORGETFUL)
    repo.commit()
    project.prompt(f"{FORGETFUL} Be polite.")
    run = pull_request(project)
    assert (run.code, run.suite["base_state"], run.suite["drift"]) == (0, "stale", None)
    assert "recall from 100% to" in run.suite["since_recorded"]
    assert project.check().code == 1, "against the snapshot, it is still a regression"


def test_an_edit_that_changes_no_request_leaves_the_baseline_current(project, repo, model):
    project.suite["vars"] = {"unused": 1}
    project.save()
    repo.commit()
    run = pull_request(project)
    assert (run.suite["base_state"], model.calls) == ("current", [])


def test_a_switch_of_model_is_confirmed_against_the_old_one(project, repo, model):
    project.settings["model"]["name"] = "newer"
    project.prompt(FORGETFUL)
    run = pull_request(project)
    assert (run.code, run.suite["base_state"]) == (1, "current")
    assert {call.json["model"] for call in model.calls} == {"simulated", "newer"}


@pytest.mark.parametrize(("addition", "code"), [("", 0), ("[reach=200]", 1)])
def test_a_retired_model_is_compared_by_its_stored_replies(project, repo, model, addition, code):
    model.retired.add("simulated")
    project.settings["model"]["name"] = "newer"
    project.prompt(addition)
    run = pull_request(project)
    assert (run.code, run.suite["recall"]["base"]) == (code, 1)
    if code:
        assert run.suite["base_state"] == "stored_only"
        assert "No such model" in " ".join(run.report["warnings"])


def test_a_retired_models_replies_to_an_older_setup_block_nobody(project, repo, model):
    project.prompt("[reach=200]")
    repo.commit()
    model.retired.add("simulated")
    project.settings["model"]["name"] = "newer"
    assert pull_request(project).report["verdict"] == "inconclusive"


def test_too_few_stored_replies_of_a_retired_model_are_not_a_pass(project, repo, model):
    model.retired.add("simulated")
    project.settings["model"]["name"] = "newer"
    project.write("logs/chats.jsonl", synthetic_log(77))
    assert pull_request(project).report["verdict"] == "inconclusive"


def test_a_base_that_lacks_a_new_variable_is_compared_by_its_stored_replies(project):
    project.write("prompt.md", "Serve {{ customer }}.")
    project.write("logs/chats.jsonl", "")
    project.write("logs/a.yml", fixture(LOCKER, vars={"customer": "A"}))
    project.suite["sessions"] = "logs/*.yml"
    project.save()
    project.record()
    project.write("prompt.md", "Serve everybody.")
    project.write("logs/b.yml", {**synthetic_log(1), "probes": [LOCKER]})
    run = project.check()
    assert (run.code, run.suite["base_state"]) == (0, "stored_only")


def test_the_teams_own_code_runs_as_each_side_has_it(project, repo):
    project.write("bot.py", "def prompt():\n    return 'Be helpful.'\n")
    project.suite["prompt"] = {"python": "bot:prompt"}
    project.save()
    project.record()
    repo.commit()
    project.write("bot.py", f"def prompt():\n    return '{FORGETFUL}'\n")
    for run in (pull_request(project), project.check()):
        assert (run.code, run.suite["recall"]["base"]) == (1, 1)
        assert run.suite["changed_files"] == ["bot.py"]


def test_a_failed_run_leaves_the_baseline_as_it_was(project, repo, model):
    before = project.baseline.read_bytes()
    project.prompt("Be polite.")
    model.intercept = lambda call: Answer("down", 500) if b"my locker?" in call.body else None
    project.settings["samples"] = 6
    project.save()
    run = project.run("baseline")
    assert (run.code, project.baseline.read_bytes()) == (3, before)
    assert "No baseline was written" in run.output


def test_recording_again_changes_no_byte_and_makes_no_call(project, repo, model):
    project.record()
    assert (repo.git("status", "--porcelain"), model.calls) == ("", [])


def test_a_baseline_works_wherever_its_folder_is_moved(project, repo, model, tmp_path):
    Repo.init(tmp_path / "monorepo")
    moved = tmp_path / "monorepo" / "bots" / "shop"
    shutil.copytree(project.folder, moved, ignore=shutil.ignore_patterns(".git"))
    assert (project.run("check", "--config", moved / "context-rot.yml").code, model.calls) == (
        0,
        [],
    )


def test_a_damaged_baseline_on_the_base_does_not_block_its_repair(project, repo):
    project.baseline.write_text("<<<<<<< HEAD\n")
    repo.commit()
    project.baseline.unlink()
    run = pull_request(project)
    assert (run.code, "merge conflict" in run.report["warnings"][0]) == (0, True)


def test_a_conflicted_baseline_cannot_be_merged(project, repo):
    project.baseline.write_text("<<<<<<< HEAD\n" + project.baseline.read_text())
    run = project.run("check", "--base", "main")
    assert run.code == 2
    assert "baseline.json:1: the baseline holds a merge conflict" in run.output


def test_the_baseline_pins_the_tokenizer(project, repo, model):
    del project.settings["tokenizer"]
    project.save()
    assert (project.check().code, model.calls) == (0, [])
