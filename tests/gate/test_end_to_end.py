"""Losses that are easy to miss, through the real command, with a scripted model."""

import json
import re

import pytest

from tests.support.lockers import Asked, code, reply, write_lockers
from tests.support.server import Answer


@pytest.fixture
def change(project, model):
    """Records ten sessions of five probes, then checks a change after which `head` answers.

    A behaviour returns a text or an `Answer`, or nothing for the right answer.
    """

    def run(head, base=lambda asked: None, *, probe=None, rules=(), retire=False, **settings):
        def respond(call):
            if call.json["model"] in model.retired:
                return None
            asked = Asked(call)
            given = (head if asked.head else base)(asked) or asked.right
            return given if isinstance(given, Answer) else reply(given)

        write_lockers(project, lambda *place: probe if probe and place == (3, 0) else {})
        project.suite["rules"] = list(rules)
        project.settings.update({"lengths": [1000], "samples": 50, **settings})
        project.save()
        model.intercept = respond
        project.record()
        if retire:
            model.retired.add("simulated")
            project.settings["model"]["name"] = "newer"
            project.save()
        project.prompt("Revised.")
        checked = project.check()
        checked.verdict, checked.reasons = checked.report["verdict"], checked.report["reasons"]
        checked.comment = (project.folder / ".context-rot/report/report.md").read_text()
        return checked

    return run


def assert_headline_is_in_the_table(comment):
    base, head = re.search(r"from (\d+%) to (\d+%)", comment.splitlines()[0]).groups()
    table = comment.split("\n\n| History")[1].split("\n\n")[0]
    assert f"{base} → {head} ▼" in table


def test_a_rule_that_is_always_broken_hides_no_other(change):
    rules = [{"id": "signs", "contains": "Acme"}, {"id": "no-promise", "not_contains": "Garantie"}]
    run = change(lambda asked: f"{asked.right} Mit Garantie.", rules=rules)
    assert run.verdict == "regressed"
    assert "`no-promise` fell from 100% to 0%" in run.comment.splitlines()[0]
    assert_headline_is_in_the_table(run.comment)


def test_a_rule_that_applies_to_one_probe_is_confirmed_on_that_probe(change):
    rule = {"id": "no-promise", "not_contains": "Garantie", "when": {"asked": "locker 3-0"}}
    run = change(lambda asked: f"{asked.right} Mit Garantie.", rules=[rule])
    assert (run.verdict, run.report["spend"]["requests"] < 150) == ("regressed", True)


@pytest.mark.parametrize(
    "failure",
    [Answer({"error": {"message": "Bad request"}}, 400), reply("", stop="length")],
    ids=["rejected", "cut off"],
)
def test_a_critical_probe_that_head_never_answers_is_no_pass(change, failure):
    run = change(lambda a: (a.session, a.probe) == (3, 0) and failure, probe={"critical": True})
    assert run.verdict == "inconclusive"
    assert "critical probe locker-0 of golden/3.yml could not be graded" in run.reasons[0]
    assert "Of 4 repeats, 0 could be graded" in run.reasons[0]


@pytest.mark.parametrize(("later", "verdict"), [(None, "pass"), ("No idea.", "regressed")])
def test_a_critical_probe_that_met_one_error_is_judged_on_its_repeats(change, later, verdict):
    failures = [Answer({"error": {"message": "Bad request"}}, 400)]

    def head(asked):
        if (asked.session, asked.probe) == (3, 0) and not asked.focused:
            return failures.pop() if failures else later
        return None

    run = change(head, probe={"critical": True})
    assert run.verdict == verdict
    assert "Head gave no usable reply in 1 case" in run.comment.split("<details>")[0]


@pytest.mark.parametrize(("lost", "verdict"), [(3, "regressed"), (1, "inconclusive")])
def test_sessions_that_fail_outright_are_no_pass_when_the_base_is_retired(change, lost, verdict):
    lengths = [1000, 1300, 1600][:lost]
    run = change(lambda asked: asked.session < lost and "No idea.", retire=True, lengths=lengths)
    assert (run.verdict, run.suite["base_state"]) == (verdict, "stored_only")


def test_a_loss_with_the_evidence_alone_blocks(change):
    run = change(lambda asked: asked.focused and "No idea.")
    assert run.verdict == "regressed"
    assert "from 100% to 0% with the evidence alone" in run.comment.splitlines()[0]
    assert_headline_is_in_the_table(run.comment)


LOOK_UP = {"id": "c", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}


@pytest.mark.parametrize(
    ("rule", "head"),
    [
        ({"contains": "bitte"}, lambda a: reply(None, stop="tool_calls", tool_calls=[LOOK_UP])),
        ({"language": "de"}, lambda a: f"Code: {code(a.session, a.probe)}."),
        ({"language": "de"}, lambda a: a.chance < 0.5 and f"Code: {code(a.session, a.probe)}."),
        ({"max_words": 50, "when": {"contains": "bitte"}}, lambda a: code(a.session, a.probe)),
    ],
    ids=["only tool calls", "too short to tell", "half too short", "no longer applies"],
)
def test_a_rule_that_can_no_longer_be_graded_is_no_pass(change, rule, head):
    run = change(
        head, rules=[{"id": "tone", "critical": True, **rule}], budget={"recall_drop": 100}
    )
    assert run.verdict == "inconclusive"
    assert "Rule `tone` was graded in 50 cases at 1k on the base" in " ".join(run.reasons)


def test_a_few_costly_probes_are_asked_again(change):
    run = change(lambda a: a.session < 2 and a.probe == 0 and reply(a.right, tokens=16_000))
    assert run.verdict == "regressed"
    assert "largest rises in 2 cases" in " ".join(run.reasons)
    cost = run.suite["cost"]
    assert f"cost rose by {cost['head'] / cost['base'] - 1:.0%}" in run.comment.splitlines()[0]


def test_replies_that_were_costly_once_do_not_block(change):
    once = {(0, 0), (1, 0)}

    def head(asked):
        if not asked.focused and (asked.session, asked.probe) in once:
            once.remove((asked.session, asked.probe))
            return reply(asked.right, tokens=16_000)
        return None

    run = change(head)
    assert (run.verdict, {f["status"] for f in run.suite["findings"]}) == ("pass", {"cleared"})


def test_one_session_of_ten_that_fails_outright_blocks_and_is_named(change):
    run = change(lambda asked: asked.session == 4 and "No idea.")
    assert run.verdict == "regressed"
    assert run.suite["findings"][0]["sessions"] == ["golden/4.yml"]
    assert_headline_is_in_the_table(run.comment)


def test_a_moderate_loss_in_a_few_sessions_is_inconclusive_and_says_why(change):
    run = change(lambda a: (a.session, a.probe) in {(0, 0), (1, 1), (2, 2), (3, 3)} and "No idea.")
    assert run.verdict == "inconclusive"
    assert "add sessions" in run.reasons[0]
    assert "New cases come from 10 sessions" in run.comment


def test_the_headline_gives_the_tables_figures_when_new_cases_give_others(change):
    run = change(
        lambda asked: asked.chance < 0.75 and "No idea.",
        lambda asked: asked.chance < 0.2 and "No idea.",
        lengths=[1000, 1500],
    )
    assert run.verdict == "regressed"
    assert_headline_is_in_the_table(run.comment)


def test_a_cap_that_leaves_a_length_unable_to_block_is_said(change, project):
    run = change(lambda asked: None, budget={"spend_tokens": "340k"})
    said = "At 1k the spending cap leaves too little to confirm a loss"
    assert said in run.comment.split("<details>")[0]
    project.settings["budget"] = {"spend_tokens": "100k"}
    project.save()
    planned = json.loads(project.run("plan", "--json").stdout)
    assert any(said in warning for warning in planned["warnings"])
