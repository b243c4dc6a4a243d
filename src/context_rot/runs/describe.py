"""Completes a suite's report with what differs between base and head."""

from collections.abc import Sequence
from dataclasses import replace
from posixpath import normpath

from context_rot.core.hashing import digest
from context_rot.gate.verdict import Evidence
from context_rot.project.model import LoadedSuite, Project
from context_rot.report.changes import size_change
from context_rot.report.model import Names, SuiteReport
from context_rot.report.summary.suite import Measured
from context_rot.report.summary.traffic import turns_past
from context_rot.runs.power import sessions_to_confirm_on
from context_rot.runs.request_changes import template_changes


def describe(suite: LoadedSuite, measured: Measured, evidence: Evidence) -> SuiteReport:
    report = measured.report(evidence, sessions_to_confirm_on(suite))
    base = suite.base or suite.base_setup
    reach = report.effective_context.head
    # If even the shortest length fails, only turns past it are known to be too long.
    limit = None if reach is None else reach or suite.settings.lengths[0]
    sized = [row for row in report.lengths if row.input_tokens.base and row.input_tokens.head]
    size = size_change(sized[-1].length, sized[-1].input_tokens) if sized else []
    same = evidence.basis == "same_requests"
    return replace(
        report,
        model=Names(base.model.label if base else None, suite.head.model.label),
        unchanged=same,
        request_changes=() if same else (*template_changes(measured.rows), *size),
        changed_files=_changed_files(suite),
        changed_settings=_changed_settings(suite),
        exposure=turns_past(suite.sessions, limit, suite.tokenizer) if limit else None,
        guessable_probes=suite.record.guessable if suite.record else (),
    )


def _changed_files(suite: LoadedSuite) -> tuple[str, ...]:
    if (before := suite.base or suite.record) is None:
        return ()
    head, base = suite.head.sources, before.sources
    folder = suite.settings.setup.prompt.folder or "."
    return tuple(normpath(f"{folder}/{name}") for name in head if head[name] != base.get(name))


def _changed_settings(suite: LoadedSuite) -> tuple[str, ...]:
    if suite.base_setup is None:
        return ()
    base, head = suite.base_setup.written, suite.settings.setup.written
    return tuple(key for key in sorted({*base, *head}) if base.get(key) != head.get(key))


def setup_digest(project: Project, requests: Sequence[str] = ()) -> str:
    digests = {suite.settings.name: suite.head.digest for suite in project.suites}
    digests |= {suite.settings.name: suite.digest for suite in project.unchanged}
    return digest(digests, requests)
