"""After a block on an application, runs the base with parts of the change to find the cause."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from context_rot.core.errors import InputError
from context_rot.files.git import GitError, GitTree
from context_rot.gate.cause import BisectionResult, Harmful, OutOfCallsError, narrow
from context_rot.inspection.findings import RequestFinding
from context_rot.inspection.observation import Observation
from context_rot.project.app_parts import AppChange, at_first_statement
from context_rot.project.apps import LoadedApp
from context_rot.project.model import Project
from context_rot.report.cause import describe_cause
from context_rot.report.model import Cause
from context_rot.runs.app_results import app_results
from context_rot.runs.apps import Observed, key_names
from context_rot.runs.options import Options
from context_rot.targets.app.checkout import Checkout, open_checkout
from context_rot.targets.app.command import ApplicationError
from context_rot.targets.app.target import AppTarget
from context_rot.targets.parts import Part

if TYPE_CHECKING:
    from context_rot.targets.app.request_check import Until

MOST_TRIALS = 20
_MOST_SECONDS = 300
"""No trial starts later than this."""
_MOST_BLAMED = 100
CANNOT_RUN = (ApplicationError, GitError, InputError, OSError)
"""Some parts do not run without others, as a call does not without its function."""


class AppSearch:
    """The search for one suite. `app_search` gives one."""

    def __init__(
        self, options: Options, project: Project, suite: LoadedApp, change: AppChange
    ) -> None:
        self._options, self._project, self._suite, self._change = options, project, suite, change
        self._deadline = time.monotonic() + _MOST_SECONDS
        self._open = AsyncExitStack()
        self._target: tuple[Sequence[Part], AppTarget] | None = None
        self.trials = 0

    async def cause(self, harmful: Harmful[Part]) -> Cause | None:
        """Narrows the change to files, then to commits, hunks and lines within those."""
        change = self._change
        files = [*self._settings(), *change.files()]
        if not files:
            return None
        stages = [await narrow(files, harmful)]
        parts = [edit for file in stages[0].parts for edit in change.edits(file)]
        total = len(files) - len(stages[0].parts) + len(parts)
        commits = change.commits([at_first_statement(part) for part in parts[:_MOST_BLAMED]])
        by_commit: dict[str, list[Part]] = {}
        for part in parts:
            by_commit.setdefault(commits.get(at_first_statement(part), ""), []).append(part)
        # Files that need each other are likeliest to run apart in the groups that were committed.
        if len(stages[0].parts) > 1 and len(by_commit) > 1:
            groups = await narrow(list(by_commit.values()), lambda some: harmful(_joined(some)))
            parts = _joined(groups.parts)
            stages.append(BisectionResult(parts, groups.finished, groups.others_too))
        last = await narrow(parts, harmful)
        stages.append(last)
        lines = [line for part in last.parts for line in change.lines(part)]
        if len(lines) > len(last.parts):
            finer = await narrow(lines, harmful)
            if len(finer.parts) <= len(last.parts):
                total += len(lines) - len(last.parts)
                commits |= change.commits(finer.parts)
                stages.append(last := finer)
        found = BisectionResult(
            [at_first_statement(part) for part in last.parts],
            last.finished,
            any(stage.others_too for stage in stages),
        )
        commit, *others = {commits.get(part) for part in found.parts}
        return describe_cause(found, total, None if others else commit)

    def _settings(self) -> list[Part]:
        suite = self._suite
        assert suite.base
        base = suite.base.setup
        same = replace(suite.base.app, where=suite.app.where) == suite.app and (
            base is None
            or (base.vars, base.models) == (suite.settings.setup.vars, suite.settings.setup.models)
        )
        return [] if same else [Part("app", suite.settings.where)]

    async def checkout(self, parts: Sequence[Part]) -> Checkout:
        """The base with these parts, set up as the base is. It lasts until the next is opened."""
        await self.close()
        if self.trials >= MOST_TRIALS or time.monotonic() > self._deadline:
            raise OutOfCallsError
        self.trials += 1
        suite, project = self._suite, self._project
        assert suite.base
        if suite.app.setup or suite.base.app.setup:
            await project.resources.aclose()  # what `setup` left running may hold a port
        root = self._open.enter_context(self._change.checked_out(parts))
        app = suite.app if _has_settings(parts) else suite.base.app
        opening = open_checkout(app, root, self._options.env, key_names(project), project.tree.root)
        return await self._open.enter_async_context(opening)

    async def target(self, parts: Sequence[Part]) -> AppTarget:
        """As `checkout`, started for a real model."""
        from context_rot.targets.app.pool import InstancePool

        if self._target is None or self._target[0] != parts:
            suite = self._suite
            assert suite.base
            checkout = await self.checkout(parts)
            pool = InstancePool(suite.check.tokenizer, suite.check.scripts[0].vars)
            await pool.start(checkout, self._open)
            setup = None if _has_settings(parts) else suite.base.setup
            setup = setup if setup and setup.models else suite.settings.setup
            self._target = parts, AppTarget(replace(setup, app=checkout.app), pool)
        return self._target[1]

    async def close(self) -> None:
        self._target = None
        await self._open.aclose()


@asynccontextmanager
async def app_search(
    options: Options, project: Project, suite: LoadedApp
) -> AsyncIterator[AppSearch | None]:
    """`None` unless the base is a commit that can be run."""
    if not (suite.base and isinstance(suite.base.tree, GitTree)):
        yield None
        return
    config = project.config
    change = AppChange(suite.base.tree, project.tree, [config.path, config.baseline])
    search = AppSearch(options, project, suite, change)
    try:
        yield search
    finally:
        await search.close()
    if search.trials and suite.app.setup:
        # `setup` may install into an environment that both sides share, which head must have last.
        with suppress(ApplicationError):
            async with open_checkout(suite.app, project.tree.root, options.env, key_names(project)):
                pass


async def find_request_cause(
    options: Options,
    project: Project,
    suite: LoadedApp,
    base: Observation,
    faults: Sequence[RequestFinding],
) -> Cause | None:
    """`faults` are the new ones. The replays call no model, and each ends where head's showed."""
    fault = min(faults, key=_shows_late)
    known: dict[frozenset[Part], bool] = {}

    async def shows_fault(search: AppSearch, parts: Sequence[Part]) -> bool:
        if not search.trials:
            options.watcher.stage("Regressed. Looking for the cause", MOST_TRIALS)
        try:
            checkout = await search.checkout(parts)
            seen = await suite.check.observe(checkout, lambda *_: None, _past(fault))
        except CANNOT_RUN:
            return False
        options.watcher.advance()
        _, report = app_results(suite, Observed(seen, base=base), "")
        return any(_is_same(found, fault) for found in report.request_findings)

    async with app_search(options, project, suite) as search:
        if search is None:
            return None

        async def harmful(parts: Sequence[Part]) -> bool:
            if frozenset(parts) not in known:
                known[frozenset(parts)] = await shows_fault(search, parts)
            return known[frozenset(parts)]

        return await search.cause(harmful)


def _shows_late(fault: RequestFinding) -> bool:
    """Whether it shows only once the sessions are over. Such a fault often follows from another."""
    return fault.kind == "cost" or not fault.session.isdigit()


def _past(fault: RequestFinding) -> "Until":
    if _shows_late(fault):
        return lambda step: False
    if fault.kind in ("fact_lost", "system_lost"):
        return lambda step: step.length > fault.length
    return lambda step: step.turn > fault.turn


def _is_same(found: RequestFinding, fault: RequestFinding) -> bool:
    """Half of a change often crashes for want of the other half, which is another crash."""

    def error(crash: RequestFinding) -> str:
        return crash.message.partition(" Its log ends:")[0].partition(" Seen on ")[0]

    alike = (found.kind, found.status) == (fault.kind, "new")
    return alike and (
        fault.kind != "crash" or (found.turn, error(found)) == (fault.turn, error(fault))
    )


def _has_settings(parts: Sequence[Part]) -> bool:
    return any(part.kind == "app" for part in parts)


def _joined(groups: Sequence[Sequence[Part]]) -> list[Part]:
    return [part for group in groups for part in group]
