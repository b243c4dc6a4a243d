"""Finds side calls that look like memory, but whose replies the application never used.

The stand-in may have answered such a call in a format that the application cannot read. Facts are
then lost on both sides, and a change that breaks that memory would not be seen.
"""

from collections import Counter
from collections.abc import Iterator, Set

from context_rot.inspection.script import FactFinder, PlantedFact
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.stand_in import variants
from context_rot.targets.app.turns import PlayedTurn

# A guard or a query is shown one turn, and a title is written once.
_FEWEST_FACTS = 3


class UnusedReplies:
    def __init__(self, finder: FactFinder, kinds: CallKinds, sessions: int) -> None:
        self._finder, self._kinds, self._sessions = finder, kinds, sessions
        self._calls: Counter[CallKind] = Counter()
        self._used: set[CallKind] = set()
        self._idle_tools: dict[CallKind, list[str]] = {}
        """The tools that each is offered."""
        self._facts_lost = False

    def add(self, turn: PlayedTurn) -> None:
        for call in turn.calls:
            kind, received = call.kind, call.received
            if kind.main or kind.configured or kind.variant.word or received.raw.embeds:
                continue
            facts = self._finder.in_messages(received.messages)
            tools = [tool.name for tool in received.tools if tool.name != received.format.tool]
            if call.reply and any(made.name in tools for made in call.reply.calls):
                self._used.add(kind)
            elif facts and tools and received.may_call_tools:
                self._idle_tools[kind] = tools
                self._calls[kind] += 1
            elif len(facts) >= _FEWEST_FACTS:
                if not self._calls[kind] and any(option.choices for option in variants(received)):
                    self._used.add(kind)  # it decides something, as a guard does
                self._calls[kind] += 1

    def probed(self, turn: PlayedTurn, planted: Set[PlantedFact]) -> None:
        if self._calls and turn.main:
            self._facts_lost |= not planted <= self._finder.in_messages(turn.main.messages)
            for call in turn.calls:
                self._used.update(self._kinds.quoted_in(call.received))

    def sentences(self) -> Iterator[str]:
        for kind, calls in self._calls.items():
            if self._facts_lost and kind not in self._used and calls > self._sessions:
                yield (
                    f"A side call to `{kind.shape.model}` (`{kind.shape.opening}`) is shown facts"
                    " that are later lost, and its reply never reaches the model. If it is memory,"
                    f" it is not tested: {self._remedy(kind)}."
                )

    def _remedy(self, kind: CallKind) -> str:
        if tools := ", ".join(f"`{name}`" for name in self._idle_tools.get(kind, ())):
            return (
                f"list the tool that saves ({tools}) under `app.tools`, with `{{fact}}` in `args`"
            )
        return "give its format under `app.side_calls`, with `{facts}`"
