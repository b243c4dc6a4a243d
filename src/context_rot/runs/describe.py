"""A suite's report, completed with what is known of its setups."""

from collections.abc import Sequence
from dataclasses import replace
from posixpath import normpath

from context_rot.core.hashing import digest
from context_rot.report.model import Names, SuiteReport
from context_rot.runs.project import Project, Trial
from context_rot.summary.exposure import exposure
from context_rot.summary.suite import Measured
from context_rot.verdict.findings import Finding


def describe(
    trial: Trial, measured: Measured, findings: Sequence[Finding] = (), failed: bool = False
) -> SuiteReport:
    report = measured.report(findings, failed)
    reach = report.effective_context.head
    # Below the ladder, only turns past its first step are known to be too long.
    limit = None if reach is None else reach or trial.suite.lengths[0]
    return replace(
        report,
        model=Names(trial.base_setup.model.label if trial.base_setup else None, report.model.head),
        unchanged=all(row.base and row.base.key == row.head.key for row in measured.rows),
        changed_files=_changed_files(trial),
        changed_settings=_changed_settings(trial),
        exposure=exposure(trial.sessions, limit, trial.head.tokenizer) if limit else None,
        guessable_probes=trial.record.guessable if trial.record else (),
    )


def _changed_files(trial: Trial) -> tuple[str, ...]:
    if trial.record is None:
        return ()
    head = trial.head.sources
    base = trial.base.sources if trial.base else trial.record.sources
    folder = trial.suite.setup.prompt.folder or "."
    return tuple(normpath(f"{folder}/{name}") for name in head if head[name] != base.get(name))


def _changed_settings(trial: Trial) -> tuple[str, ...]:
    if trial.base_setup is None:
        return ()
    base, head = trial.base_setup.written, trial.suite.setup.written
    return tuple(key for key in sorted({*base, *head}) if base.get(key) != head.get(key))


def setup_digest(project: Project, requests: Sequence[str] = ()) -> str:
    return digest({trial.suite.name: trial.head.digest for trial in project.trials}, requests)
