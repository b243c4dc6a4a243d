"""`baseline`: measure head, and record it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from context_rot.baseline.format import dump_baseline
from context_rot.baseline.model import Record, StoredCase
from context_rot.cases.model import BLIND
from context_rot.core.errors import MeasureError
from context_rot.files.text import write_text
from context_rot.report.model import Report, SuiteReport
from context_rot.runs.bench import Job, jobs_for
from context_rot.runs.describe import describe, setup_digest
from context_rot.runs.lab import Lab
from context_rot.runs.looks import first_jobs
from context_rot.runs.options import Options
from context_rot.runs.project import Project, Trial, load_project
from context_rot.runs.tasks import run
from context_rot.summary.probes import name_probes
from context_rot.summary.results import Result, match_up
from context_rot.summary.suite import Measured


def record_baseline(options: Options) -> Report:
    """Unless every suite is measured, raises `MeasureError` and leaves the old baseline alone."""
    return run(_record(load_project(replace(options, base=None), recording=True)))


def recording_jobs(project: Project) -> list[Job]:
    blind = (jobs_for(trial, trial.head, trial.design.blind) for trial in project.trials)
    return first_jobs(project) + [job for jobs in blind for job in jobs]


async def _record(project: Project) -> Report:
    jobs = recording_jobs(project)
    async with Lab(project) as lab:
        measured = await lab.first_look("Recording", jobs)
    suites, records = {}, {}
    for trial in project.trials:
        name = trial.suite.name
        own = (found for job, found in zip(jobs, measured, strict=True) if job.trial is trial)
        results = sorted((r for found in own for r in found), key=lambda r: r.case.length)
        suites[name] = _describe(project, trial, results)
        records[name] = Record(
            summary=_summary(suites[name]),
            tokenizer=trial.head.tokenizer.name,
            setup_digest=trial.head.digest,
            settings=trial.suite.setup.written,
            sources=trial.head.sources,
            guessable=suites[name].guessable_probes,
            cases={r.case.id: StoredCase(r.key, r.reply) for r in results if not r.outcome.error},
            asides=lab.bench.asides.get(name, {}),
        )
    write_text(project.tree.locate(project.config.baseline), dump_baseline(records))
    return Report(
        "pass",
        project.config.path,
        (f"Recorded `{project.config.baseline}`. Commit it.",),
        recorded=project.config.baseline,
        spend=lab.spend_report(),
        warnings=tuple(project.warnings),
        setup_digest=setup_digest(project),
        suites=suites,
    )


def _describe(project: Project, trial: Trial, results: Sequence[Result]) -> SuiteReport:
    rows = match_up((), (result for result in results if result.case.length != BLIND))
    measured = Measured(trial.suite, rows, project.config.effective_at)
    if measured.failure:
        raise MeasureError(f"No baseline was written. {trial.suite.name}: {measured.failure}")
    blind = [result for result in results if result.case.length == BLIND]
    return replace(
        describe(trial, measured), changed_files=(), guessable_probes=name_probes(blind, True)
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
