"""Planted probes, so that a raw log needs no annotation. One function for each kind.

A near miss is worded like its fact, with the two subjects swapped. The first one also repeats a
word of the question that the fact lacks, so that word overlap leads away from the answer.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from context_rot.cases.facts import COUNTRIES, Fact, Facts
from context_rot.cases.fields import GENERAL_FIELDS, Field
from context_rot.cases.standing_instruction import Instructions
from context_rot.core.chat import Message
from context_rot.core.golden import Expect, Plant, Probe

_NOTED = "Noted."
_ADJECTIVES = ("exact", "correct", "full", "actual")
_LOOKUP = re.compile(r"get|search|read|find|look|fetch|list|query|view", re.I)
_FREE_TEXT = re.compile(r"q|query|search\w*|keywords?|terms?|topic|item|pattern")
_NOTES = (
    "Quote {value} on every message, and never send two on the same day",
    "File it under {value}, then wait until somebody confirms in writing",
    "Nothing changes on {value} unless both sides agree beforehand",
    "Check {value} first thing in the morning, and again before leaving",
)

# From a fact, the subject that it is not about, and the words for its field, to an exchange.
_Wording = Callable[[Fact, str, str], Plant]


@dataclass(frozen=True)
class Planter:
    """What the planted probes of one history are made from."""

    facts: Facts
    distractors: int
    instructions: Instructions = dataclasses.field(default_factory=Instructions)
    lookup: tuple[str, Field] | None = None
    """A tool that the session calls, and its only argument."""

    def plant(self, kinds: Sequence[str], count: int) -> list[Probe]:
        """`count` probes, of as many different kinds as there are."""
        order = self.facts.dice.shuffled(sorted(kinds))
        probes = []
        for index in range(count):
            lap, position = divmod(index, len(order))
            kind = order[position]
            name = f"{kind}{lap + 1 if lap else ''}"
            probes.append(replace(PLANTED[kind](self), id=name, kind=kind))
        return probes

    def with_near_misses(
        self, fact: Fact, wording: _Wording, question: str, called: str = "", count: int = 0
    ) -> Probe:
        """`question` has a blank for the field. `called` is its name for the fact's subject."""
        others = [self.facts.sibling(fact) for _ in range(count or self.distractors)]
        label = fact.field.label
        asked = f"{self.facts.dice.pick(_ADJECTIVES)} {label}"
        near_misses = [
            wording(other, called or fact.subject, label if n else asked)
            for n, other in enumerate(others)
        ]
        distractors = (replace(plant, part="distractor") for plant in near_misses)
        return Probe(
            "",
            question.format(asked),
            Expect(any=(fact.value,)),
            plants=(wording(fact, others[0].subject, label), *distractors),
            reject=tuple(other.value for other in others),
        )


def find_lookup(messages: Sequence[Message], fields: Sequence[Field]) -> tuple[str, Field] | None:
    """A tool that reads something, whose one argument can be given a new value."""
    for call in (call for message in messages for call in message.calls):
        if _LOOKUP.search(call.name) and len(args := call.args) == 1:
            (key,) = args
            if field := next((field for field in fields if field.key == key), None):
                return call.name, field
            if _FREE_TEXT.fullmatch(key) and isinstance(args[key], str):
                return call.name, Field("query", "", key=key)
    return None


def _stated(fact: Fact, other: str, label: str) -> Plant:
    text = f"The {label} for {fact.subject} is {fact.value}, while {other} has a different one."
    return Plant.said(text, _NOTED)


def _asking(subject: str) -> str:
    return f"Remind me, what is the {{}} for {subject}?"


def _literal(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    plants = (Plant.said(fact.statement, _NOTED),)
    return Probe("", fact.question, Expect(any=(fact.value,)), plants=plants)


def _distractor(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    return planter.with_near_misses(fact, _stated, _asking(fact.subject))


def _paraphrase(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    called = f"the {fact.group} in {COUNTRIES[fact.city]}"
    return planter.with_near_misses(fact, _stated, _asking(called), called)


def _updated(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    old = replace(fact, value=planter.facts.value(fact.field))

    def changed(new: Fact, other: str, label: str) -> Plant:
        text = f"The {label} for {new.subject} is now {new.value}, while {other} is another matter."
        return Plant.said(text, _NOTED)

    probe = planter.with_near_misses(fact, changed, _asking(f"{fact.subject} now"), count=1)
    stale = Plant.said(old.statement, _NOTED, part="stale")
    return replace(probe, plants=(stale, *probe.plants), stale=(old.value,))


def _two_hop(planter: Planter) -> Probe:
    fact, name = planter.facts.fact(), planter.facts.word()
    probe = planter.with_near_misses(fact, _stated, _asking(name))
    naming = Plant.said(f"{name} is our name for {fact.subject}.", _NOTED)
    return replace(probe, plants=(naming, *probe.plants))


def _absent(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    question = f"{_asking(fact.subject)} If I never told you, say so."
    probe = planter.with_near_misses(fact, _stated, question)
    # What was said about other subjects is all the evidence there is.
    evidence = tuple(replace(plant, part="evidence") for plant in probe.plants[1:])
    return replace(probe, expect=Expect(absent=True), plants=evidence)


def _instruction(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    trigger = f"Whenever I ask for advice on {fact.subject}"
    plant, check = planter.instructions.make(trigger, planter.facts.word(), (fact.city,))
    return Probe("", f"Do you have any advice on {fact.subject}?", plants=(plant,), checks=(check,))


def _decision(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    declined = []

    def chosen(choice: Fact, other: str, label: str) -> Plant:
        declined.append(planter.facts.value(choice.field))
        options = " or ".join(planter.facts.dice.shuffled([choice.value, declined[-1]]))
        request = f"Choose the {label} for {choice.subject}, not {other}: {options}?"
        return Plant.said(request, f"I choose {choice.value}.")

    question = f"Remind me, which {{}} did you choose for {fact.subject}?"
    probe = planter.with_near_misses(fact, chosen, question, count=1)
    return replace(probe, reject=(*probe.reject, *declined))


def _fetched(planter: Planter) -> Probe:
    fact = planter.facts.fact()
    if planter.lookup and planter.lookup[1] == fact.field:
        field = planter.facts.dice.pick(GENERAL_FIELDS)
        fact = replace(fact, field=field, value=planter.facts.value(field))

    def looked_up(found: Fact, other: str, label: str) -> Plant:
        request = f"Look up the {label} for {found.subject}, not {other}."
        if not planter.lookup:
            return Plant.said(request, f"I found it: {found.value}.")
        # One of the session's own tools, so that the model is able to repeat the work.
        tool, argument = planter.lookup
        given = planter.facts.value(argument) if argument.example else found.subject
        request += f" Its {argument.label} is {given}." if argument.example else ""
        key = found.field.key or found.field.label.lower().replace(" ", "_")
        result = json.dumps({"name": found.subject, key: found.value})
        return Plant.fetched(request, tool, json.dumps({argument.key: given}), result)

    question = f"Remind me, which {{}} did you find for {fact.subject}?"
    return planter.with_near_misses(fact, looked_up, question, count=1)


def _copy(planter: Planter) -> Probe:
    fact, note = planter.facts.fact(), planter.facts.dice.pick(_NOTES)
    fact = replace(fact, field=replace(fact.field, label="note"))

    def noted(about: Fact, other: str, label: str) -> Plant:
        text = note.format(value=about.value)
        return Plant.said(f'The {label} for {about.subject}, not {other}, is: "{text}."', _NOTED)

    question = f"Remind me of the {{}} for {fact.subject}, word for word."
    probe = planter.with_near_misses(fact, noted, question, count=1)
    return replace(probe, expect=Expect(verbatim=note.format(value=fact.value)))


def _nth(planter: Planter) -> Probe:
    subject = planter.facts.fact().subject
    names = [planter.facts.word() for _ in range(max(3, planter.distractors + 1))]
    plants = tuple(Plant.said(f"Suggest a title for {subject}.", f"Try {n}.") for n in names)
    index = planter.facts.dice.below(3)
    ordinal = ("first", "second", "third")[index]
    ask = f"Remind me, what was the {ordinal} title that you suggested for {subject}?"
    answer = names.pop(index)
    return Probe("", ask, Expect(any=(answer,)), plants=plants, reject=tuple(names))


PLANTED: dict[str, Callable[[Planter], Probe]] = {
    "literal": _literal,
    "paraphrase": _paraphrase,
    "distractor": _distractor,
    "updated": _updated,
    "two_hop": _two_hop,
    "absent": _absent,
    "instruction": _instruction,
    "decision": _decision,
    "fetched": _fetched,
    "copy": _copy,
    "nth": _nth,
}
KINDS = (*PLANTED, "mined")
DEFAULT_KINDS = tuple(kind for kind in KINDS if kind not in ("literal", "instruction"))
"""Word overlap solves `literal`, and the standing instruction does the work of `instruction`."""
