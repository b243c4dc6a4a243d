import re

import pytest

from context_rot.cases.mining import mine
from context_rot.core.hashing import SeededRandom
from tests.support.golden import assert_turn_order, chat, customer, design

CANCELS = customer(0, "Ada", "Byrne", cancels=True)
WORK = [("run", {"command": f"echo step{n}"}, "fine") for n in range(3)]


def mined(*turns):
    return {found.ask: found.answer for found in mine(chat(*turns), SeededRandom())}


def test_the_session_is_cut_where_the_assistant_used_an_early_value():
    others = [customer(number, "Ben", "Okoro") for number in range(1, 4)]
    built = design([CANCELS, *others], lengths=(1_500, 6_000), samples=20)
    contexts = [context for context in built.initial if context.slot.probes[0].kind == "mined"]
    assert len(contexts) == 3
    for context in contexts:
        probe = context.slot.probes[0]
        assert (probe.ask, probe.expect.any) == ("Yes, please.", ("ORD-71000",))
        assert context.history[-1].text.endswith("Shall I cancel it?")
        assert_turn_order(context.history)
        text = "\n".join(message.content for message in context.history)
        assert set(re.findall(r"[A-Z]{3}-\d{5}", text)) == {"ORD-71000"}
        assert "cancel_order" not in text


def test_a_mined_probe_is_asked_once_however_often_its_session_is_used():
    slots = design([CANCELS], samples=25).slots
    assert [probe.kind for slot in slots for probe in slot.probes].count("mined") == 1


def test_a_question_in_any_language_is_kept_as_it_was_asked():
    assert mined(
        *("Meine Sendung hat die Nummer DE48213X.", "Danke."),
        *("Kommt sie morgen?", "Ja."),
        *("Auch samstags?", "Ja, auch samstags."),
        *("Wie war noch mal die Nummer?", "Sie lautet DE48213X."),
    ) == {"Wie war noch mal die Nummer?": "DE48213X"}


@pytest.mark.parametrize(
    ("opening", "reminder", "result"),
    [
        ("Cancel ORD-71000 or ORD-72000.", "Shall I?", "ok"),
        ("Cancel ORD-71000.", "Shall I cancel ORD-71000?", "ok"),
        ("Cancel my order.", "Shall I?", "ok"),
    ],
    ids=["one of several", "just repeated", "never given"],
)
def test_a_value_that_a_careful_reader_could_not_or_need_not_recall_is_not_mined(
    opening, reminder, result
):
    call = ("cancel_order", {"order_id": "ORD-71000"}, result)
    assert not mined(opening, "I can.", "Is it free?", reminder, "Yes.", call, "Done.")


@pytest.mark.parametrize(("result", "is_mined"), [("ok", True), ("Error: no such order", False)])
def test_a_recorded_call_that_failed_is_no_right_answer(result, is_mined):
    call = ("cancel_order", {"order_id": "ORD-71000"}, result)
    found = mined("Cancel ORD-71000.", "I can.", "Is it free?", "Shall I?", "Yes.", call, "Done.")
    assert ("Yes." in found) == is_mined


def test_a_path_is_mined_unless_another_file_has_its_name():
    def paths(listing):
        edit = ("edit", {"file_path": "/repo/src/shop/cart.py"}, "ok")
        return mined("Fix it.", ("find", {}, listing), *WORK, edit, "Fixed.")

    asked = "Remind me, what is the full path of `cart.py`?"
    assert paths("src/shop/cart.py") == {asked: "src/shop/cart.py"}
    assert not paths("src/shop/cart.py\nsrc/old/cart.py")


def test_commands_errors_and_decisions_are_mined_from_a_coding_log():
    tests = {"command": ["bash", "-lc", "go test ./internal/cart"]}
    found = mined(
        "The total is wrong.",
        "Option 1: Round each line\nOption 2: Round only the total (simplest)",
        "Go with option 2.",
        ("shell", tests, "--- FAIL: TestRounding (0.00s)"),
        *WORK,
        ("shell", tests, "ok"),
        "TestRounding passes now.",
    )
    assert sorted(found.values()) == ["./internal/cart", "Round only the total", "TestRounding"]
