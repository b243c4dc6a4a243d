import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from context_rot.ci import run_action
from context_rot.ci.inputs import DEFAULTS, read_inputs
from context_rot.core.errors import InputError, Where
from context_rot.runs.options import ProgressListener
from tests.support import reports
from tests.support.github import TOKEN

ROOT = Path(__file__).parents[2]
ACTION, HOST = (YAML(typ="safe").load(ROOT / name) for name in ("action.yml", "host/action.yml"))


@pytest.fixture
def job(github, script):
    return github.pull_request(github.open({"prompt.md": "bad"}))


def commands(capsys):
    lines = capsys.readouterr().out.splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_a_regression_fails_and_points_at_the_changed_file(job, run, capsys):
    assert run(job) == 1
    [annotation] = commands(capsys)
    assert annotation.startswith("::error file=prompt.md,line=1,title=context-rot::support: On 60")
    assert "91%25" in annotation
    written = {file.name for file in (job.workspace / job.outputs["report-dir"]).iterdir()}
    assert written >= {"report.json", "report.md", "report.html", "junit.xml"}


def test_the_outputs_are_the_worst_suites_and_those_that_the_action_declares(job, run, script):
    script.next = [report := reports.mixed()]
    run(job)
    worst = report.suites["support"]
    outputs = job.outputs
    assert {*outputs, "baseline-file"} == set(ACTION["outputs"])
    assert (outputs["effective-context"], outputs["cost-usd"]) == ("8000", "3.12")
    assert float(outputs["recall"]) == pytest.approx(worst.recall.head)


@pytest.mark.parametrize("action", [ACTION, HOST], ids=["container", "host"])
def test_the_action_declares_the_inputs_that_are_read(action):
    declared = {name: about["default"] for name, about in action["inputs"].items()}
    assert declared == DEFAULTS | {"github-token": "${{ github.token }}"}


def test_the_host_action_passes_every_input_in_and_every_output_out():
    [step] = (step for step in HOST["runs"]["steps"] if step.get("id") == "run")
    passed = read_inputs(step["env"], {})
    assert [name for name in DEFAULTS if not passed[name].startswith(f"${{{{ inputs.{name} ")] == []
    values = {name: about["value"] for name, about in HOST["outputs"].items()}
    assert values == {name: f"${{{{ steps.run.outputs.{name} }}}}" for name in ACTION["outputs"]}


@pytest.mark.parametrize(
    "outcome",
    [reports.regressed(), reports.failed(), InputError("x", "wrong", "Mend it."), OSError()],
)
def test_advisory_mode_comments_and_never_fails(github, job, run, script, capsys, outcome):
    script.next = [outcome]
    assert run(job, advisory="true", fail_on="inconclusive") == 0
    assert job.outputs["verdict"] in ("regressed", "error")
    assert "This check is advisory" in github.comment(github.pulls[1])
    assert {line.split()[0] for line in commands(capsys)} == {"::warning"}


def test_flags_come_before_variables_in_either_spelling():
    env = {"INPUT_FAIL_ON": "Drift, skipped", "INPUT_MODE": "replay", "INPUT_CONFIG": " "}
    inputs = read_inputs(env | {"INPUT_SHARD": "2 / 4"}, {"mode": "baseline"})
    assert (inputs.mode, inputs["config"], inputs.shard) == ("baseline", "context-rot.yml", (2, 4))
    assert inputs.fail_on == {"drift", "skipped"}


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"mode": "chek"}, "Did you mean `check`"),
        ({"fail_on": "skiped"}, "Did you mean `skipped`"),
        ({"refresh": "maybe"}, "neither true nor false"),
        ({"shard": "1/4"}, "mode: replay"),
        ({"accept": "true"}, "takes the label"),
        ({"config": "missing.yml"}, "no such file"),
    ],
)
def test_a_bad_input_reaches_the_comment(github, job, run, capsys, inputs, said):
    assert run(job, **inputs) == 2
    assert said in github.comment(github.pulls[1])
    assert said in commands(capsys)[0]
    assert job.outputs["verdict"] == "error"


@pytest.mark.parametrize("shard", ["0/4", "5/4", "two"])
def test_a_shard_that_fails_leaves_the_comment_to_the_check(github, job, run, shard):
    assert run(job, mode="replay", shard=shard) == 2
    assert not github.pulls[1].comments


def test_an_error_in_a_file_replaces_the_old_verdict(github, job, run, script, capsys):
    script.next = [reports.passing(), InputError(Where("prompt.md", 3), "it is wrong", "Mend it.")]
    assert [run(job), run(job)] == [0, 2]
    assert "Mend it" in github.comment(github.pulls[1])
    assert commands(capsys)[0].startswith("::error file=prompt.md,line=3,")
    report = json.loads((job.workspace / ".context-rot/report/report.json").read_text())
    assert report["verdict"] == "error"


@pytest.mark.parametrize(
    ("stop", "said"), [(KeyboardInterrupt(), "cancelled"), (ZeroDivisionError(), "crashed")]
)
def test_a_run_that_cannot_finish_replaces_the_old_verdict(github, job, run, script, stop, said):
    script.next = [reports.passing(), stop]
    run(job)
    with pytest.raises(type(stop)):
        run(job)
    assert said in github.comment(github.pulls[1])


@pytest.mark.parametrize("event", ["", "{", "[]"])
def test_an_unreadable_event_is_an_error(job, run, event):
    (job.folder / "event.json").write_text(event)
    assert run(job) == 2
    assert "GITHUB_EVENT_PATH" in job.summary.replace("\\", "")


def test_fail_on_drift_says_what_drifted(job, run, script, capsys):
    drifted = reports.report("pass", {"a": reports.suite(drift="The base now recalls 78%.")})
    script.next = [drifted, drifted]
    assert [run(job), run(job, fail_on="drift", refresh="true")] == [0, 1]
    assert commands(capsys) == ["::error title=context-rot::a: The base now recalls 78%25."]
    assert script.options.refresh


def test_a_reports_text_gives_the_runner_no_command(job, run, script, capsys):
    text = "\n::add-mask::x\r\n ::stop-commands::y ##[error]z\nverdict=pass\n"
    script.next = [reports.with_text(reports.mixed(), text)]
    run(job, report_dir="out\nverdict=pass")
    found = commands(capsys)
    assert found
    for line in found:
        assert re.fullmatch(r"::error file=[^:,]+,line=\d+,title=context-rot::((?!##\[).)*", line)
    assert job.outputs["verdict"] == "regressed"


def test_annotations_stop_at_the_runners_limit(job, run, script, capsys):
    suite = replace(reports.regressed_suite(), findings=(reports.drop(),) * 15, cases=())
    script.next = [reports.report("regressed", {"a": suite})]
    run(job)
    assert len(commands(capsys)) == 10


def test_no_config_can_name_the_jobs_token_as_its_key(job, run, script):
    job.env.update(MY_KEY="k", ACTIONS_RUNTIME_TOKEN=TOKEN)
    run(job)
    assert script.options.env["MY_KEY"] == "k"
    assert TOKEN not in script.options.env.values()


@pytest.mark.parametrize(
    "files",
    [
        {".context-rot/cache/ab/reply.json": "{}"},
        {".context-rot/CACHE/reply.json": "{}"},
        {".context-rot/cache": Path("../forged"), "forged/reply.json": "{}"},
        {".context-rot": Path("forged"), "forged/cache/reply.json": "{}"},
    ],
)
def test_a_cache_that_a_pull_request_brings_is_not_used(github, run, script, capsys, files):
    job = github.pull_request(github.open(files))
    assert run(job) == 0
    assert not script.options.cache_dir.is_relative_to(job.workspace)
    assert "could be forged" in commands(capsys)[0]
    assert run(job, mode="replay", shard="1/2") == 2


def test_a_cache_beside_a_committed_baseline_is_used(github, run, script):
    job = github.pull_request(github.open({".context-rot/baseline.json": "{}"}))
    run(job)
    assert script.options.cache_dir == job.workspace / ".context-rot/cache"
    run(job, cache_dir=str(job.folder / "kept"))
    assert script.options.cache_dir == job.folder / "kept"


@pytest.mark.parametrize("link", [".context-rot", ".context-rot/report"])
@pytest.mark.parametrize("target", ["outside", ".git"])
def test_no_report_is_written_through_a_link(github, run, script, tmp_path, link, target):
    (outside := tmp_path / "outside").mkdir()
    to = outside if target == "outside" else Path("../" * link.count("/") + ".git")
    job = github.pull_request(github.open({link: to}))
    assert run(job) == 2
    assert (list(outside.iterdir()), list(job.workspace.rglob("report.json"))) == ([], [])
    assert (script.options, job.outputs["report-dir"]) == (None, "")


def test_a_link_in_place_of_a_report_is_replaced_not_followed(github, run, script, tmp_path):
    (victim := tmp_path / "victim").write_text("mine")
    run(github.pull_request(github.open({".context-rot/report/report.md": victim})))
    assert victim.read_text() == "mine"


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give files away")
def test_what_root_writes_goes_to_the_workspaces_owner(github, run, script):
    job = github.job("push", {})
    os.chown(job.workspace, 1001, 121)
    run(job, cache_dir=str(job.folder))
    assert (job.folder / "event.json").stat().st_uid == 0
    made = [job.workspace / ".context-rot", *(job.workspace / ".context-rot").rglob("*")]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in made} == {(1001, 121)}


def test_on_any_other_ci_it_gives_the_exit_code_and_the_files(
    script, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "context-rot.yml").touch()
    (tmp_path / "prompt.md").write_text("bad")
    assert run_action({}, {"report-dir": "out"}, ProgressListener()) == 1
    assert (tmp_path / "out/junit.xml").exists()
    assert not commands(capsys)
