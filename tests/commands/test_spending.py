"""The plan, the cap, shards, and what survives a fault or a kill."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from tests.commands.test_check import FORGETFUL, LOCKER, fixture
from tests.support.prefix_cache import PrefixCache
from tests.support.project import Project, synthetic_log
from tests.support.server import HANG, Answer, Server
from tests.support.vendors import KEY, VENDORS

PRICE = {"input": 10, "output": 10}


def plan(project):
    run = project.run("plan", "--json")
    assert run.code in (0, 3), run.output
    return json.loads(run.stdout)


def priced(project, **budget):
    project.settings["model"]["price"] = PRICE
    project.settings["budget"] = budget
    project.save()


def test_plan_calls_no_model_and_foresees_the_first_look(project, model):
    priced(project)
    before = plan(project)
    assert model.calls == []
    project.record()
    assert before["next_run"]["requests"] == len(model.calls)
    assert plan(project)["next_run"]["requests"] == 0
    project.prompt("Be polite.")
    look, spend = plan(project)["next_run"], project.check().report["spend"]
    assert look["requests"] == spend["requests"]
    assert look["input_tokens"] == pytest.approx(spend["input_tokens"], rel=0.05)
    assert look["usd_range"][0] <= spend["usd"] <= look["usd_range"][1]
    assert look["input_tokens_range"][0] < look["input_tokens_range"][1], "an unknown tokenizer"


def test_plan_foresees_the_judgements_of_stored_replies(project):
    project.record()
    project.suite["rules"] = [{"judge": "Is kind."}]
    project.save()
    assert plan(project)["next_run"]["requests"] == project.check().report["spend"]["requests"] > 0


def test_a_check_says_when_it_cannot_measure_what_the_config_asks(project):
    project.write("logs/a.yml", fixture({**LOCKER, "expect": ["a", "the", "to", "of", "with"]}))
    project.settings["budget"] = {"min_effective_context": "64k"}
    project.save()
    warnings = "\n".join(project.check().report["warnings"])
    assert "At 3k a history reaches only" in warnings
    assert "checked only up to 3k" in warnings


def test_plan_never_shows_an_unknown_price_as_nothing(project):
    output = project.run("plan").output
    assert "price unknown" in output
    assert "$" not in output


def test_plan_says_when_the_cap_leaves_too_little_to_confirm_with(project):
    project.settings["samples"] = 50
    drops = []
    for cap in (100, 9, 2.7):
        priced(project, spend_usd=cap)
        drops.append(plan(project)["suites"]["support"]["lengths"][-1]["detectable_drop"])
    assert drops[0] < drops[1]
    assert drops[2] is None


def test_plan_warns_of_what_would_waste_money_or_mislead(project):
    project.write("p.prompty", "---\nname: p\n---\nsystem:\nAnswer {{ question }}")
    wordy = {**LOCKER, "expect": "the code of the locker is 4821"}
    elsewhere = {"id": "off", "ask": "Which?", "expect": "shelf 9.2", "evidence": 1}
    project.write("logs/a.yml", fixture(wordy, elsewhere))
    project.suite["prompt"] = "p.prompty"
    project.settings["model"]["context_window"] = "2k"
    project.save()
    warnings = "\n".join(plan(project)["warnings"])
    for words in (
        "probe `locker`",
        "not in its `evidence`",
        "window is 2,000",
        "before the history",
    ):
        assert words in warnings


def test_a_first_look_that_cannot_fit_stops_before_any_call(project, model):
    priced(project, spend_usd=0.2)
    for command in ("plan", "baseline", "check", "replay"):
        run = project.run(command)
        assert (run.code, model.calls) == (3, [])
        assert "lower `samples`" in " ".join(run.output.split())


def test_running_out_of_money_does_not_turn_a_regression_green(project):
    project.settings["model"]["params"] = {"max_tokens": 30}
    priced(project)
    project.record()
    project.prompt(FORGETFUL)
    priced(project, spend_usd=1.3)
    run = project.check()
    assert (run.code, run.report["verdict"]) == (3, "error")
    assert 0.8 < run.report["spend"]["usd"] <= 1.3
    assert "spend_usd" in run.report["reasons"][0]


def test_an_outage_during_confirmation_does_not_either(project, model):
    project.record()
    project.prompt(FORGETFUL)
    model.calls.clear()
    model.intercept = lambda call: Answer("down", 500) if len(model.calls) > 60 else None
    assert project.check().code == 3


def test_a_few_errors_are_left_out_of_both_sides_and_asked_again_next_time(project, model):
    project.settings["samples"] = 40
    project.save()
    project.record()
    project.prompt("Be polite.")
    model.calls.clear()
    model.intercept = lambda call: Answer("no", 500) if call.body == model.calls[0].body else None
    run = project.check()
    longest = run.suite["lengths"][-1]
    assert (run.code, longest["errors"], longest["recall"]["head"]) == (0, 1, 1)
    assert longest["recall"]["base_cases"] == longest["recall"]["head_cases"]
    model.intercept = lambda call: None
    assert project.check().report["spend"]["requests"] == 1


def test_a_vendors_prefix_cache_takes_most_of_the_bill(tmp_path):
    vendor = PrefixCache()
    with Server(vendor, keep_calls=False) as server:
        settings = {"provider": "anthropic", "price": PRICE}
        project = Project(tmp_path, server.url, model=settings, lengths=["8k", "32k"])
        assert project.run("replay", env={"ANTHROPIC_API_KEY": KEY}).code == 0
    assert vendor.billed / vendor.uncached <= 0.35


@pytest.mark.parametrize("vendor", VENDORS.values(), ids=VENDORS)
def test_no_fault_is_graded_cached_or_passed_and_no_key_is_written(tmp_path, vendor):
    faults = ["server_error", "error_in_200", "dropped", "no_credit", "bad_key"]
    faults += ["empty_cut_off", "silent_truncation"]
    playing = []
    with vendor.serve(
        lambda asked: vendor.fault(playing[-1]) if playing else f"Key {KEY}"
    ) as server:
        project = Project(
            tmp_path, "", model=vendor.settings(server.url), lengths=[6000], samples=1
        )
        project.write("prompt.md", "Remember the house style. " * 800)
        outputs = []
        for fault in faults:
            playing.append(fault)
            run = project.check(env=vendor.env)
            assert (run.code, run.report["verdict"]) == (3, "error"), fault
            assert not list(tmp_path.glob(".context-rot/cache/**/*.json")), fault
            outputs += [run.output, json.dumps(run.report)]
        playing.clear()
        # No probe is answered, so a check of the reply's length is all that can be measured.
        probe = {"id": "brief", "plant": "Be brief.", "ask": "Well?", "checks": {"max_words": 9}}
        project.write("golden.yml", {**synthetic_log(1), "probes": [probe]})
        project.suite["sessions"] = "golden.yml"
        project.save()
        assert project.run("baseline", env=vendor.env).code == 0
        outputs.append(project.check(env=vendor.env).output)
    outputs += [path.read_text() for path in tmp_path.glob(".context-rot/**/*.*") if path.is_file()]
    assert not any(KEY in output for output in outputs)


def test_four_shards_and_a_check_give_one_processs_report(project, model, tmp_path):
    project.settings["samples"] = 50
    priced(project, spend_usd=100)
    project.record()
    project.prompt(FORGETFUL)
    whole = project.check("--cache-dir", tmp_path / "alone").report
    model.calls.clear()
    loads = []
    for index in range(1, 5):
        own, before = tmp_path / f"shard-{index}", len(model.calls)
        assert project.run("replay", "--shard", f"{index}/4", "--cache-dir", own).code == 0
        loads.append(sum(len(call.body) for call in model.calls[before:]))
        shutil.copytree(own, tmp_path / "joined", dirs_exist_ok=True)
    assert len(model.calls) == 150
    joined = project.check("--cache-dir", tmp_path / "joined").report
    assert max(Counter(call.body for call in model.calls).values()) == 1
    assert max(loads) <= 1.25 * sum(loads) / 4
    assert joined.pop("spend") == pytest.approx(whole.pop("spend"))
    for report in (joined, whole):  # each run timed head's replies by itself
        assert all(row["latency"].pop("head") for row in report["suites"]["support"]["lengths"])
    assert joined == whole
    assert project.check("--cache-dir", tmp_path / "joined").report["spend"]["requests"] == 0


def test_shards_share_one_cap(project, model, tmp_path):
    project.settings["model"]["params"] = {"max_tokens": 30}
    priced(project)
    project.record()
    project.prompt(FORGETFUL)
    priced(project, spend_usd=1.3)
    for index in (1, 2):
        project.run("replay", "--shard", f"{index}/2")
    run = project.check()
    assert run.code == 3
    assert 0.8 < run.report["spend"]["usd"] <= 1.3


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_repeats_only_what_was_in_flight(project, model, stop):
    project.settings["concurrency"] = 4
    project.save()
    answered, stuck, all_stuck = [], [], threading.Event()

    def half_way(call):
        if len(answered) < 30:
            answered.append(call.body)
            return None
        stuck.append(call.body)
        if len(stuck) == 4:
            all_stuck.set()
        return HANG

    model.intercept = half_way
    process = subprocess.Popen(
        [sys.executable, "-m", "context_rot", "baseline"],
        cwd=project.folder,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert all_stuck.wait(120)
    process.send_signal(stop)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    assert b"Traceback" not in errors
    assert not project.baseline.exists()
    model.intercept = lambda call: None
    project.record()
    repeated = [body for body, n in Counter(call.body for call in model.calls).items() if n > 1]
    assert sorted(repeated) == sorted(stuck)


def test_plan_finds_nearly_as_small_a_drop_in_adherence_as_in_recall(project):
    del project.settings["samples"]
    project.save()
    for length in plan(project)["suites"]["support"]["lengths"][1:]:
        assert length["detectable_adherence_drop"] <= 1.3 * length["detectable_drop"]
