"""What the user of each session will say, and when each canary is planted and probed. Pure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from context_rot.cases.canaries import Planter
from context_rot.cases.dialogue import dialogue
from context_rot.cases.facts import Facts
from context_rot.cases.fields import find_fields
from context_rot.cases.model import Slot
from context_rot.cases.probing import rejecting_each_other
from context_rot.config.settings import Suite
from context_rot.core.chat import Message
from context_rot.core.golden import Probe, Session
from context_rot.core.hashing import SeededRandom, digest, ranked
from context_rot.load.model import Workload

# The other kinds need words put in the assistant's mouth, or bear on adherence alone.
_USER_STATED = ("literal", "paraphrase", "distractor", "updated", "two_hop", "absent", "copy")
_USUAL_KINDS = ("literal", "distractor", "updated")
_MOST_CANARIES = 6


@dataclass(frozen=True)
class Turn:
    says: Message
    recorded: tuple[Message, ...]
    """What followed it in the log: a source of tool results, and of a forecast."""
    plants: tuple[Probe, ...] = ()
    """The canaries that it states a part of."""
    probe: Probe | None = None
    """Asked after it, on a branch."""


@dataclass(frozen=True)
class Script:
    number: int
    slot: Slot
    turns: tuple[Turn, ...]


def write_scripts(
    suite: Suite, sessions: Sequence[Session], workload: Workload, seed: int
) -> list[Script]:
    ordered = ranked(sessions, str(seed), lambda session: session.key)
    kinds = tuple(kind for kind in suite.canaries.kinds if kind in _USER_STATED)
    scripts = []
    for index in range(workload.sessions):
        session, own_seed = ordered[index % len(ordered)], digest("load", seed, index)
        dice = SeededRandom(own_seed)
        length = dice.between(*workload.turns)
        generated = (Turn(user, tuple(rest)) for user, *rest in dialogue(own_seed))
        turns = list(islice(chain(_recorded(session), generated), length))
        count = min(_MOST_CANARIES, math.ceil(length / workload.probe_every))
        facts = Facts.for_session(session, own_seed, find_fields(session.messages, session.tools))
        planter = Planter(facts, suite.canaries.distractors)
        probes = rejecting_each_other(planter.plant(kinds or _USUAL_KINDS, count))
        _add_probes(turns, _plant(turns, probes), workload.probe_every, dice)
        scripts.append(Script(index + 1, Slot(session, (), own_seed, own_seed), tuple(turns)))
    return scripts


def _recorded(session: Session) -> Iterator[Turn]:
    messages = session.messages
    starts = [index for index, message in enumerate(messages) if message.role == "user"]
    for start, end in zip(starts, [*starts[1:], len(messages)], strict=False):
        yield Turn(messages[start], messages[start + 1 : end])


def _plant(turns: list[Turn], probes: Sequence[Probe]) -> list[tuple[int, Probe]]:
    """Spread from the first turn on, a statement a turn. Returns where each canary is complete."""
    complete = []
    for number, probe in enumerate(probes):
        for offset, plant in enumerate(probe.plants):
            at = min(number * len(turns) // len(probes) + offset, len(turns) - 1)
            turn = turns[at]
            text = f"{turn.says.text}\n\n{plant.messages[0].text}".lstrip()
            says = replace(turn.says, text=text)
            turns[at] = replace(turn, says=says, plants=(*turn.plants, probe))
        complete.append((at, probe))
    return complete


def _add_probes(
    turns: list[Turn], complete: Sequence[tuple[int, Probe]], every: int, dice: SeededRandom
) -> None:
    """A session too short for its first probe gets one at its end."""
    for at in range(min(every, len(turns)) - 1, len(turns), every):
        earlier = [probe for done, probe in complete if done < at]
        if ready := earlier or [probe for done, probe in complete if done == at]:
            turns[at] = replace(turns[at], probe=dice.pick(ready))
