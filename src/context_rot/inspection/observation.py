"""What the request check saw of one side. A baseline stores this, so it holds no request's text."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, InstanceOf

from context_rot.core.chat import Usage
from context_rot.inspection.changes import SentCall
from context_rot.inspection.findings import Kind, OutlineRow


@dataclass(frozen=True)
class Place:
    """A turn of the check."""

    session: str
    """A user's number, as `2`. `2.new5` is a later session of that user, and `2.429-1` one in
    which the first kind of side call got a 429."""
    turn: int
    length: int


@dataclass(frozen=True)
class Fault:
    """One sort of fault, where it was first seen."""

    kind: Kind
    subject: str
    """Tells faults of one kind apart, so that an old one cannot hide a new one."""
    place: Place
    message: str
    outline: tuple[OutlineRow, ...] = ()
    turns: int = 1
    """How many turns had it."""


@dataclass(frozen=True)
class Checkpoint:
    """Which facts reached the model in one session at one length. A fact is known by its turn."""

    place: Place
    """Of the first probe whose request lacks a fact, or else of the first probe."""
    present: tuple[int, ...]
    """In the first probe's request."""
    absent: tuple[int, ...]
    asked: tuple[int, ...]
    found: tuple[int, ...]
    """Of those asked for, the ones in the request that asked."""
    outline: tuple[OutlineRow, ...]
    new_session: bool = False

    @property
    def retrieves(self) -> bool:
        """Whether asking for a fact brought it back."""
        return not set(self.found).isdisjoint(self.absent)

    def kept(self, only_asked: bool) -> dict[int, bool]:
        asked = {turn: turn in self.found for turn in self.asked}
        if only_asked:
            return asked
        return {**dict.fromkeys(self.absent, False), **dict.fromkeys(self.present, True), **asked}


@dataclass(frozen=True)
class ModelUsage:
    """The sum of one model's calls on the way to one length. It is priced when it is compared."""

    length: int
    provider: str
    model: str
    calls: int
    usage: Usage


@dataclass(frozen=True)
class Observation:
    script: str
    """Identifies the conversations. Only observations of the same ones can be compared."""
    requests: str
    """Identifies the models, instructions and tools, and which facts each request held."""
    models: tuple[str, ...]
    """Those of the main calls."""
    turns: int
    turns_by_length: dict[int, int]
    """The recorded turns that were answered, which `usage` covers."""
    has_instructions: bool
    faults: tuple[Fault, ...]
    checkpoints: tuple[Checkpoint, ...]
    usage: tuple[ModelUsage, ...]
    untested_turns: int = 0
    """Turns whose recorded reply did not come back to the user."""
    first_untested: Place | None = None
    uncalled_tools: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unused_replies: tuple[str, ...] = ()
    """A sentence for each side call that looks like memory, and whose reply was never used."""
    has_idle_memory: bool = False
    """One of those says that it keeps memories, and its tool was never given a fact."""
    calls: Annotated[tuple[InstanceOf[SentCall], ...], Field(exclude=True)] = field(
        default=(), compare=False, repr=False
    )
    """A sample of each sort. They hold text, so a baseline leaves them out."""
