"""A running copy of the application, with its own gateway, port and scratch folder.

Nothing in a request says which session it belongs to, so an instance plays one turn at a time.
"""

import asyncio
import socket
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from context_rot.config.app import App
from context_rot.core.chat import Reply
from context_rot.core.tokens import Tokenizer
from context_rot.targets.app.checkout import Checkout
from context_rot.targets.app.command import ApplicationError, Command
from context_rot.targets.app.driver import Driver, Result
from context_rot.targets.app.environment import fill
from context_rot.targets.app.forced_tools import only_formats_a_reply
from context_rot.targets.app.gateway.wire import Answer, HttpError, Received

if TYPE_CHECKING:
    from context_rot.targets.app.gateway.server import Gateway

_MOST_CALLS = 500
"""In one turn."""
_PARALLEL_SECONDS = 0.1
"""How long to wait for calls that were sent beside a refused one."""


@dataclass(frozen=True)
class UserSession:
    """A session of a user. Ids are new in every run, as a database may outlast one."""

    user: str = field(default_factory=lambda: str(uuid4()))
    vars: Mapping[str, Any] = field(default_factory=dict)
    session: str = field(default_factory=lambda: str(uuid4()))


class AppInstance:
    gateway: "Gateway"
    driver: Driver
    server: Command | None = None
    broken = False

    def __init__(self, app: App) -> None:
        self._timeout = app.timeout
        self._allowed = {tool.name for tool in app.tools}
        self._unlisted: set[str] = set()
        """The forced tools that were refused."""
        self._answer: Answer | None = None
        self._error: Exception | None = None
        self._calls = self._open = 0
        self.last_call = 0.0
        """When the latest call ended, by the event loop's clock."""

    async def say(
        self, user_session: UserSession, text: str, answer: Answer, quiet: float = 0
    ) -> Result:
        """Play a turn, and then wait until no call has come for `quiet` seconds."""
        self._answer, self._calls = answer, 0
        line = {"session": user_session.session, "user": user_session.user, "text": text}
        sent = {**line, "vars": user_session.vars} if user_session.vars else line
        result = await self.driver.say(sent, self._timeout, lambda: self._open > 0)
        if not result.fatal:
            await self.settle(quiet)
        if self._error:
            raise self._error
        if self._unlisted:
            await self.settle(_PARALLEL_SECONDS)
            raise ApplicationError(
                f"The application forces a call of `{'`, `'.join(sorted(self._unlisted))}`. Such a"
                " tool might really run. If that is safe, or it only shapes a reply, list it under"
                " `app.tools`. List the application's other classes for structured output too,"
                " since calls after this one were not seen."
            )
        if self._calls > _MOST_CALLS:
            cause = f"made over {_MOST_CALLS} model calls in one turn"
            return Result(failure=result.failure or "error", cause=cause)
        if result.failure and self.server and self.server.exited.done():
            code = self.server.exited.result()
            return Result(failure="exit", cause=f"exited with code {code}") if code else result
        return result

    async def settle(self, quiet: float) -> None:
        loop = asyncio.get_running_loop()
        start = loop.time()
        while self._open or loop.time() < start + self._timeout:
            left = max(start, self.last_call) + quiet - loop.time()
            if left <= 0 and not self._open:
                return
            await asyncio.sleep(max(left, 0.005))

    def error(self, sentence: str) -> ApplicationError:
        problems = "".join(f" {problem}" for problem in self.gateway.problems)
        return ApplicationError(sentence + problems, self.server, self.driver)

    async def answer(self, received: Received) -> Reply:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise HttpError(400, "context-rot: too many calls in one turn.")
        if self._answer is None:  # a health check as the server starts
            return Reply("OK")
        self._open += 1
        try:
            self._refuse_forced_action(received)
            reply = await self._answer(received)
        except HttpError:
            raise
        except Exception as error:
            # Ours, and not the application's: it must end the run, not pass for a crash.
            self._error = self._error or error
            raise HttpError(400, "context-rot: the run is stopping.") from error
        finally:
            self._open -= 1
            self.last_call = asyncio.get_running_loop().time()
        calls = tuple(replace(c, id=c.id or self.gateway.new_id("call_")) for c in reply.calls)
        return replace(reply, calls=calls)

    def _refuse_forced_action(self, received: Received) -> None:
        tool = received.format.tool
        forced = (offered for offered in received.tools if offered.name == tool)
        if tool and tool not in self._allowed and not all(map(only_formats_a_reply, forced)):
            self._unlisted.add(tool)
            raise HttpError(400, f"context-rot: `{tool}` is not listed under `app.tools`.")


@asynccontextmanager
async def open_instance(checkout: Checkout, tokenizer: Tokenizer) -> AsyncIterator[AppInstance]:
    from context_rot.targets.app.gateway.server import Gateway  # aiohttp is slow to import

    app = checkout.app
    instance = AppInstance(app)
    async with AsyncExitStack() as stack:
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="context-rot-", ignore_cleanup_errors=True)
        )
        instance.gateway = await stack.enter_async_context(Gateway(instance.answer, tokenizer))
        port = _free_port()
        values = {"scratch": scratch, "gateway": instance.gateway.url, "port": str(port)}
        values["side"] = checkout.side
        env = checkout.environment(values)
        if app.start:
            server = Command(fill(app.start, values), checkout.folder, env)
            instance.server = await stack.enter_async_context(server)
            await _wait_for(server, port, app.timeout)
        driver = Driver(fill(app.command, values), checkout.folder, env)
        instance.driver = await stack.enter_async_context(driver)
        yield instance


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


async def _wait_for(server: Command, port: int, seconds: float) -> None:
    """A command that exits with 0 may have left a server behind, so it is still waited for."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    while loop.time() < deadline:
        if server.exited.done() and (code := server.exited.result()):
            raise ApplicationError(f"`start` exited with code {code}.", server)
        for host in ("127.0.0.1", "::1"):
            with suppress(OSError):
                socket.create_connection((host, port), 1).close()
                return
        await asyncio.sleep(0.05)
    sentence = (
        f"`start` did not listen on its port within {seconds:g} s. Pass it `{{port}}`, or raise"
        " `timeout`."
    )
    raise ApplicationError(sentence, server)
