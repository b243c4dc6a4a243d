"""One side's application, running in as many instances as the conversations need."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from context_rot.core.tokens import Tokenizer
from context_rot.inspection.script import FactFinder, Step
from context_rot.inspection.text import masked, split_sentences
from context_rot.targets.app.call_kinds import CallKind, CallKinds
from context_rot.targets.app.checkout import Checkout
from context_rot.targets.app.gateway.wire import Received
from context_rot.targets.app.identity import RequestIdentity
from context_rot.targets.app.instance import AppInstance, UserSession, open_instance
from context_rot.targets.app.script_writer import NEUTRAL_REPLY
from context_rot.targets.app.turns import Player
from context_rot.targets.app.warm_up import TURNS, warm_up

MOST_INSTANCES = 4
"""Each is a process of the application's."""


class InstancePool:
    """Nothing runs until `start`."""

    checkout: Checkout
    kinds: CallKinds
    identity: RequestIdentity
    quiet: float

    def __init__(self, tokenizer: Tokenizer, vars: Mapping[str, Any]) -> None:
        self.tokenizer = tokenizer
        self.vars = vars
        """For warm-up."""
        self.first: Received | None = None
        """The main request of a first turn, once started."""
        self.forwarded: set[CallKind] = set()
        """The side calls whose output was seen to reach the model."""
        self.searching: set[CallKind] = set()
        """Those whose output was seen to be embedded, as a rewritten query is."""
        self.code_changed = False
        """The change under test edits more than prose."""
        self._sentences: set[str] = set()
        self._idle: list[AppInstance] = []
        self._stacks: dict[AppInstance, AsyncExitStack] = {}
        self._room = asyncio.Semaphore(MOST_INSTANCES)

    async def start(
        self, checkout: Checkout, resources: AsyncExitStack, instances: int = 1
    ) -> None:
        """Warms the application up. Its processes end with `resources`."""
        self.checkout, self.kinds = checkout, CallKinds(checkout.app, self._sentences)
        resources.push_async_callback(self._close)
        self.know(*TURNS, NEUTRAL_REPLY)
        async with self.instance() as instance:
            self.quiet = (await warm_up(instance, self.kinds, self.vars)).quiet
            player = Player(instance, self.kinds, FactFinder(()), self.quiet)
            step = Step(1, 0, TURNS[0], NEUTRAL_REPLY)
            one, two = [(await player.play(UserSession(vars=self.vars), step)).main for _ in "12"]
            if one is None or two is None:
                raise instance.error("The application made no main call on a session's first turn.")
        self.identity = RequestIdentity(one.messages, two.messages)
        self._idle += [await self._open() for _ in range(min(instances, MOST_INSTANCES) - 1)]
        self.first = one

    def know(self, *texts: str) -> None:
        """Marks texts as the conversation's, so that calls are told apart by the rest."""
        self._sentences.update(masked(s) for text in texts for s in split_sentences(text))

    @asynccontextmanager
    async def instance(self) -> AsyncIterator[AppInstance]:
        """An instance for one conversation. One that has failed is not used again."""
        async with self._room:
            instance = self._idle.pop() if self._idle else await self._open()
            try:
                yield instance
            except BaseException:
                instance.broken = True
                raise
            finally:
                if instance.broken:
                    await self._stacks.pop(instance).aclose()
                else:
                    self._idle.append(instance)

    async def _open(self) -> AppInstance:
        stack = AsyncExitStack()
        instance = await stack.enter_async_context(open_instance(self.checkout, self.tokenizer))
        self._stacks[instance] = stack
        return instance

    async def _close(self) -> None:
        async with AsyncExitStack() as everything:
            while self._stacks:
                everything.push_async_exit(self._stacks.popitem()[1])
