"""After a block on an application, the report names the file and line that cause it."""

import pytest

from context_rot.runs import app_cause
from tests.support.app_project import AppProject
from tests.targets.app.test_with_model import shop

APP = """
import limits, words
with open(os.environ["STARTS"], "a") as starts:
    starts.write("started\\n")
def request(turn, history):
    return [said("system", SYSTEM + words.EXTRA), *history[-limits.KEEP:]]
"""
LIMITS = "KEEP = 999\n\n\n\nRETRIES = 1\n\n\n\nTIMEOUT = 5\n"


@pytest.fixture
def project(tmp_path):
    project = AppProject(tmp_path / "shop", APP, env={"STARTS": str(tmp_path / "starts")})
    return with_modules(project)


def with_modules(project):
    project.write("limits.py", LIMITS)
    project.write("words.py", "EXTRA = ''\n")
    project.commit()
    return project


def blocked(project, base="HEAD"):
    run = project.check("--base", base)
    assert run.code == 1, run.output
    return run.suite["cause"]


def trials(project):
    return (project.folder.parent / "starts").read_text().count("started") - 2


def test_the_line_and_its_commit_are_named_among_files_and_hunks(project):
    project.write("limits.py", LIMITS.replace("TIMEOUT = 5", "TIMEOUT = 5\n\n# Cheaper.\nKEEP = 3"))
    project.repo.commit()
    project.write("limits.py", (project.folder / "limits.py").read_text().replace("= 1", "= 2"))
    project.write("words.py", "EXTRA = ' Be kind.'\n")
    project.write("NOTES.md", "New.\n")
    project.repo.commit()
    cause = blocked(project, "HEAD~2")
    assert (cause["found"], cause["file"], cause["line"]) == (True, "limits.py", 12)
    assert project.repo.git("rev-parse", "--short", "HEAD~1").strip() in cause["message"]
    assert trials(project) <= 7
    for name in ("report.md", "report.html", "junit.xml"):
        assert "limits.py:12" in (project.folder / ".context-rot/report" / name).read_text()


def test_a_change_of_one_part_is_not_played_again(project):
    project.write("limits.py", LIMITS.replace("999", "3"))
    cause = blocked(project)
    assert (cause["found"], cause["file"], cause["line"]) == (True, "limits.py", 1)
    assert trials(project) == 0


def test_neighbouring_lines_are_told_apart(project):
    project.write("limits.py", "RETRIES = 1\nKEEP = 999\n")
    project.commit()
    project.write("limits.py", "RETRIES = 2\nKEEP = 3\n")
    cause = blocked(project)
    assert (cause["found"], cause["line"]) == (True, 2)


def test_a_crash_is_not_blamed_on_a_part_that_crashes_otherwise(project):
    late = "import limits\nEXTRA = ''\ndef check(history):\n    pass\n"
    project.write("words.py", late)
    project.change(APP + "def prepare(turn, history):\n    words.check(history)\n")
    project.commit()
    project.write("limits.py", LIMITS + "MOST = 7\n")
    project.write("words.py", late.replace("pass", "len(history) < 7 or 1 / (limits.MOST - 7)"))
    assert "no single part" in blocked(project)["message"]


def test_a_part_that_crashes_without_another_is_not_blamed_alone(project):
    project.write("limits.py", LIMITS.replace("KEEP = 999", "from words import KEEP"))
    project.write("words.py", "EXTRA = ''\nKEEP = 3\n")
    project.write("NOTES.md", "New.\n")
    cause = blocked(project)
    assert not cause["found"]
    assert "no single part" in cause["message"]
    assert "limits.py:1" in cause["message"]
    assert "NOTES" not in cause["message"]


def test_the_search_is_bounded_and_the_block_stands(project, monkeypatch):
    monkeypatch.setattr(app_cause, "MOST_TRIALS", 1)
    project.write("limits.py", LIMITS.replace("999", "3"))
    project.write("NOTES.md", "New.\n")
    assert "not narrowed" in blocked(project)["message"]
    assert trials(project) == 1


def test_each_trial_is_set_up_and_heads_setup_runs_last(project):
    log = project.folder.parent / "setups"
    project.app["setup"] = f"echo {{side}} >> {log}"
    project.commit()
    project.app["env"]["UNUSED"] = "1"
    project.save()
    project.write("limits.py", LIMITS.replace("999", "3"))
    assert blocked(project)["file"] == "limits.py"
    assert log.read_text().split() == ["base", "head", "base", "base", "head"]


def test_a_loss_on_a_real_model_is_traced_to_its_line(tmp_path, model):
    project = shop(tmp_path / "shop", model, APP, env={"STARTS": str(tmp_path / "starts")})
    with_modules(project)
    project.write("limits.py", LIMITS.replace("= 1", "= 2"))
    project.write("words.py", "EXTRA = ' [reach=1]'\n")
    cause = blocked(project)
    assert (cause["found"], cause["file"], cause["line"]) == (True, "words.py", 1)
