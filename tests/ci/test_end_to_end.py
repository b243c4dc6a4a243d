"""The whole action, measuring a simulated model, with real git and a stand-in for GitHub."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from tests.ci.measured import KEY, prompt, report_of
from tests.support.github import RATE_LIMITED
from tests.support.project import PROMPT
from tests.support.server import HANG


@pytest.fixture
def github(shop):
    return shop


def test_from_the_first_baseline_to_a_merged_regression(github, model, run, step, record):
    def event(pull, action="synchronize"):
        return github.pull_request(pull, action, depth=1)

    # With no baseline yet, an unrelated change needs no model.
    first = github.open({"README.md": "A shop."})
    assert step(event(first, "opened")) == (0, "pass")
    assert (model.calls, first.comments) == ([], [])
    github.merge(first)

    # The baseline's own pull request, then one that calls no model.
    recorded = github.open(record())
    assert step(event(recorded, "opened")) == (0, "pass")
    github.merge(recorded)
    pull = github.open({"README.md": "A furniture shop."})
    model.calls.clear()
    assert (step(event(pull, "opened")), model.calls) == ((0, "pass"), [])

    assert not pull.comments

    # A harmless change, in a long thread where someone has quoted the marker.
    github.push(pull, prompt("Be warm."))
    assert step(event(pull)) == (0, "pass")
    ours = pull.comments.pop()
    quoted = github.say(pull, ours["body"], author="someone")
    for number in range(250):
        github.say(pull, f"Remark {number}")
    pull.comments.append(ours)
    github.push(pull, prompt("Be kind."))
    assert step(event(pull)) == (0, "pass")
    assert pull.head[:7] in github.comment(pull)

    # A regression cannot loosen its own budget. The API limits the rate meanwhile.
    loosened = {**github.project.settings, "budget": {"recall_drop": 100}}
    github.push(pull, {**prompt("[reach=700]"), "context-rot.yml": json.dumps(loosened)})
    github.faults = [("PATCH", "", RATE_LIMITED)]
    assert step(event(pull)) == (1, "regressed")
    assert "recall_drop" in github.comment(pull).replace("\\", "")
    assert (github.faults, "❌" in quoted["body"], len(pull.comments)) == ([], False, 252)

    # The fix.
    github.push(
        pull, {**prompt("Be kind."), "context-rot.yml": json.dumps(github.project.settings)}
    )
    assert step(event(pull)) == (0, "pass")
    assert "❌" not in github.comment(pull)

    # A regression is accepted. A further push voids the label until it is added again.
    github.push(pull, prompt("[reach=1500]"))
    assert step(event(pull)) == (1, "regressed")
    github.label(pull)
    assert step(event(pull, "labeled")) == (0, "accepted")
    github.push(pull, prompt("[reach=700]"))
    assert step(event(pull)) == (1, "regressed")
    assert step(github.merge_group(pull)) == (1, "regressed")
    github.unlabel(pull)
    github.label(pull)
    assert step(event(pull, "labeled")) == (0, "accepted")
    assert step(github.merge_group(pull)) == (0, "accepted")
    github.merge(pull)

    # The baseline is now stale, and the next author is not blamed.
    job = event(github.open(prompt("[reach=700] Be brief.")), "opened")
    assert step(job) == (0, "pass")
    assert report_of(job)["suites"]["support"]["base_state"] == "stale"
    github.push_main(record(accept="true"))

    # A read-only token: the summary has the report, and the verdict stands.
    github.read_only = True
    unheard = github.open(prompt("[reach=700] [misses=1]"))
    job = event(unheard, "opened")
    assert step(job) == (1, "regressed")
    assert (unheard.comments, "❌" in job.summary) == ([], True)

    # A fork has no key either. A second workflow comments for it.
    fork = github.open(prompt("Be quick."), source="stranger/bot")
    job = event(fork, "opened")
    assert (run(job), job.outputs["verdict"]) == (0, "skipped")
    github.read_only = False
    assert run(github.workflow_run(fork, job), mode="comment", report_dir="report") == 0
    assert "from a fork" in github.comment(fork)


def test_a_merge_that_changes_no_setup_leaves_the_baseline_as_it_is(github, record):
    github.push_main(recorded := record())
    github.push_main({"README.md": "A shop."})
    assert record() == recorded


def test_a_comment_is_updated_once_the_change_under_test_is_taken_back(github, model, step):
    pull = github.open(prompt("[reach=700]"))
    assert step(github.pull_request(pull)) == (1, "regressed")
    github.push(pull, {"prompt.md": PROMPT, "README.md": "A shop."})
    model.calls.clear()
    assert (step(github.pull_request(pull)), model.calls) == ((0, "pass"), [])
    assert "alters none of the requests" in github.comment(pull)


@pytest.mark.parametrize("about", [{"source": "stranger/bot"}, {"author": "dependabot[bot]"}])
def test_an_unrelated_change_needs_no_key_and_gets_no_comment(github, model, run, record, about):
    github.push_main(record())
    github.push_main(prompt("Be kind."))
    pull = github.open({"README.md": "A shop."}, **about)
    model.calls.clear()
    job = github.pull_request(pull, "opened")
    assert (run(job, fail_on="skipped"), job.outputs["verdict"]) == (0, "pass")
    assert run(github.workflow_run(pull, job), mode="comment", report_dir="report") == 0
    assert (model.calls, pull.comments) == ([], [])


def test_the_nightly_run_fails_on_drift_alone(github, model, step, record):
    # Enough contexts to tell drift from noise.
    github.push_main({"context-rot.yml": json.dumps({**github.project.settings, "samples": 40})})
    github.push_main(record())
    nightly = {"refresh": "true", "fail_on": "drift"}
    assert step(github.job("schedule", {}), **nightly) == (0, "pass")
    model.change(reach=700)
    assert step(job := github.job("schedule", {}), **nightly) == (1, "inconclusive")
    assert "Drift: the same requests" in job.summary
    assert "baseline --refresh --accept" in job.summary

    # The fresh recording that it offers clears the drift, but only once it is accepted.
    assert step(github.by_hand(), mode="update", refresh="true") == (1, "regressed")
    assert step(github.by_hand(), mode="update", refresh="true", accept="true") == (0, "pass")
    github.origin.merge("context-rot/baseline", "main", "main")
    assert step(github.job("schedule", {}), **nightly) == (0, "pass")


def test_shards_and_a_check_make_one_comment_and_no_request_twice(github, model, step, record):
    github.push_main(record())
    pull, joined = github.open(prompt("Be kind.")), github.folder / "joined"
    model.calls.clear()
    for shard in ("1/3", "2/3"):  # the third fails to start
        job = github.pull_request(pull)
        assert step(job, mode="replay", shard=shard, cache_dir="../cache") == (0, None)
        shutil.copytree(job.folder / "cache", joined, dirs_exist_ok=True)
    by_shards = len(model.calls)
    assert not pull.comments
    job = github.pull_request(pull)
    assert step(job, cache_dir=str(joined)) == (0, "pass")
    asked = [call.body for call in model.calls]
    assert 0 < by_shards < len(asked) == len(set(asked)) == report_of(job)["spend"]["requests"]
    assert "✅" in github.comment(pull)


def test_a_fork_cannot_send_the_key_elsewhere(github, model, step, record):
    github.push_main(record())
    settings = json.loads(json.dumps(github.project.settings))
    settings["model"]["base_url"] = f"{model.server.url}/elsewhere/v1"
    fork = github.open({"context-rot.yml": json.dumps(settings)}, source="stranger/bot")
    model.calls.clear()
    job = github.job("pull_request_target", {"pull_request": github.describe(fork)}, fork.branch)
    assert (step(job), model.calls) == ((0, "skipped"), [])


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_that_the_runner_stops_says_so_in_the_comment(github, model):
    pull, asking = github.open(prompt("Be kind.")), threading.Event()
    model.intercept = lambda call: asking.set() or HANG
    job = github.pull_request(pull)
    command = [sys.executable, "-c", "from context_rot.cli import main; main()", "action"]
    with subprocess.Popen(command, cwd=job.workspace, env=os.environ | job.env | KEY) as process:
        assert asking.wait(60)
        process.send_signal(signal.SIGTERM)
    assert process.returncode != 0
    assert "cancelled" in github.comment(pull)


def test_show_reads_the_report_of_a_run_in_ci(github, model, step, tmp_path):
    job = github.pull_request(pull := github.open(prompt("[reach=700]")))
    assert step(job) == (1, "regressed")
    assert "`--report`" in github.comment(pull)
    folder, laptop = job.workspace / job.outputs["report-dir"], github.project
    archive = shutil.make_archive(tmp_path / "artifact", "zip", folder)
    case = next(c for c in report_of(job)["suites"]["support"]["cases"] if not c["head"]["recall"])
    model.calls.clear()
    assert "--report" in laptop.run("show", case["id"]).output
    for downloaded in (archive, folder, folder / "report.json"):
        shown = laptop.run("show", case["id"], "--report", downloaded)
        assert (shown.code, model.calls) == (0, [])
        assert all(text in shown.output for text in (case["head"]["reply"], "[reach=700]", "✗"))
    for wrong in (folder / "report.md", tmp_path / "missing.zip"):
        assert laptop.run("show", case["id"], "--report", wrong).code == 2
