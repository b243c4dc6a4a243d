"""The conversations that are played, and the facts planted in them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from context_rot.core.chat import Message, ToolCall
from context_rot.core.prefixes import PrefixFold

# The middle of a value: a search that starts with a digit is many times faster.
_DIGITS = re.compile(r"[0-9][0-9]{5}")


@dataclass(frozen=True, order=True)
class PlantedFact:
    session: int
    turn: int
    value: str
    """Three letters, six digits and two letters, which no other text holds by chance."""
    statement: str
    by_user: bool


@dataclass(frozen=True)
class Step:
    """One user turn, with the reply that the gateway gives to it."""

    turn: int
    """From 1. Probes count too."""
    length: int
    """The suite's length that the history has yet to pass."""
    text: str
    reply: str
    calls: tuple[tuple[ToolCall, ...], ...] = ()
    """The rounds of allowed tool calls that come before the reply."""
    plants: PlantedFact | None = None
    asks: PlantedFact | None = None


@dataclass(frozen=True)
class Script:
    """One user's conversation."""

    number: int
    """From 1."""
    steps: Sequence[Step]
    later: Sequence[Step]
    """Probes to ask afterwards, each in a new session of the same user."""
    vars: Mapping[str, Any] = field(default_factory=dict)


class Held(NamedTuple):
    """The planted facts in a request."""

    facts: frozenset[PlantedFact] = frozenset()
    sessions: frozenset[int] = frozenset()
    """Those that they were planted in."""
    repeats: bool = False
    """Some fact is in more than one message."""


class FactFinder:
    """Finds planted facts in requests. Each distinct message is searched once."""

    def __init__(self, scripts: Iterable[Script]) -> None:
        steps = (step for script in scripts for step in script.steps)
        self._facts = {step.plants.value: step.plants for step in steps if step.plants}
        self._found: dict[str, frozenset[PlantedFact]] = {}
        self.held = PrefixFold(Held(), self._with_more)

    def in_message(self, message: Message) -> frozenset[PlantedFact]:
        if (found := self._found.get(message.digest)) is None:
            text = message.content
            around = (text[max(0, m.start() - 3) : m.end() + 2] for m in _DIGITS.finditer(text))
            found = frozenset(filter(None, (self._facts.get(value.upper()) for value in around)))
            self._found[message.digest] = found
        return found

    def in_messages(self, messages: Sequence[Message]) -> frozenset[PlantedFact]:
        return self.held(messages).facts

    def _with_more(self, held: Held, messages: Sequence[Message]) -> Held:
        more = [fact for message in messages for fact in self.in_message(message)]
        facts = held.facts.union(more)
        repeats = held.repeats or len(facts) < len(held.facts) + len(more)
        return Held(facts, held.sessions.union(fact.session for fact in more), repeats)
