import time

import pytest

from tests.support import reports
from tests.support.github import RATE_LIMITED, TOKEN
from tests.support.server import DROP, Answer

BAD, GOOD = {"prompt.md": "bad"}, {"prompt.md": "good again"}


@pytest.fixture
def pull(github, script):
    return github.open(BAD)


def test_each_config_has_its_own_comment(github, pull, run):
    github.push(pull, {"app/context-rot.yml": "", "app/prompt.md": "good"})
    job = github.pull_request(pull)
    for config in ("context-rot.yml", "app/context-rot.yml", "./app/context-rot.yml"):
        run(job, config=config)
    first, second = github.own_comments(pull)
    assert ("❌" in first, "✅" in second) == (True, True)


@pytest.mark.parametrize("author", ["release-app[bot]", "a-person"])
def test_another_token_finds_its_own_comment(github, pull, run, author):
    github.bot = author
    github.say(pull, "from a deleted account", author=None)
    job = github.pull_request(pull)
    run(job)
    run(job)
    assert len(pull.comments) == 2


def test_an_old_run_leaves_the_comment_of_a_newer_one(github, pull, run):
    old = github.pull_request(pull)
    github.push(pull, GOOD)
    run(github.pull_request(pull))
    newer = github.comment(pull)
    for attempt in "12":
        old.env["GITHUB_RUN_ATTEMPT"] = attempt
        assert run(old) == 1
        assert github.comment(pull) == newer


def test_on_one_commit_only_a_rerun_replaces_a_later_run(github, pull, run, script):
    first, second = github.pull_request(pull), github.pull_request(pull, "reopened")
    script.next = [reports.failed()]
    run(second)
    run(first)
    assert "refused the key" in github.comment(pull)
    first.env["GITHUB_RUN_ATTEMPT"] = "2"
    run(first)
    assert "❌" in github.comment(pull)


def test_a_run_that_a_push_cancels_says_nothing(github, pull, run, script):
    job = github.pull_request(pull)
    github.push(pull, GOOD)
    script.next = [KeyboardInterrupt()]
    with pytest.raises(KeyboardInterrupt):
        run(job)
    assert not pull.comments


def test_a_twin_from_a_simultaneous_run_is_removed(github, pull, run):
    job = github.pull_request(pull)
    run(job)
    github.say(pull, github.comment(pull), github.bot)
    run(job)
    assert len(pull.comments) == 1


def test_a_comment_whose_answer_was_lost_is_not_posted_twice(github, pull, run):
    github.faults = [("POST", "/comments", lambda serve: serve() and DROP)]
    run(github.pull_request(pull))
    assert len(pull.comments) == 1


def test_a_comment_deleted_meanwhile_is_posted_anew(github, pull, run):
    run(github.pull_request(pull))
    github.push(pull, GOOD)
    github.faults = [("PATCH", "", lambda serve: pull.comments.clear() or serve())]
    run(github.pull_request(pull))
    assert "✅" in github.comment(pull)


def test_limits_and_outages_are_waited_out(github, pull, run):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}
    github.faults = [
        ("GET", "/comments", Answer("<html>", 502)),
        ("GET", "/comments", DROP),
        ("POST", "/comments", RATE_LIMITED),
        ("POST", "/comments", Answer({"message": "API rate limit exceeded"}, 403, spent)),
        ("POST", "/comments", Answer({}, 429, {"retry-after": "0"})),
    ]
    assert run(github.pull_request(pull)) == 1
    assert not github.faults
    assert "❌" in github.comment(pull)


def test_an_hourly_limit_is_not_waited_out_and_the_verdict_stands(github, pull, run):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(time.time() + 3000)}
    github.faults = [("POST", "/comments", Answer({"message": "API rate limit"}, 403, spent))]
    job = github.pull_request(pull)
    assert run(job) == 1
    assert "API rate limit" in job.summary


def test_a_token_that_the_host_echoes_is_shown_nowhere(github, pull, run, capsys):
    github.faults = [("POST", "/comments", Answer({"message": f"Bad token {TOKEN}"}, 401))]
    job = github.pull_request(pull)
    run(job)
    assert "Bad token" in job.summary
    assert TOKEN not in job.summary + capsys.readouterr().out


def test_a_large_report_fits_with_its_hidden_line(github, pull, run, script):
    script.next = [reports.large(suites=24, cases=240)]
    job = github.pull_request(pull)
    run(job)
    assert 30_000 < len(github.comment(pull)) <= 65_536
    assert len(github.comment(pull)) < len(job.summary.encode()) <= 1_048_576


def test_comments_can_be_turned_off(github, pull, run):
    job = github.pull_request(pull)
    assert run(job, comment="False") == 1
    assert (pull.comments, "❌" in job.summary) == ([], True)
