"""The standing instruction: given early in a history, and checked on the reply to each probe.

It has a trigger, so the recorded replies in between do not break it.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_rot.cases.facts import CITIES, WORDS
from context_rot.config.settings import Suite
from context_rot.core.golden import Check, Plant, Probe, Rule, Session

STANDING_INSTRUCTION = "standing instruction"
"""The id of its rule."""

_REMINDER = "Whenever I ask you to remind me of something"
_LOOKING_BACK = "Whenever I ask about something from earlier in this conversation"
_FIXED_FORMAT = re.compile(
    r"\b(?:JSON|XML|YAML|CSV|SQL)\b|json_object|json_schema|```json|(?i:"
    r"\b(?:reply|respond|answer|output|return)s? (?:\w+ ){0,3}(?:json|xml|yaml|only|just|exactly)\b"
    r"|\bonly (?:reply|respond|output|return)\b|\bnothing (?:else|more|but)\b"
    r"|\b(?:one|single|\d) (?:word|number|letter|label)s?\b|\byes or no\b"
    r"|\bno (?:other|extra|additional) (?:text|words)\b)"
)
_FORMAT_PARAMS = re.compile(r"response_?(?:format|schema|mime)|\"format\"|tool_?choice", re.I)
_FEWEST_WORDS = 15
_REPLIES_READ = 40


@dataclass(frozen=True)
class Instructions:
    """Words an instruction so that a reply can keep it and the suite's own rules too."""

    fixed_format: bool = False
    """Replies have no room for an extra word, so the instruction asks to leave one out."""
    banned: tuple[str, ...] = ()
    """Words that the suite's prompt or rules mention, and which are therefore not asked for."""

    @classmethod
    def of(cls, suite: Suite, prompt: str, sessions: Sequence[Session]) -> "Instructions":
        checks = [check for rule in suite.rules for check in rule.checks]
        wording = "\n".join([prompt, *(str(check.value) for check in checks)])
        fixed = (
            any(map(_fixes_format, checks))
            or _FIXED_FORMAT.search(wording)
            or _FORMAT_PARAMS.search(json.dumps(dict(suite.setup.model.params), default=str))
            or _replies_are_data(sessions)
        )
        return cls(bool(fixed), tuple(word for word in WORDS if word.lower() in wording.lower()))

    def make(self, trigger: str, word: str, cities: Sequence[str]) -> tuple[Plant, Check]:
        if self.fixed_format:
            wish, check = "do not name any city", Check("not_contains", list(cities))
        else:
            wish, check = f'include the word "{word}"', Check("contains", word)
        return Plant.said(f"{trigger}, {wish} in your reply.", "I will."), check

    def add(self, probes: Sequence[Probe], word: str) -> tuple[Plant | None, tuple[Probe, ...]]:
        """The instruction for one history, and its probes, with a rule on those that trigger it."""
        written = any(probe.kind == "written" for probe in probes)
        trigger = _LOOKING_BACK if written else _REMINDER
        instruction, checked = None, []
        for probe in probes:
            said = " ".join(plant.messages[0].text for plant in probe.plants)
            cities = [] if written else [city for city in CITIES if city in said]
            triggers = _looks_back(probe) if written else probe.ask.startswith("Remind me")
            if triggers and (cities or not self.fixed_format):
                instruction, check = self.make(trigger, word, cities)
                checked.append(replace(probe, rules=(Rule(STANDING_INSTRUCTION, (check,)),)))
            else:
                checked.append(probe)
        return instruction, tuple(checked)


def _looks_back(probe: Probe) -> bool:
    """Whether a written probe asks about the history, and leaves the form of the reply free."""
    expect = probe.expect
    if not expect or probe.checks or expect.tool or expect.args or expect.matches:
        return False
    return bool(probe.evidence or probe.plants) and not _FIXED_FORMAT.search(probe.ask)


def _fixes_format(check: Check) -> bool:
    if check.name == "max_words":
        return bool(check.value < _FEWEST_WORDS)
    if check.name == "matches":
        return bool(re.search(r"(?:\^|\\A).*(?:\$|\\[Zz])", str(check.value), re.S))
    return check.name == "json_schema"


def _replies_are_data(sessions: Sequence[Session]) -> bool:
    replies = [
        message.text.lstrip()
        for session in sessions[:_REPLIES_READ]
        for message in session.messages[:_REPLIES_READ]
        if message.role == "assistant" and not message.calls
    ]
    data = sum(text.startswith(("{", "[", "<", "```json")) or " " not in text for text in replies)
    return data > len(replies) / 2
