"""A conversation with an application. Recorded turns are free, and probes go to the model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from context_rot.cases.model import Slot
from context_rot.config.setup import Setup
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.errors import MeasureError
from context_rot.core.golden import Probe
from context_rot.core.hashing import digest
from context_rot.inspection.script import FactFinder, Step
from context_rot.inspection.text import MARK
from context_rot.models.forwarding import route
from context_rot.targets.app.call_kinds import CallKind
from context_rot.targets.app.gateway.wire import HttpError, Received
from context_rot.targets.app.instance import AppInstance, UserSession
from context_rot.targets.app.pool import InstancePool
from context_rot.targets.app.script_writer import NEUTRAL_REPLY, history_steps
from context_rot.targets.app.turns import MainCallMissedError, PlayedTurn, Player
from context_rot.targets.app.visible_text import as_shown
from context_rot.targets.target import Answered, Call, Respond, Turn

Mode = Literal["recorded", "probe", "live"]
"""Who writes the reply: the recording; the model, unseen by the application; or the model."""

_MOST_PAID_CALLS = 40
"""In one turn, without embeddings."""
_MOST_RESTARTS = 12
_TOO_LONG = "context_length_exceeded: the prompt is too long for the maximum context length."


@dataclass
class _Paid:
    """The calls of one turn that went to the model."""

    mode: Mode
    calls: list[Answered] = field(default_factory=list)
    chats: int = 0
    repeats: Counter[str] = field(default_factory=Counter)
    final: Reply | None = None
    """The latest main reply that ran no tool."""
    restart: bool = False


class AppConversation:
    def __init__(
        self, setup: Setup, pool: InstancePool, instance: AppInstance, slot: Slot, respond: Respond
    ) -> None:
        assert setup.app
        self._setup, self._tools = setup, setup.app.tools
        self._pool, self._slot, self._respond = pool, slot, respond
        self._player = Player(instance, pool.kinds, FactFinder(()), pool.quiet, self._forward)
        self._user_session = UserSession(vars={**setup.vars, **slot.session.vars})
        self._steps: list[Step] = []
        self._own_values: set[str] = set()
        self._history_calls: list[Answered] = []
        self._failure: Reply | None = None
        """Set once the history is incomplete, so that no probe of it is graded."""
        self._paid = _Paid("recorded")

    async def replay(self, history: Sequence[Message]) -> list[Answered]:
        for step in history_steps(history, self._slot, self._tools, len(self._steps)):
            await self._play(step, "recorded", {})
        return self._history_calls

    async def ask(self, probes: Sequence[Probe]) -> list[Turn]:
        """Each probe comes straight after the history, which is played again for it.

        A model that is shown earlier probes copies the replies that they got.
        """
        history, turns = list(self._steps), list[Turn]()
        for probe in probes:
            if turns:
                await self._start_again(history)
            turns.append(await self._ask(probe))
        return turns

    async def say(self, message: Message, recorded: Sequence[Message]) -> Turn:
        turn = await self._turn(message, "live", self._user_session.vars)
        self._steps[-1] = replace(self._steps[-1], reply=turn.reply.text or NEUTRAL_REPLY)
        return replace(turn, added=(message, turn.reply.message))

    async def _start_again(self, history: Sequence[Step]) -> None:
        """As a new user. The side calls are the same as before, so the cache answers them."""
        self._user_session = UserSession(vars=self._user_session.vars)
        self._steps, self._history_calls = [], []
        for step in history:
            await self._play(step, "recorded", {})

    async def _ask(self, probe: Probe) -> Turn:
        turn = await self._turn(probe.question, "probe", {**self._user_session.vars, **probe.vars})
        if not (probe.expect and probe.expect.tool) or turn.reply.stop in ("error", "overflow"):
            return turn
        made = (c for call, reply in turn.calls if call.main for c in reply.calls)
        return replace(turn, reply=replace(turn.reply, calls=tuple(made)))

    async def _turn(self, message: Message, mode: Mode, vars: Mapping[str, Any]) -> Turn:
        step = Step(len(self._steps) + 1, 0, message.content, NEUTRAL_REPLY)
        played = await self._play(step, mode, vars)
        paid = self._paid
        unsent = Call(self._setup.model, Request((message,)))
        main = next((call for call, _ in paid.calls if call.main), unsent)
        return Turn(main, self._failure or _reply_to_user(played, paid), paid.calls)

    async def _play(self, step: Step, mode: Mode, vars: Mapping[str, Any]) -> PlayedTurn:
        """Starts the conversation again if the stand-in's text turns out to reach the model."""
        self._pool.know(step.text, step.reply)
        self._own_values.update(self._pool.identity.values(f"{step.text}\n{step.reply}"))
        self._steps.append(step)
        pending = [step]
        for _ in range(_MOST_RESTARTS):
            for each in pending:
                played = await self._once(each, mode if each is step else "recorded", vars)
                if self._paid.restart:
                    break
            else:
                return played
            self._user_session = UserSession(vars=self._user_session.vars)
            self._history_calls.clear()
            pending = self._steps
        raise MeasureError("The application's calls keep changing. Name one under `app.main`.")

    async def _once(self, step: Step, mode: Mode, vars: Mapping[str, Any]) -> PlayedTurn:
        self._paid = _Paid(mode)
        if self._failure:
            return PlayedTurn()
        user_session = (
            self._user_session if mode == "recorded" else replace(self._user_session, vars=vars)
        )
        try:
            played = await self._player.play(user_session, step)
        except MainCallMissedError:
            self._paid.restart = True
            return PlayedTurn()
        if played.result.fatal:
            self._player.instance.broken = True
            self._failure = Reply(stop="error", detail=f"the application {played.result.cause}")
        if mode == "recorded":
            self._history_calls += self._paid.calls
        return played

    async def _forward(self, kind: CallKind, received: Received, free: Reply) -> Reply:
        """The reply that the application gets. `free` is the recording's, or the stand-in's."""
        paid, pool = self._paid, self._pool
        if received.raw.embeds or kind.main or kind in pool.forwarded:
            known = pool.searching if received.raw.embeds else pool.forwarded
            reaching = {k for k in pool.kinds.quoted_in(received) if not k.main}
            # On a recorded turn a query chooses nothing that a probe will see.
            if paid.mode != "recorded" or not received.raw.embeds:
                paid.restart |= not reaching <= known
                known |= reaching
        for_probes = kind.main or kind in pool.searching
        wanted = kind in pool.forwarded or (for_probes and paid.mode != "recorded")
        if paid.restart or not (wanted or received.raw.embeds):
            return free
        # A call that only brings back the result of the reply's tool must not replace the reply.
        closing = kind.main and kind.variant.tool and not received.format.tool
        shown = paid.final if closing else None
        if shown and paid.mode == "probe":  # it holds the neutral reply, which no model signed
            return free
        if (model := route(self._setup.models, received.raw)) is None:
            return free
        call = Call(model, self._request(received), kind.main, _unmarked(free))
        reply = await self._respond(call)
        paid.calls.append((call, reply))
        handed = self._hand_over(kind, received, reply, free)
        paid.final = shown or paid.final
        return handed

    def _request(self, received: Received) -> Request:
        paid = self._paid
        paid.chats += not received.raw.embeds
        if paid.chats > _MOST_PAID_CALLS:
            raise MeasureError(
                f"The application made {_MOST_PAID_CALLS} model calls in one turn without replying,"
                " so the run was stopped. Give its loop a limit."
            )
        identity = self._pool.identity.of(received, self._own_values)
        # An application that asks again wants another reply, and would pay for it.
        paid.repeats[identity] += 1
        raw = replace(received.raw, digest=digest(identity, paid.repeats[identity]))
        return replace(received, raw=raw).request

    def _hand_over(self, kind: CallKind, received: Received, reply: Reply, free: Reply) -> Reply:
        paid = self._paid
        if kind.main:
            paid.final = reply
        elif reply.stop == "error":
            self._failure = reply
        if reply.stop == "overflow":  # the application may trim its history, and try again
            raise HttpError(400, _TOO_LONG, reply.raw)
        names = {call.name for call in reply.calls} - {received.format.tool}
        allowed = names <= {tool.name for tool in self._tools}
        if not kind.main:
            return reply if allowed and reply.stop != "error" else free
        if names and allowed:
            paid.final = None
            return reply
        if not names:
            paid.final = as_shown(reply, free, NEUTRAL_REPLY)
        return reply if paid.mode == "live" and not names and reply.stop != "error" else free


def _unmarked(reply: Reply) -> Reply:
    calls = tuple(replace(call, arguments=MARK.sub("", call.arguments)) for call in reply.calls)
    return Reply(MARK.sub("", reply.text), calls)


def _reply_to_user(played: PlayedTurn, paid: _Paid) -> Reply:
    """The model's reply, unless the application put something else in its place."""
    final, result = paid.final, played.result
    as_written = paid.mode == "live" and not result.failure
    if final and (played.tested or as_written or final.stop in ("error", "overflow")):
        return final
    if result.failure:
        return Reply(stop="error", detail=f"the application {result.cause}")
    return replace(final or Reply(), text=result.text, calls=())
