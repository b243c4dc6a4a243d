import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.cases.canaries import KINDS, make_canaries
from context_rot.cases.facts import TOPICS
from context_rot.core.settings import Canaries
from context_rot.outcomes import mentions
from tests.support.golden import session

PLAIN, WITH_TOOLS = session(0), session(1, tools=True)


def said(probe, *parts):
    plants = [plant for plant in probe.plants if not parts or plant.part in parts]
    return "\n".join(message.content for plant in plants for message in plant.messages)


@given(st.text(max_size=6), st.sets(st.sampled_from(sorted(KINDS))), st.integers(1, 8))
def test_an_answer_is_in_its_own_evidence_and_nowhere_else(seed, kinds, distractors):
    probes = make_canaries(WITH_TOOLS, Canaries(tuple(kinds), distractors), seed, 5)
    assert len({probe.id for probe in probes}) == len({probe.ask for probe in probes}) == 5
    for probe in probes:
        for answer in probe.expect.literals if probe.expect else [probe.checks[0].value]:
            assert mentions(said(probe, "evidence"), answer)
            assert not mentions(probe.ask, answer)
            assert not any(mentions(said(other), answer) for other in probes if other is not probe)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_varies_too_much_to_be_guessed(kind):
    probes = [make_canaries(PLAIN, Canaries((kind,)), str(n), 1)[0] for n in range(30)]
    assert (
        len(
            {
                (probe.expect.literals if probe.expect else probe.checks, probe.reject)
                for probe in probes
            }
        )
        > 22
    )


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.noun)
def test_a_paraphrase_shares_no_key_word_with_its_fact(topic):
    def stems(text):
        return {word[:4] for word in re.findall(r"[a-z]{3,}", text.lower())}

    assert not stems(topic.noun) & stems(topic.indirect)


def test_the_number_of_distractors_is_an_option():
    (probe,) = make_canaries(PLAIN, Canaries(("distractor",), 6), "seed", 1)
    assert [plant.part for plant in probe.plants].count("distractor") == len(probe.reject) == 6


def test_a_fetched_result_uses_a_tool_only_where_the_session_has_one():
    def tools(source):
        (probe,) = make_canaries(source, Canaries(("fetched",)), "seed", 1)
        return [call.name for message in probe.plants[0].messages for call in message.calls]

    assert (tools(WITH_TOOLS), tools(PLAIN)) == (["get_manual"], [])
