"""Slots, contexts and cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from context_rot.core.chat import Exchange, Message, digest_messages
from context_rot.core.golden import Plant, Probe, Session
from context_rot.core.hashing import digest
from context_rot.core.units import BLIND, FOCUSED, format_tokens

Band = Literal["start", "middle", "end"]
BANDS: tuple[Band, ...] = ("start", "middle", "end")


@dataclass(frozen=True)
class Cut:
    """Where a session stops for a mined probe."""

    end: int
    """Messages from this index on are left out."""
    rivals: str
    """A regular expression for values that would compete with the answer. No filler holds one."""
    closing: Exchange = ()
    """The turn that the probe replies to. It ends the history."""


@dataclass(frozen=True)
class Slot:
    """A session and the probes that share its history, at any length."""

    session: Session
    probes: tuple[Probe, ...]
    seed: str
    """Places the evidence."""
    filler_seed: str
    again: bool = False
    """Its written probes were placed before, so this history must differ from that one."""
    instruction: Plant | None = None
    """The standing instruction, which the probes' `rules` check."""
    cut: Cut | None = None
    """Set when one of the probes is mined."""

    @property
    def written(self) -> bool:
        """Whether the team wrote its probes. Written and generated ones never share a history."""
        return bool(self.session.probes)


@dataclass(frozen=True, eq=False)
class Context:
    slot: Slot
    length: int
    history: tuple[Message, ...]
    tokens: int
    depths: Mapping[str, float]
    """By probe: where its evidence lies, from 0 at the start to 1 at the end."""
    foreign_tokens: int = 0
    """Of filler: other sessions and generated dialogue."""
    repeated_tokens: int = 0

    @cached_property
    def digest(self) -> str:
        return digest_messages(self.history)

    @cached_property
    def cases(self) -> tuple["Case", ...]:
        return tuple(Case(self, probe) for probe in self.slot.probes)


@dataclass(frozen=True, eq=False)
class Case:
    context: Context
    probe: Probe

    @property
    def length(self) -> int:
        return self.context.length

    @property
    def vars(self) -> dict[str, Any]:
        return {**self.context.slot.session.vars, **self.probe.vars}

    @cached_property
    def id(self) -> str:
        """Changes with anything that the model reads, and not with how the reply is graded."""
        session = self.context.slot.session.key  # it decides the tools
        asked = digest(session, self.context.digest, self.probe.question.digest, self.vars)
        place = {FOCUSED: "focused", BLIND: "blind"}.get(self.length) or format_tokens(self.length)
        return f"{place}/{self.probe.id}-{asked[:10]}"

    @property
    def band(self) -> Band | None:
        depth = self.context.depths.get(self.probe.id)
        return None if depth is None else BANDS[min(int(depth * 3), 2)]

    @property
    def probe_name(self) -> str:
        return f"{self.context.slot.session.name}: {self.probe.id}"
