"""The exchanges that pad a history, in an order that one added log barely changes."""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice

from context_rot.cases.model import Slot
from context_rot.cases.neutral import neutral_filler
from context_rot.cases.pieces import Piece
from context_rot.core.chat import Exchange, split_exchanges
from context_rot.core.golden import Session
from context_rot.core.hashing import Dice, ranked
from context_rot.core.tokens import Tokenizer

# Shuffling within windows keeps the work in proportion to the length, not to the golden set.
_SHUFFLE_WINDOW = 256


class Filler:
    """`mode` is `auto`, `neutral`, or `sessions`, which draws on `sessions` alone and repeats."""

    def __init__(
        self, sessions: Iterable[Session], mode: str, shuffle: bool, tokenizer: Tokenizer
    ) -> None:
        self._sessions = list({session.key: session for session in sessions}.values())
        self._mode = mode
        self._shuffle = shuffle
        self._tokenizer = tokenizer
        self._pieces: dict[tuple[str, ...], Piece] = {}

    def sources(self, slot: Slot) -> list[Iterator[Piece]]:
        """Where to look, best first. The last never runs out."""
        neutral = map(self.piece, neutral_filler(slot.filler_seed))
        # Another session may answer a question about this one's transcript differently.
        asks_of_transcript = any(probe.evidence for probe in slot.probes)
        if self._mode == "neutral" or (self._mode == "auto" and asks_of_transcript):
            return [neutral]
        others = (session for session in self._sessions if session.key != slot.session.key)
        ordered = ranked(others, slot.filler_seed, lambda session: session.key)
        exchanges: Iterator[Exchange] = chain.from_iterable(
            split_exchanges(session.messages) for session in ordered
        )
        if self._shuffle:
            exchanges = _shuffled(exchanges, Dice("shuffle", slot.filler_seed))
        recorded = map(self.piece, exchanges)
        return [cycle(recorded) if self._mode == "sessions" else recorded, neutral]

    def piece(self, exchange: Exchange) -> Piece:
        """One piece for each distinct exchange, so that a repeat is the very same object."""
        key = tuple([message.digest for message in exchange])
        if key not in self._pieces:
            self._pieces[key] = Piece.of(exchange, self._tokenizer)
        return self._pieces[key]


def _shuffled(exchanges: Iterator[Exchange], dice: Dice) -> Iterator[Exchange]:
    while window := list(islice(exchanges, _SHUFFLE_WINDOW)):
        yield from dice.shuffled(window)
