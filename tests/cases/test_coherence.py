import re
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.readers import read_sessions
from context_rot.cases.conversation import conversation
from context_rot.config.settings import Canaries
from context_rot.core.chat import Message, ToolCall
from context_rot.core.golden import Expect, Probe, Session
from context_rot.core.hashing import SeededRandom
from tests.support.golden import TOKENIZER, assert_turn_order, chat, customer, design, grown

NAMES = [("Ada", "Byrne"), ("Ben", "Okoro"), ("Cleo", "Marsh"), ("Dev", "Rao"), ("Eli", "Stone")]
CUSTOMERS = [customer(number, *name) for number, name in enumerate(NAMES)]


@st.composite
def disorderly_sessions(draw):
    """Any order that a log reader can return: only a call and its results are sure to be paired."""
    messages = []
    for n, kind in enumerate(draw(st.lists(st.sampled_from("uac"), min_size=1, max_size=25))):
        text = f"word{n} " * draw(st.sampled_from([1, 20, 400]))
        if kind == "c":
            calls = tuple(ToolCall(f"{n}.{i}", "read", "{}") for i in range(1 + n % 2))
            messages += [Message("assistant", calls=calls)]
            messages += [Message("tool", text, call_id=call.id) for call in calls]
        else:
            messages.append(Message("user" if kind == "u" else "assistant", text))
    evidence = draw(st.lists(st.integers(0, len(messages) - 1), max_size=2, unique=True))
    probes = (Probe("p", "Which?", Expect(any=("it",)), tuple(evidence)),) if evidence else ()
    return Session("log", tuple(messages), probes)


@given(
    st.lists(disorderly_sessions(), min_size=1, max_size=3),
    st.integers(200, 5_000),
    st.sampled_from(["auto", "sessions"]),
    st.booleans(),
)
def test_turns_alternate_whatever_order_the_logs_have(sessions, length, filler, shuffle):
    built = design(sessions, lengths=(length,), samples=5, filler=filler, shuffle_filler=shuffle)
    for context in built.initial:
        assert_turn_order(context.history)
    for turn in islice(conversation("seed", sessions[0]), 12):
        assert_turn_order(turn.messages)


def test_turns_alternate_at_every_length_for_every_log_in_the_corpus(corpus):
    logs = [read_sessions(path) for path in sorted((corpus / "sessions").rglob("*.*"))]

    for seed, sessions in enumerate(logs):
        lengths = (SeededRandom(seed).between(1_500, 4_000), 8_000, 32_000)
        for context in design(sessions, seed, lengths=lengths, samples=10).initial:
            assert_turn_order(context.history)
            assert context.tokens >= 0.98 * context.length


@pytest.mark.parametrize("shuffle", [False, True])
def test_other_customers_sessions_become_the_same_users(shuffle):
    canaries = Canaries(("distractor",))
    built = design(
        CUSTOMERS, lengths=(3_000,), samples=25, canaries=canaries, shuffle_filler=shuffle
    )
    for context in built.ladder:
        text = "\n".join(message.content for message in context.history)
        first, last = next(name for name in NAMES if name[0] == context.slot.session.name)
        assert re.findall(r"my name is (\w+ \w+)", text) == [f"{first} {last}"] * len(NAMES)
        assert len(set(re.findall(r"\w+_\w+_\d{4}", text))) == 1
        assert set(re.findall(r"\w+@example.com", text)) == {f"{first.lower()}@example.com"}


def test_a_second_address_in_another_session_becomes_the_users_too():
    other = chat("I am at ben@example.com, or at okoro@example.com.", "Thank you.")
    slots = design([CUSTOMERS[0], other], lengths=(1_500,), samples=10).ladder
    (context,) = (one for one in slots if one.slot.session.name == "Ada")
    assert "at ada@example.com, or at ada@example.com." in str(context.history)


def test_a_suite_without_sessions_gets_generated_conversations_of_each_length():
    built = design([], lengths=(2_000, 8_000), samples=15)
    assert len({case.id for context in built.ladder for case in context.cases}) == 30
    for context in built.ladder:
        assert_turn_order(context.history)
        assert 0.98 * context.length <= context.tokens <= context.length


def test_a_suite_without_sessions_is_told_what_logs_would_add(project):
    del project.suite["sessions"]
    project.save()
    assert "has no `sessions`" in project.record().output
    run = project.check()
    assert (run.code, run.suite["recall"]["head"]) == (0, 1)


def test_a_confirmation_takes_unused_sessions_first():
    built = design(CUSTOMERS, lengths=(1_500,), samples=10)
    slots = [*built.slots, *(context.slot for context in grown(built, 1_500, "seed", 3))]
    assert len({slot.session.name for slot in slots}) == built.session_count == 5


def test_a_played_conversation_has_a_new_fact_in_every_turn_and_grows_to_128k():
    turns = list(islice(conversation("a", CUSTOMERS[0]), 160))
    assert turns[:20] == list(islice(conversation("a", CUSTOMERS[0]), 20))
    assert turns[0].messages[0].text.startswith("Hello, my name is Ada")
    assert sum(TOKENIZER.messages(turn.messages) for turn in turns) > 128_000
    others = list(islice(conversation("b"), 40))
    assert len({turn.fact.value for turn in (*turns, *others)}) == 200
    assert len({turn.fact.question for turn in turns}) == 160
    for turn in turns:
        assert turn.fact.statement in turn.messages[0 if turn.speaker == "user" else -1].text
        assert len(turn.messages[0].text) < 2_000
