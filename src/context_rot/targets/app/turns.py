"""Plays one turn. The main call gets the recorded reply, and side calls get a stub's."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from context_rot.core.chat import Reply, ToolCall
from context_rot.inspection.script import FactFinder, Step
from context_rot.inspection.text import MARK, mark
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.driver import Result
from context_rot.targets.app.gateway.wire import HttpError, Received
from context_rot.targets.app.instance import AppInstance, UserSession
from context_rot.targets.app.stand_in import tool_arguments, write_reply

FailureMode = Literal["429", "500", "empty"]

# An application that retries without end still gets through its turn.
_MOST_FAILURES = 10
_WORD = re.compile(r"\w+")
_PHRASE = 4


class MainCallMissedError(Exception):
    """A call that was taken for a side call reached the user. It is now known as a main call."""


@dataclass(frozen=True)
class AnsweredCall:
    kind: CallKind
    received: Received
    reply: Reply | None
    """`None` if it was made to fail."""


@dataclass
class PlayedTurn:
    calls: list[AnsweredCall] = field(default_factory=list)
    result: Result = field(default_factory=Result)
    tested: bool = False
    """The recorded reply came back to the user."""

    @property
    def main(self) -> Received | None:
        """The last main request."""
        return next((call.received for call in reversed(self.calls) if call.kind.main), None)


@dataclass
class Player:
    instance: AppInstance
    kinds: CallKinds
    finder: FactFinder
    quiet: float
    forward: Callable[[CallKind, Received, Reply], Awaitable[Reply]] | None = None
    """May put a real model's reply in place of the one given."""

    async def play(
        self,
        user_session: UserSession,
        step: Step,
        fail: tuple[CallKind, FailureMode] | None = None,
    ) -> PlayedTurn:
        turn = PlayedTurn()
        rounds = list(step.calls)

        async def answer(received: Received) -> Reply:
            mains = [call.reply for call in turn.calls if call.kind.main and call.reply]
            kind = self.kinds.identify(received, step, bool(mains and mains[-1].calls))
            received = kind.variant.applied_to(received)
            failed = sum(call.reply is None for call in turn.calls)
            if fail and kind is fail[0] and failed < _MOST_FAILURES:
                turn.calls.append(AnsweredCall(kind, received, None))
                if fail[1] == "empty":
                    return Reply()
                raise HttpError(int(fail[1]), "context-rot made this call fail on purpose.")
            reply = self._tool_calls(kind, received, rounds) or self._text(kind, received, step)
            if self.forward:
                reply = await self.forward(kind, received, reply)
            turn.calls.append(AnsweredCall(kind, received, reply))
            return reply

        turn.result = await self.instance.say(user_session, step.text, answer, self.quiet)
        turn.tested = bool(turn.main) and _came_back(step.reply, turn.result.text)
        if not turn.tested and not fail:
            self._look_for_main_call(turn)
        return turn

    def _tool_calls(
        self, kind: CallKind, received: Received, rounds: list[tuple[ToolCall, ...]]
    ) -> Reply | None:
        """Takes from `rounds` the first whose tools this call offers."""
        offered = {tool.name: tool for tool in received.tools if received.may_call_tools}
        if not kind.main:  # a memory agent may have tools of its own
            mains = (other.shape.tools for other in self.kinds.known if other.main)
            offered = {name: offered[name] for name in offered.keys() - set[str]().union(*mains)}
        for index, planned in enumerate(rounds):
            calls = [c for c in planned if c.name in offered and (c.args or not self._is_format(c))]
            if calls:
                del rounds[index]
                one_only = received.raw.body.get("parallel_tool_calls") is False
                made = (
                    ToolCall("", call.name, tool_arguments(call, offered[call.name].parameters))
                    for call in (calls[:1] if one_only else calls)
                )
                return Reply(calls=tuple(made))
        return None

    def _is_format(self, call: ToolCall) -> bool:
        """A tool that some call forces gets the reply or the facts there, and no call elsewhere."""
        return any(call.name in (k.shape.output, k.variant.tool) for k in self.kinds.known)

    def _text(self, kind: CallKind, received: Received, step: Step) -> Reply:
        if received.raw.embeds:
            return Reply()
        if kind.main:
            return write_reply(received, [step.reply], kind.variant, _only_in(kind.reply_field))
        facts = sorted(self.finder.in_messages(received.messages))
        # A call that rewrites the question for a search must get the question back.
        question = [step.text] if step.asks and kind.shape.asks else []
        texts = [*question, *(fact.statement for fact in facts)]
        if self.forward:  # some text, to see whether this call's output reaches the model
            texts = [step.text]
        given = kind.configured.reply if kind.configured else None
        return write_reply(
            received, texts, kind.variant, lambda t, _: f"{t} {mark(kind.number)}".strip(), given
        )

    def _look_for_main_call(self, turn: PlayedTurn) -> None:
        returned = {int(number) for number, _ in MARK.findall(turn.result.text)}
        outputs = {"", *(kind.shape.output for kind in self.kinds.known if kind.main)}
        for kind in (call.kind for call in reversed(turn.calls)):
            if kind.number in returned and not kind.settled and kind.shape.output in outputs:
                kind.main = kind.settled = True
                raise MainCallMissedError


def _only_in(reply_field: int | None) -> Callable[[str, int | None], str]:
    return lambda text, number: text if reply_field in (None, number) or number is None else "none"


def _came_back(reply: str, returned: str) -> bool:
    """By its first or last words, since an application may cut a reply or render its Markdown."""
    if reply in returned:
        return True
    wanted = _WORD.findall(reply.lower())
    got = " ".join(_WORD.findall(re.sub(r"</?\w+>|\\n", " ", returned).lower()))
    return bool(wanted) and any(" ".join(w) in got for w in (wanted[:_PHRASE], wanted[-_PHRASE:]))
