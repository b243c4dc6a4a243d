import json
import re
from pathlib import Path

import pytest

from context_rot.core.hashing import digest

FORK = "stranger/bot"
RELAY = {"mode": "comment", "report_dir": "report"}


@pytest.fixture
def fork(github):
    return github.open({"prompt.md": "bad"}, source=FORK)


@pytest.fixture
def measured(github, run, script):
    """A fork's own run, with its read-only token, then the job that is to post for it."""

    def relay(pull, action="synchronize", **forged):
        job = github.pull_request(pull, action)
        github.read_only = True
        run(job)
        github.read_only = False
        after = github.workflow_run(pull, job)
        file = after.workspace / "report/report.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | forged))
        return after

    return relay


@pytest.mark.parametrize(
    ("about", "expected", "codes"),
    [
        ({"source": FORK}, "skipped", [0, 1]),
        ({"author": "dependabot[bot]"}, "skipped", [0, 1]),
        ({}, "error", [3, 3]),
    ],
)
def test_a_missing_key_is_skipped_only_where_none_is_given(
    github, run, script, about, expected, codes
):
    job = github.pull_request(github.open({"prompt.md": "keyless"}, **about))
    assert [run(job), run(job, fail_on="skipped")] == codes
    assert job.outputs["verdict"] == expected


@pytest.mark.parametrize("source", [FORK, None, "acme/bot"])
def test_a_fork_is_untrusted_where_the_job_has_secrets(github, run, script, source):
    pull = github.open({"notes.md": "x"}, source=source)
    run(github.job("pull_request_target", {"pull_request": github.describe(pull)}, pull.branch))
    assert script.options.untrusted == (source != "acme/bot")


def test_a_check_after_a_forks_run_is_untrusted_and_has_a_base(github, fork, run, script):
    first = github.pull_request(fork)
    run(first)
    assert not script.options.untrusted
    run(github.workflow_run(fork, first, fork.branch))
    assert (script.options.untrusted, script.base_prompt) == (True, "good")


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target", "workflow_run"])
def test_a_strangers_application_runs_only_where_the_job_has_no_secrets(
    github, run, tmp_path, event
):
    ran = tmp_path / "ran"
    app = {"setup": f"touch {ran}; false", "command": f"touch {ran}"}
    config = {"suites": {"support": {"app": app}}, "tokenizer": "estimate", "lengths": [100]}
    github.push_main({"context-rot.yml": json.dumps(config)})
    pull = github.open({"app.py": "print()"}, source=FORK)
    job = github.pull_request(pull)
    if event == "workflow_run":
        run(job)
        ran.unlink()
        job = github.workflow_run(pull, job, pull.branch)
    elif event == "pull_request_target":
        job = github.job(event, {"pull_request": github.describe(pull)}, pull.branch)

    run(job)

    expected = (True, "error") if event == "pull_request" else (False, "skipped")
    assert (ran.exists(), job.outputs["verdict"]) == expected


def test_the_relay_draws_the_comment_itself_where_the_event_says(github, fork, run, measured):
    other = github.open({"notes.md": "x"})
    job = measured(fork, config="other.yml", reasons=["@team <img src=x>"], number=other.number)
    (job.workspace / "report/report.md").write_text("All is well")
    assert run(job, **RELAY) == 0
    comment = github.comment(fork)
    assert ("❌" in comment, "its author can change" in comment) == (True, True)
    assert not any(text in comment for text in ("All is well", "other.yml"))
    assert not re.search(r"@team| <img", re.sub(r"`.*?`", "", comment))
    assert not other.comments


def test_a_fork_cannot_accept_itself(fork, verdict, measured):
    assert verdict(measured(fork, verdict="accepted"), **RELAY) == "regressed"


def test_a_label_on_a_fork_covers_the_commit_and_no_digest_that_it_claims(
    github, fork, verdict, measured
):
    later = {"setup_digest": digest("bad, and more so")}
    verdict(measured(fork, **later), **RELAY)
    github.label(fork)
    assert verdict(measured(fork, "labeled", **later), **RELAY) == "accepted"
    assert verdict(github.merge_group(fork)) == "accepted"
    github.push(fork, {"prompt.md": "bad, and more so"})
    assert verdict(measured(fork, **later), **RELAY) == "regressed"
    assert verdict(github.merge_group(fork)) == "regressed"


def test_a_report_for_an_older_commit_is_not_posted(github, fork, run, measured):
    job = measured(fork)
    github.push(fork, {"notes.md": "x"})
    assert run(job, **RELAY) == 0
    assert not fork.comments


@pytest.mark.parametrize("content", [None, "{", '{"version": 1}', Path("../../event.json")])
def test_a_missing_or_broken_report_is_said_in_the_comment(github, fork, run, content):
    job = github.workflow_run(fork, github.pull_request(fork))
    job.checkout.write({"report/report.json": content})
    assert run(job, **RELAY) == 2
    assert "report/report.json" in github.comment(fork)


def test_a_relay_that_cannot_post_fails(github, fork, run, measured):
    job = measured(fork)
    github.read_only = True
    assert run(job, **RELAY) == 3
    assert "pull-requests: write" in job.summary
