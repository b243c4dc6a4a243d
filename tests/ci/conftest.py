from dataclasses import replace

import pytest

from context_rot.ci import run_action
from context_rot.core.errors import MeasureError, MissingKeyError
from context_rot.core.hashing import digest
from context_rot.runs.options import ProgressListener
from tests.ci.measured import BASELINE, KEY
from tests.support import reports
from tests.support.github import GitHub
from tests.support.gitlab import GitLab
from tests.support.project import Project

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
        return run_action(job.env | given, {}, ProgressListener())

    return start


@pytest.fixture
def shop(tmp_path, model):
    """A repository on GitHub with a real suite, whose model needs a key."""
    with GitHub(tmp_path) as host:
        priced = {"api_key_env": "MY_KEY", "price": {"input": 1, "output": 4}}
        host.project = Project(host.origin.path, model.base_url, model=priced)
        host.push_main()
        yield host


@pytest.fixture
def step(run):
    """Runs a job that has the model's key, and gives its exit code and verdict."""

    def start(job, **inputs):
        job.env.update(KEY)
        (job.folder / "output").write_text("")
        return run(job, **inputs), job.outputs.get("verdict")

    return start


@pytest.fixture
def record(shop, step):
    def baseline(**inputs):
        job = shop.job("push", {})
        assert step(job, mode="baseline", **inputs) == (0, "pass")
        assert job.outputs["baseline-file"] == BASELINE
        return {BASELINE: (job.workspace / BASELINE).read_text()}

    return baseline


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
    monkeypatch.setattr("context_rot.commands.check.check", script)
    return script


@pytest.fixture
def verdict(run, script):
    """Runs a job with the scripted measuring, and gives its verdict."""

    def of(job, **inputs):
        run(job, **inputs)
        return job.outputs["verdict"]

    return of
