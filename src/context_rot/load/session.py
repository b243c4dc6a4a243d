"""One session, played turn by turn through the suite's prompt and history policy."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from context_rot.cases.model import Case, Context
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.golden import Probe
from context_rot.core.settings import Model
from context_rot.load.script import Script, Turn
from context_rot.load.toolbox import answer_call
from context_rot.outcomes import Outcome
from context_rot.requests.assembler import Assembler

# After so many rounds of tool calls in one turn, the user speaks again.
MOST_TOOL_ROUNDS = 4


@dataclass(frozen=True)
class Step:
    """A turn or a probe that was played."""

    session: int
    turn: int
    history_tokens: int
    calls: tuple[tuple[Model, Reply], ...]
    """Of the suite's model."""
    summaries: tuple[tuple[Model, Reply], ...]
    """Those first needed here."""
    seconds: float
    last: Reply
    outcome: Outcome | None = None
    """A probe's."""

    @property
    def overflow(self) -> bool:
        return self.last.stop == "overflow"

    @property
    def error(self) -> str | None:
        if self.outcome and self.outcome.error:
            return self.outcome.why[0]
        return f"The request failed: {self.last.detail}" if self.last.stop == "error" else None


@dataclass(frozen=True)
class Cue:
    """Which call of which session this is."""

    session: int
    turn: int
    purpose: Literal["turn", "probe", "summary"]
    round: int = 0


@dataclass(frozen=True)
class Stage:
    """Who plays the other side: a model, or a forecast's stand-in for one."""

    ask: Callable[[Model, Request, Cue], Awaitable[Reply]]
    grade: Callable[[Case, Reply], Awaitable[Outcome]]
    record: Callable[[Step], None]


class Player:
    def __init__(self, script: Script, assembler: Assembler, stage: Stage) -> None:
        self._script = script
        self._assembler = assembler
        self._stage = stage
        self._model = assembler.setup.model
        self._history: list[Message] = []
        self._tokens = 0
        self._summaries: dict[str, Reply] = {}
        self._unheard: set[str] = set()

    async def play(self) -> bool:
        """Whether it reached its last turn: an overflow ends a session."""
        for number, turn in enumerate(self._script.turns, 1):
            step = await self._turn(number, turn)
            self._stage.record(step)
            if not step.overflow and turn.probe and turn.probe.id not in self._unheard:
                step = await self._probe(number, turn.probe)
                self._stage.record(step)
            if step.overflow:
                return False
        return True

    async def _turn(self, number: int, turn: Turn) -> Step:
        said = Probe("turn", turn.says.text, documents=turn.says.documents)
        cue = Cue(self._script.number, number, "turn")
        request, step = await self._open(said, cue)
        began = time.monotonic() - step.seconds
        added = [turn.says]
        while step.last.stop not in ("error", "overflow"):
            logs = (turn.recorded, self._script.slot.session.messages)
            latest = (step.last.message, *(answer_call(call, *logs) for call in step.last.calls))
            added += latest
            if not step.last.calls or len(step.calls) > MOST_TOOL_ROUNDS:
                self._history += added
                self._tokens += self._assembler.tokenizer.messages(added)
                break
            request = replace(request, messages=request.messages + latest)
            reply = await self._stage.ask(self._model, request, replace(cue, round=len(step.calls)))
            step = replace(step, calls=(*step.calls, (self._model, reply)), last=reply)
        else:
            # The turn is lost, so it would be unfair to ask for what it stated.
            self._unheard.update(probe.id for probe in turn.plants)
        return replace(step, seconds=time.monotonic() - began)

    async def _probe(self, number: int, probe: Probe) -> Step:
        """Neither it nor its answer joins the history, where they would refresh the fact."""
        _, step = await self._open(probe, Cue(self._script.number, number, "probe"))
        context = Context(self._script.slot, self._tokens, tuple(self._history), self._tokens, {})
        return replace(step, outcome=await self._stage.grade(Case(context, probe), step.last))

    async def _open(self, probe: Probe, cue: Cue) -> tuple[Request, Step]:
        """Ask `probe` of the history so far."""
        began = time.monotonic()
        fresh: list[tuple[Model, Reply]] = []
        summarise = partial(self._summarise, fresh, replace(cue, purpose="summary"))
        assembly = await self._assembler.assemble(
            self._script.slot, self._history, [probe], summarise
        )
        request = assembly.requests[0]
        if not (self._assembler.trims or self._assembler.setup.reminder):
            request = replace(request, shared=len(request.messages) - 1)
        failure = assembly.compacted.failure
        reply = failure or await self._stage.ask(self._model, request, cue)
        calls = () if failure else ((self._model, reply),)
        seconds = time.monotonic() - began
        step = Step(cue.session, cue.turn, self._tokens, calls, tuple(fresh), seconds, reply)
        return request, step

    async def _summarise(
        self, fresh: list[tuple[Model, Reply]], cue: Cue, model: Model, request: Request
    ) -> Reply:
        """The policy is replayed from the start at each turn, and a summary is made only once."""
        if (reply := self._summaries.get(request.digest)) is None:
            reply = await self._stage.ask(model, request, cue)
            fresh.append((model, reply))
            if reply.stop != "error":
                self._summaries[request.digest] = reply
        return reply
