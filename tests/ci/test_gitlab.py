import json

import pytest

from context_rot.ci.gitlab import _note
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
