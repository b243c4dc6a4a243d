"""Pads a history with other sessions or with generated dialogue, all as one user's.

Sessions come in an order that one added log barely changes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from context_rot.cases.dialogue import ASIDES, dialogue
from context_rot.cases.exchanges import SizedExchange, fit, size
from context_rot.cases.identity import Identity, User, find_identity, rewrite
from context_rot.cases.model import Slot
from context_rot.cases.turns import bridge, exchanges_of
from context_rot.core.chat import Exchange
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import SeededRandom, ranked
from context_rot.core.tokens import Tokenizer

Passage = list[SizedExchange]
"""Exchanges that belong together, in order."""

MISSES_IN_A_ROW = 40
# It takes more work to find a session too long than unusable, so that counts as several misses.
_TOO_LONG = 10
_CLOSE_ENOUGH = 0.005
# A passage that is cut short gives up this share of a history at most to end on a whole turn.
_UNFINISHED_SHARE = 0.25
_SHUFFLE_WINDOW = 64


def answers_of(probes: Iterable[Probe]) -> list[str]:
    """Right and wrong ones: in filler, either would change what a reply means."""
    found: list[str] = []
    for probe in probes:
        found += (*(probe.expect.literals if probe.expect else ()), *probe.reject, *probe.stale)
    return list(dict.fromkeys(found))


def holds_answer(sized: SizedExchange, answers: Sequence[str], *, written: bool) -> bool:
    """A written answer is found in any spelling. A generated value has only one."""
    return sized.holds_any(answers) if written else any(value in sized.text for value in answers)


def ending_on_a_turn(passage: Passage, length: int) -> Passage:
    """`passage` without the unfinished tool loop at its end, unless that is a large part."""
    end = len(passage)
    while end and passage[end - 1].messages[-1].role == "tool":
        end -= 1
    return passage[:end] if size(passage[end:]) <= _UNFINISHED_SHARE * length else passage


class Filler:
    """`mode` is `auto`, `neutral`, or `sessions`, which repeats the sessions when they run out."""

    def __init__(
        self, sessions: Iterable[Session], mode: str, shuffle: bool, tokenizer: Tokenizer
    ) -> None:
        self._sessions = list({session.key: session for session in sessions}.values())
        self._mode = mode
        self._shuffle = shuffle
        self._tokenizer = tokenizer
        self._sized: dict[tuple[str, ...], SizedExchange] = {}
        self._read: dict[str, tuple[Identity, list[Exchange]]] = {}

    def recorded(self, slot: Slot, room: int, length: int) -> list[Passage]:
        """Other sessions, whole but for the earliest, in no more than `room` tokens."""
        # Another session may answer a written question about this one's transcript differently.
        asks_of_transcript = slot.written and any(probe.evidence for probe in slot.probes)
        if self._mode == "neutral" or (self._mode == "auto" and asks_of_transcript):
            return []
        others = (session for session in self._sessions if session.key != slot.session.key)
        ordered = ranked(others, slot.filler_seed, lambda session: session.key)
        user = User(self._reading(slot.session)[0])
        passages: list[Passage] = []
        misses = 0
        for session in cycle(ordered) if self._mode == "sessions" else ordered:
            passage, whole = self._passage(session, user, slot, room, length)
            # A session that stops in the middle of its business reads badly, so a small gap is
            # left to a shorter session or to generated dialogue.
            if passage and (whole or size(passage) > _UNFINISHED_SHARE * length):
                passages.append(passage)
                room -= size(passage) + self.closing_tokens(passage)
                misses = 0 if whole else MISSES_IN_A_ROW
            else:
                misses += _TOO_LONG if passage else 1
            if misses >= MISSES_IN_A_ROW:
                break
        return list(_shuffled(passages, slot.filler_seed)) if self._shuffle else passages[::-1]

    def generated(self, slot: Slot, room: int, length: int) -> list[Passage]:
        """Dialogue that comes as close to `room` tokens as it can."""
        answers = answers_of(slot.probes) if slot.written else []
        passages = []
        for source in (dialogue(slot.filler_seed), ASIDES):
            misses = 0
            for sized in map(self.sized, source):
                if room <= _CLOSE_ENOUGH * length or misses >= MISSES_IN_A_ROW:
                    break
                if sized.tokens > room or (answers and sized.holds_any(answers)):
                    misses += 1
                    continue
                passages.append([sized])
                room -= sized.tokens
                misses = 0
        return passages

    def sized(self, exchange: Exchange) -> SizedExchange:
        """The exchange with its token count. A repeated exchange is the same object."""
        key = tuple([message.digest for message in exchange])
        if key not in self._sized:
            self._sized[key] = SizedExchange.of(exchange, self._tokenizer)
        return self._sized[key]

    def _passage(
        self, session: Session, user: User, slot: Slot, room: int, length: int
    ) -> tuple[Passage, bool]:
        """As much of the session's start as fits, and whether that is all of it."""
        identity, exchanges = self._reading(session)
        replacements, answers = user.replacements(identity), answers_of(slot.probes)
        passage: Passage = []
        for exchange in exchanges:
            sized = fit(self.sized(rewrite(exchange, replacements)), room, length, self._tokenizer)
            if sized is None:
                return ending_on_a_turn(passage, length), False
            if slot.cut and re.search(slot.cut.rivals, sized.text):
                return [], False
            if not holds_answer(sized, answers, written=slot.written):
                passage.append(sized)
                room -= sized.tokens
        return passage, True

    def closing_tokens(self, passage: Passage) -> int:
        """The tokens that it takes to close a passage that ends in a tool loop."""
        return self._tokenizer.messages(bridge(passage[-1].messages[-1], None))

    def _reading(self, session: Session) -> tuple[Identity, list[Exchange]]:
        if session.key not in self._read:
            messages = session.messages
            self._read[session.key] = find_identity(messages), exchanges_of(messages)[0]
        return self._read[session.key]


def _shuffled(passages: Sequence[Passage], seed: str) -> Iterator[Passage]:
    """The passages' turns in a random order, each with its tool calls."""
    turns: list[Passage] = []
    for passage in passages:
        for index, sized in enumerate(passage):
            if index == 0 or sized.messages[0].role == "user":
                turns.append([])
            turns[-1].append(sized)
    dice = SeededRandom("shuffle", seed)
    for start in range(0, len(turns), _SHUFFLE_WINDOW):
        yield from dice.shuffled(turns[start : start + _SHUFFLE_WINDOW])
