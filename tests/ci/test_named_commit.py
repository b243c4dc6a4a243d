"""A maintainer measures or accepts one commit of a fork."""

import json

import pytest

from tests.ci.measured import prompt
from tests.support import reports

FORK = {"source": "stranger/bot"}


@pytest.fixture
def own_run(run):
    """A fork's own run: no key, a read-only token, and a skip that fails the check."""

    def start(host, pull, action="synchronize"):
        job = host.pull_request(pull, action)
        host.read_only = True
        code = run(job, fail_on="skipped")
        host.read_only = False
        return code, job.outputs["verdict"]

    return start


def states(host, pull):
    return [status["state"] for status in host.statuses if status["sha"] == pull.head]


def test_a_loss_is_measured_then_accepted_for_that_commit_alone(shop, model, run, step, own_run):
    shop.project.settings |= {"lengths": [1000], "samples": 10}
    shop.project.save()
    shop.push_main()
    pull, cache = shop.open(prompt("[misses=1]"), **FORK), shop.folder / "cache"
    assert own_run(shop, pull) == (1, "skipped")

    job = shop.by_hand()
    assert step(job, commit=pull.head, cache_dir=str(cache)) == (1, "regressed")
    assert (states(shop, pull), shop.reruns) == (["failure"], [shop.runs[0]["id"]])
    assert not cache.exists()
    assert job.checkout.git("status", "--porcelain") == ""
    assert own_run(shop, pull) == (1, "regressed")

    # The comment with the measurement outlives the relay of the fork's own skip.
    measured, skipped = shop.comment(pull), shop.pull_request(pull)
    run(skipped, comment="false")
    report = skipped.workspace / ".context-rot/report/report.json"
    report.write_text(json.dumps(json.loads(report.read_text()) | {"verdict": "skipped"}))
    assert run(shop.workflow_run(pull, skipped), mode="comment", report_dir="report") == 0
    assert shop.comment(pull) == measured

    model.calls.clear()
    assert step(shop.by_hand(), commit=pull.head, accept="true") == (0, "accepted")
    assert (states(shop, pull)[-1], model.calls) == ("success", [])
    assert "Accepted by `maintainer`" in shop.comment(pull)
    assert shop.comment(pull).endswith(measured.partition("\n")[2])
    assert own_run(shop, pull) == (0, "accepted")
    assert step(shop.merge_group(pull)) == (0, "accepted")

    shop.push(pull, prompt("[reach=300]"))
    assert own_run(shop, pull) == (1, "skipped")


def test_a_pass_clears_the_forks_own_check(github, verdict, script, own_run):
    pull = github.open({"prompt.md": "keyless"}, **FORK)
    own_run(github, pull)
    github.push_main({"notes.md": "The target has moved on."})
    script.next = [reports.passing()]
    assert verdict(github.by_hand(), commit=pull.head.upper()) == "pass"
    assert (script.options.untrusted, script.base_prompt) == (True, "good")
    assert (states(github, pull), own_run(github, pull)) == (["success"], (0, "pass"))


def test_an_accepted_skip_covers_no_loss_that_a_queue_then_finds(github, verdict, script, own_run):
    pull = github.open({"prompt.md": "keyless"}, **FORK)
    assert verdict(github.by_hand(), commit=pull.head, accept="true") == "skipped"
    assert "The skip is accepted by `maintainer`" in github.comment(pull)
    assert (states(github, pull), own_run(github, pull)) == (["success"], (0, "skipped"))
    script.next = [reports.regressed()]
    assert verdict(github.merge_group(pull)) == "regressed"


def test_the_label_accepts_a_skip_until_the_next_push(github, script, own_run):
    pull = github.open({"prompt.md": "keyless"}, **FORK)
    github.label(pull)
    assert own_run(github, pull, "labeled") == (0, "skipped")
    github.push(pull, {"prompt.md": "keyless, and more"})
    assert own_run(github, pull) == (1, "skipped")


@pytest.mark.parametrize(
    "suite",
    [
        {"prompt": {"python": "hook:build"}},
        {"app": {"command": "python3 hook.py", "setup": "python3 hook.py"}},
    ],
)
def test_nothing_in_the_commit_is_run(shop, model, step, tmp_path, suite):
    ran = tmp_path / "ran"
    settings = json.dumps({**shop.project.settings, "suites": {"support": suite}})
    hook = f"open({str(ran)!r}, 'w')\ndef build(): return 'Hi'\n"
    pull = shop.open({"context-rot.yml": settings, "hook.py": hook}, **FORK)
    assert step(shop.by_hand(), commit=pull.head) == (0, "skipped")
    assert (ran.exists(), model.calls, states(shop, pull)) == (False, [], ["pending"])


@pytest.mark.parametrize(
    ("name", "said"),
    [("short", "not a full commit hash"), ("branch", "not a full"), ("old", "not the last commit")],
)
def test_only_the_full_hash_of_the_last_commit_will_do(github, run, script, name, said):
    pull = github.open({"prompt.md": "reviewed"}, **FORK)
    old = pull.head
    github.push(pull, {"prompt.md": "pushed since"})
    job = github.by_hand()
    assert run(job, commit={"short": pull.head[:12], "branch": pull.branch, "old": old}[name]) == 2
    assert (said in job.summary, script.options, github.statuses) == (True, None, [])


def test_no_other_event_may_name_a_commit(github, run, script):
    pull = github.open({"prompt.md": "bad"})
    job = github.pull_request(pull)
    assert run(job, commit=pull.head, accept="true") == 2
    assert (github.statuses, run(job)) == ([], 1)
