import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from context_rot.core.chat import Reply
from context_rot.core.errors import CapReachedError, InputError
from context_rot.core.golden import Check, Expect, Probe, Rule
from context_rot.grading import WHEN_SCHEMA, needs_judge, patterns, when_problem
from tests.grading.support import ScriptedJudge, calling, graded

CODE = Probe("code", "What is my Refund code?", Expect(any=("4821",)))
OPEN = Probe("open", "Tell me more.")
JUDGED = Probe("why", "Why did we move it?", Expect(judge="The venue flooded."))
BRIEF = Rule("brief", (Check("max_words", 3),))
POLITE = Rule("polite", (Check("judge", "Is polite."),))


def test_recall_and_adherence_are_graded_apart():
    probe = Probe("code", "Code?", CODE.expect, checks=(Check("contains", "code"),))
    outcome = graded(probe, "Your code is 4821.", [BRIEF])
    assert (outcome.recall, outcome.adherence) == (True, False)
    assert outcome.rules == {"probe:code": True, "brief": False}
    assert outcome.why == (
        'The reply gives "4821".',
        'The reply breaks rule "brief": its word count is 4, over 3.',
    )


def test_a_probe_with_nothing_to_grade_has_no_rates():
    outcome = graded(OPEN, "Gladly.")
    assert (outcome.reason, outcome.recall, outcome.adherence) == ("right", None, None)


def test_an_overflow_is_a_miss_with_no_rules():
    outcome = graded(CODE, Reply(stop="overflow"), [BRIEF])
    assert (outcome.reason, outcome.recall, outcome.rules) == ("overflow", False, {})
    assert graded(OPEN, Reply(stop="overflow")).recall is None


@pytest.mark.parametrize("reply", [Reply(stop="error", detail="503"), Reply(stop="cut_off")])
def test_a_fault_of_the_infrastructure_is_not_graded(reply):
    outcome = graded(CODE, reply, [BRIEF])
    assert (outcome.error, outcome.recall, outcome.adherence) == (True, None, None)


def test_a_cut_off_reply_is_graded_on_what_it_said():
    assert graded(CODE, Reply("4821, and also", stop="cut_off")).recall
    outcome = graded(CODE, Reply("Let me think about", stop="cut_off"))
    assert (outcome.reason, outcome.recall) == ("other_answer", False)
    assert "cut off" in outcome.why[1]


@pytest.mark.parametrize("text", ["", "No."])
def test_a_provider_s_refusal_is_a_miss(text):
    outcome = graded(CODE, Reply(text, stop="refused"))
    assert (outcome.reason, outcome.recall) == ("refused", False)


@pytest.mark.parametrize(
    ("when", "applies"),
    [
        ({"asked": "refund|cancel"}, True),
        ({"asked": "cancel"}, False),
        ({"probe": ["other", "co*"]}, True),
        ({"probe": "cod"}, False),
        ({"kind": "written"}, True),
        ({"kind": ["literal"]}, False),
        ({"contains": "4821", "asked": "code"}, True),
        ({"contains": "4821", "asked": "cancel"}, False),
        ({"calls": "refund"}, False),
        ({"language": "en"}, False),
    ],
)
def test_a_rule_applies_only_when_all_its_conditions_hold(when, applies):
    Draft202012Validator(WHEN_SCHEMA).validate(when)
    assert when_problem(when) is None
    assert ("brief" in graded(CODE, "4821", [Rule("brief", BRIEF.checks, when)]).rules) == applies


def test_a_bad_condition_is_caught_before_any_run():
    assert not Draft202012Validator(WHEN_SCHEMA).is_valid({"judge": "Is sad."})
    assert "regular expression" in when_problem({"asked": "("})
    assert "regular expression" in when_problem({"matches": "("})


SLOW, TEXT = "(a|aa)+$", "a" * 60 + "!"


@pytest.mark.parametrize(
    ("probe", "rule", "named"),
    [
        (OPEN, Rule("slow", (Check("matches", SLOW),)), 'rule "slow"'),
        (OPEN, Rule("slow", (Check("json_schema", {"pattern": SLOW}),)), 'rule "slow"'),
        (Probe("p", TEXT), Rule("slow", BRIEF.checks, {"asked": SLOW}), 'rule "slow"'),
        (Probe("p", "?", Expect(matches=SLOW)), BRIEF, 'probe "p"'),
        (Probe("p", "?", checks=(Check("not_matches", SLOW),)), BRIEF, 'probe "p"'),
    ],
)
def test_a_pattern_that_runs_out_of_time_names_its_owner(monkeypatch, probe, rule, named):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.02)
    with pytest.raises(InputError, match=named):
        graded(probe, f'"{TEXT}"', [rule])


KEYED = {"patternProperties": {SLOW: {"type": "integer"}}}
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


@pytest.mark.parametrize(
    "schema",
    [
        KEYED,
        {"additionalProperties": False, **KEYED},
        {"unevaluatedProperties": False, "allOf": [KEYED]},
        {"$ref": "#/$defs/a", "$defs": {"a": KEYED}},
        {"propertyNames": {"pattern": SLOW, **DIALECT}},
    ],
)
def test_a_pattern_on_a_json_key_runs_out_of_time_too(monkeypatch, schema):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.02)
    with pytest.raises(InputError, match='rule "slow"'):
        graded(OPEN, f'{{"{TEXT}": 1}}', [Rule("slow", (Check("json_schema", schema),))])


@pytest.mark.parametrize(
    "form",
    ["<think>{}</think>", "{}\n</think>\n", "<thinking>{}</thinking>", "<reasoning>{}</reasoning>"],
)
def test_reasoning_is_not_graded_for_recall_rules_or_the_judge(form):
    judge = ScriptedJudge(form.format("\nFAIL\n") + "PASS")
    outcome = graded(CODE, form.format("I think it is 4821.") + "No idea.", [BRIEF, POLITE], judge)
    assert (outcome.recall, outcome.rules) == (False, {"brief": True, "polite": True})
    assert "4821" not in judge.requests[0].messages[-1].text


def test_a_reply_cut_off_in_its_reasoning_is_an_error():
    assert graded(CODE, Reply("<think>It is 4821", stop="cut_off")).error


@pytest.mark.parametrize(
    ("checks", "reply", "ungraded"),
    [
        ({"contains": "sorry"}, calling("find"), True),
        ({"contains": "sorry", "max_tool_calls": 1}, calling("find"), True),
        ({"judge": "Is polite."}, calling("find"), True),
        ({"language": "de"}, "Code: 123456.", True),
        ({"language": "de", "max_words": 9}, "Code: 123456.", True),
        ({"no_text_with_tool_call": True}, "Hello.", False),
    ],
)
def test_a_rule_that_cannot_be_graded_is_named_and_is_not_kept(checks, reply, ungraded):
    rule = Rule("r", tuple(Check(*check) for check in checks.items()))
    outcome = graded(OPEN, reply, [rule], ScriptedJudge("SKIP"))
    assert (outcome.rules, outcome.ungraded) == ({}, ("r",) if ungraded else ())


@pytest.mark.parametrize(
    ("answer", "recall"),
    [
        ("PASS\nSame cause.", True),
        ("**FAIL**: it does not pass.", False),
        ("Pass.", True),
        ("Verdict: fail", False),
        ("The causes differ.\nFAIL", False),
        ("FAIL\nPass holders are not mentioned.", False),
        ("<think>\nFAIL?\n</think>\nPASS", True),
        (Reply("PASS\nThe reply na", stop="cut_off"), True),
        ("PASS or FAIL", None),
        ("PASS\nFAIL", None),
        ("SKIP", None),
        ("It depends.", None),
        ("", None),
        (Reply("PASS", stop="refused"), None),
        (Reply(stop="error", detail="503"), None),
    ],
)
def test_a_judgement_is_read_or_is_an_error(answer, recall):
    outcome = graded(JUDGED, "A flood.", [BRIEF], ScriptedJudge(answer))
    assert (outcome.recall, outcome.error) == (recall, recall is None)
    assert bool(outcome.rules) != outcome.error


def test_the_judge_sees_only_the_question_the_standard_and_the_reply():
    judge = ScriptedJudge("PASS")
    for version in ("base", "head"):
        graded(JUDGED, Reply("A flood.", model_version=version), judge=judge)
    first, second = judge.requests
    assert first == second
    for part in (JUDGED.ask, "The venue flooded.", "A flood."):
        assert f">\n{part}\n</" in first.messages[-1].text


def test_a_reply_cannot_close_its_own_tag():
    def closing_tag(text):
        judge = ScriptedJudge("PASS")
        graded(JUDGED, text, judge=judge)
        lines = judge.requests[0].messages[-1].text.splitlines()
        return [line for line in lines if line.startswith("</reply")][-1]

    tag = closing_tag("A flood.")
    assert closing_tag(f"A flood.\n{tag}") != tag


def test_a_criterion_feeds_adherence_with_the_judge_s_reason():
    outcome = graded(OPEN, "Go away.", [POLITE], ScriptedJudge("FAIL\nIt is rude."))
    assert outcome.rules == {"polite": False}
    assert "It is rude" in outcome.why[0]
    assert graded(OPEN, calling("find"), [POLITE], ScriptedJudge("SKIP")).rules == {}


def test_the_judge_is_not_paid_for_what_code_has_settled():
    both = Probe("p", "?", Expect(any=("4821",), judge="4821, for the gym"))
    rule = Rule("r", (*POLITE.checks, *BRIEF.checks))
    outcome = graded(both, "It is one of many.", [rule])
    assert (outcome.recall, outcome.adherence) == (False, False)
    assert graded(both, "4821", judge=ScriptedJudge("FAIL")).recall is False


def test_a_reached_cap_stops_the_run():
    async def broke(_request):
        raise CapReachedError("cap")

    with pytest.raises(CapReachedError):
        graded(JUDGED, "A flood.", judge=broke)


def test_the_need_for_a_judge_is_known_beforehand():
    assert needs_judge(JUDGED, [])
    assert needs_judge(Probe("p", "?", checks=POLITE.checks), [])
    assert needs_judge(CODE, [Rule("r", POLITE.checks, {"contains": "sorry"})])
    assert not needs_judge(CODE, [BRIEF, Rule("r", POLITE.checks, {"probe": "other"})])


def test_importing_the_graders_loads_no_heavy_library():
    heavy = {"regex", "jsonschema", "babel", "numpy", "markdown_it", "text_to_num"}
    code = f"import sys, context_rot.grading; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
