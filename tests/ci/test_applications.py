"""An `app` suite with no model, where no secret is given."""

import pytest

from tests.support.app_project import AppProject
from tests.support.github import GitHub

TRIM = "def request(turn, history): return [said('system', SYSTEM), *history[-3:]]"


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path) as host:
        host.project = AppProject(tmp_path / "draft")
        host.push_main(files_of(host.project))
        yield host


def files_of(project):
    return {name: (project.folder / name).read_text() for name in ("app.py", "context-rot.yml")}


def test_a_fork_gets_a_real_verdict(github, run):
    github.project.change(TRIM)
    job = github.pull_request(github.open(files_of(github.project), source="stranger/bot"))
    github.read_only = True
    assert (run(job), job.outputs["verdict"]) == (1, "regressed")


def test_an_upgrade_that_alters_no_request_gets_no_comment(github, run):
    github.project.change("# A newer version.")
    pull = github.open(files_of(github.project), author="dependabot[bot]")
    job = github.pull_request(pull)
    assert (run(job), job.outputs["verdict"], pull.comments) == (0, "pass", [])
