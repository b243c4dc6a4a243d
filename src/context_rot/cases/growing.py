"""Growing or cutting a session to a length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from context_rot.cases.filler import Filler
from context_rot.cases.model import BLIND, FOCUSED, Context, Slot
from context_rot.cases.pieces import Piece, clip, size
from context_rot.cases.placing import SPANS, aim, insert, within
from context_rot.core.chat import Exchange, Message, split_exchanges
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import Dice
from context_rot.core.tokens import Tokenizer

_CLOSE_ENOUGH = 0.005
_MISSES_IN_A_ROW = 60
# A clipped result takes at most this share of a history, which leaves room to vary depths.
_CLIPPED_SHARE = 0.25
_FRESH_FILLER_SHARE, _LEAST_FRESH_FILLER = 0.05, 60


class Grower:
    def __init__(self, filler: Filler, tokenizer: Tokenizer) -> None:
        self._filler = filler
        self._tokenizer = tokenizer

    def grow(self, slot: Slot, length: int) -> Context:
        dice = Dice("placement", slot.seed)
        depth = within(dice.pick(SPANS), dice)
        aims = [
            (at, probe, plant.part, Piece.of(plant.messages, self._tokenizer))
            for at, probe, plant in aim(slot.probes, dice)
        ]
        room = length - size(piece for *_, piece in aims)
        exchanges, owners = _exchanges(slot.session, slot.probes)
        own = self._own(slot, exchanges, owners, room, length, depth)
        padding = self._padding(slot, room - size(own.values()), length)

        evidence = {p.id: [own[owners[i]] for i in p.evidence] for p in slot.probes}
        in_transcript = {piece for pieces in evidence.values() for piece in pieces}
        pieces = _surround(list(own.values()), padding, in_transcript, depth)
        pieces = insert(pieces, [(at, piece) for at, *_, piece in aims])
        for _, probe, part, piece in aims:
            if part == "evidence":
                evidence[probe.id].append(piece)
        return Context(
            slot,
            length,
            history=tuple(message for piece in pieces for message in piece.messages),
            tokens=size(pieces),
            depths=_depths(pieces, evidence),
            foreign_tokens=size(padding),
            repeated_tokens=size(padding) - size(set(padding)),
        )

    def focused(self, slot: Slot, probe: Probe) -> Context:
        exchanges, owners = _exchanges(slot.session, [probe])
        kept = [exchanges[index] for index in sorted({owners[i] for i in probe.evidence})]
        kept += [plant.messages for plant in probe.plants if plant.part == "evidence"]
        history = tuple(message for exchange in kept for message in exchange)
        alone = replace(slot, probes=(probe,))
        return Context(alone, FOCUSED, history, self._tokenizer.messages(history), {})

    def blind(self, slot: Slot, probe: Probe) -> Context:
        return Context(replace(slot, probes=(probe,)), BLIND, (), 0, {})

    def _own(
        self,
        slot: Slot,
        exchanges: Sequence[Exchange],
        owners: Sequence[int],
        room: int,
        length: int,
        depth: float,
    ) -> dict[int, Piece]:
        """The session's evidence and as much of the rest as fits, in order, by index."""
        needed = sorted({owners[index] for probe in slot.probes for index in probe.evidence})
        kept = self._evidence({i: self._filler.piece(exchanges[i]) for i in needed}, slot, room)
        room -= size(kept.values())
        secrets = _answers(probe for probe in slot.probes if not probe.evidence)
        first = needed[0] if needed else 0
        before, after = list(range(first)), list(range(first, len(exchanges)))
        if slot.again:
            # A session that fills the length would otherwise give one history, whatever the seed.
            room -= max(_LEAST_FRESH_FILLER, int(length * _FRESH_FILLER_SHARE))
            dice = Dice("own", slot.filler_seed)
            before, after = _from_anywhere(before, dice), _from_anywhere(after, dice)
        # When not all fits, what is kept on each side of the evidence decides its depth.
        for indexes, spared in ((before, int(room * (1 - depth))), (after, 0), (before, 0)):
            misses = 0
            for index in indexes:
                if index in kept or misses >= _MISSES_IN_A_ROW:
                    continue
                piece = self._fit(self._filler.piece(exchanges[index]), room - spared, length)
                misses = 0 if piece else misses + 1
                if piece and not piece.holds_any(secrets):
                    kept[index] = piece
                    room -= piece.tokens
        return dict(sorted(kept.items()))

    def _evidence(self, pieces: dict[int, Piece], slot: Slot, room: int) -> dict[int, Piece]:
        """Evidence that is too long is clipped round its answers, if those survive."""
        if size(pieces.values()) <= room:
            return pieces
        answers = _answers(slot.probes)
        fitted = {}
        for index, piece in pieces.items():
            held = [answer for answer in answers if piece.holds_any([answer])]
            share = room // len(pieces)
            cut = held and piece.tokens > share and clip(piece, share, self._tokenizer, held)
            fitted[index] = cut if cut and all(cut.holds_any([a]) for a in held) else piece
        return fitted

    def _padding(self, slot: Slot, room: int, length: int) -> list[Piece]:
        answers = _answers(slot.probes)
        padding = []
        for source in self._filler.sources(slot):
            misses = 0
            while room > _CLOSE_ENOUGH * length and misses < _MISSES_IN_A_ROW:
                if (candidate := next(source, None)) is None:
                    break
                piece = self._fit(candidate, room, length)
                if piece is None or piece.holds_any(answers):
                    misses += 1
                    continue
                padding.append(piece)
                room -= piece.tokens
                misses = 0
        return padding

    def _fit(self, piece: Piece, room: int, length: int) -> Piece | None:
        if piece.tokens <= room:
            return piece
        return clip(piece, min(room, int(length * _CLIPPED_SHARE)), self._tokenizer)


def _from_anywhere(indexes: list[int], dice: Dice) -> list[int]:
    start = dice.below(len(indexes) or 1)
    return indexes[start:] + indexes[:start]


def _answers(probes: Iterable[Probe]) -> list[str]:
    """Right and wrong ones: in filler, either would change what a reply means."""
    return [
        answer
        for probe in probes
        for answer in (
            *(probe.expect.literals if probe.expect else ()),
            *probe.reject,
            *probe.stale,
        )
    ]


def _exchanges(session: Session, probes: Iterable[Probe]) -> tuple[list[Exchange], list[int]]:
    """The session's exchanges, and for each message the index of the one that it is in."""
    exchanges = split_exchanges(session.messages)
    closed = sum(map(len, exchanges))
    if any(index >= closed for probe in probes for index in probe.evidence):
        exchanges.append((*session.messages[closed:], Message("assistant", "Got it.")))
    return exchanges, [index for index, exchange in enumerate(exchanges) for _ in exchange]


def _surround(
    own: list[Piece], padding: list[Piece], evidence: set[Piece], depth: float
) -> list[Piece]:
    """The session in one run, with as much padding before it as puts its evidence at `depth`."""
    centre = _depths(own, {"": list(evidence)}).get("", depth) * size(own)
    wanted = depth * (size(own) + size(padding)) - centre
    offsets = accumulate((piece.tokens for piece in padding), initial=0)
    openings = [
        (abs(offset - wanted), index)
        for index, offset in enumerate(offsets)
        if index in (0, len(padding)) or padding[index].messages[0].role == "user"
    ]
    split = min(openings)[1]
    return [*padding[:split], *own, *padding[split:]]


def _depths(pieces: Sequence[Piece], evidence: Mapping[str, list[Piece]]) -> dict[str, float]:
    ends = dict(zip(pieces, accumulate(piece.tokens for piece in pieces), strict=True))
    total = size(pieces)
    return {
        name: sum(ends[piece] - piece.tokens / 2 for piece in found) / len(found) / total
        for name, found in evidence.items()
        if found
    }
