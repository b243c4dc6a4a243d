"""The example applications on their real frameworks, and the demonstration in the README."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import context_rot
from tests.support.repo import Repo

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def copy_example(name, folder):
    """Copies the application, with a link to its installed framework."""
    packages = "node_modules" if (EXAMPLES / name / "package.json").exists() else ".venv"
    if not (EXAMPLES / name / packages / "installed").exists():
        pytest.skip(f"its framework is not installed: run `scripts/install-examples {name}`")
    shutil.copytree(EXAMPLES / name, folder, ignore=shutil.ignore_patterns(".*", packages))
    (folder / packages).symlink_to(EXAMPLES / name / packages)


def new_faults(report):
    (suite,) = report.suites.values()
    return {found.kind for found in suite.request_findings if found.status == "new"}


@pytest.mark.parametrize(
    ("name", "source", "rewording", "patch", "faults"),
    [
        (
            "langgraph",
            "concierge.py",
            ("Be brief and exact.", "Keep it short and precise."),
            "instructions-last.patch",  # the demonstration says that only a model can judge it
            set(),
        ),
        (
            "openai-agents",
            "desk.py",
            ("You help a ferry", "You assist a ferry"),
            "recent-items.patch",
            {"orphan", "fact_lost"},
        ),
        (
            "vercel-ai",
            "tutor.mjs",
            ("a patient tutor", "a kind teacher"),
            "bound-history.patch",
            {"side_call"},
        ),
    ],
    ids=["langgraph", "openai-agents", "vercel-ai"],
)
def test_a_rewording_passes_and_a_patch_is_judged(tmp_path, name, source, rewording, patch, faults):
    folder = tmp_path / name
    copy_example(name, folder)
    config = folder / "context-rot.yml"
    settings = YAML(typ="safe").load(config) | {"lengths": ["2k"], "tokenizer": "estimate"}
    for suite in settings["suites"].values():
        suite["app"].pop("setup", None)  # it needs the network
    config.write_text(json.dumps(settings))
    repo = Repo.init(folder)
    context_rot.record_baseline(config)

    original = (folder / source).read_text()
    assert rewording[0] in original
    repo.write({source: original.replace(*rewording)})
    assert context_rot.check(config).verdict == "pass"

    repo.write({source: original})
    repo.git("apply", patch)
    report = context_rot.check(config)
    assert (report.verdict, new_faults(report)) == ("regressed" if faults else "pass", faults)


def test_the_readme_quotes_what_the_quick_demonstration_prints(tmp_path):
    copy_example("langgraph", tmp_path / "examples/langgraph")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for installer in (tmp_path / "scripts").glob("install*"):
        installer.write_text("#!/bin/sh\n")  # the tests' own environment stands in
    (tmp_path / ".venv").symlink_to(sys.prefix)

    demo = subprocess.run([tmp_path / "scripts/demo", "--quick"], capture_output=True, text=True)

    assert demo.returncode == 1, demo.stderr
    quoted = "".join(re.findall(r"^> ?(.*\n)", (ROOT / "README.md").read_text(), re.M))
    printed = demo.stdout.partition("pull request comment:\n\n")[2]
    assert "Regressed" in quoted
    assert quoted == printed[: len(quoted)], "Quote `scripts/demo --quick` again in README.md."


@pytest.mark.parametrize(
    "lock",
    [*EXAMPLES.glob("*/requirements.txt"), *EXAMPLES.glob("*/package-lock.json")],
    ids=lambda lock: lock.parent.name,
)
def test_no_lock_file_names_a_registry(lock):
    assert not re.search(r'"resolved"|index-url|find-links| @ ', lock.read_text())
