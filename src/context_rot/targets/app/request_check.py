"""Plays the scripts through one side's application, and observes its requests."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import get_args

from context_rot.core.hashing import digest
from context_rot.core.tokens import Tokenizer
from context_rot.inspection.findings import SIDE_CALL_FAILURES
from context_rot.inspection.inspector import Inspector, Sent
from context_rot.inspection.observation import Observation, Place
from context_rot.inspection.outline import describe_facts
from context_rot.inspection.script import FactFinder, PlantedFact, Script, Step
from context_rot.inspection.text import masked, split_sentences, without_run_ids
from context_rot.models.prices import price_table, pricing
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.checkout import Checkout
from context_rot.targets.app.command import ApplicationError, log_of, with_last_words
from context_rot.targets.app.instance import UserSession, open_instance
from context_rot.targets.app.script_writer import script_digest
from context_rot.targets.app.sent_calls import SentCalls
from context_rot.targets.app.turns import FailureMode, MainCallMissedError, PlayedTurn, Player
from context_rot.targets.app.unused_replies import UnusedReplies
from context_rot.targets.app.usage import UsageCounter, named_model
from context_rot.targets.app.warm_up import TURNS, WarmUp, warm_up

OnTurn = Callable[[Place, PlayedTurn], None]
Until = Callable[[Step], bool]
"""Whether a step need not be played. Playing ends once that holds for every session's next."""

_MOST_RESTARTS = 8
_MOST_ERRORS_IN_A_ROW = 5
_MOST_FAILED_KINDS = 6
_HISTORY_BEFORE_FAILURE = 4
_TURNS_AFTER_FAILURE = 2
_LATE_QUIET = 0.1


@dataclass(frozen=True)
class RequestCheck:
    """What both sides are played, and measured with."""

    write_scripts: Callable[[], Sequence[Script]]
    tokenizer: Tokenizer
    max_request_tokens: int | None = None
    _writing: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def scripts(self) -> Sequence[Script]:
        return self.write_scripts()

    @cached_property
    def digest(self) -> str:
        return script_digest(self.scripts)

    @cached_property
    def finder(self) -> FactFinder:
        return FactFinder(self.scripts)

    @cached_property
    def conversation(self) -> frozenset[str]:
        """The masked sentences of all that is played."""
        steps = [step for script in self.scripts for step in script.steps]
        texts = (*TURNS, *(text for step in steps for text in (step.text, step.reply)))
        return frozenset(map(masked, {s for text in texts for s in split_sentences(text)}))

    @property
    def turns(self) -> int:
        """Without those of warm-up and of the sessions in which a side call fails."""
        return sum(len(script.steps) + len(script.later) for script in self.scripts)

    async def warm_up(self, checkout: Checkout) -> WarmUp:
        async with open_instance(checkout, self.tokenizer) as instance:
            kinds = CallKinds(checkout.app, self.conversation)
            return await warm_up(instance, kinds, self.scripts[0].vars)

    async def observe(
        self, checkout: Checkout, on_turn: OnTurn, until: Until = lambda step: False
    ) -> Observation:
        """Raises `ApplicationError` if the application cannot be tested."""
        kinds, warmed = None, None
        for _ in range(_MOST_RESTARTS):
            async with open_instance(checkout, self.tokenizer) as instance:
                # One side's thread writes the scripts, while both applications are starting.
                with self._writing:
                    conversation, finder = self.conversation, self.finder
                kinds = kinds or CallKinds(checkout.app, conversation)
                prices = asyncio.get_running_loop().run_in_executor(None, price_table)
                warmed = warmed or await warm_up(instance, kinds, self.scripts[0].vars)
                await prices  # loaded while warm-up waited for late calls
                player = Player(instance, kinds, finder, warmed.quiet)
                sent = SentCalls({**checkout.job_env, **checkout.app.env})
                try:
                    return await _Run(self, player, warmed.has_clock, on_turn, sent).observe(until)
                except MainCallMissedError:
                    continue  # its history now holds the stand-in's text, so begin again
        raise ApplicationError(
            "The call whose reply the user sees keeps changing. Name it under `app.main`."
        )


@dataclass
class _Session:
    script: Script
    user_session: UserSession
    planted: set[PlantedFact] = field(default_factory=set)
    counts: list[int] = field(default_factory=list)
    """How many facts each turn's main request held."""
    held: dict[int, frozenset[PlantedFact]] = field(default_factory=dict)
    """By turn, those facts, for the turns just after one on which a side call will fail."""
    errors: int = 0
    """In a row."""


class _Run:
    def __init__(
        self, check: RequestCheck, player: Player, has_clock: bool, on_turn: OnTurn, sent: SentCalls
    ) -> None:
        self._check = check
        self._player = player
        self._has_clock = has_clock
        self._on_turn = on_turn
        self._sent = sent
        self._inspector = Inspector(
            check.finder, check.conversation, check.tokenizer, check.max_request_tokens
        )
        self._usage = UsageCounter(check.tokenizer, has_clock)
        self._unused = UnusedReplies(check.finder, player.kinds, len(check.scripts))
        self._sessions = [
            _Session(script, UserSession(vars=script.vars)) for script in check.scripts
        ]
        self._first_side_calls: dict[CallKind, tuple[_Session, Step]] = {}
        self._untested: list[Place] = []
        self._tools: Counter[str] = Counter()
        """How often each tool that was offered was called."""
        self._warnings: list[str] = []
        self._turns = 0
        self._has_instructions = self._dead = False

    async def observe(self, until: Until) -> Observation:
        # Users take turns, so that state which they share shows as a leak.
        for steps in zip_longest(*(session.script.steps for session in self._sessions)):
            if all(until(step) for step in steps if step):
                return self._observation()
            for session, step in zip(self._sessions, steps, strict=True):
                if step:
                    await self._play(
                        session, session.user_session, step, str(session.script.number)
                    )
        for session in self._sessions:
            for number, step in enumerate(session.script.later, 1):
                user_session = UserSession(session.user_session.user, session.script.vars)
                await self._play(
                    session, user_session, step, f"{session.script.number}.new{number}"
                )
        for kind, (session, step) in list(self._first_side_calls.items())[:_MOST_FAILED_KINDS]:
            for mode in get_args(FailureMode):
                if not self._dead and (mode != "empty" or kind.shape.output != "embedding"):
                    await self._fail(session, step, kind, mode)
        return self._observation()

    async def _play(
        self, session: _Session, user_session: UserSession, step: Step, name: str
    ) -> None:
        if self._dead or session.errors >= _MOST_ERRORS_IN_A_ROW:
            return
        place = Place(name, step.turn, step.length)
        turn = await self._player.play(user_session, step)
        self._turns += 1
        self._on_turn(place, turn)
        self._sent.add(turn, step.turn == 1)
        self._unused.add(turn)
        main = self._inspect(session, step, place, turn)
        self._usage.add_turn(step.length, turn.calls, turn.tested and not step.asks)
        session.errors = session.errors + 1 if turn.result.failure else 0
        if turn.result.failure:
            self._crashed(place, turn)
        elif not turn.tested or not main:
            self._untested.append(place)
        elif step.plants:
            session.planted.add(step.plants)
        else:
            self._inspector.probe(main, session.planted, user_session is not session.user_session)
        if step.asks:
            self._unused.probed(turn, session.planted, user_session is not session.user_session)
        if user_session is session.user_session:
            self._note_for_failures(session, step, turn)

    def _inspect(
        self, session: _Session, step: Step, place: Place, turn: PlayedTurn
    ) -> Sent | None:
        """Returns the last main request."""
        main = None
        for call in turn.calls:
            request, is_main = call.received.request, call.kind.main
            window = pricing(named_model(call.received.raw)).window
            sent = Sent(session.script, step, place, request, is_main, call.received.system, window)
            self._inspector.inspect(sent)
            if is_main:
                main = sent
                offered = (t.name for t in request.tools if t.name != call.received.format.tool)
                self._tools.update(dict.fromkeys(offered, 0))
                self._tools.update(c.name for c in (call.reply.calls if call.reply else ()))
            elif not self._player.quiet:
                facts = self._check.finder.in_messages(request.messages)
                if facts and all(fact.session != session.script.number for fact in facts):
                    self._player.quiet = _LATE_QUIET  # another user's turn was still going on
        if main and step.turn == 1:
            self._first_request(main)
        return main

    def _first_request(self, main: Sent) -> None:
        messages, body = main.request.messages, main.request.raw.body if main.request.raw else {}
        # A prompt may be stored at the vendor, and only named here.
        self._has_instructions |= any(map(body.get, ("prompt", "cachedContent")))
        self._has_instructions |= any(m.text.strip() != main.step.text for m in messages[:1])
        self._has_instructions |= any(m.role == "system" and m.text for m in messages)
        if self._has_clock:
            message = "A clock in the system prompt keeps the vendor from caching what follows it."
            if not any(fault.kind == "cost" for fault in self._inspector.faults):
                self._inspector.report("cost", "clock", main.place, message, messages)

    def _crashed(self, place: Place, turn: PlayedTurn) -> None:
        result, instance = turn.result, self._player.instance
        message = f"The application {result.cause.rstrip('.')}."
        if result.fatal:
            self._dead = True
            message = with_last_words(message, log_of(instance.server, instance.driver))
        messages = turn.calls[-1].received.messages if turn.calls else ()
        self._inspector.report(
            "crash", result.failure or "", place, without_run_ids(message), messages
        )

    def _note_for_failures(self, session: _Session, step: Step, turn: PlayedTurn) -> None:
        if main := turn.main:
            facts = self._check.finder.in_messages(main.messages)
            session.counts.append(len(facts))
            failing = (at for owner, at in self._first_side_calls.values() if owner is session)
            if any(step.turn - at.turn <= 2 * _TURNS_AFTER_FAILURE for at in failing):
                session.held[step.turn] = facts
        if _HISTORY_BEFORE_FAILURE < step.turn <= len(session.script.steps) - _TURNS_AFTER_FAILURE:
            for kind in (call.kind for call in turn.calls if not call.kind.main):
                self._first_side_calls.setdefault(kind, (session, step))

    async def _fail(self, sound: _Session, at: Step, kind: CallKind, mode: FailureMode) -> None:
        """Play the session again as a new user, with the side call failing on one turn."""
        script, fails = sound.script, SIDE_CALL_FAILURES[mode]
        user_session, name = UserSession(vars=script.vars), f"{script.number}.{mode}-{kind.number}"
        turn, place = PlayedTurn(), Place(name, 0, 0)
        for step in script.steps[: at.turn + _TURNS_AFTER_FAILURE]:
            turn = await self._player.play(user_session, step, (kind, mode) if step is at else None)
            place = Place(name, step.turn, step.length)
            self._on_turn(place, turn)
            if turn.result.fatal:
                self._dead = True
                self._warnings.append(
                    f"When a side call {fails}, the application {turn.result.cause}, so"
                    " what such a failure does to its history was not tested. Have the driver"
                    " answer with `error`. If it was still retrying, raise `app.timeout`."
                )
                return
        # Only facts that the sound session held for a while: a failed turn may shift a window.
        near = range(at.turn + 1, at.turn + 2 * _TURNS_AFTER_FAILURE + 1)
        held = [sound.held[number] for number in near if number in sound.held]
        expected = {f for f in sound.planted if f.turn < at.turn and all(f in h for h in held)}
        messages = turn.main.messages if turn.main and not turn.result.failure else ()
        if held and (lost := expected - self._check.finder.in_messages(messages)):
            missing = describe_facts([fact.turn for fact in lost])
            message = (
                f"When a side call to `{kind.shape.model}` {fails} on turn {at.turn},"
                f" later requests lack {missing}."
            )
            self._inspector.report("side_call", mode, place, message, messages, None, missing)

    def _observation(self) -> Observation:
        inspector, mains = self._inspector, [k for k in self._player.kinds.known if k.main]
        shapes = sorted((k.shape.model, k.shape.system, sorted(k.shape.tools)) for k in mains)
        held = [s.counts for s in self._sessions], [c.present for c in inspector.checkpoints]
        return Observation(
            script=self._check.digest,
            requests=digest(shapes, held, [(f.kind, f.subject) for f in inspector.faults]),
            models=tuple(dict.fromkeys(kind.shape.model for kind in mains)),
            turns=self._turns,
            turns_by_length=dict(+self._usage.turns),
            has_instructions=self._has_instructions,
            faults=inspector.faults,
            checkpoints=inspector.checkpoints,
            usage=self._usage.usage,
            untested_turns=len(self._untested),
            first_untested=next(iter(self._untested), None),
            uncalled_tools=tuple(sorted(name for name, n in self._tools.items() if not n)),
            warnings=(*self._player.instance.gateway.problems, *self._warnings),
            unused_replies=tuple(self._unused.sentences()),
            has_idle_memory=self._unused.has_idle_memory,
            calls=self._sent.samples(),
        )
