import subprocess
import sys

import pytest

from context_rot.runs import check as checking


def test_help_loads_none_of_the_heavy_libraries():
    program = (
        "import sys; from context_rot.cli import main; main(['--help'], standalone_mode=False);"
        " print({'asyncio', 'httpx', 'jinja2', 'jsonschema', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "set()"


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
    monkeypatch.setattr(checking, "load_project", lambda options: 1 / 0)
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
