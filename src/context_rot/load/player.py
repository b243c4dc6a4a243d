"""Plays one session of a load test, turn by turn, on the model's own replies."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from context_rot.config.model import Model
from context_rot.core.chat import Reply
from context_rot.core.golden import Probe
from context_rot.grading import Outcome
from context_rot.load.script import Script, Turn
from context_rot.project.model import LoadedSuite
from context_rot.runs.scoring import grade_reply
from context_rot.targets.target import Call, Conversation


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
class Position:
    """Where a call comes in a load test."""

    session: int
    turn: int
    probe: bool
    round: int = 0
    """How many main calls this turn has made before it."""


class Player:
    """Plays one session's script.

    `respond` is the model, or an estimate of its replies. `record` gets each step.
    """

    def __init__(
        self,
        script: Script,
        suite: LoadedSuite,
        respond: Callable[[Call, Position], Awaitable[Reply]],
        record: Callable[[Step], None],
    ) -> None:
        self._script = script
        self._suite = suite
        self._respond = respond
        self._record = record
        self._position = Position(script.number, 0, probe=False)
        self._tokens = 0

    async def play(self) -> bool:
        """Whether it reached its last turn: an overflow ends a session."""
        unheard: set[str] = set()
        async with self._suite.head.open(self._script.slot, self._answer) as conversation:
            for number, turn in enumerate(self._script.turns, 1):
                step = await self._step(conversation, number, turn)
                if step.error:
                    # The turn is lost, so it would be unfair to ask for what it stated.
                    unheard.update(probe.id for probe in turn.plants)
                if not step.overflow and turn.probe and turn.probe.id not in unheard:
                    step = await self._step(conversation, number, turn.probe)
                if step.overflow:
                    return False
        return True

    async def _step(self, conversation: Conversation, number: int, said: Turn | Probe) -> Step:
        self._position = Position(self._script.number, number, isinstance(said, Probe))
        began, outcome = time.monotonic(), None
        if isinstance(said, Probe):
            (turn,) = await conversation.ask([said])
            outcome = await grade_reply(self._suite, said, turn.reply, self._answer)
        else:
            turn = await conversation.say(said.says, said.recorded)
        step = Step(
            self._script.number,
            number,
            self._tokens,
            tuple((call.model, reply) for call, reply in turn.calls if call.main),
            tuple((call.model, reply) for call, reply in turn.calls if not call.main),
            time.monotonic() - began,
            turn.reply,
            outcome,
        )
        self._tokens += self._suite.tokenizer.messages(turn.added)
        self._record(step)
        return step

    async def _answer(self, call: Call) -> Reply:
        position = self._position
        self._position = replace(position, round=position.round + call.main)
        return await self._respond(call, position)
