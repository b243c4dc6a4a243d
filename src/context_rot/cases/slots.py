"""Which sessions are asked which probes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle

from context_rot.cases.model import Slot
from context_rot.cases.probing import ProbeSelector
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import digest, ranked

PROBES_PER_CONTEXT = 5

# A session and the written probes that share a context; with none, they are generated.
_Group = tuple[Session, tuple[Probe, ...]]


def first_slots(
    sessions: Sequence[Session], samples: int, prober: ProbeSelector, seed: int
) -> list[Slot]:
    """Every written probe, then generated ones, then further placements, until `samples` is met."""
    written = [(session, probes) for session in sessions for probes in _share(session.probes)]
    groups: list[_Group] = [
        *ranked(written, str(seed), _identify),
        *ranked(((session, ()) for session in _bare(sessions)), str(seed), _identify),
    ]
    slots: list[Slot] = []
    cases = 0
    for index, (session, probes) in enumerate(cycle(groups)):
        if cases >= samples and index >= len(written):
            break
        lap = index // len(groups)
        own_seed = digest(_identify((session, probes)), seed, lap)
        if probes and lap:
            slots.append(_placed_again(slots[index % len(groups)], own_seed))
        elif probes:
            slots.append(prober.written(session, probes, own_seed))
        else:
            wanted = min(samples - cases, PROBES_PER_CONTEXT)
            slots.append(prober.generated(session, own_seed, wanted, visit=lap))
        cases += len(slots[-1].probes)
    return slots


def new_slots(
    first: Sequence[Slot], sessions: Sequence[Session], prober: ProbeSelector, seed: str
) -> Iterator[Slot]:
    """Endless slots with the same share of written probes as `first`, newly placed.

    Generated probes get new facts, and the sessions that have been used least.
    """
    visits = Counter(slot.session.key for slot in first)
    for slot, session, own_seed in new_draws(first, sessions, seed):
        if slot.written:
            yield _placed_again(slot, own_seed)
        else:
            yield prober.generated(session, own_seed, PROBES_PER_CONTEXT, visits[session.key])
            visits[session.key] += 1


def new_draws(
    first: Sequence[Slot], sessions: Sequence[Session], seed: str
) -> Iterator[tuple[Slot, Session, str]]:
    """For each of `new_slots`: the slot of `first` that it follows, its session and its seed."""
    visits = Counter(slot.session.key for slot in first)
    shuffled = ranked(_bare(sessions), seed, lambda session: session.key)
    bare = cycle(sorted(shuffled, key=lambda session: visits[session.key]))
    for lap in count():
        for slot in ranked(first, f"{seed}:{lap}", lambda slot: slot.seed):
            yield slot, slot.session if slot.written else next(bare), digest(seed, lap, slot.seed)


def with_new_filler(slot: Slot, seed: str) -> Slot:
    return replace(slot, filler_seed=digest(slot.filler_seed, seed), again=True)


def _placed_again(slot: Slot, seed: str) -> Slot:
    return replace(slot, seed=seed, filler_seed=seed, again=True)


def _bare(sessions: Sequence[Session]) -> list[Session]:
    return list({session.key: session for session in sessions if not session.probes}.values())


def _identify(group: _Group) -> str:
    return ":".join([group[0].key, *(probe.id for probe in group[1])])


def _share(probes: tuple[Probe, ...]) -> list[tuple[Probe, ...]]:
    contexts = max(1, round(len(probes) / PROBES_PER_CONTEXT)) if probes else 0
    return [probes[start::contexts] for start in range(contexts)]
