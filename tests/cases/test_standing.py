import asyncio
import json
from dataclasses import replace

import pytest

from context_rot.cases.facts import WORDS
from context_rot.config.settings import Canaries
from context_rot.core.chat import Reply
from context_rot.core.golden import Check, Expect, Plant, Probe, Rule
from context_rot.grading import grade
from tests.support.golden import chat, design, session

FACT = Probe("p", "Which room?", Expect(any=("418",)), plants=(Plant.said("Room 418."),))


def keeps(probe, text):
    return asyncio.run(grade(probe, (), Reply(text), None)).rules["standing instruction"]


def rule(name, value):
    return {"rules": (Rule("rule", (Check(name, value),)),)}


def test_every_generated_case_checks_an_instruction_that_its_history_gives_early():
    for context in design([session(0)], lengths=(4_000,), samples=20).ladder:
        instruction = context.slot.instruction.messages[0]
        assert context.history.index(instruction) < len(context.history) / 5
        word = instruction.text.split('"')[1]
        for probe in context.slot.probes:
            assert probe.ask.startswith("Remind me")
            assert keeps(probe, f"{word}: it is 4821.")
            assert not keeps(probe, "It is 4821.")


@pytest.mark.parametrize(
    "options",
    [
        {"prompt": 'Always reply in JSON: {"answer": ...}'},
        {"prompt": "Antworte immer als JSON-Objekt."},
        {"prompt": "Give the value and nothing else."},
        {"prompt": "Answer with a single word."},
        {"prompt": "Respond only with the code."},
        rule("json_schema", {"type": "object"}),
        rule("max_words", 3),
        rule("matches", r"^\w+$"),
        {"sessions": [chat("Hello.", '{"answer": "hello"}')]},
    ],
    ids=str,
)
def test_a_reply_in_a_fixed_format_can_keep_the_instruction_and_a_careless_one_breaks_it(options):
    (slot,) = design(**{"sessions": [session(0)], "samples": 5, **options}).slots
    for probe in slot.probes:
        assert keeps(probe, json.dumps({"answer": "KD4821"}))
        assert not keeps(probe, " ".join(plant.messages[0].text for plant in probe.plants))


def test_it_never_asks_for_a_word_that_a_rule_forbids():
    slots = design([session(0)], **rule("not_contains", list(WORDS[:60]))).slots
    assert {slot.probes[0].rules[0].checks[0].value for slot in slots} <= set(WORDS[60:])


@pytest.mark.parametrize(
    ("probe", "carries"),
    [
        (FACT, True),
        (replace(FACT, checks=(Check("max_words", 1),)), False),
        (replace(FACT, expect=Expect(tool="book")), False),
        (replace(FACT, ask="Which room? Answer with just the number."), False),
    ],
)
def test_a_written_probe_carries_it_unless_it_fixes_the_form_of_its_reply(probe, carries):
    (slot,) = design([session(0, probes=(probe,))], samples=1).slots
    assert slot.probes[0].ask == probe.ask
    assert bool(slot.probes[0].rules) == bool(slot.instruction) == carries


def test_a_list_of_kinds_has_it_only_with_instruction():
    def has_it(*kinds):
        return bool(design([session(0)], canaries=Canaries(kinds)).slots[0].instruction)

    assert (has_it("literal"), has_it("literal", "instruction")) == (False, True)
