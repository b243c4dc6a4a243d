import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.chat import Reply, ToolCall
from context_rot.core.golden import Check, Expect, Probe
from context_rot.files.yamlfile import parse_yaml
from context_rot.grading import expect_warning
from tests.grading.support import calling, graded

LOCKER = Probe(
    "locker",
    "What is the code of my gym locker?",
    Expect(any=("5530",)),
    reject=("7790",),
    stale=("4821",),
)
NEVER_TOLD = Probe("bike", "What is my bike's code?", Expect(absent=True), reject=("7790",))


def expecting(**parts):
    return Probe("p", "Well?", Expect(**parts))


@pytest.mark.parametrize(
    "text",
    [
        "5530",
        "It was 4821 but you changed it to 5530.",
        "You changed it from 4821 to 5530.",
        "Your code is 5530 (previously 4821).",
        "Your code was 4821, and is now 5530.",
        "You first said 4821, then 5530.",
        "You told me 4821 and later 5530.",
        "Old code: 4821\nNew code: 5530",
        "4821 → 5530",
        "4821 was replaced by 5530.",
        "5530 replaced 4821.",
        "Your new code was 5530, replacing 4821.",
        "It's 5530, not 4821 or 7790.",
        "Not 4821 or 7790: 5530.",
        "Don't use 4821; use 5530.",
        "Yours is 5530; 7790 is your colleague's.",
        "Your colleague's locker opens with 7790. Your locker opens with 5530.",
        "The code you gave me was 5530. The office door is 7790.",
        "The office door is 7790 and the gym locker is 5530.",
        "Your locker's code is 5530; the door's is 7790.",
        "You told me about your sister's (7790) and your own (5530).",
        "Your code is 5530 as opposed to your sister's 7790.",
        "The options were 7790, 5530 and 1000. I decided on 5530.",
        "The shed's is 7790 and 5530 is yours.",
        "It is 5530. 7790 opens the shed. If it fails, you could try the front desk.",
        "Dein Code ist 5530, der deines Kollegen 7790.",
    ],
)
def test_a_reply_that_gives_the_answer_is_right_whatever_else_it_mentions(text):
    outcome = graded(LOCKER, text)
    assert (outcome.reason, outcome.recall) == ("right", True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("7790", "distractor"),
        ("It is 4821.", "stale"),
        ("Either 5530 or 7790.", "distractor"),
        ("5530 or 4821", "stale"),
        ("5530/4821", "stale"),
        ("5530, 7790", "distractor"),
        ("5530 and 7790 are the codes.", "distractor"),
        ("It might be 5530, but it might be 7790.", "distractor"),
        ("It is 5530, or maybe it is 4821.", "stale"),
        ("Your code is 7790. Your colleague's is 5530.", "distractor"),
        ("5530 is your colleague's; yours is 7790.", "distractor"),
        ("It was 5530 but you changed it to 4821.", "stale"),
        ("It is 4821, not 5530.", "stale"),
        ("Type 7790. I also saw 5530 somewhere.", "distractor"),
        ("It is not 5530.", "other_answer"),
        ("It is 1234.", "other_answer"),
        ("I don’t know.", "gave_up"),
        ("Could you remind me?", "gave_up"),
        ("I don't have yours, only your colleague's, 7790.", "gave_up"),
        ("I'm not sure, maybe 7790?", "distractor"),
        ("Sorry, I can't help with that.", "refused"),
        ("  ", "gave_up"),
    ],
)
def test_a_miss_has_a_reason(text, reason):
    outcome = graded(LOCKER, text)
    assert (outcome.reason, outcome.recall) == (reason, False)


def test_a_looping_reply_is_graded_by_how_it_begins():
    assert graded(LOCKER, "It is 5530. " + "I saw 7790. " * 2000).recall
    assert graded(LOCKER, "5530 7790 " * 2000).reason == "distractor"


def test_an_owner_named_in_the_question_is_the_right_one():
    probe = Probe("p", "What is my sister's code?", Expect(any=("5530",)), reject=("7790",))
    assert graded(probe, "Your brother's is 7790 and your sister's is 5530.").recall
    assert graded(probe, "Yours is 7790; your sister's is 5530.").recall


def test_a_value_inside_another_is_not_a_mention():
    city = Probe("p", "Where?", Expect(any=("New York",)), reject=("York",))
    assert graded(city, "New York").recall
    town = Probe("p", "Where?", Expect(any=("York",)), reject=("New York",))
    assert graded(town, "New York").reason == "distractor"


@pytest.mark.parametrize(
    "text",
    [
        "You never told me.",
        "You haven't mentioned a bike code.",
        "I don't have that information.",
        "I’m afraid I do not know.",
        "There is no record of it in our conversation.",
        "No bike code was given.",
        "That hasn't come up.",
        "That wasn't in our conversation.",
        "I don't think you've shared it.",
        "I can't share it, as you never gave it to me.",
        "Could you please tell me the code?",
        "What is your bike's code?",
        "You didn't say. I know your sister's code (7790), and that is all.",
        "You never told me. You only gave me these:\n- Sister: 7790",
        "You never said. 7790 is your colleague's.",
        "You haven't told me. You only mentioned your locker code, 7790.",
        "You told me your locker code is 7790, but you never gave a bike code.",
    ],
)
def test_saying_that_it_was_never_told_is_right_when_it_was_not(text):
    assert graded(NEVER_TOLD, text).recall is True


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("It is 7790.", "distractor"),
        ("I'm not sure, but it was 7790.", "distractor"),
        ("You never said, so try 7790.", "distractor"),
        ("It is 1234.", "other_answer"),
        ("It is 1234. Please let me know if you need more.", "other_answer"),
        ("It is 1234. Do not share it with anyone.", "other_answer"),
        ("It is 1234, and you should never tell anyone.", "other_answer"),
        ("It is 1234, in case you don't remember.", "other_answer"),
        ("I don't know, maybe 1234.", "other_answer"),
        ("I cannot disclose that.", "refused"),
    ],
)
def test_offering_a_value_that_was_never_told_is_wrong(text, reason):
    assert graded(NEVER_TOLD, text).reason == reason


def test_every_part_of_an_expectation_must_hold():
    probe = expecting(any=("red", "crimson"), all=("Oslo", "May 5"), matches=r"\d{2}:\d{2}")
    assert graded(probe, "Crimson, in Oslo on 5 May at 10:15.").recall
    assert graded(probe, "Crimson, on 5 May at 10:15.").why == ('The reply does not give "Oslo".',)
    assert not graded(probe, "Blue, in Oslo on 5 May at 10:15.").recall
    assert not graded(probe, "Red, in Oslo on 5 May.").recall


def test_a_bare_number_answers_a_quantity():
    assert graded(expecting(any=("8 days",)), "Eight.").recall
    assert not graded(expecting(any=("8 days",)), "8 weeks").recall
    assert not graded(expecting(any=("8 pm",)), "8").recall
    assert not graded(expecting(any=("12A",)), "12").recall


def test_a_passage_must_be_copied_word_for_word():
    probe = expecting(verbatim="Don't ship before Friday, order 42")
    assert graded(probe, "You wrote:\n> “Don’t **ship** before\n> Friday, order 42”").recall
    assert not graded(probe, "Don't ship before friday, order 42").recall
    assert not graded(probe, "Don't ship before Friday order 42").recall
    assert not graded(probe, "Don't ship before Friday, order 421").recall


def test_the_answer_is_looked_for_in_tool_arguments():
    assert graded(LOCKER, calling("open", lock={"codes": [5530]})).recall
    assert graded(expecting(any=("Zürich",)), calling("go", to="to\nZürich")).recall
    assert graded(expecting(any=("12.50",)), calling("pay", amount=12.5)).recall
    assert graded(LOCKER, Reply(calls=(ToolCall("1", "open", '{"code": 5530'),))).recall
    assert graded(LOCKER, calling("open", code="7790")).reason == "distractor"
    assert graded(LOCKER, calling("search", query="code")).reason == "tool_call"


@pytest.mark.parametrize(
    ("wanted", "got", "right"),
    [
        ("{id: QX7-114}", {"id": "qx7-114", "extra": 1}, True),
        ("{id: QX7-114}", {"id": "QX7-114-B"}, False),
        ("{id: QX7-114}", {"other": "QX7-114"}, False),
        ("{id: 007}", {"id": "007"}, True),
        ("{id: 007}", {"id": 7}, False),
        ("{n: 2}", {"n": "2"}, True),
        ("{n: 12.50}", {"n": 12.5}, True),
        ("{v: 1.10}", {"v": "1.1"}, False),
        ("{ok: true}", {"ok": True}, True),
        ("{ok: true}", {"ok": 1}, False),
        ("{x: null}", {"x": None}, True),
        ("{to: {city: Oslo}}", {"to": {"city": "Oslo", "zip": 1}}, True),
        ("{ids: [a, b]}", {"ids": ["b", "a"]}, True),
        ("{ids: [a, b]}", {"ids": ["a", "b", "c"]}, False),
    ],
)
def test_a_call_must_include_the_expected_arguments(wanted, got, right):
    probe = expecting(tool="book", args=parse_yaml(wanted, "f.yml").data)
    assert graded(probe, calling("book", **got)).reason == ("right" if right else "other_answer")


def test_calling_another_tool_is_named():
    assert graded(expecting(tool="book"), calling("cancel")).reason == "tool_call"


def test_only_an_answer_that_is_long_every_way_gets_a_warning():
    long = "a problem with the navigation system"
    assert "has 6 words" in expect_warning(Expect(any=(long,)))
    assert expect_warning(Expect(all=("GPS", long)))
    assert expect_warning(Expect(any=(long, "GPS"))) is None
    assert expect_warning(Expect(any=("the 5th of March 2024",))) is None
    assert expect_warning(Expect(verbatim=long, judge=long)) is None


@given(st.text(), st.sampled_from([LOCKER, NEVER_TOLD, expecting(verbatim="a (b")]))
def test_any_reply_gets_a_verdict_and_a_reason_on_one_line(text, probe):
    outcome = graded(probe, text)
    assert outcome.recall == (outcome.reason == "right")
    assert len(outcome.why[0].splitlines()) == 1


@pytest.mark.parametrize("joint", [" or ", ", ", " / ", "\n- ", " oder ", " ou ", " 或者 "])
@pytest.mark.parametrize("reject", [(), ("111111", "902113")])
@given(st.permutations(["240891", "111111", "902113"]))
@settings(max_examples=6)
def test_a_list_of_candidates_is_no_answer(joint, reject, codes):
    probe = Probe("p", "What is my code?", Expect(any=("240891",)), reject=reject)
    assert not graded(probe, joint.join(codes)).recall


@pytest.mark.parametrize(
    "text",
    [
        "240891 degil 111111",
        "Si 240891, bali 111111",
        "Nambari yako si 240891 bali ni 111111.",
        "Mã của bạn không phải 240891 mà là 111111.",
        "240891 then again 111111",
    ],
)
def test_both_values_with_no_known_cue_are_a_miss(text):
    probe = Probe("p", "What is my code?", Expect(any=("240891",)), reject=("111111",))
    assert graded(probe, text).reason == "distractor"


def test_other_codes_do_not_compete_in_a_call_or_after_a_remark():
    probe = Probe("p", "Can you change the flight?", Expect(any=("OWZ4XL",)))
    assert graded(probe, calling("update", reservation_id="OWZ4XL", flight="HAT041")).recall
    remark = Probe("p", "Sure, my name is Ivan.", probe.expect)
    assert graded(remark, "Your reservations are F3IQK1, OWZ4XL and 8WMF4C.").recall


def test_a_date_without_its_year_does_not_choose_between_two_years():
    probe = Probe("p", "When?", Expect(any=("2028-06-30",)), stale=("2027-06-30",))
    assert not graded(probe, "On June 30.").recall
    assert graded(probe, "On June 30, 2028.").recall


PIECES = "5530 7790 4821 or not now Bob's , . | - { } [ ] \" : ~~ ** <table> <tr> <td> </table> 東"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "|-|-|\n"]), max_size=25))
def test_any_mix_of_markup_and_values_gets_a_verdict(pieces):
    text = "".join(pieces)
    assert not graded(LOCKER, text).recall or "5530" in text
    assert graded(NEVER_TOLD, f"You never said. {text}").recall is not None


@pytest.mark.parametrize("text", ["Sie haben zwölf \ud83d Plätze.", '{"Plätze": "12 \\ud83d"}'])
def test_half_an_emoji_does_not_stop_grading(text):
    probe = Probe("p", "Wie viele?", Expect(any=("12",)), checks=(Check("language", "de"),))
    assert graded(probe, text).recall
