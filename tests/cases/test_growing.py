from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Message, ToolCall
from context_rot.core.golden import Expect, Plant, Probe, Session
from context_rot.core.hashing import digest
from context_rot.grading import mentions
from tests.support.golden import TOKENIZER, assert_turn_order, design, grown, session

SESSIONS = [session(number, tools=number % 2) for number in range(12)]
IN_TRANSCRIPT = Probe("which", "Which shelf?", Expect(any=("shelf 0.5",)), evidence=(10,))


def text(context):
    return "\n".join(message.content for message in context.history)


@given(
    st.integers(1_500, 9_000),
    st.integers(0, 1_000),
    st.lists(st.tuples(st.integers(0, 40), st.booleans()), min_size=1, max_size=4),
    st.sampled_from(["auto", "sessions", "neutral"]),
    st.booleans(),
)
def test_any_context_is_whole_near_its_length_and_holds_each_plant_once(
    length, seed, shapes, filler, shuffle
):
    sessions = [session(n, size + 1, tools) for n, (size, tools) in enumerate(shapes)]
    options = {"lengths": (length,), "samples": 5, "filler": filler, "shuffle_filler": shuffle}
    (context,) = design(sessions, seed, **options).ladder
    assert 0.98 * length <= TOKENIZER.messages(context.history) == context.tokens <= length
    assert_turn_order(context.history)
    for probe in context.slot.probes:
        places = [
            [n for n, message in enumerate(context.history) if message is plant.messages[0]]
            for plant in probe.plants
            if plant.part != "distractor"
        ]
        assert all(len(found) == 1 for found in places)
        assert places == sorted(places)


def test_the_same_inputs_give_the_same_bytes_on_any_machine():
    built = design(SESSIONS, lengths=(1_000, 20_000), samples=30)
    ids = [case.id for context in built.initial for case in context.cases]
    assert digest(ids) == "41971daa0a540fc0a6cc28d60b23d0d9"


def test_evidence_is_spread_over_the_start_the_middle_and_the_end():
    planted = design(SESSIONS, lengths=(8_000,), samples=90).ladder
    written = design([replace(SESSIONS[0], probes=(IN_TRANSCRIPT,))], lengths=(8_000,), samples=90)
    for contexts in (planted, written.ladder):
        bands = Counter(c.band for context in contexts for c in context.cases if c.probe.expect)
        assert min(bands[band] for band in ("start", "middle", "end")) > bands.total() / 5


def test_a_long_session_is_cut_round_its_evidence_in_order_and_at_varied_depths():
    long = session(0, 200)
    probe = replace(IN_TRANSCRIPT, evidence=(200,), expect=Expect(any=("shelf 0.100",)))
    contexts = design([replace(long, probes=(probe,))], lengths=(1_000,), samples=12).ladder
    for context in contexts:
        own = [long.messages.index(m) for m in context.history if m in long.messages]
        assert 200 in own
        assert own == sorted(own)
    assert {context.cases[0].band for context in contexts} == {"start", "middle", "end"}


def test_a_session_that_fills_its_length_still_gives_a_new_history_each_time():
    built = design([replace(session(0, 60), probes=(IN_TRANSCRIPT,))], lengths=(1_000,))
    repeats = [built.again(built.ladder[0].cases[0], str(n)).context for n in range(10)]
    contexts = [*built.ladder, *grown(built, 1_000, "seed", 20), *repeats]
    assert len({context.digest for context in contexts}) == len(contexts) == 80


def test_a_history_that_cannot_vary_counts_once():
    built = design([replace(SESSIONS[0], probes=(IN_TRANSCRIPT,))], lengths=(40,))
    assert len(built.ladder) == 1


def test_filler_never_holds_an_answer():
    probe = Probe(
        "p", "With what?", Expect(any=("damp cloth",)), plants=(Plant.said("A damp cloth."),)
    )
    sessions = [replace(SESSIONS[0], probes=(probe,)), *SESSIONS[1:]]
    context = design(sessions, lengths=(4_000,), samples=1, filler="sessions").ladder[0]
    assert sum(mentions(message.content, "damp cloth") for message in context.history) == 1
    assert context.tokens > 3_900


def test_a_question_about_the_transcript_gets_no_other_sessions_unless_asked():
    sessions = [replace(SESSIONS[0], probes=(IN_TRANSCRIPT,)), SESSIONS[2]]
    options = {"lengths": (4_000,), "samples": 1}
    assert "shelf 2." not in text(design(sessions, **options).ladder[0])
    assert "shelf 2." in text(design(sessions, filler="sessions", **options).ladder[0])


def test_foreign_and_repeated_text_are_counted():
    options = {"lengths": (8_000,), "samples": 5}
    (repeating,) = design(SESSIONS[:2], filler="sessions", **options).ladder
    (neutral,) = design(SESSIONS[:2], **options).ladder
    assert repeating.repeated_tokens > 4_000
    assert neutral.repeated_tokens == 0
    assert neutral.foreign_tokens > 6_000


def test_a_closing_turn_is_dropped_unless_it_is_the_evidence():
    closed = Session("s", (*SESSIONS[0].messages[:2], Message("user", "Bye, code 99.")))
    assert "Bye" not in text(design([closed], lengths=(1_000,), samples=5).ladder[0])
    asked = replace(closed, probes=(Probe("p", "Code?", Expect(any=("99",)), evidence=(2,)),))
    assert "Bye, code 99." in text(design([asked], lengths=(1_000,), samples=1).ladder[0])


@pytest.mark.parametrize("probes", [(), (Probe("p", "Key?", Expect(any=("ZX42",)), (2,)),)])
def test_an_oversized_tool_result_is_clipped_and_its_evidence_kept(probes):
    messages = (
        Message("user", "Read the file."),
        Message("assistant", calls=(ToolCall("1", "read", "{}"),)),
        Message("tool", "noise " * 9_000 + "key ZX42 " + "noise " * 9_000, call_id="1"),
    )
    context = design([Session("s", messages, probes)], lengths=(2_000,), samples=1).ladder[0]
    assert 1_960 <= context.tokens <= 2_000
    assert "[clipped]" in text(context)
    assert ("ZX42" in text(context)) == bool(probes)


def test_samples_bound_the_cases_however_many_logs_there_are():
    many = [session(number, 2) for number in range(300)]
    for sessions in (many, many[:1]):
        contexts = design(sessions, lengths=(1_000,), samples=23).ladder
        assert len({case.id for context in contexts for case in context.cases}) == 23


def test_every_written_probe_is_asked_at_every_length_whatever_samples_says():
    probes = tuple(replace(IN_TRANSCRIPT, id=f"p{number}") for number in range(13))
    built = design([replace(SESSIONS[0], probes=probes)], lengths=(1_000, 2_000), samples=1)
    asked = [(case.length, case.probe.id) for context in built.ladder for case in context.cases]
    assert sorted(asked) == sorted((n, probe.id) for n in (1_000, 2_000) for probe in probes)


def test_one_added_log_changes_few_contexts():
    logs = [session(number, 6) for number in range(101)]
    before, after = (
        {context.digest for context in design(chosen, lengths=(2_000,), samples=100).ladder}
        for chosen in (logs[:100], logs)
    )
    assert len(before & after) >= 16


def test_the_controls_hold_the_evidence_alone_and_nothing():
    plants = (Plant.said("Mine is 1."), Plant.said("Theirs is 2.", part="distractor"))
    built = design([replace(SESSIONS[0], probes=(replace(IN_TRANSCRIPT, plants=plants),))])
    (focused,), (blind,) = built.focused, built.blind
    instruction = focused.slot.instruction.messages
    assert focused.history == (*instruction, *SESSIONS[0].messages[10:12], *plants[0].messages)
    assert blind.history == ()


def test_fresh_contexts_are_new_and_depend_on_their_seed_alone():
    built = design(SESSIONS, lengths=(1_000,), samples=10)

    def fresh(seed):
        return [context.digest for context in grown(built, 1_000, seed, 9)]

    assert fresh("a") == fresh("a")
    assert len({*fresh("a"), *fresh("b"), *(context.digest for context in built.ladder)}) == 20
