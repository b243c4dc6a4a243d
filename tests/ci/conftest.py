from dataclasses import replace

import pytest

from context_rot.ci import run_action
from context_rot.core.errors import MeasureError, MissingKeyError
from context_rot.core.hashing import digest
from context_rot.runs.options import Watcher
from tests.support import reports
from tests.support.github import GitHub
from tests.support.gitlab import GitLab

START = {"context-rot.yml": "suites: {}\n", "prompt.md": "good"}


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path) as host:
        host.push_main(START)
        yield host


@pytest.fixture
def gitlab(tmp_path):
    with GitLab(tmp_path) as host:
        host.push_main(START)
        yield host


@pytest.fixture
def run(monkeypatch):
    """Starts a job's action step. Keywords are its inputs."""
    monkeypatch.setattr("context_rot.ci.api._FIRST_WAIT", 0.0)

    def start(job, **inputs):
        monkeypatch.chdir(job.workspace)
        given = {f"INPUT_{name.replace('_', '-').upper()}": text for name, text in inputs.items()}
        return run_action(job.env | given, {}, Watcher())

    return start


class Script:
    """Stands in for the measuring, so that a test can be about all that surrounds it.

    A prompt that starts with `bad` regresses, and one that says `keyless` lacks its key.
    """

    def __init__(self):
        self.options = None
        self.base_prompt = None
        self.next = []  # reports to give, or errors to raise, before going by the prompt

    def __call__(self, options):
        self.options = options
        self.base_prompt = options.base and options.base.text("prompt.md")
        if self.next:
            outcome = self.next.pop(0)
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome
        prompt = (options.config.parent / "prompt.md").read_text()
        if "keyless" in prompt:
            raise MissingKeyError("MY_KEY is unset or empty.")
        if "broken" in prompt:
            raise MeasureError("The provider has no credit left.")
        report = reports.regressed() if prompt.startswith("bad") else reports.passing()
        suite = replace(report.suites["support"], cases=(), changed_files=("prompt.md",))
        return replace(report, suites={"support": suite}, setup_digest=digest(prompt))


@pytest.fixture
def script(monkeypatch):
    script = Script()
    monkeypatch.setattr("context_rot.runs.check.check", script)
    return script


@pytest.fixture
def verdict(run, script):
    """Runs a job with the scripted measuring, and gives its verdict."""

    def of(job, **inputs):
        run(job, **inputs)
        return job.outputs["verdict"]

    return of
