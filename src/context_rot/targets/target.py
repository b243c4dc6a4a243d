"""The interface between the runner and what it tests: a prompt template or an application.

An application's next request depends on the last reply, so a target does not return requests.
It calls `respond` for each one, and the caller chooses who answers: the model, the cache or an
estimate.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from context_rot.cases.model import Slot
from context_rot.config.model import Model
from context_rot.config.setup import Setup
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.golden import Probe


@dataclass(frozen=True)
class Call:
    """One request that a target makes to a model."""

    model: Model
    request: Request
    main: bool = True
    """Whether the user would see its reply. Any other is a side call, such as a summary."""
    placeholder: Reply | None = None
    """A reply in the form that an application needs, for a rehearsal to give it."""


Respond = Callable[[Call], Awaitable[Reply]]
Answered = tuple[Call, Reply]


@dataclass(frozen=True)
class Turn:
    """What a target did to answer one message from the user."""

    main: Call
    """The turn's first main call, even if a failed side call kept it from being made."""
    reply: Reply
    """The reply that the user gets, or the failure that prevented one."""
    calls: Sequence[Answered] = ()
    """Every call that was made, in order, with its reply."""
    added: Sequence[Message] = ()
    """The messages that joined the history."""


class Conversation(Protocol):
    """One user's conversation with a target."""

    async def replay(self, history: Sequence[Message]) -> Sequence[Answered]:
        """Add recorded turns to the history. Returns the side calls that this took."""

    async def ask(self, probes: Sequence[Probe]) -> list[Turn]:
        """Ask each probe about the history so far. No answer reaches a later probe."""

    async def say(self, message: Message, recorded: Sequence[Message]) -> Turn:
        """Add a turn with the model's own reply. `recorded` is what followed it in the log."""


class Target(Protocol):
    """One side of a suite: the base's setup or head's."""

    setup: Setup

    @property
    def model(self) -> Model:
        """The model that writes its replies."""

    @property
    def sources(self) -> Mapping[str, str]:
        """The files that it has read so far, by their path from the config."""

    @property
    def digest(self) -> str:
        """Identifies its settings and `sources`."""

    @property
    def trims(self) -> bool:
        """Whether a request may lack some of its history."""

    @property
    def fingerprint(self) -> str | None:
        """Equal for targets that send the same requests; `None` if only a run can tell."""

    def open(self, slot: Slot, respond: Respond) -> AbstractAsyncContextManager[Conversation]:
        """Start a conversation for the slot's session."""
