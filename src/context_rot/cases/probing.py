"""The probes that share one history: a session's written ones, or a mined one and planted ones."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from context_rot.cases.canaries import DEFAULT_KINDS, Planter, find_lookup
from context_rot.cases.exchanges import SizedExchange, clip
from context_rot.cases.facts import Facts
from context_rot.cases.fields import GENERAL_FIELDS, MESSAGES_READ, Field, find_fields, shape_of
from context_rot.cases.mining import Mined, mine
from context_rot.cases.model import Slot
from context_rot.cases.standing_instruction import Instructions
from context_rot.cases.turns import exchanges_of
from context_rot.config.settings import Suite
from context_rot.core.chat import Tool
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import SeededRandom, ranked
from context_rot.core.tokens import Tokenizer

_SESSIONS_READ = 20
_MINED_TRIED = 12
# Of the shortest length. The rest is for the planted probes.
_MINED_SHARE = 0.65


class ProbeSelector:
    """Makes a suite's slots. No standing instruction may clash with the text of `prompt`."""

    def __init__(
        self,
        suite: Suite,
        sessions: Sequence[Session],
        tokenizer: Tokenizer,
        prompt: Callable[[Session], str],
        tools: Sequence[Tool],
    ) -> None:
        self._suite = suite
        self._tokenizer = tokenizer
        self._tools = tools
        self._sample = ranked(sessions, "sample", lambda session: session.key)[:_SESSIONS_READ]
        self._instructions = Instructions.of(suite, prompt(self._sample[0]), self._sample)
        self._kinds = suite.canaries.kinds or DEFAULT_KINDS
        self._fields: dict[str, tuple[Field, ...]] = {}

    def written(self, session: Session, probes: Sequence[Probe], seed: str) -> Slot:
        facts = Facts.for_session(session, seed, (), self._instructions.banned)
        slot = Slot(session, rejecting_each_other(probes), seed, seed)
        return self._with_instruction(slot, facts)

    def generated(self, session: Session, seed: str, count: int, visit: int) -> Slot:
        """`visit` counts the session's earlier slots, so that each gets another mined probe."""
        mined = self._mined(session, visit) if "mined" in self._kinds else None
        fields = self._fields_of(session)
        if mined:
            # A planted value of the answer's shape would compete with it.
            offered = (*fields, *GENERAL_FIELDS)
            unlike = (field for field in offered if not re.search(mined.cut.rivals, field.example))
            fields = tuple(islice(unlike, max(len(fields), 2)))
        facts = Facts.for_session(session, seed, fields, self._instructions.banned)
        lookup = find_lookup(session.messages[:MESSAGES_READ], fields)
        planter = Planter(facts, self._suite.canaries.distractors, self._instructions, lookup)
        kinds = [kind for kind in self._kinds if kind != "mined"]
        probes = [mined.probe] if mined else []
        if kinds or not mined:
            probes += planter.plant(kinds or ["distractor"], count - len(probes))
        cut = mined.cut if mined else None
        slot = Slot(session, rejecting_each_other(probes), seed, seed, cut=cut)
        return self._with_instruction(slot, facts)

    def _fields_of(self, session: Session) -> tuple[Field, ...]:
        """The session's own, or else those of another of the suite's sessions."""
        for source in (session, *self._sample):
            if source.key not in self._fields:
                tools = (*source.tools, *self._tools)
                self._fields[source.key] = find_fields(source.messages, tools)
            if self._fields[source.key]:
                return self._fields[source.key]
        return ()

    def _with_instruction(self, slot: Slot, facts: Facts) -> Slot:
        chosen = self._suite.canaries.kinds
        if chosen and "instruction" not in chosen:
            return slot
        instruction, probes = self._instructions.add(slot.probes, facts.word())
        return replace(slot, probes=probes, instruction=instruction)

    def _mined(self, session: Session, visit: int) -> Mined | None:
        found = islice(mine(session, SeededRandom("mining", session.key)), _MINED_TRIED)
        fitting = (mined for mined in found if self._fits(session, mined))
        return next(islice(fitting, visit, None), None)

    def _fits(self, session: Session, mined: Mined) -> bool:
        """Whether the shortest history has room for its evidence."""
        room = int(self._suite.lengths[0] * _MINED_SHARE)
        room -= self._tokenizer.messages(mined.cut.closing)
        exchanges, owners = exchanges_of(session.messages[: mined.cut.end], mined.evidence)
        parts = [
            SizedExchange.of(exchanges[index], self._tokenizer)
            for index in {owners[index] for index in mined.evidence}
        ]
        if sum(sized.tokens for sized in parts) <= room:
            return True
        clipped = len(parts) == 1 and clip(parts[0], room, self._tokenizer, [mined.answer])
        return bool(clipped and not mined.cut.closing and clipped.holds_any([mined.answer]))


def rejecting_each_other(probes: Sequence[Probe]) -> tuple[Probe, ...]:
    """Each probe with the other probes' planted values as wrong answers.

    Without them, a reply that lists every value in the history would be right.
    """
    planted = dict.fromkeys(
        value
        for probe in probes
        if probe.plants and probe.expect
        for value in (*probe.expect.any, *probe.reject, *probe.stale)
    )
    return tuple(
        replace(probe, reject=(*probe.reject, *(v for v in planted if _is_wrong(probe, v))))
        for probe in probes
    )


def _is_wrong(probe: Probe, value: str) -> bool:
    if probe.expect is None:
        return False
    own = " ".join([probe.ask, *probe.expect.literals, *probe.reject, *probe.stale])
    if value.casefold() in own.casefold():
        return False
    if probe.kind != "written":
        return True
    # A right reply to a written probe may well mention an unrelated fact, but not a similar code.
    shapes = (shape_of(answer) for answer in probe.expect.any if re.search(r"\d", answer))
    return any(re.fullmatch(shape, value) for shape in shapes)
