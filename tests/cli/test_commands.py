import re
import subprocess
import sys

import pytest

from context_rot.config.app import DRAFT_MARK
from context_rot.runs.options import Options
from tests.support.app_project import PYTHON, SOURCE, AppProject
from tests.support.repo import Repo


def test_help_loads_none_of_the_heavy_libraries():
    program = (
        "import sys; from context_rot.cli import main; main(['--help'], standalone_mode=False);"
        " print({'asyncio', 'httpx', 'jinja2', 'jsonschema', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "set()"


def test_an_unrelated_pull_request_loads_nothing_that_only_a_run_needs(project):
    Repo.init(project.folder).commit()
    unused = {"httpx", "context_rot.sessions.reader", "context_rot.targets.app.turns"}
    program = (
        "import sys; from context_rot.cli import main;"
        " print(main(['check', '--base', 'HEAD'], standalone_mode=False),"
        f" {unused} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=project.folder)
    assert printed.splitlines()[-1] == b"0 set()"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["check", "--config", "missing.yml"], "Run `context-rot init`"),
        (["check", "--fail-on", "skipped,regresed"], "is not one of"),
        (["check", "--base", "nowhere"], "no commit here"),
        (["replay", "--shard", "0/4"], "I from 1 to N"),
        (["show", "no-such-case"], "Copy an id from the report"),
        (["show", "1k/"], "20 cases match"),
    ],
)
def test_bad_usage_exits_2_with_a_remedy(project, model, args, message):
    run = project.run(*args)
    assert (run.code, model.calls) == (2, [])
    assert message in run.output


def test_a_missing_key_is_an_error_that_names_its_variable(project):
    project.settings["model"]["api_key_env"] = "SHOP_KEY"
    project.save()
    run = project.check()
    assert (run.code, run.report["verdict"]) == (3, "error")
    assert "SHOP_KEY" in run.output


def test_a_crash_does_not_read_as_a_regression(project, monkeypatch):
    monkeypatch.setattr(Options, "load_project", lambda options, **how: 1 / 0)
    run = project.run("check")
    assert run.code == 3
    assert "ZeroDivisionError" in run.output


def test_check_writes_its_four_reports_where_it_is_told(project):
    assert project.run("check", "--out", "out").code == 0
    names = sorted(path.name for path in (project.folder / "out").iterdir())
    assert names == ["junit.xml", "report.html", "report.json", "report.md"]


def test_show_prints_both_requests_both_replies_and_why_without_a_call(project, model):
    project.record()
    project.prompt("[reach=1200]")
    cases = project.check().suite["cases"]
    case = next(case for case in cases if case["head"]["recall"] is False)
    model.calls.clear()
    run = project.run("show", case["id"][-10:])
    assert (run.code, model.calls) == (0, [])
    assert run.output.count("You are the assistant of a furniture shop.") == 2
    for text in (case["id"], case["base"]["reply"], "Graded: right", *case["head"]["why"]):
        assert text in run.output


def test_a_replys_workflow_commands_are_never_printed_as_such(project, model):
    model.change(suffix="\n::error::forged\nand ##[error]forged \x1b[2J")
    case = project.check().suite["cases"][0]["id"]
    output = project.run("show", case).output
    assert "forged" in output
    assert "##[" not in output
    assert "\x1b" not in output
    assert not any(line.lstrip().startswith("::") for line in output.splitlines())


@pytest.mark.parametrize("args", [["show", "1/5"], ["compare", "--model", "other"], ["load"]])
def test_a_command_that_must_run_a_draft_driver_says_to_fill_it_in(tmp_path, args):
    project = AppProject(tmp_path)
    project.suite["model"] = {"provider": "openai"}
    project.change(f"# {DRAFT_MARK}")
    run = project.run(*args)
    assert run.code == 2, run.output
    assert "its driver `app.py` is a draft" in run.output


@pytest.mark.parametrize("command", ["plan", "baseline"])
def test_a_warning_names_its_suite_when_the_other_is_an_application(project, command):
    project.write("app.py", f"{SOURCE}\nmain()\n")
    project.settings["suites"]["app"] = {"app": {"command": f"{PYTHON} app.py"}}
    project.settings |= {"lengths": [400], "samples": 3}
    project.suite["rules"] = [{"id": "never", "max_words": 5, "when": {"probe": "none"}}]
    project.save()
    run = project.run(command)
    assert run.code == 0, run.output
    assert re.search(r"^(Warning:|-) support: ", run.output, re.M), run.output


def test_a_log_has_a_line_for_each_stage_of_an_applications_check(tmp_path):
    project = AppProject(tmp_path, setup="true")
    project.commit()
    project.write("notes.txt", "A second file, so that the cause has to be looked for.")
    project.change("request = lambda turn, history: history")
    run = project.check("--base", "HEAD")
    stages = (
        r"Running the `setup` of support.*Playing turns through support: 0 of \d+\n"
        r".*Regressed\. Looking for the cause: 0 of"
    )
    assert re.search(stages, run.output, re.S), run.output


def test_plan_explains_the_calls_of_the_warm_up(tmp_path):
    assert "The user sees the reply to the `main` call" in AppProject(tmp_path).run("plan").stdout
