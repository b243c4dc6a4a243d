"""The `Target` for a team's own application, with its calls forwarded to a real model."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from context_rot.cases.model import Slot
from context_rot.config.model import Model
from context_rot.config.setup import Setup
from context_rot.core.golden import Session
from context_rot.core.hashing import digest
from context_rot.models.forwarding import route, unforwarded
from context_rot.targets.target import Conversation, Respond

if TYPE_CHECKING:
    from context_rot.targets.app.pool import InstancePool


@dataclass(eq=False)
class AppTarget:
    """Its `pool` must be started before it is used."""

    setup: Setup
    pool: "InstancePool"

    @property
    def model(self) -> Model:
        first = self.pool.first
        routed = route(self.setup.models, first.raw) if first else None
        return unforwarded(routed) if routed else self.setup.model

    @property
    def sources(self) -> Mapping[str, str]:
        return {}

    @property
    def digest(self) -> str:
        """As far as a first turn shows."""
        first = self.pool.first
        sent = (first.raw.model, self.pool.identity.of(first, set())) if first else None
        return digest([model.digest for model in self.setup.models], sent)

    @property
    def trims(self) -> bool:
        return True

    @property
    def fingerprint(self) -> str | None:
        return None

    def wording(self, session: Session) -> str:
        """Its instructions, so that no standing instruction clashes with them."""
        return "\n".join(self.pool.first.system) if self.pool.first else ""

    @asynccontextmanager
    async def open(self, slot: Slot, respond: Respond) -> AsyncIterator[Conversation]:
        from context_rot.targets.app.conversation import AppConversation

        async with self.pool.instance() as instance:
            yield AppConversation(self.setup, self.pool, instance, slot, respond)
