"""Which sessions are asked which probes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle

from context_rot.cases.canaries import make_canaries
from context_rot.cases.model import Slot
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import digest, ranked
from context_rot.core.settings import Canaries

PROBES_PER_CONTEXT = 5

# A session and the written probes that share a context; none means canaries.
_Group = tuple[Session, tuple[Probe, ...]]


def first_slots(
    sessions: Sequence[Session], samples: int, canaries: Canaries, seed: int
) -> list[Slot]:
    """Every written probe, then canaries, then further placements, until `samples` is met."""
    written = [(session, probes) for session in sessions for probes in _share(session.probes)]
    bare = {session.key: session for session in sessions if not session.probes}
    groups: list[_Group] = [
        *ranked(written, str(seed), _identify),
        *ranked(((session, ()) for session in bare.values()), str(seed), _identify),
    ]
    slots: list[Slot] = []
    cases = 0
    for index, group in enumerate(cycle(groups)):
        if cases >= samples and index >= len(written):
            break
        lap = index // len(groups)
        slots.append(_slot(group, canaries, digest(seed, lap), samples - cases, again=lap > 0))
        cases += len(slots[-1].probes)
    return slots


def fresh_slots(first: Sequence[Slot], canaries: Canaries, seed: str) -> Iterator[Slot]:
    """The first look's mix of sessions and probes without end, newly generated and placed."""
    for lap in count():
        for slot in ranked(first, f"{seed}:{lap}", lambda slot: slot.seed):
            written = slot.probes if slot.session.probes else ()
            lap_seed = digest(seed, lap, slot.seed)
            yield _slot((slot.session, written), canaries, lap_seed, PROBES_PER_CONTEXT, again=True)


def with_new_filler(slot: Slot, seed: str) -> Slot:
    return replace(slot, filler_seed=digest(slot.filler_seed, seed), again=True)


def _slot(group: _Group, canaries: Canaries, lap_seed: str, wanted: int, *, again: bool) -> Slot:
    session, written = group
    seed = digest(_identify(group), lap_seed)
    probes = written or make_canaries(session, canaries, seed, min(wanted, PROBES_PER_CONTEXT))
    return Slot(session, probes, seed, seed, again and bool(written))


def _identify(group: _Group) -> str:
    return ":".join([group[0].key, *(probe.id for probe in group[1])])


def _share(probes: tuple[Probe, ...]) -> list[tuple[Probe, ...]]:
    contexts = max(1, round(len(probes) / PROBES_PER_CONTEXT)) if probes else 0
    return [probes[start::contexts] for start in range(contexts)]
