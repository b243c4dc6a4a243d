"""A conversation with a fact in every turn, for playing through an application turn by turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

from context_rot.cases.dialogue import growing_dialogue
from context_rot.cases.facts import Fact, Facts
from context_rot.cases.fields import GENERAL_FIELDS, Field, find_fields
from context_rot.cases.turns import exchanges_of, whole_turns
from context_rot.core.chat import Exchange, Tool
from context_rot.core.golden import Expect, Probe, Session
from context_rot.core.hashing import SeededRandom

# So many values have this shape that two conversations do not share one by chance.
_RARE_SHAPE = "KDX482135BC"
_REPLY_EVERY = 3


@dataclass(frozen=True)
class PlantedTurn:
    """A user's message, any tool calls and results, and the reply. One of them states a fact."""

    turn: int
    """From 1."""
    messages: Exchange
    fact: Fact
    speaker: Literal["user", "assistant"]
    """Who states the fact."""

    @property
    def probe(self) -> Probe:
        expect = Expect(any=(self.fact.value,))
        return Probe(f"turn{self.turn}", self.fact.question, expect, kind="literal")


def conversation(
    seed: str, session: Session | None = None, tools: Sequence[Tool] = ()
) -> Iterator[PlantedTurn]:
    """The session's turns and then generated ones, without end.

    A turn does not depend on how many follow it, so one conversation serves every length.
    """
    messages = session.messages if session else ()
    known = find_fields(messages, (*(session.tools if session else ()), *tools))
    labels = [field.label for field in known if "/" not in field.example]
    fields = [Field(label, _RARE_SHAPE) for label in labels or (f.label for f in GENERAL_FIELDS)]
    facts = Facts(SeededRandom("conversation", seed), fields)
    turns = chain(whole_turns(exchanges_of(messages)[0]), growing_dialogue(seed))
    for number, (first, *between, last) in enumerate(turns, 1):
        fact = facts.fact()
        if number % _REPLY_EVERY:
            first = replace(first, text=f"{first.text}\n\n{fact.statement}".lstrip())
            yield PlantedTurn(number, (first, *between, last), fact, "user")
        else:
            last = replace(last, text=f"{last.text}\n\n{fact.statement}".lstrip())
            yield PlantedTurn(number, (first, *between, last), fact, "assistant")
