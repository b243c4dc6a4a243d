import json
from itertools import count, pairwise

import pytest

from context_rot.load import Workload, load, plan_load
from context_rot.runs.options import Options
from context_rot.targets.template.conversation import MOST_TOOL_ROUNDS
from tests.load.support import Talker, is_probe, logs_with_overflows
from tests.support.project import Project, synthetic_log
from tests.support.server import Answer

PRICE = {"input": 1, "output": 4}


@pytest.fixture
def model():
    with Talker() as talker:
        yield talker


def run_load(project, sessions, turns, *args, code=0):
    run = project.run("load", "--sessions", sessions, "--turns", turns, *args)
    assert run.code == code, run.output
    assert "Traceback" not in run.output
    run.report = json.loads((project.folder / ".context-rot/report/load.json").read_text())
    return run


def configure(project, *, suite=(), model=(), **settings):
    project.suite.update(suite)
    project.settings["model"].update(model)
    project.settings |= settings
    project.save()
    return project


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]}


def test_sessions_are_open_at_once_and_planted_overflows_are_counted_exactly(tmp_path):
    logs, planted = logs_with_overflows(40, every=6, window=3_000)
    with Talker(gather=40, window=3_000) as model:
        # Under a cap on tokens, an overflow would be tried again without the cap's output limit.
        project = Project(tmp_path, model.base_url, model={"price": {"input": 0, "output": 0}})
        project.write("logs/chats.jsonl", logs)
        report = run_load(project, 40, "8-10", code=1).report
    assert model.most_open == 40
    assert sorted(overflow["turn"] for overflow in report["overflows"]) == planted
    assert model.rejected == len(planted) == 40 - report["completed_sessions"]
    for buckets in (report["by_turn"], report["by_tokens"]):
        assert sum(bucket["overflows"] for bucket in buckets) == len(planted)
    assert (report["recall"]["rate"], report["errors"]) == (1, 0)


def test_concurrency_limits_the_open_sessions(tmp_path):
    with Talker(gather=3) as model:
        run_load(Project(tmp_path, model.base_url), 9, 3, "--concurrency", 3)
    assert model.most_open == 3


def test_history_grows_on_the_models_replies_and_never_holds_a_probe(project, model):
    report = run_load(project, 1, 15, "--probe-every", 3).report
    bodies = [call.json for call in model.calls]
    turns = [body["messages"] for body in bodies if not is_probe(body)]
    assert (len(turns), len(bodies), report["recall"]["probes"]) == (15, 20, 5)
    assert "furniture shop" in turns[0][0]["content"]
    for before, after in pairwise(turns):
        assert after[: len(before)] == before
        assert after[len(before)]["content"].startswith(f"Reply {len(before)}.")
        assert len(after) == len(before) + 2
    assert ["shelf" in turn[-1]["content"] for turn in turns] == [True] * 12 + [False] * 3


def test_every_call_is_live_and_none_is_stored(project, model):
    project.write("logs/chats.jsonl", json.dumps(synthetic_log(0)))
    reports = [run_load(project, 4, 5).report for _ in range(2)]
    assert [r["spend"]["requests"] for r in reports] == [24, 24]
    assert [r["request_latency"]["count"] for r in reports] == [24, 24]
    assert len(model.calls) == 48
    assert len({call.body for call in model.calls}) <= 24  # the same sessions both times
    assert [path.name for path in (project.folder / ".context-rot").iterdir()] == ["report"]


def test_a_policy_that_drops_early_turns_fails_the_floor_where_it_starts_to(project):
    configure(project, suite={"history": {"keep_last": 350}})
    report = run_load(project, 6, 20, code=1).report
    first, *_, last = (bucket["recall"]["rate"] for bucket in report["by_turn"])
    assert (first, report["overflows"]) == (1, [])
    assert last < 0.7
    assert "under the floor of 95%" in report["reasons"][0]
    assert run_load(project, 6, 20, "--min-recall", "10%").report["verdict"] == "pass"


def test_each_summary_is_made_once_and_is_on_the_cost_curve(project, model):
    configure(project, suite={"history": {"summarize": {"at": 300}}}, model={"price": PRICE})
    report = run_load(project, 1, 20).report
    summaries = [call.body for call in model.calls if b"Write the summary now" in call.body]
    assert len(summaries) == len(set(summaries)) >= 2
    probes = [call for call in model.calls if is_probe(call.json)]
    usage = [model.respond(call).body["usage"] for call in probes]
    probing = sum(u["prompt_tokens"] + 4 * u["completion_tokens"] for u in usage) / 1e6
    assert report["session_cost"][-1] == pytest.approx(report["spend"]["usd"] - probing)


def test_tool_calls_get_recorded_results_or_a_stub_and_cannot_go_on_for_ever(project, model):
    project.write("logs/chats.jsonl", json.dumps(synthetic_log(1, tools=True)))
    calls = iter([calling("get_manual", item="shelf 1.7"), calling("get_manual", item="new")])
    model.say = lambda body: next(calls, calling("unheard_of"))
    report = run_load(project, 1, 2, "--probe-every", 2).report
    assert report["spend"]["requests"] == 2 * (MOST_TOOL_ROUNDS + 1) + 1
    results = [m["content"] for m in model.calls[-1].json["messages"] if m["role"] == "tool"]
    assert [json.loads(text).get("item") for text in results[:3]] == [
        "shelf 1.7",
        "shelf 1.1",
        None,
    ]


def test_an_empty_reply_does_not_end_a_session(project, model):
    model.say = lambda body: {"content": ""}
    assert run_load(project, 1, 5).report["turns"] == 5


def refusing(model, test):
    model.intercept = lambda call: Answer({"error": "broken"}, 500) if test(call.json) else None


def test_a_fact_whose_turn_was_lost_is_not_asked_for(project, model):
    configure(project, suite={"canaries": {"kinds": ["literal"]}})
    lost = []

    def first_statement(body):
        lost[:] = lost or [body["messages"]]
        return body["messages"] == lost[0]

    refusing(model, first_statement)
    report = run_load(project, 1, 30).report
    assert (report["errors"], report["turns"], report["recall"]["rate"]) == (1, 29, 1)
    assert report["recall"]["probes"] < 6


def test_too_many_errors_are_exit_3_and_never_misses(project, model):
    refusing(model, lambda body: is_probe(body) and len(body["messages"]) > 15)
    report = run_load(project, 2, 10, code=3).report
    assert (report["errors"], report["recall"]["rate"]) == (2, 1)
    assert "2 of 24 turns and probes" in report["reasons"][0]


def test_nothing_graded_is_no_pass(project, model):
    refusing(model, is_probe)
    report = run_load(project, 1, 25, "--probe-every", 25, code=3).report
    assert "No probe was graded" in report["reasons"][0]


def test_a_model_that_goes_away_leaves_a_partial_report(project, model):
    served = count()
    model.intercept = lambda call: model.retired.add("simulated") if next(served) == 8 else None
    report = run_load(project, 1, 20, code=3).report
    assert report["turns"] == 7
    assert "stopped early" in report["reasons"][0]


def test_nothing_is_sent_when_it_would_not_fit_the_cap(project, model):
    configure(project, model={"price": PRICE}, budget={"spend_usd": 1})
    for args in (["--plan"], []):
        run = project.run("load", *args)
        assert (run.code, len(model.calls)) == (3, 0)
        assert "`--sessions`" in run.output


def test_replies_longer_than_foreseen_stop_at_the_cap_with_a_partial_report(project, model):
    configure(project, model={"params": {"max_tokens": 2_000}}, budget={"spend_tokens": "60k"})
    model.talk *= 30
    report = run_load(project, 3, 12, code=3).report
    assert "spending cap stopped" in report["reasons"][0]
    assert 0 < report["turns"] < 36
    assert report["spend"]["input_tokens"] + report["spend"]["output_tokens"] <= 60_000
    assert (project.folder / ".context-rot/report/load.html").exists()


def test_the_plan_is_near_the_bill_when_replies_are_as_long_as_in_the_logs(project, model):
    project.write("logs/chats.jsonl", json.dumps(synthetic_log(0, exchanges=14)))
    model.talk = "Wipe shelf 0.1 with a damp cloth, then dry it along the grain. " * 2
    options, workload = Options(project.config), Workload(sessions=20, turns=(4, 14))
    planned = plan_load(options, workload).total
    assert not model.calls
    spent = load(options, workload).spend
    assert planned.requests == pytest.approx(spent.requests, rel=0.1)
    assert planned.usage.input == pytest.approx(spent.input_tokens, rel=0.2)


def test_the_reports_hold_the_curves_and_fit_80_columns(project, tmp_path):
    args = ("load", "--sessions", 2, "--turns", 12, "--out", tmp_path / "out")
    run = project.run(*args, env={"COLUMNS": "80"})
    assert len(next(line for line in run.output.splitlines() if "6–10" in line).split()) == 8
    page = (tmp_path / "out/load.html").read_text()
    assert page.count('<figure class="chart">') == 4
    assert "| 6–10 | 2 | 100%" in (tmp_path / "out/load.md").read_text()


@pytest.mark.parametrize(
    "args",
    [
        "--turns 45-8",
        "--turns 0",
        "--turns x",
        "--min-recall 0.95",
        "--min-recall 101",
        "--sessions 0",
    ],
)
def test_a_wrong_option_is_bad_usage(project, model, args):
    run = project.run("load", *args.split())
    assert (run.code, len(model.calls)) == (2, 0)
    assert args.split()[0] in run.output
