import base64
import json
import shutil
import subprocess

import pytest

from tests.support.github import TOKEN
from tests.support.host import SLUG


@pytest.fixture
def pull(github):
    """Its target has moved on since it was opened."""
    github.push_main({"prompt.md": "at the fork point"})
    pull = github.open({"notes.md": "x"})
    github.push_main({"prompt.md": "at the tip"})
    return pull


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def over_http(github, job):
    job.checkout.git("remote", "set-url", "origin", f"{github.url}/{SLUG}")
    return job


def test_a_shallow_checkout_gets_the_merges_first_parent_and_is_left_alone(
    github, pull, run, script, monkeypatch, capsys
):
    job = over_http(github, github.pull_request(pull, depth=1))
    before = files_of(job.workspace / ".git")
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda c, **k: commands.append(c) or start(c, **k))
    assert run(job) == 0
    assert script.base_prompt == "at the tip"
    assert files_of(job.workspace / ".git") == before
    shown = str(commands) + str(capsys.readouterr())
    assert "fetch" in shown
    assert TOKEN not in shown
    assert base64.b64encode(github.git_login.encode()).decode() not in shown


def test_a_deeper_checkout_needs_no_fetch(github, pull, run, script):
    run(over_http(github, github.pull_request(pull, depth=2)))
    assert script.base_prompt == "at the tip"
    assert all(call.path.startswith("/api/") for call in github.server.calls)


def test_a_checkout_without_blobs_is_not_made_to_fetch_them(github, pull, run, script):
    job = github.pull_request(pull, "synchronize", "", "--filter=blob:none", depth=2)
    run(job)
    assert (script.base_prompt, script.options.base.repo != job.workspace) == ("at the tip", True)


def test_a_checkout_by_ssh_fetches_from_the_server(github, pull, run, script):
    job = github.pull_request(pull, depth=1)
    job.checkout.git("remote", "set-url", "origin", f"git@127.0.0.1:{SLUG}.git")
    run(job)
    assert script.base_prompt == "at the tip"


def test_the_token_goes_to_no_other_server(github, pull, run):
    job = over_http(github, github.pull_request(pull, depth=1))
    job.env["GITHUB_SERVER_URL"] = f"{github.url}/elsewhere"
    assert run(job) == 3
    fetches = [call for call in github.server.calls if call.path.startswith(f"/{SLUG}")]
    assert fetches
    assert not any("authorization" in call.headers for call in fetches)
    assert "could not be fetched" in github.comment(pull)


def test_a_checkout_of_the_branch_is_compared_with_its_fork_point(github, pull, run, script):
    pull.base = github.origin.sha("main")
    job = github.job("pull_request", {"pull_request": github.describe(pull)}, pull.branch)
    run(job)
    assert script.base_prompt == "at the fork point"


def test_a_commit_made_by_an_earlier_step_changes_nothing(github, pull, run, script):
    job = github.pull_request(pull)
    job.checkout.commit({"generated.md": "x"})
    run(job)
    assert script.base_prompt == "at the tip"


def test_the_target_branch_is_never_compared_with_itself(github, pull, run):
    job = github.job("pull_request_target", {"pull_request": github.describe(pull)})
    assert run(job) == 2
    assert "not this pull request" in github.comment(pull)


def test_a_base_that_is_no_commit_hash_is_not_given_to_git(github, pull, run):
    job = github.merge_group(pull)
    (job.folder / "event.json").write_text(json.dumps({"merge_group": {"base_sha": "--help"}}))
    assert run(job) == 3
    assert "names no base commit" in job.summary


def test_files_without_git_are_refused(github, pull, run):
    job = github.pull_request(pull)
    shutil.rmtree(job.workspace / ".git")
    assert run(job) == 2
    assert "no git checkout" in job.summary


def test_outside_a_pull_request_there_is_no_base_and_no_call(github, run, script):
    assert run(github.job("schedule", {})) == 0
    assert (script.options.base, github.server.calls) == (None, [])
