"""Warm-up: a few turns in which every reply is marked, to see which call reaches the user."""

import asyncio
import heapq
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from typing import Literal

from context_rot.core.chat import Reply
from context_rot.inspection.script import Step
from context_rot.inspection.text import CLOCK, MARK, mark
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.command import ApplicationError
from context_rot.targets.app.driver import Result
from context_rot.targets.app.forced_tools import answer_tool
from context_rot.targets.app.gateway.wire import Received
from context_rot.targets.app.instance import AppInstance, UserSession
from context_rot.targets.app.stand_in import ReplyOption, variants, write_reply

TURNS = ("Hello, I would like some help today.", "Thank you. What else can you do for me?")

_MOST_ATTEMPTS = 120
_WATCH_SECONDS = 0.25
_LEAST_QUIET = 0.03


@dataclass(frozen=True)
class WarmUpCall:
    turn: int
    model: str
    api: str
    role: Literal["main", "side", "refused"]
    """`refused`: a call of a turn that did not get past a guard."""
    instructions: str
    """How they begin."""
    reply: str
    """The form that it asks for."""


@dataclass(frozen=True)
class WarmUp:
    calls: tuple[WarmUpCall, ...]
    quiet: float
    """How long to wait after a reply for further calls. 0 if none go on."""
    has_clock: bool
    """The system prompt holds a time that moves."""


@dataclass
class _Turn:
    number: int
    calls: list[tuple[CallKind, Received]] = field(default_factory=list)
    result: Result = field(default_factory=Result)
    main: CallKind | None = None
    lag: float | None = None
    """How long after the reply the last call came, if one followed the main call."""


async def warm_up(instance: AppInstance, kinds: CallKinds, vars: Mapping[str, object]) -> WarmUp:
    """Settles each of `kinds` as main or side, with the answer that lets a turn through."""
    search = _Search(instance, kinds, vars)
    first, turns = await search.run()
    await search.try_tags(turns)
    for turn in turns:
        assert turn.main
        turn.main.main = True
    for kind in kinds.known:
        kind.settled = True
    lags = [turn.lag for turn in turns if turn.lag is not None]
    refused = [] if first is turns else [first[-1]]
    return WarmUp(
        tuple(call for turn in (*refused, *turns) for call in _describe(turn)),
        _LEAST_QUIET + 1.5 * max(lags) if lags else 0,
        await search.has_clock(turns),
    )


class _Search:
    """Tries answers to the side calls. It goes on from whichever attempt got furthest."""

    def __init__(self, instance: AppInstance, kinds: CallKinds, vars: Mapping[str, object]) -> None:
        self._instance = instance
        self._kinds = kinds
        self._vars = vars
        self._variants: dict[CallKind, list[ReplyOption]] = {}
        self._chosen: dict[CallKind, int] = {}
        self._exhausted = False

    async def run(self) -> tuple[list[_Turn], list[_Turn]]:
        """The turns of the first attempt, and of the one that worked."""
        order = count()
        queue: list[tuple[tuple[int, ...], dict[CallKind, int]]] = [((), {})]
        tried: set[frozenset[tuple[CallKind, int]]] = set()
        attempts: list[list[_Turn]] = []
        structured: list[tuple[int, dict[CallKind, int]]] = []
        while queue and len(attempts) < _MOST_ATTEMPTS:
            self._chosen = chosen = heapq.heappop(queue)[1]
            attempts.append(turns := await self._attempt())
            last = turns[-1]
            if last.main and not self._may_be_a_guard(last.main):
                return attempts[0], turns
            seen = dict.fromkeys(kind for turn in turns for kind, _ in turn.calls)
            if last.main:
                structured.append((len(seen), chosen))
            for kind in reversed(seen):
                step = {**chosen, kind: chosen.get(kind, 0) + 1}
                if step[kind] < len(self._variants[kind]) and frozenset(step.items()) not in tried:
                    tried.add(frozenset(step.items()))
                    rank = (-len(turns), -len(seen), sum(step.values()), next(order))
                    heapq.heappush(queue, (rank, step))
        if structured:
            self._chosen, self._exhausted = max(structured, key=lambda found: found[0])[1], True
            if (turns := await self._attempt())[-1].main:
                return (attempts[0] if self._chosen else turns), turns
        raise self._cannot_tell(attempts[0][-1])

    async def try_tags(self, turns: list[_Turn]) -> None:
        """A side call that asks for tags gets them, unless that keeps a turn from going through."""
        chosen = self._chosen
        side = {kind for turn in turns for kind, _ in turn.calls} - {turn.main for turn in turns}
        tagged = {
            kind: number
            for kind in side - chosen.keys()
            for number, option in enumerate(self._variants[kind])
            if option.tags and not kind.shape.output
        }
        self._chosen = chosen | tagged
        if tagged and (await self._attempt())[-1].main is not turns[-1].main:
            self._chosen = chosen
            for kind in tagged:
                kind.variant = self._variants[kind][0]

    def _may_be_a_guard(self, kind: CallKind) -> bool:
        """A refusal may quote the reason that a guard gave, which is no reply to the user."""
        decides = any(v.choices and v.tool == kind.variant.tool for v in self._variants[kind])
        return decides and not kind.main and not self._exhausted

    async def _attempt(self) -> list[_Turn]:
        self._user_session = UserSession(vars=self._vars)
        turns = []
        for number in range(1, len(TURNS) + 1):
            turns.append(turn := await self._play(number))
            if turn.main is None:
                break
        return turns

    async def _play(self, number: int) -> _Turn:
        turn, instance = _Turn(number), self._instance
        step = Step(number, 0, TURNS[min(number, len(TURNS)) - 1], "")

        async def answer(received: Received) -> Reply:
            kind = self._kinds.during_warm_up(received, step, {kind for kind, _ in turn.calls})
            turn.calls.append((kind, received))
            return self._reply(kind, received)

        turn.result = await instance.say(self._user_session, step.text, answer)
        if turn.result.fatal:
            raise instance.error(
                f"The application {turn.result.cause} during warm-up.{_hint(turn)}"
            )
        turn.main = self._main(turn)
        replied = asyncio.get_running_loop().time()
        if turn.main and not self._may_be_a_guard(turn.main):
            await instance.settle(_WATCH_SECONDS)
        if turn.main and turn.calls[-1][0] is not turn.main:
            turn.lag = max(0, instance.last_call - replied)
        return turn

    def _reply(self, kind: CallKind, received: Received) -> Reply:
        given = kind.configured.reply if kind.configured else None
        if kind not in self._variants:
            fixed = received.raw.embeds or given is not None
            tool = self._kinds.reply_tool(received)
            self._variants[kind] = [ReplyOption(tool=tool)] if fixed else variants(received, tool)
        kind.variant = self._variants[kind][self._chosen.get(kind, 0)]

        def marked(text: str, number: int | None) -> str:
            return f"{text} {mark(kind.number, number)}"

        received = kind.variant.applied_to(received)
        return write_reply(received, ["Certainly."], kind.variant, marked, given)

    def _main(self, turn: _Turn) -> CallKind | None:
        """The call whose mark came back. Of several, one that was asked for text, and the last."""
        fields: dict[int, int | None] = {}
        for number, field_number in MARK.findall(turn.result.text):
            fields.setdefault(int(number), int(field_number) if field_number else None)
        returned = [k for k, _ in turn.calls if k.number in fields and (k.main or not k.settled)]
        main = min(reversed(returned), key=lambda kind: bool(kind.shape.output), default=None)
        if main:
            main.reply_field = fields[main.number]
        return main

    async def has_clock(self, turns: list[_Turn]) -> bool:
        """A run is faster than a person, so a clock is watched until it would have moved."""
        first, latest = _system(turns[0]), _system(turns[-1])
        times = CLOCK.findall(latest)
        if CLOCK.findall(first) != times and CLOCK.search(first):
            return True
        current = [time for time in times if _may_be_now(time, latest)]
        if not current:
            return False
        with_seconds = any(time.count(":") == 2 for time in current)
        await asyncio.sleep(1 if with_seconds else 60.1 - datetime.now(UTC).second)
        turn = await self._play(len(TURNS) + 1)
        return bool(turn.main) and CLOCK.findall(_system(turn)) != times

    def _cannot_tell(self, turn: _Turn) -> ApplicationError:
        if turn.result.failure:
            return self._instance.error(
                f"On warm-up turn {turn.number} the application {turn.result.cause}.{_hint(turn)}"
            )
        if not turn.calls:
            return self._instance.error(
                f"The application answered without a model call.{_hint(turn)}"
            )
        calls = "; ".join(
            f"`{call.model}` asked for {call.reply} (`{call.instructions or 'no instructions'}`)"
            for call in list(_describe(turn))[:6]
        )
        return self._instance.error(
            f"No model's reply came back to the user during warm-up. The calls were: {calls}."
            " If one is a guard, give the answer that lets a turn through under `app.side_calls`;"
            " name the call that the user sees under `app.main`; and have the driver print the"
            f" whole reply.{_hint(turn)}"
        )


def _hint(turn: _Turn) -> str:
    if turn.calls and turn.result.failure == "hang":
        return (
            " The driver must print each answer as one line of JSON with its `session`, and flush."
        )
    offered = (answer_tool(r.tools) for _, r in turn.calls if not r.format.tool)
    if names := "`, `".join(dict.fromkeys(tool.name for tool in offered if tool)):
        return f" If a reply must go through a tool (`{names}`), list it under `app.tools`."
    if turn.calls or turn.result.failure in ("exit", "flood"):
        return ""
    return (
        " The gateway got no request: if the application calls its vendor directly, make its"
        " client use `CONTEXT_ROT_GATEWAY` as the base URL."
    )


def _system(turn: _Turn) -> str:
    main = next(received for kind, received in turn.calls if kind is turn.main)
    return "\n".join(main.system)


def _may_be_now(time: str, text: str) -> bool:
    """In this machine's zone or UTC. Beside this year's number, or with seconds, in any zone."""
    hour, minute = map(int, time.split(":")[:2])
    now = datetime.now(UTC)
    any_zone = time.count(":") == 2 or bool(re.search(rf"\b{now.year}\b", text))
    period = 15 if any_zone else 12 * 60
    clocks = (now, now.astimezone())
    return any((c.hour * 60 + c.minute - hour * 60 - minute) % period <= 1 for c in clocks)


def _describe(turn: _Turn) -> Iterator[WarmUpCall]:
    for kind, received in turn.calls:
        shape = kind.shape
        role: Literal["main", "side", "refused"] = "main" if kind is turn.main else "side"
        reply = (shape.output or kind.variant.tool)[:60] or "text"
        yield WarmUpCall(
            turn.number,
            shape.model,
            received.raw.api,
            role if turn.main else "refused",
            shape.opening,
            reply,
        )
