"""`check`: measure, compare with the base, and reach a verdict."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from context_rot.commands.apps import CheckedApp, check_apps, with_cause
from context_rot.commands.replay import collect_shard_spend
from context_rot.core.errors import MeasureError, MissingKeyError
from context_rot.core.tasks import run
from context_rot.core.units import count_of
from context_rot.core.untested import Untested
from context_rot.gate.gate import Gate
from context_rot.gate.verdict import WORST_FIRST, Evidence, decide
from context_rot.project.loading import locate_config
from context_rot.project.model import Project
from context_rot.report.model import Report, SuiteReport
from context_rot.report.ranking import worst_findings
from context_rot.runs import drift, trend
from context_rot.runs.after_merge import warn_of_cap_after_merge
from context_rot.runs.app_results import with_request_check
from context_rot.runs.cause import find_cause
from context_rot.runs.confirm import Confirmation, confirm
from context_rot.runs.describe import describe, setup_digest
from context_rot.runs.evidence import gather
from context_rot.runs.initial import InitialResults, run_initial
from context_rot.runs.options import Options
from context_rot.runs.reference import slide_warnings
from context_rot.runs.runner import Runner
from context_rot.runs.unchanged import set_aside_unchanged, unchanged_report
from context_rot.runs.warnings import suite_warnings
from context_rot.runs.watched import watched_files


def check(options: Options) -> Report:
    """Measure both sides, and reach a verdict.

    Raises `InputError` for bad input and `MissingKeyError`; other failures are the verdict.
    """
    try:
        project = options.load_project(skip_unchanged=True)
    except MeasureError as error:
        return Report.stopped(locate_config(options.config)[1], error)
    return run(_check(options, project))


def check_or_error(options: Options) -> Report:
    """As `check`, but a missing key is an error too. It is for runs outside CI."""
    try:
        return check(options)
    except MissingKeyError as error:
        return Report.stopped(locate_config(options.config)[1], error)


async def _check(options: Options, project: Project) -> Report:
    async with Runner(options, project, spent=collect_shard_spend(options)) as runner:
        apps: list[CheckedApp] = []
        try:
            apps = await check_apps(options, project)
            await set_aside_unchanged(runner)
            report = await _report(runner, apps, *await confirm(runner, await run_initial(runner)))
            await warn_of_cap_after_merge(options, project)
        except MeasureError as error:
            if any(app.report.verdict == "regressed" for app in apps):
                # The request check needs no model, so its block stands.
                project.untested.append(Untested(f"The model's replies were not measured. {error}"))
                report = await _report(runner, apps, Gate({}), ())
            elif isinstance(error, MissingKeyError):
                raise
            else:
                report = Report.stopped(project.config.path, error, _same_setups(project))
    return replace(
        report,
        spend=runner.spend_report(),
        warnings=tuple(text for text in project.warnings if text not in report.reasons),
        changes=tuple(project.changes),
        setup_digest=report.setup_digest or setup_digest(project),
    )


def _same_setups(project: Project) -> bool:
    return project.uses_base_settings and all(
        not suite.base_setup
        or (suite.base and suite.base.digest == suite.head.digest and not suite.head.setup.app)
        for suite in project.suites
    )


async def _report(
    runner: Runner, apps: Sequence[CheckedApp], gate: Gate, confirmations: Sequence[Confirmation]
) -> Report:
    project = runner.project
    apps = [await with_cause(runner.options, project, app) for app in apps]
    explained = {app.name for app in apps if app.report.cause}
    found = list(_unchanged(project))
    found += [await _measured(runner, gate, one, explained) for one in confirmations]
    # A suite that also ran on the base's tests is shown with the worse of its two results.
    worst: dict[str, tuple[Evidence, SuiteReport]] = {}
    for name, evidence, suite in sorted(found, key=lambda f: WORST_FIRST.index(f[2].verdict)):
        worst.setdefault(name, (evidence, suite))
    for app in apps:
        checked = app.evidence, app.report
        worst[app.name] = (
            with_request_check(worst[app.name], checked) if app.name in worst else checked
        )
    shown = {name: worst[name] for name in project.config.suites if name in worst}
    parts = [evidence for evidence, _ in shown.values()]
    parts += [Evidence(untested=project.untested)] if project.untested else []
    decision, trends = decide(*parts), trend.trends(project)
    # Code may read what no snapshot holds, so only its requests identify it.
    initials = (one.initial for one in confirmations)
    hooked = (i for i in initials if i.suite.head.setup.runs_python or i.suite.head.setup.app)
    requests = [row.head.key for initial in hooked for row in initial.measured.rows]
    return Report(
        decision.verdict,
        project.config.path,
        decision.reasons,
        not_tested=tuple(dict.fromkeys(gap for part in parts for gap in part.untested)),
        setup_digest=setup_digest(project, requests + [app.digest for app in apps]),
        suites={n: replace(suite, trend=trends.get(n, ())) for n, (_, suite) in shown.items()},
    )


def _unchanged(project: Project) -> Iterator[tuple[str, Evidence, SuiteReport]]:
    for suite in project.unchanged:
        name = suite.settings.name
        watched = [] if suite.settings.setup.app else watched_files(project, suite.settings)
        untested = [*suite.untested, *watched]
        evidence = Evidence(project.label(name), "same_requests", untested=untested)
        yield name, evidence, unchanged_report(suite, evidence)


async def _measured(
    runner: Runner, gate: Gate, confirmation: Confirmation, explained: Set[str]
) -> tuple[str, Evidence, SuiteReport]:
    """One measured suite's name, evidence and report.

    `explained` are the suites whose cause the request check has found at no cost.
    """
    project, initial = runner.project, confirmation.initial
    suite = initial.suite
    label = project.label(suite.settings.name)
    if suite.base_tests:
        label = f"{label}, by the base's tests" if label else "By the base's tests"
    evidence, drifted = gather(label, confirmation, gate), None
    if not evidence.failure and not initial.measured.failure:
        new_pairs = gate.new_pairs(suite.name)
        drifted = drift.drift(initial, confirmation.rows, new_pairs, runner.options.refresh)
    watched = (
        []
        if suite.base_tests or suite.settings.setup.app
        else watched_files(project, suite.settings)
    )
    if evidence.basis == "same_requests":
        evidence = replace(evidence, drift=drifted, untested=[*evidence.untested, *watched])
    else:
        for file in watched:
            project.warn(file.message)
    report = replace(describe(suite, initial.measured, evidence), drift=drifted)
    blocking = [f for f in worst_findings(report) if f.status == "confirmed"]
    if blocking and suite.settings.name not in explained:
        report = replace(report, cause=await find_cause(runner, confirmation, blocking[0]))
    if suite.base_problem and not report.unchanged:
        report = replace(report, base_state="stored_only")
    elif initial.stale:
        report = replace(report, base_state="stale", since_recorded=drift.since_recorded(initial))
    told = {gap.message for gap in evidence.untested}
    for warning in () if suite.base_tests else _warnings(initial, report):
        if warning not in told:
            project.warn(f"{label}: {warning}" if label else warning)
    return suite.settings.name, evidence, report


def _warnings(initial: InitialResults, report: SuiteReport) -> Iterator[str]:
    suite, rows = initial.suite, initial.measured.rows
    if suite.base_problem and not report.unchanged:
        yield f"Why the base cannot be run: {suite.base_problem}"
    if suite.record and (new := sum(row.case.id not in suite.record.cases for row in rows)):
        fate = "ran on both sides" if suite.base else "are not compared"
        yield (
            f"The baseline lacks {new} of {count_of(len(rows), 'case')}, so those {fate}."
            " Run `context-rot baseline` to record them."
        )
    if suite.record and report.verdict == "pass" and 2 * new < len(rows):
        yield from slide_warnings(report, suite.record, suite.settings.budget)
    yield from suite_warnings(suite)
    overflows = sum(row.head.reply.stop == "overflow" for row in rows)
    if overflows and not any(finding.metric == "overflow" for finding in report.findings):
        yield f"The model rejected {count_of(overflows, 'request')} as too long; each is a miss."
