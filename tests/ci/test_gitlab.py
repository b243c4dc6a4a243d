import json

import pytest

from context_rot.ci import run_action
from context_rot.ci.gitlab import _note
from context_rot.cli.progress import ProgressPrinter
from tests.support.gitlab import JOB_TOKEN, TOKEN


@pytest.fixture
def request_(gitlab, script):
    return gitlab.open({"prompt.md": "bad"})


def verdict_of(job):
    return json.loads((job.workspace / ".context-rot/report/report.json").read_text())["verdict"]


def test_one_note_is_kept_among_many(gitlab, request_, run, script, capsys):
    for number in range(120):
        gitlab.say(request_, f"Remark {number}")
    assert run(gitlab.pipeline(request_)) == 1
    gitlab.say(request_, gitlab.comment(request_), author="someone")
    gitlab.push(request_, {"prompt.md": "good again"})
    assert run(gitlab.pipeline(request_)) == 0
    assert "✅" in gitlab.comment(request_)
    assert "❌" in request_.comments[-1]["body"]
    log = capsys.readouterr().out
    assert not any(text in log for text in ("::", TOKEN, JOB_TOKEN))
    assert not {TOKEN, JOB_TOKEN} & set(script.options.env.values())


@pytest.mark.parametrize(("kind", "base"), [("detached", "good"), ("merged_result", "newer")])
def test_the_base_is_what_the_pipeline_was_built_on(gitlab, run, script, kind, base):
    request = gitlab.open({"notes.md": "x"})
    gitlab.push_main({"prompt.md": "newer"})
    run(gitlab.pipeline(request, kind))
    assert script.base_prompt == base


def test_a_label_starts_no_pipeline_so_the_next_job_takes_it_up(gitlab, request_, run):
    assert run(gitlab.pipeline(request_)) == 1
    gitlab.label(request_)
    assert run(gitlab.pipeline(request_)) == 0
    assert run(gitlab.pipeline(request_, "merge_train")) == 0
    gitlab.push(request_, {"prompt.md": "bad, and more so"})
    assert run(gitlab.pipeline(request_)) == 1
    gitlab.unlabel(request_)
    gitlab.label(request_)
    assert run(job := gitlab.pipeline(request_)) == 0
    assert verdict_of(job) == "accepted"


def test_without_a_token_the_verdict_stands(gitlab, request_, run, capsys):
    job = gitlab.pipeline(request_)
    del job.env["GITLAB_TOKEN"]
    assert run(job) == 1
    assert "GITLAB_TOKEN" in capsys.readouterr().out


def test_a_fork_is_skipped_at_home_and_untrusted_in_the_parent(gitlab, run, script):
    job = gitlab.pipeline(gitlab.open({"prompt.md": "keyless"}, source="stranger/bot"))
    assert (run(job), verdict_of(job), script.options.untrusted) == (0, "skipped", False)
    job.env["CI_PROJECT_ID"] = job.env["CI_MERGE_REQUEST_PROJECT_ID"]
    run(job)
    assert script.options.untrusted


def test_no_line_of_a_note_is_a_quick_action():
    lines = _note("/merge\nsee a/b\n  /approve")["body"].splitlines()
    assert [line.lstrip().startswith("/") for line in lines] == [False] * 3
    assert lines[1] == "see a/b"


def test_a_branch_pipeline_finds_its_merge_request_and_where_it_left_the_target(
    gitlab, request_, run, script
):
    gitlab.push(request_, {"notes.md": "x"})
    gitlab.push_main({"prompt.md": "newer"})
    assert run(gitlab.branch_pipeline(request_.branch)) == 1
    assert (script.base_prompt, "❌" in gitlab.comment(request_)) == ("good", True)
    gitlab.label(request_)
    assert run(gitlab.branch_pipeline(request_.branch)) == 0
    assert "Accepted by `maintainer`" in gitlab.comment(request_)


def test_a_branch_is_compared_with_its_merge_requests_own_target(gitlab, request_, run, script):
    stacked = gitlab.open({}, target=request_.branch)
    stacked.head = gitlab.origin.merge(request_.branch, stacked.branch, stacked.branch)
    run(gitlab.branch_pipeline(stacked.branch))
    assert script.base_prompt == "bad"


def test_a_branch_is_gated_before_its_merge_request_is_opened(gitlab, request_, run, script):
    request_.open = False
    assert run(job := gitlab.branch_pipeline(request_.branch)) == 1
    assert (script.base_prompt, request_.comments) == ("good", [])

    def opened_meanwhile(serve):
        answer, request_.open = serve(), True
        return answer

    gitlab.faults = [("GET", "/merge_requests", opened_meanwhile)]
    assert (run(job), len(request_.comments)) == (1, 1)


def test_the_default_branch_is_no_merge_request(gitlab, run, script):
    assert (run(gitlab.branch_pipeline()), script.options.base) == (0, None)


@pytest.mark.parametrize("token", ["", "expired-token"])
@pytest.mark.parametrize("kind", ["merge request", "branch"])
def test_an_acceptance_that_cannot_be_read_says_so(gitlab, request_, run, capsys, token, kind):
    run(gitlab.pipeline(request_))
    gitlab.label(request_)
    job = gitlab.branch_pipeline(request_.branch) if kind == "branch" else gitlab.pipeline(request_)
    job.env["GITLAB_TOKEN"] = token
    capsys.readouterr()
    assert run(job) == 1
    log = " ".join(capsys.readouterr().out.split())
    assert "the record could not be read" in log
    assert ("GITLAB_TOKEN" in log, "remove the label" in log) == (True, False)


def test_a_warning_reaches_the_log_where_there_are_no_annotations(
    gitlab, script, monkeypatch, capsys
):
    job = gitlab.pipeline(gitlab.open({".context-rot/cache/reply.json": "{}"}))
    monkeypatch.chdir(job.workspace)
    with ProgressPrinter() as watcher:
        assert run_action(job.env, {}, watcher) == 0
    assert "could be forged" in capsys.readouterr().err
