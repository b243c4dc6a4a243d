"""`check`: measure, compare with the base, and reach a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from context_rot.core.errors import CapReachedError, MeasureError, MissingKeyError
from context_rot.core.units import count_of
from context_rot.report.model import Report, SuiteReport, Verdict
from context_rot.runs import history
from context_rot.runs.advice import ladder_advice
from context_rot.runs.after_merge import warn_of_cap_after_merge
from context_rot.runs.bench import BaseFailedError
from context_rot.runs.confirm import Confirmation, confirm
from context_rot.runs.describe import describe, setup_digest
from context_rot.runs.lab import Lab
from context_rot.runs.looks import Look, take_first_look
from context_rot.runs.options import Options
from context_rot.runs.project import Project, load_project, locate_config
from context_rot.runs.replay import collect_shard_spend
from context_rot.runs.tasks import run
from context_rot.runs.trust import UntrustedError
from context_rot.verdict.gate import Gate

_WORST_FIRST: tuple[Verdict, ...] = ("regressed", "error", "inconclusive", "pass")
_REASONS = ("confirmed", "out_of_budget", "inconclusive")


def check(options: Options) -> Report:
    """Raises `InputError` for bad input and `MissingKeyError`; other failures are the verdict."""
    try:
        project = load_project(options)
    except MeasureError as error:
        verdict: Verdict = "skipped" if isinstance(error, UntrustedError) else "error"
        return Report(verdict, locate_config(options.config)[1], (str(error),))
    return run(_check(project))


def check_or_error(options: Options) -> Report:
    """As `check`, outside CI: there a missing key has no innocent explanation."""
    try:
        return check(options)
    except MissingKeyError as error:
        return Report("error", locate_config(options.config)[1], (str(error),))


async def _check(project: Project) -> Report:
    async with Lab(project, spent=collect_shard_spend(project)) as lab:
        try:
            report = await _judge(lab)
            await warn_of_cap_after_merge(project)
        except MissingKeyError:
            raise
        except MeasureError as error:
            report = Report(_unmeasured(project, error), project.config.path, (str(error),))
    return replace(
        report,
        spend=lab.spend_report(),
        warnings=tuple(project.warnings),
        changes=tuple(project.changes),
        setup_digest=report.setup_digest or setup_digest(project),
    )


def _unmeasured(project: Project, error: MeasureError) -> Verdict:
    """The base's cap, if too low, must not block the change that would raise it."""
    same = all(
        not t.base_setup or (t.base and t.base.digest == t.head.digest) for t in project.trials
    )
    harmless = isinstance(error, CapReachedError) and project.on_bases_terms and same
    return "inconclusive" if harmless else "error"


async def _judge(lab: Lab) -> Report:
    while True:
        try:
            looks = await take_first_look(lab)
            return _report(lab.project, looks, *await confirm(lab.bench, looks))
        except BaseFailedError as failed:
            # What was measured is remembered, so starting over costs nothing.
            failed.trial.lose_base(str(failed))


def _report(
    project: Project, looks: Sequence[Look], gate: Gate, confirmations: dict[str, Confirmation]
) -> Report:
    trends = history.trends(project)
    suites: dict[str, SuiteReport] = {}
    reasons: list[tuple[Verdict, str]] = [("inconclusive", doubt) for doubt in project.doubts]
    for look in looks:
        name = look.trial.suite.name
        prefix = f"{name}: " if len(project.config.suites) > 1 else ""
        suite, why = _suite(look, gate, confirmations.get(name), project.options.refresh)
        suites[name] = replace(suite, trend=trends.get(name, ()))
        reasons += ((suite.verdict, prefix + reason) for reason in why)
        for warning in _warnings(look, suite):
            project.warn(prefix + warning)
    reasons.sort(key=lambda reason: _WORST_FIRST.index(reason[0]))
    verdict = reasons[0][0] if reasons else "pass"
    # A hook may read what no snapshot holds, so only its requests show that it is still the same.
    hooked = (look for look in looks if look.trial.suite.setup.runs_python)
    return Report(
        verdict,
        project.config.path,
        tuple(text for _, text in reasons),
        setup_digest=setup_digest(
            project, [row.head.key for h in hooked for row in h.measured.rows]
        ),
        suites=suites,
    )


def _suite(
    look: Look, gate: Gate, confirmation: Confirmation | None, refreshed: bool
) -> tuple[SuiteReport, list[str]]:
    """The suite's report, and the reasons for its verdict: at least one, unless it passes."""
    trial, measured = look.trial, look.measured
    if confirmation is None:
        return describe(trial, measured), [measured.failure or ""]
    name, failure = trial.suite.name, confirmation.failure
    findings = gate.findings(name)
    if failure:  # an outage left these open, not the cap
        findings = [f for f in findings if f.status in ("confirmed", "warning", "cleared")]
    suite = replace(
        describe(trial, measured, findings, failed=bool(failure)),
        drift=history.drift(look, confirmation.rows, gate.fresh_pairs(name), refreshed),
        since_recorded=history.since_recorded(look),
    )
    reasons = [finding.message for finding in findings if finding.status in _REASONS]
    reasons += [failure] if failure else []
    if trial.base_problem:
        suite = replace(suite, base_state="stored_only")
        if 2 * len(look.stored) < len(measured.rows) and suite.verdict == "pass":
            reasons = ["The base cannot be run, and the baseline lacks most of today's cases."]
            suite = replace(suite, verdict="inconclusive")
    elif look.stale:
        suite = replace(suite, base_state="stale")
    return suite, reasons


def _warnings(look: Look, suite: SuiteReport) -> Iterator[str]:
    trial, rows = look.trial, look.measured.rows
    if trial.base_problem:
        yield f"Why the base cannot be run: {trial.base_problem}"
    if trial.record and (new := sum(row.case.id not in trial.record.cases for row in rows)):
        fate = "ran on both sides" if trial.base else "are not compared"
        yield (
            f"The baseline lacks {new} of {count_of(len(rows), 'case')}, so those {fate}."
            " Run `context-rot baseline` to record them."
        )
    yield from ladder_advice(trial)
    overflows = sum(row.head.reply.stop == "overflow" for row in rows)
    if overflows and not any(finding.metric == "overflow" for finding in suite.findings):
        yield f"The model rejected {count_of(overflows, 'request')} as too long; each is a miss."
    if look.measured.bar == 0:
        yield "No probe is answered even from its evidence alone, so recall can show no regression."
