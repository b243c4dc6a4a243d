"""Small losses that add up over several baselines, and the trend that the baseline holds."""

import json
import subprocess

import pytest

from tests.support.app_project import AppProject
from tests.support.lockers import PROBES, Asked, reply, write_lockers
from tests.support.project import synthetic_log
from tests.support.repo import Repo


@pytest.fixture
def lose(project, model):
    """`lose(n)` edits the prompt so that n of 50 probes fail. The baseline has none failing."""

    def respond(call):
        asked = Asked(call)
        lost = call.json["messages"][0]["content"].count("!")
        fails = not asked.focused and asked.probe * 10 + asked.session < lost
        return reply("No idea." if fails else asked.right)

    model.intercept = respond
    write_lockers(project)
    project.settings.update(lengths=[1000], samples=10 * PROBES)
    project.save()
    project.record()
    return lambda probes: project.prompt("!" * probes)


def test_losses_within_the_budget_cannot_add_up_without_acceptance(project, lose):
    lose(2)
    project.record()
    recorded = project.baseline.read_bytes()
    lose(4)
    checked, refused = project.check(), project.run("baseline")
    slid = "Recall has slid from 100%, where it was last accepted, to 92%"
    assert checked.report["verdict"] == "pass"
    assert any(slid in warning for warning in checked.report["warnings"])
    assert (refused.code, project.baseline.read_bytes()) == (1, recorded)
    assert slid in refused.output
    assert "context-rot baseline --accept" in refused.output

    assert project.run("baseline", "--accept").code == 0
    lose(6)
    project.record()


def without_first(turns):
    """An application's code, which drops so many turns from the start of its history."""
    kept = f"history[{2 * turns}:] if len(history) > 20 else history"
    return f"def request(turn, history):\n    return [said('system', SYSTEM), *({kept})]"


def test_an_applications_retention_cannot_slide_without_acceptance(tmp_path):
    project = AppProject(tmp_path)
    project.settings.update(lengths=[4000], budget={"recall_drop": 12})
    project.change(without_first(0))
    project.record()
    project.change(without_first(2))
    project.record()
    project.change(without_first(4))
    checked, refused = project.check(), project.run("baseline")
    slid = "Retention at 4k has slid from 100%, where it was last accepted"
    assert checked.report["verdict"] == "pass"
    assert any(slid in warning for warning in checked.report["warnings"])
    assert (refused.code, slid in refused.output) == (1, True)

    assert project.run("baseline", "--accept").code == 0
    first, second, third = (point["retention"] for point in project.check().suite["trend"])
    assert 1 == first > second > third
    assert "At the longest length" in (tmp_path / ".context-rot/report/report.html").read_text()


def test_other_conversations_move_an_applications_reference(tmp_path):
    window = "def request(turn, history):\n    return [said('system', SYSTEM), *history[-21:]]"
    project = AppProject(tmp_path, window)
    project.settings["lengths"] = [2000]
    project.write("logs.jsonl", json.dumps(synthetic_log(1, exchanges=60)))
    project.save()
    project.record()
    before = project.check().suite["lengths"][0]["retention"]["head"]
    project.suite["sessions"] = "logs.jsonl"
    project.save()
    project.record()
    assert project.check().suite["lengths"][0]["retention"]["head"] < before - 0.05


def test_a_renamed_suite_keeps_its_reference(project, lose):
    project.settings["suites"] = {"renamed": project.suite}
    project.save()
    lose(10)
    assert project.run("baseline").code == 1


def test_drift_needs_acceptance_too(project, model, lose):
    model.intercept = lambda call: reply(Asked(call).right if Asked(call).probe else "No idea.")
    assert project.run("baseline", "--refresh").code == 1


def test_harder_tests_of_the_same_setup_are_no_loss_and_forgive_none(project, lose):
    lose(2)
    project.record()
    write_lockers(project, lambda session, probe: {"expect": "nowhere"} if probe == 4 else {})
    project.record()
    recall = json.loads(project.baseline.read_text())["suites"]["support"]["reference"][0]
    assert (recall["accepted"], recall["recorded"]) == (0.8, 0.76)


def test_the_trend_is_whole_in_a_shallow_clone(project, lose, tmp_path):
    repo = Repo.init(project.folder)
    repo.commit()
    commits = [repo.git("rev-parse", "--short", "HEAD").strip()]
    for probes in (1, 2):
        lose(probes)
        project.record()
        repo.commit()
        commits.append(repo.git("rev-parse", "--short", "HEAD").strip())
    assert [point["commit"] for point in project.check().suite["trend"]] == commits
    project.write("README.md", "Unrelated.")
    repo.commit()
    clone = ["git", "clone", "-q", "--depth=1", project.folder.as_uri(), tmp_path / "clone"]
    subprocess.run(clone, check=True)
    project.folder = tmp_path / "clone"
    trend = project.check().suite["trend"]
    assert [point["recall"] for point in trend] == [1, 0.98, 0.96]
    assert [point["commit"] for point in trend] == [*commits[:2], ""]


def test_a_baseline_with_no_reference_or_trend_starts_both(project, lose):
    old = json.loads(project.baseline.read_text())
    del old["suites"]["support"]["reference"], old["suites"]["support"]["trend"]
    project.write(".context-rot/baseline.json", old)
    lose(1)
    project.record()
    assert [point["recall"] for point in project.check().suite["trend"]] == [1, 0.98]
