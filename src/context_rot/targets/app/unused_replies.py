"""Finds calls that look like memory, but whose replies the application never used.

The stand-in may have answered in a format that the application cannot read, or not called the tool
that saves. Facts are then lost on both sides, and a change that breaks that memory is not seen.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set

from context_rot.core.chat import Tool
from context_rot.core.untyped_json import as_dict
from context_rot.inspection.script import FactFinder, PlantedFact
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.stand_in import variants
from context_rot.targets.app.turns import PlayedTurn

# A guard or a query is shown one turn, and a title is written once.
_FEWEST_FACTS = 3
_MEMORY = re.compile(r"memor(?:y|ies)|^remember$", re.I)
_SAVES_NOTHING = re.compile(r"clear|delete|forget|remove|patch|get|load|read|recall|search", re.I)


class UnusedReplies:
    def __init__(self, finder: FactFinder, kinds: CallKinds, sessions: int) -> None:
        self._finder, self._kinds, self._sessions = finder, kinds, sessions
        self._calls: Counter[CallKind] = Counter()
        self._used: set[CallKind] = set()
        self._idle_tools: dict[CallKind, list[Tool]] = {}
        """The tools that each is offered."""
        self._main_tools: tuple[Tool, ...] = ()
        self._facts_lost = self._lost_in_new_session = self._saved = False

    def add(self, turn: PlayedTurn) -> None:
        for call in turn.calls:
            kind, received = call.kind, call.received
            reply = call.reply
            calls_tool = reply and any(made.name != received.format.tool for made in reply.calls)
            saves = bool(reply and calls_tool and self._finder.in_message(reply.message))
            self._saved |= saves
            if kind.main or kind.configured or kind.variant.word or received.raw.embeds:
                continue
            facts = self._finder.in_messages(received.messages)
            tools = [tool for tool in received.tools if tool.name != received.format.tool]
            if calls_tool:
                self._idle_tools[kind] = tools
                # A tool that is listed without `{fact}` is called, and saves no fact.
                if saves or not self._is_memory(kind):
                    self._used.add(kind)
            elif facts and tools and received.may_call_tools:
                self._idle_tools[kind] = tools
                self._calls[kind] += 1
            elif len(facts) >= _FEWEST_FACTS:
                if not self._calls[kind] and any(option.choices for option in variants(received)):
                    self._used.add(kind)  # it decides something, as a guard does
                self._calls[kind] += 1

    def probed(self, turn: PlayedTurn, planted: Set[PlantedFact], new_session: bool) -> None:
        if turn.main:
            held = self._finder.in_messages(turn.main.messages)
            if new_session:
                self._lost_in_new_session |= planted.isdisjoint(held)
                self._main_tools = turn.main.tools
            else:
                self._facts_lost |= not planted <= held
        if self._calls:
            for call in turn.calls:
                self._used.update(self._kinds.quoted_in(call.received))

    @property
    def has_idle_memory(self) -> bool:
        """A side call says that it keeps memories, and its tool was never given a fact."""
        return any(map(self._is_memory, self._unused()))

    def sentences(self) -> Iterator[str]:
        for kind in self._unused():
            yield (
                f"A side call to `{kind.shape.model}` (`{kind.shape.opening}`) is shown facts"
                " that are later lost, and its reply never reaches the model. If it is memory,"
                f" it is not tested: {_remedy(self._idle_tools.get(kind, []))}."
            )
        tools = [tool for tool in self._main_tools if _MEMORY.search(tool.name)]
        if self._lost_in_new_session and not self._saved and any(_entries(tools)):
            yield f"No fact was saved for a new session, so that is not tested: {_remedy(tools)}."

    def _unused(self) -> Iterator[CallKind]:
        for kind, calls in self._calls.items():
            # Most applications keep nothing between sessions, and need not.
            lost = self._facts_lost or (self._lost_in_new_session and self._is_memory(kind))
            if lost and kind not in self._used and calls > self._sessions:
                yield kind

    def _is_memory(self, kind: CallKind) -> bool:
        tools = self._idle_tools.get(kind, [])
        texts = (*kind.shape.system, *kind.shape.frame, *(tool.name for tool in tools))
        return any(_entries(tools)) and any(map(_MEMORY.search, texts))


def _remedy(tools: list[Tool]) -> str:
    if not tools:
        return "give its format under `app.side_calls`, with `{facts}`"
    names = ", ".join(f"`{tool.name}`" for tool in tools)
    how = next((f"as in `{entry}`" for entry in _entries(tools)), "with `{fact}` in `args`")
    return f"list the tool that saves ({names}) under `app.tools`, {how}"


def _entries(tools: Iterable[Tool]) -> Iterator[str]:
    """Entries of `app.tools` that might save a fact."""
    for tool in tools:
        for name, schema in as_dict(tool.parameters.get("properties")).items():
            if "string" in str(schema) and not _SAVES_NOTHING.search(tool.name):
                yield f'{{name: {tool.name}, args: {{{name}: "{{fact}}"}}}}'
