import asyncio
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.readers import solved
from context_rot.cases.canaries import PLANTED
from context_rot.config.settings import Canaries
from context_rot.core.chat import Reply, Tool
from context_rot.core.golden import Expect, Plant, Probe
from context_rot.grading import grade, mentions
from tests.support.golden import chat, customer, design, session

SHOP = customer(0, "Ada", "Byrne")


def probes(source, kinds=(), distractors=2, seed=0, samples=5, **options):
    canaries = Canaries(tuple(kinds), distractors)
    slots = design([source], seed, samples=samples, canaries=canaries, **options).slots
    return [probe for slot in slots for probe in slot.probes]


def said(probe, *parts):
    plants = [plant for plant in probe.plants if not parts or plant.part in parts]
    return "\n".join(message.content for plant in plants for message in plant.messages)


def recall(probe, text):
    return asyncio.run(grade(probe, (), Reply(text), None)).recall


@given(st.integers(0, 999), st.sets(st.sampled_from(sorted(PLANTED))), st.integers(1, 8))
def test_an_answer_is_in_its_own_evidence_and_nowhere_else(seed, kinds, distractors):
    made = probes(SHOP, kinds, distractors, seed)
    assert len({probe.id for probe in made}) == len({probe.ask for probe in made}) == 5
    for probe in made:
        for answer in probe.expect.literals if probe.expect else [probe.checks[0].value]:
            assert answer in said(probe, "evidence")
            assert answer not in probe.ask
            assert answer not in probe.reject
            assert not any(answer in said(other) for other in made if other is not probe)


@pytest.mark.parametrize("kind", PLANTED)
def test_each_kind_varies_too_much_to_be_guessed(kind):
    made = probes(session(0), [kind], samples=30)
    assert len({(p.expect.literals if p.expect else p.checks, p.reject) for p in made}) > 22


def test_facts_have_the_fields_and_shapes_of_the_logs_but_not_the_users_identity():
    for probe in probes(SHOP, ["distractor"], samples=20):
        assert "order ID for the" in probe.ask
        assert re.fullmatch(r"[A-Z]{3}-\d{5}", probe.expect.any[0])


def test_without_values_in_the_logs_facts_follow_the_tool_schemas():
    policy = {"type": "string", "description": "The policy, such as 'pol_48213'."}
    tool = Tool("get_policy", parameters={"properties": {"policyNumber": policy, "note": {}}})
    for probe in probes(session(0), ["literal"], tools=[tool]):
        assert "policy number" in probe.ask
        assert re.fullmatch(r"pol_\d{5}", probe.expect.any[0])


def test_a_coding_log_gets_paths():
    source = chat("Fix it.", ("read", {"path": "src/shop/cart.py"}, "pass"), "Fixed.")
    assert all(
        re.fullmatch(r"src/shop/\w+\.py", probe.expect.any[0])
        for probe in probes(source, ["literal"])
    )


def test_the_number_of_near_misses_is_an_option():
    (probe,) = probes(SHOP, ["distractor"], 6, samples=1)
    assert [plant.part for plant in probe.plants].count("distractor") == len(probe.reject) == 6


def test_a_fetched_result_uses_a_tool_as_the_session_does_and_only_if_it_has_one():
    def calls(source):
        (probe,) = probes(source, ["fetched"], samples=1)
        return [(c.name, *c.args) for message in probe.plants[0].messages for c in message.calls]

    assert (calls(SHOP), calls(session(0))) == ([("get_order", "order_id")], [])


@pytest.mark.parametrize(
    "sessions", [[SHOP, customer(1, "Ben", "Okoro")], []], ids=["logs", "none"]
)
def test_word_overlap_and_position_do_not_solve_the_default_probes(sessions):
    *shortcuts, with_evidence = solved(design(sessions, lengths=(2_000,), samples=45)).values()
    assert max(shortcuts) < 0.2
    assert with_evidence == 1


@pytest.mark.parametrize("kinds", [["literal"], ["distractor", "updated", "decision", "nth"]])
def test_a_reply_that_lists_every_planted_value_is_wrong(kinds):
    made = probes(SHOP, kinds)
    values = [value for probe in made for value in (*probe.expect.any, *probe.stale)]
    for probe in made:
        assert recall(probe, probe.expect.any[0])
        assert not recall(probe, " or ".join(values))


def test_a_written_probe_rejects_only_other_planted_codes_of_its_own_shape():
    facts = {"locker": "4821", "alarm": "7790", "dog": "Biscuit"}
    written = tuple(
        Probe(name, f"My {name}?", Expect(any=(value,)), plants=(Plant.said(f"{name}: {value}"),))
        for name, value in facts.items()
    )
    locker, _, dog = probes(session(0, probes=written), samples=3)
    assert (locker.reject, dog.reject) == (("7790",), ())
    assert mentions(said(locker), "4821")
