"""What `check`, `baseline`, `plan` and `show` do with `app` suites."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from context_rot.baseline.model import CASES_VERSION, Record
from context_rot.core.chat import Request
from context_rot.core.errors import InputError, MeasureError
from context_rot.gate.verdict import Evidence
from context_rot.inspection.observation import Observation, Place
from context_rot.project.apps import LoadedApp
from context_rot.project.model import Project
from context_rot.report.model import SuiteReport
from context_rot.runs.app_cause import find_request_cause
from context_rot.runs.app_results import app_results, app_warnings
from context_rot.runs.apps import Observed, head_checkout, observe, on_both_sides
from context_rot.runs.options import Options
from context_rot.runs.reference import slide_warnings
from context_rot.targets.app.checkout import Checkout
from context_rot.targets.app.command import ApplicationError

if TYPE_CHECKING:
    from context_rot.targets.app.turns import PlayedTurn
    from context_rot.targets.app.warm_up import WarmUpCall


@dataclass(frozen=True)
class CheckedApp:
    name: str
    evidence: Evidence
    report: SuiteReport
    digest: str
    """Identifies what head sends, so that an acceptance covers no later change."""
    base: Observation | None = None
    """If the base was run."""


@dataclass(frozen=True)
class PlannedApp:
    sessions: int
    turns: int
    """On each side."""
    has_baseline: bool
    warm_up: tuple["WarmUpCall", ...]
    waits_for_calls: bool
    """Calls go on after the reply, so each turn waits for them."""


@dataclass(frozen=True)
class ShownCall:
    model: str
    main: bool
    request: Request


@dataclass(frozen=True)
class ShownTurn:
    id: str
    base: tuple[ShownCall, ...] | None
    head: tuple[ShownCall, ...] | None
    """`None` for a side that has no such turn."""


async def check_apps(options: Options, project: Project) -> list[CheckedApp]:
    checked = []
    for suite in project.apps:
        observed = await _observe(options, project, suite)
        evidence, report = app_results(suite, observed, project.label(suite.name))
        if report.verdict == "pass" and (record := _record_of_the_same_turns(suite)):
            for warning in slide_warnings(report, record, suite.settings.budget):
                project.warn(project.labelled(suite.name, warning))
        digest = observed.head.requests if observed.head else ""
        base = observed.base if observed.base and observed.base.calls else None
        checked.append(CheckedApp(suite.name, evidence, report, digest, base))
    return checked


def _record_of_the_same_turns(suite: LoadedApp) -> Record | None:
    observed = suite.record.observed if suite.record else None
    return suite.record if observed and observed.script == suite.check.digest else None


async def with_cause(options: Options, project: Project, checked: CheckedApp) -> CheckedApp:
    """The result, with the part of the change that causes its block if it has one."""
    faults = [found for found in checked.report.request_findings if found.status == "new"]
    if not (checked.base and faults):
        return checked
    suite = next(app for app in project.apps if app.name == checked.name)
    cause = await find_request_cause(options, project, suite, checked.base, faults)
    return replace(checked, report=replace(checked.report, cause=cause))


async def record_app(
    options: Options, project: Project, suite: LoadedApp
) -> tuple[Record, SuiteReport]:
    observed = await _observe(options, project, replace(suite, record=None))
    evidence, report = app_results(suite, observed, "", "measurement")
    if evidence.failure or observed.head is None:
        why = observed.failure or evidence.failure
        raise MeasureError(f"No baseline was written. {suite.name}: {why}")
    for gap in evidence.untested:
        project.warn(project.labelled(suite.name, gap.message))
    shares = [{"length": row.length, "retention": row.retention.head} for row in report.lengths]
    longest = report.lengths[-1].retention.head
    record = Record(
        summary={"model": report.model.head, "retention": longest, "lengths": shares},
        tokenizer=suite.check.tokenizer.name,
        setup_digest=observed.head.requests,
        # Not the rest of `app`, whose `env` may hold a secret.
        settings={"app": {"command": suite.app.command}},
        sources={},
        guessable=(),
        cases={},
        asides={},
        cases_version=CASES_VERSION,
        observed=observed.head,
    )
    return record, report


async def plan_app(options: Options, project: Project, suite: LoadedApp) -> PlannedApp:
    async with head_checkout(options, project, suite) as checkout:
        warmed = await suite.check.warm_up(checkout)
    sizes = (len(suite.check.scripts), suite.check.turns)
    return PlannedApp(*sizes, suite.record is not None, warmed.calls, warmed.quiet > 0)


class _TurnFoundError(Exception):
    """Ends the playing, with the turn that was looked for."""


async def show_turn(options: Options, project: Project, suite: LoadedApp, name: str) -> ShownTurn:
    """Find the requests that each side sends on one turn.

    `name` is `SUITE/SESSION/TURN`. No request is stored, so the turns are played again.
    """

    def stop_at_turn(place: Place, turn: "PlayedTurn") -> None:
        if name == f"{suite.name}/{place.session}/{place.turn}":
            calls = (c for c in turn.calls if not c.received.raw.embeds)
            shown = (
                ShownCall(c.received.raw.model, c.kind.main, c.received.request) for c in calls
            )
            raise _TurnFoundError(tuple(shown))

    async def find(checkout: Checkout) -> tuple[ShownCall, ...] | None:
        try:
            await suite.check.observe(checkout, stop_at_turn)
        except _TurnFoundError as found:
            calls: tuple[ShownCall, ...] = found.args[0]
            return calls
        return None

    base, head = await on_both_sides(options, project, suite, find)
    if isinstance(head, ApplicationError):
        raise head
    base = None if isinstance(base, ApplicationError) else base
    if base is None and head is None:
        remedy = f"Give a session and a turn from the report, such as `{suite.name}/1/5`."
        raise InputError(project.config.path, f"there is no turn `{name}`", remedy)
    return ShownTurn(name, base, head)


async def _observe(options: Options, project: Project, suite: LoadedApp) -> Observed:
    observed = await observe(options, project, suite)
    for warning in app_warnings(observed):
        project.warn(project.labelled(suite.name, warning))
    return observed
