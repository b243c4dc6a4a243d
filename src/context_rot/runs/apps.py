"""Runs the request check of an `app` suite on head, and on the base where there is one."""

import re
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import TypeVar

from context_rot.core.tasks import in_thread, run, together
from context_rot.inspection.observation import Observation
from context_rot.project.apps import LoadedApp
from context_rot.project.model import Project
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.targets.app.checkout import Checkout, open_checkout
from context_rot.targets.app.command import ApplicationError

T = TypeVar("T")

_OTHER_CONVERSATIONS = (
    "The baseline was recorded with other sessions, lengths or tools. Run `context-rot baseline`,"
    " or pass `--base` with a commit."
)


@dataclass(frozen=True)
class Observed:
    """Both sides of one suite."""

    head: Observation | None
    failure: ApplicationError | None = None
    """Why head could not be tested."""
    base: Observation | None = None
    base_problem: str | None = None


async def observe(options: Options, project: Project, suite: LoadedApp) -> Observed:
    watcher, check = options.watcher, suite.check
    label, sides = f"Playing turns through {suite.name}", 2 if suite.base else 1
    # Counting the turns writes the scripts, which can wait until the application is starting.
    begin = cache(lambda: watcher.stage(label, check.turns * sides))
    reporting = threading.Lock()

    def play(checkout: Checkout) -> Awaitable[Observation]:
        played = count(1)

        def advance(place: object, turn: object) -> None:
            with reporting:
                begin()
                if next(played) <= check.turns:
                    watcher.advance()

        # An application that we wake may take our core, and must not hold up the other side.
        return in_thread(check.observe(checkout, advance))

    base, head = await on_both_sides(options, project, suite, play)
    _keep_what_runs(project, suite, base, head)
    if isinstance(head, ApplicationError):
        return Observed(None, head)
    if isinstance(base, Observation):
        return Observed(head, base=base)
    problem = suite.base_problem
    if base and suite.base and not suite.base.is_new:
        problem = base.brief
    # Nothing shows that a record is of the base commit, which may be many changes later.
    stored = suite.record.observed if suite.record and not project.base_tree else None
    if stored and stored.script == head.script:
        return Observed(head, base=stored)
    return Observed(head, base_problem=problem or (_OTHER_CONVERSATIONS if stored else None))


@asynccontextmanager
async def running(runner: Runner) -> AsyncIterator[None]:
    """Enters the runner and starts the applications that have a `model`, with no request check."""
    project = runner.project

    async def nothing(checkout: Checkout) -> None: ...

    async with runner:
        for suite in project.apps:
            if suite.pools:
                base, head = await on_both_sides(runner.options, project, suite, nothing)
                if head:
                    raise head
                _keep_what_runs(project, suite, base, head)
        yield


def run_started(runner: Runner, work: Callable[[Runner], Awaitable[T]]) -> T:
    """Runs `work` inside `running`, for a caller that has no event loop."""

    async def job() -> T:
        async with running(runner):
            return await work(runner)

    return run(job())


def _keep_what_runs(project: Project, app: LoadedApp, base: object, head: object) -> None:
    """Takes from the runner's suites each side that did not start."""
    kept = []
    for suite in project.suites:
        if suite.settings.name != app.name:
            kept.append(suite)
        elif isinstance(head, ApplicationError):
            continue
        elif not isinstance(base, ApplicationError):
            kept.append(suite)
        elif app.base and app.base.is_new:
            kept.append(replace(suite, base=None, base_setup=None))
        else:
            kept.append(suite.without_base(base.brief))
    project.suites = kept


async def on_both_sides(
    options: Options, project: Project, suite: LoadedApp, work: Callable[[Checkout], Awaitable[T]]
) -> tuple[T | ApplicationError | None, T | ApplicationError]:
    """What `work` gives on the base, if it can be run, and on head.

    With a `model`, each side is then left running for the runner.
    """

    async def attempt(opening: AbstractAsyncContextManager[Checkout]) -> T | ApplicationError:
        try:
            async with AsyncExitStack() as own:
                holder = project.resources if suite.pools else own
                checkout = await holder.enter_async_context(opening)
                result = await work(checkout)
                if pool := suite.pools.get(checkout.side):
                    # Head's `setup` may replace the base's libraries, so its processes start now.
                    early = checkout.side == "base" and checkout.app.setup
                    await pool.start(checkout, holder, project.config.concurrency if early else 1)
                return result
        except ApplicationError as error:
            return error

    head = head_checkout(options, project, suite)
    if suite.base is None:
        return None, await attempt(head)
    root, app = suite.base.tree.folder(), suite.base.app
    if not (root / app.folder).is_dir():
        return ApplicationError(f"The base has no folder `{app.folder}`."), await attempt(head)
    base = open_checkout(app, root, options.env, key_names(project), project.tree.root)
    if app.setup:
        # `setup` may install into an environment that both share, which head must have last.
        return await attempt(base), await attempt(head)
    on_base, on_head = await together([attempt(base), attempt(head)])
    return on_base, on_head


def head_checkout(
    options: Options, project: Project, suite: LoadedApp
) -> AbstractAsyncContextManager[Checkout]:
    if (pool := suite.pools.get("head")) and pool.first:
        return nullcontext(pool.checkout)
    if suite.app.setup:
        options.watcher.note(f"Running the `setup` of {suite.name} first, which may take minutes.")
    return open_checkout(suite.app, project.tree.root, options.env, key_names(project))


def key_names(project: Project) -> set[str]:
    """The variables that the config's models take a key or a header from."""
    models = [*project.config.models, *filter(None, [project.config.model])]
    headers = (value for model in models for value in model.headers.values())
    named = {name for value in headers for name in re.findall(r"\$\{(\w+)\}", value)}
    return named | {model.api_key_env for model in models if model.api_key_env}
