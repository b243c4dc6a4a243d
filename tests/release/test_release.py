"""What version 1.0.0 wrote and documented still works.

That release's `import`, `init` and `baseline` wrote `project/`, from a synthetic log and against
the simulated model. `examples/` holds the Python of its docs, by page. Edit neither.
"""

import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

import context_rot
from context_rot.baseline.format import dump_baseline, parse_baseline
from context_rot.files.tree import DiskTree
from context_rot.project.config_file import load_config
from context_rot.project.golden import GoldenReader
from tests.support.repo import Repo

HERE = Path(__file__).parent
RELEASED = DiskTree(HERE / "project")
BASELINE = ".context-rot/baseline.json"


@pytest.fixture
def repo(tmp_path, model, monkeypatch):
    """The released project in git, pointed at this test's server."""
    repo = Repo.init(shutil.copytree(HERE / "project", tmp_path / "repo"))
    address = re.compile(r"http://127\.0\.0\.1:\d+/v1")
    names = ("context-rot.yml", BASELINE)
    repo.commit({name: address.sub(model.base_url, RELEASED.text(name)) for name in names})
    monkeypatch.chdir(repo.path)
    return repo


def add_to_suite(repo, keys):
    config = (repo.path / "context-rot.yml").read_text()
    repo.write({"context-rot.yml": config.replace("    sessions:", f"    {keys}\n    sessions:")})


def run_example(page):
    return runpy.run_path(str(HERE / "examples" / f"{page}.py"))


def test_the_baseline_opens_whole():
    text = RELEASED.text(BASELINE)
    written = json.loads(text)["suites"]["policy"]
    again = json.loads(dump_baseline(parse_baseline(text, BASELINE)))["suites"]["policy"]
    assert len(written["cases"]) > 20
    assert {key: again[key] for key in written} == written


def test_the_config_and_fixtures_open_whole():
    config = load_config(RELEASED, "context-rot.yml")
    suite = config.suites["policy"]
    assert (suite.lengths, suite.samples, suite.budget.recall_drop) == ((512, 1000), 10, 0.05)
    assert suite.setup.model.digest == "9efa07a128bd11198a6c11742d6f113e"
    sessions = GoldenReader(RELEASED, "").sessions(suite.sessions, suite.where)
    assert [(s.key[:8], len(s.messages), len(s.probes)) for s in sessions] == [
        ("691d7be1", 8, 0),
        ("344feaa2", 8, 0),
        ("9e2fe25b", 8, 0),
        ("c31abe74", 6, 5),
    ]


def test_a_regression_against_the_released_baseline_is_blocked(repo):
    repo.write({"prompts/policy.md": RELEASED.text("prompts/policy.md") + "[reach=50]\n"})
    assert context_rot.check("context-rot.yml").verdict == "regressed"


def test_the_example_of_a_check_runs(repo):
    with pytest.raises(SystemExit) as stopped:
        run_example("architecture")
    assert stopped.value.code == 0
    assert json.loads(Path("reports/report.json").read_text())["verdict"] == "pass"


def test_the_example_of_a_comparison_runs(repo):
    assert len(run_example("compare")["comparison"].variants) == 2
    assert "advice" in json.loads(Path("out/compare.json").read_text())


def test_the_example_of_a_load_test_runs(repo, monkeypatch):
    from context_rot import load

    workload = load.Workload  # three sessions show what three hundred would
    monkeypatch.setattr(load, "Workload", lambda **keys: workload(**keys | {"sessions": 3}))
    assert run_example("load")["report"].recall.rate > 0


def test_the_example_hooks_run(repo, model):
    config = (repo.path / "context-rot.yml").read_text()
    hooked = config.replace("prompts/policy.md", '{python: "app.prompts:build"}')
    source = (HERE / "examples" / "prompts.py").read_text()
    repo.write({"context-rot.yml": hooked, "app/prompts.py": source})
    add_to_suite(repo, 'history: {python: "app.prompts:trim"}')
    add_to_suite(repo, "vars: {brand: Acme}")
    context_rot.record_baseline("context-rot.yml")
    sent = [json.loads(call.body)["messages"] for call in model.calls]
    assert {messages[0]["content"] for messages in sent} == {"You work for Acme."}
    assert max(map(len, sent)) <= 24  # the prompt, 22 that `trim` keeps, and the question
