"""Growing or cutting a session to a length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain

from context_rot.cases.exchanges import SizedExchange, clip, fit, size
from context_rot.cases.filler import (
    MISSES_IN_A_ROW,
    Filler,
    Passage,
    answers_of,
    ending_on_a_turn,
    holds_answer,
)
from context_rot.cases.model import Context, Slot
from context_rot.cases.placing import SPANS, aim, insert, within
from context_rot.cases.turns import bridge, exchanges_of
from context_rot.core.chat import Exchange, Message
from context_rot.core.golden import Plant, Probe
from context_rot.core.hashing import SeededRandom
from context_rot.core.tokens import Tokenizer
from context_rot.core.units import BLIND, FOCUSED

_FRESH_FILLER_SHARE, _LEAST_FRESH_FILLER = 0.05, 60
_INSTRUCTION_SPAN = (0.0, 0.1)
_ATTEMPTS, _STEP = 6, 5
_LONGEST_MINED_EVIDENCE = 1_500


class Grower:
    def __init__(self, filler: Filler, tokenizer: Tokenizer) -> None:
        self._filler = filler
        self._tokenizer = tokenizer

    def grow(self, slot: Slot, length: int) -> Context:
        # What it takes to keep the turns in order is known only once everything has its place.
        spare = length // 500
        for attempt in range(_ATTEMPTS):
            context = self._grow(slot, length, length - spare)
            if context.tokens <= length:
                break
            spare += context.tokens - length + attempt * _STEP
        return context

    def focused(self, slot: Slot, probe: Probe) -> Context:
        exchanges, owners = _exchanges(slot, [probe])
        alone = replace(slot, probes=(probe,))
        own = {owners[i]: self._filler.sized(exchanges[owners[i]]) for i in sorted(probe.evidence)}
        if probe.kind == "mined":
            own = self._clipped(own, alone, _LONGEST_MINED_EVIDENCE)
        kept = [slot.instruction.messages] if slot.instruction and probe.rules else []
        kept += [sized.messages for sized in own.values()]
        kept += [plant.messages for plant in probe.plants if plant.part == "evidence"]
        kept += [slot.cut.closing] if slot.cut and slot.cut.closing and probe.evidence else []
        history = _in_turn_order(kept)
        return Context(alone, FOCUSED, history, self._tokenizer.messages(history), {})

    def blind(self, slot: Slot, probe: Probe) -> Context:
        return Context(replace(slot, probes=(probe,)), BLIND, (), 0, {})

    def _grow(self, slot: Slot, length: int, room: int) -> Context:
        dice = SeededRandom("placement", slot.seed)
        depth = within(dice.pick(SPANS), dice)
        aims = aim(slot.probes, dice)
        placed = [(at, self._sized(plant)) for at, _, plant in aims]
        evidence: dict[str, list[SizedExchange]] = {probe.id: [] for probe in slot.probes}
        for (_, probe, plant), (_, sized) in zip(aims, placed, strict=True):
            evidence[probe.id] += [sized] if plant.part == "evidence" else []
        if slot.instruction:
            placed.insert(0, (within(_INSTRUCTION_SPAN, dice), self._sized(slot.instruction)))
        closing = [self._filler.sized(slot.cut.closing)] if slot.cut and slot.cut.closing else []
        room -= size(sized for _, sized in placed) + size(closing)

        exchanges, owners = _exchanges(slot, slot.probes)
        own = self._own(slot, exchanges, owners, room, length, depth)
        room -= size(own.values())
        in_transcript = set()
        for probe in slot.probes:
            found = [own[owners[index]] for index in probe.evidence]
            evidence[probe.id] += found
            in_transcript.update(found)

        # Other business may come before a session, but not between it and its closing turn.
        recorded = self._filler.recorded(slot, int(room * depth) if closing else room, length)
        room -= sum(size(passage) + self._filler.closing_tokens(passage) for passage in recorded)
        generated = self._filler.generated(slot, room, length)
        passages = [*recorded, *generated]
        run = list(own.values())
        split = _split(run, passages, in_transcript, depth) if in_transcript else len(passages)
        split = max(split, len(recorded)) if closing else split
        parts = [*chain(*passages[:split]), *run, *chain(*passages[split:])]
        parts = [*insert(parts, placed), *closing]
        history = _in_turn_order(sized.messages for sized in parts)
        padding = list(chain(*passages))
        return Context(
            slot,
            length,
            history,
            tokens=self._tokenizer.messages(history),
            depths=_depths(parts, evidence),
            foreign_tokens=size(padding),
            repeated_tokens=size(padding) - size(set(padding)),
        )

    def _sized(self, plant: Plant) -> SizedExchange:
        return SizedExchange.of(plant.messages, self._tokenizer)

    def _own(
        self,
        slot: Slot,
        exchanges: Sequence[Exchange],
        owners: Sequence[int],
        room: int,
        length: int,
        depth: float,
    ) -> dict[int, SizedExchange]:
        """The session's evidence and as much of the rest as fits, in order, by index."""
        needed = sorted({owners[index] for probe in slot.probes for index in probe.evidence})
        kept = self._clipped({i: self._filler.sized(exchanges[i]) for i in needed}, slot, room)
        room -= size(kept.values())
        planted = answers_of(probe for probe in slot.probes if not probe.evidence)
        if slot.again:
            # A session that fills the length would otherwise give one history, whatever the seed.
            room -= max(_LEAST_FRESH_FILLER, int(length * _FRESH_FILLER_SHARE))
        first = needed[0] if needed else 0
        before, after = range(first), range(first, len(exchanges))
        # When not all fits, what is kept on each side of the evidence decides its depth.
        for indexes, spared in ((before, int(room * (1 - depth))), (after, 0), (before, 0)):
            run: dict[int, SizedExchange] = {}
            left = room - spared
            for tried, index in enumerate(index for index in indexes if index not in kept):
                sized = fit(self._filler.sized(exchanges[index]), left, length, self._tokenizer)
                if sized is None and (run or tried >= MISSES_IN_A_ROW):
                    run = dict(zip(run, ending_on_a_turn([*run.values()], length), strict=False))
                    break
                if sized is None and (kept or left < length // 4):
                    break
                if sized and not holds_answer(sized, planted, written=slot.written):
                    run[index] = sized
                    left -= sized.tokens
            kept |= run
            room -= size(run.values())
        return dict(sorted(kept.items()))

    def _clipped(
        self, evidence: dict[int, SizedExchange], slot: Slot, room: int
    ) -> dict[int, SizedExchange]:
        """Evidence that is too long is clipped round its answers, if those survive."""
        if size(evidence.values()) <= room:
            return evidence
        answers = answers_of(slot.probes)
        fitted = {}
        for index, sized in evidence.items():
            held = [answer for answer in answers if sized.holds_any([answer])]
            share = room // len(evidence)
            cut = held and sized.tokens > share and clip(sized, share, self._tokenizer, held)
            fitted[index] = cut if cut and all(cut.holds_any([a]) for a in held) else sized
        return fitted


def _exchanges(slot: Slot, probes: Iterable[Probe]) -> tuple[list[Exchange], list[int]]:
    messages = slot.session.messages[: slot.cut.end if slot.cut else None]
    return exchanges_of(messages, [index for probe in probes for index in probe.evidence])


def _in_turn_order(exchanges: Iterable[Exchange]) -> tuple[Message, ...]:
    history: list[Message] = []
    for exchange in exchanges:
        history += bridge(history[-1] if history else None, exchange[0])
        history += exchange
    return (*history, *bridge(history[-1] if history else None, None))


def _split(
    own: Passage, passages: Sequence[Passage], evidence: set[SizedExchange], depth: float
) -> int:
    """How many passages go before the session to put its evidence at `depth`."""
    centre = _depths(own, {"": list(evidence)})[""] * size(own)
    offsets = list(accumulate(map(size, passages), initial=0))
    wanted = depth * (size(own) + offsets[-1]) - centre
    return min(range(len(offsets)), key=lambda index: abs(offsets[index] - wanted))


def _depths(
    parts: Sequence[SizedExchange], evidence: Mapping[str, list[SizedExchange]]
) -> dict[str, float]:
    ends = dict(zip(parts, accumulate(sized.tokens for sized in parts), strict=True))
    total = size(parts)
    return {
        name: sum(ends[sized] - sized.tokens / 2 for sized in found) / len(found) / total
        for name, found in evidence.items()
        if found
    }
