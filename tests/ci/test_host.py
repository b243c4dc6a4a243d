"""The parts of the composite action that need no runner. `scripts.try_ci` runs all of it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from context_rot.ci.host import describe_config
from tests.support.repo import Repo

INSTALL = Path(__file__).parents[2] / "host/install"
SUITES = "suites: {s: {prompt: p.md}}"


@pytest.mark.parametrize(
    ("config", "text", "name", "local"),
    [
        (
            "context-rot.yml",
            f"model: {{provider: local, name: m}}\n{SUITES}",
            "context-rot",
            "true",
        ),
        (
            "./a/b/context-rot.yml",
            f"model: {{provider: openai, name: m}}\n{SUITES}",
            "a-b",
            "false",
        ),
        ("context-rot.yml", "suites: [", "context-rot", "false"),
        ("a/context-rot.yml", None, "a", "false"),
    ],
)
def test_the_steps_learn_a_configs_name_and_whether_it_needs_torch(
    tmp_path, monkeypatch, config, text, name, local
):
    Repo(tmp_path).write({config: text})
    monkeypatch.chdir(tmp_path)
    assert describe_config({"INPUT_CONFIG": config}) == {"name": name, "local-model": local}


@pytest.mark.skipif(os.name != "posix", reason="the script needs bash")
def test_the_search_for_python_imports_nothing_from_the_checkout(tmp_path):
    Repo(tmp_path).write({"ensurepip.py": "raise SystemExit(1)", "bin/python3.12": "exit 1"})
    (tmp_path / "bin/python3.12").chmod(0o755)
    (tmp_path / "bin/python3.13").symlink_to(sys.executable)
    env = {"PATH": f"{tmp_path}/bin:{os.defpath}", "PYTHONPATH": str(tmp_path)}
    found = subprocess.run([INSTALL, "--find-python"], cwd=tmp_path, env=env, capture_output=True)
    assert found.stdout.decode().strip() == str(tmp_path / "bin/python3.13")


@pytest.mark.skipif(os.name != "posix", reason="the stand-in is a shell script")
def test_hooks_run_in_the_jobs_python(project, monkeypatch):
    python = project.write("python", f'#!/bin/sh\nTEAM=here exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    project.write("hook.py", "import os\ndef build(): return os.environ['TEAM']\n")
    project.suite["prompt"] = {"python": "hook:build"}
    project.settings |= {"lengths": [300], "samples": 5}
    project.save()
    monkeypatch.setenv("CONTEXT_ROT_PYTHON", str(python))
    planned = project.run("plan")
    assert planned.code == 0, planned.output
