"""`baseline`: measure head, and record it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from context_rot.baseline.format import dump_baseline
from context_rot.baseline.model import CASES_VERSION, Record, StoredCase
from context_rot.commands.apps import record_app
from context_rot.core.chat import Reply
from context_rot.core.errors import MeasureError
from context_rot.core.tasks import run
from context_rot.core.units import BLIND
from context_rot.files.text import require_writable, write_text
from context_rot.gate.results import Result, match_up
from context_rot.gate.verdict import Evidence, decide
from context_rot.project.model import LoadedSuite, Project
from context_rot.project.variables import fixture_vars
from context_rot.report.model import Report, SuiteReport
from context_rot.report.summary.probes import name_probes
from context_rot.report.summary.suite import Measured
from context_rot.runs.app_results import with_request_check
from context_rot.runs.describe import describe, setup_digest
from context_rot.runs.job import Job, initial_jobs, jobs_for
from context_rot.runs.options import Options
from context_rot.runs.reference import next_reference, only_tests_changed, slides
from context_rot.runs.runner import Runner
from context_rot.runs.trend import next_trend
from context_rot.runs.untested import nothing_measured, unapplied_rules
from context_rot.runs.warnings import suite_warnings
from context_rot.runs.watched import watched_digests

_MEASUREMENT = Evidence(basis="measurement")


def record_baseline(options: Options, *, accept: bool = False) -> Report:
    """Measure head, and write the baseline.

    Unless every suite is measured, raises `MeasureError` and leaves the old baseline alone. A suite
    that has slid from its reference leaves it alone too. `accept` moves the reference.
    """
    return run(_record(Runner(options, options.load_project(recording=True)), accept))


def recording_jobs(project: Project) -> list[Job]:
    blind = (jobs_for(suite, suite.head, suite.design.blind) for suite in project.suites)
    return initial_jobs(project) + [job for jobs in blind for job in jobs]


async def _record(runner: Runner, accept: bool) -> Report:
    project = runner.project
    if not project.suites and not project.apps:
        nothing = decide(Evidence(untested=project.untested))
        gaps = tuple(project.untested)
        return Report(nothing.verdict, project.config.path, nothing.reasons, not_tested=gaps)
    file = project.tree.locate(project.config.baseline)
    require_writable(file)
    suites, records = {}, {}
    async with runner:
        for app in project.apps:
            records[app.name], suites[app.name] = await record_app(runner.options, project, app)
        jobs = recording_jobs(project)
        await runner.require_affordable(jobs, runner.caller.spend)
        measured = await runner.measure("Recording", jobs)
    evidence = [_MEASUREMENT]
    for suite in project.suites:
        name = suite.name
        own = (found for job, found in zip(jobs, measured, strict=True) if job.suite is suite)
        results = sorted((r for found in own for r in found), key=lambda r: r.case.length)
        report, observed = _describe(project, suite, results), records.get(name)
        if observed:
            _, report = with_request_check((_MEASUREMENT, report), (_MEASUREMENT, suites[name]))
        suites[name] = report
        record = _new_record(suite, report, results, runner.side_replies.get(name, {}))
        if observed:
            record = replace(record, settings=observed.settings, observed=observed.observed)
        else:
            record = replace(record, watched=watched_digests(project, suite))
        records[name] = record
    for name, report in suites.items():
        record = _carry_over(project, project.baseline.get(name), records[name], report, accept)
        slid = tuple(slides(report, record.reference, project.config.suites[name].budget))
        evidence.append(Evidence(project.label(name), "measurement", slid))
        records[name] = record
        suites[name] = replace(report, verdict=decide(evidence[-1]).verdict, findings=slid)
    decision = decide(*evidence)
    refused = decision.verdict == "regressed"
    if not refused:
        write_text(file, dump_baseline(records))
    return Report(
        decision.verdict,
        project.config.path,
        decision.reasons or (f"Recorded `{project.config.baseline}`. Commit it.",),
        recorded=None if refused else project.config.baseline,
        needs_acceptance=refused,
        spend=runner.spend_report(),
        warnings=tuple(project.warnings),
        setup_digest=setup_digest(project),
        suites=suites,
    )


def _new_record(
    suite: LoadedSuite, report: SuiteReport, results: Sequence[Result], others: Mapping[str, Reply]
) -> Record:
    """A suite's record. `others` are the replies to the cases' other calls, by key."""
    stored = {result.key for result in results if result.reply is others.get(result.key)}
    return Record(
        summary=_summary(report),
        tokenizer=suite.tokenizer.name,
        setup_digest=suite.head.digest,
        settings=suite.settings.setup.written,
        sources=suite.head.sources,
        guessable=report.guessable_probes,
        cases={r.case.id: StoredCase(r.key, r.reply) for r in results if not r.outcome.error},
        asides={key: reply for key, reply in others.items() if key not in stored},
        fixture_vars=fixture_vars(suite.sessions),
        cases_version=CASES_VERSION,
    )


def _carry_over(
    project: Project, before: Record | None, new: Record, report: SuiteReport, accept: bool
) -> Record:
    """`new`, with the reference and the trend that follow from the record before it."""
    old = before.reference if before and not accept else ()
    reference = next_reference(report, old, before is not None and only_tests_changed(before, new))
    new = _with_timings_of(before, new) if before else new
    return replace(new, reference=reference, trend=next_trend(project, before, new))


def _with_timings_of(before: Record, new: Record) -> Record:
    """A reply that came again word for word keeps its seconds, so that the file is the same."""
    known = before.replies

    def steady(key: str, reply: Reply) -> Reply:
        old = known.get(key)
        return replace(reply, seconds=old.seconds) if old == reply and old.seconds else reply

    cases = {name: replace(c, reply=steady(c.request, c.reply)) for name, c in new.cases.items()}
    return replace(new, cases=cases, asides={k: steady(k, r) for k, r in new.asides.items()})


def _describe(project: Project, suite: LoadedSuite, results: Sequence[Result]) -> SuiteReport:
    rows = match_up((), (result for result in results if result.case.length != BLIND))
    measured = Measured(suite.settings, rows, project.config.effective_at)
    if failure := measured.failure or nothing_measured(suite, measured):
        raise MeasureError(f"No baseline was written. {suite.name}: {failure}")
    for warning in (*suite_warnings(suite), *unapplied_rules(suite, rows)):
        project.warn(project.labelled(suite.name, warning))
    blind = [result for result in results if result.case.length == BLIND]
    return replace(
        describe(suite, measured, _MEASUREMENT),
        changed_files=(),
        guessable_probes=name_probes(blind, True),
    )


def _summary(suite: SuiteReport) -> dict[str, Any]:
    def rounded(value: float | None, digits: int = 3) -> float | None:
        return None if value is None else round(value, digits)

    return {
        "model": suite.model.head,
        "model_version": suite.model_version.head,
        "effective_context": suite.effective_context.head,
        "focused_recall": rounded(suite.focused_recall.head),
        "recall": rounded(suite.recall.head),
        "adherence": rounded(suite.adherence.head),
        "lengths": [
            {
                "length": row.length,
                "recall": rounded(row.recall.head),
                "adherence": rounded(row.adherence.head),
                "input_tokens": rounded(row.input_tokens.head, 0),
            }
            for row in suite.lengths
        ],
        "broken": list(suite.broken_probes),
    }
