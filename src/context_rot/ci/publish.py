"""Telling everyone: the report's files, the comment, the log, the summary and the outputs."""

import os
from dataclasses import dataclass, replace

from context_rot.ci.acceptance import Seen, is_accepted, is_superseded, next_state
from context_rot.ci.api import ApiError
from context_rot.ci.comment import Sticky
from context_rot.ci.folders import Folders
from context_rot.ci.inputs import Inputs
from context_rot.ci.job import Change, Job
from context_rot.ci.runner import Runner, annotate_report, figure, outputs_of
from context_rot.ci.state import State
from context_rot.core.errors import ContextRotError, InputError, MeasureError, Where
from context_rot.report import (
    ACCEPT_LABEL,
    SUMMARY_LIMIT,
    markdown,
    print_report,
    wording,
    write_reports,
)
from context_rot.report.model import Report, SpendReport

_RELAYED = "This report comes from the pull request's own run, which its author can change."
_LABEL_IS_OLD = (
    f"The label `{ACCEPT_LABEL}` covers only the setup that it was added to, and is not on record "
    "for this one. To accept this one, remove the label and add it again."
)
_NOT_REMEMBERED = (
    "Until a comment records this acceptance, it holds for this run alone and in no merge queue."
)


@dataclass(frozen=True)
class _Review:
    """The pull request's side of things, read once and late, just before writing to it."""

    change: Change
    sticky: Sticky
    seen: Seen
    state: State


@dataclass(frozen=True)
class Publisher:
    inputs: Inputs
    folders: Folders
    runner: Runner
    job: Job
    change: Change | None

    def share(self, spend: SpendReport) -> int:
        """A shard has no verdict."""
        print(f"Shard {self.inputs['shard']} is cached. {wording.spend(spend)}")
        self.runner.set_outputs({"cost-usd": figure(spend.usd)})
        return 0

    def failure(self, error: ContextRotError, *, interrupted: bool = False) -> int:
        report = Report("error", self.folders.config_name, reasons=(self._scrub(str(error)),))
        review = self._review(report)
        if interrupted and review and review.seen.head != review.change.head:
            review = None  # A push cancelled it, and that push's own run is on its way.
        folder = ""
        try:
            folder = self._write(report)
        except InputError as unwritable:
            if str(unwritable) != str(error):
                self.runner.warn(str(unwritable))
        self._tell(report, review, folder)
        self.runner.annotate("error", report.reasons[0], self._place_of(error))
        return error.exit_code

    def report(self, report: Report) -> int:
        review = self._review(report)
        if review and is_accepted(review.change, review.state):
            report = report.accept()
        posted = self._tell(report, review, self._write(report))
        if self.inputs.mode == "comment":
            # The job that measured has already passed or failed. This one has only to post.
            return 0 if posted else MeasureError.exit_code
        code = report.exit_code(self.inputs.fail_on)
        annotate_report(self.runner, report, failed=code != 0)
        return code

    def _review(self, report: Report) -> _Review | None:
        if not self.change or self.inputs.mode in ("baseline", "replay"):
            return None
        sticky = Sticky(self.change, self.folders.config_name, self._warn)
        seen = sticky.look()
        state = next_state(self.job, self.change, seen, report.setup_digest)
        return _Review(self.change, sticky, seen, state)

    def _write(self, report: Report) -> str:
        if self.inputs.mode == "replay":
            return ""
        self.folders.refuse_escape(self.folders.report)
        if self.inputs.mode != "comment":
            write_reports(report, self.folders.report)
        return self.folders.shown(self.folders.report)

    def _tell(self, report: Report, review: _Review | None, folder: str) -> bool:
        """Returns false if a comment was due and could not be posted."""
        from rich.console import Console

        notes = self._notes(report, review)
        trouble = self._comment(report, review, notes) if review else ""
        if trouble:
            self._warn(trouble)
            notes.append(self._scrub(trouble))
        if report.verdict == "accepted" and (trouble or not self.inputs.comment):
            notes.append(_NOT_REMEMBERED)
        print_report(replace(report, warnings=(*report.warnings, *notes)), Console())
        self.runner.add_summary(self._markdown(report, SUMMARY_LIMIT, notes))
        self.runner.set_outputs({**outputs_of(report), "report-dir": folder})
        return not trouble

    def _notes(self, report: Report, review: _Review | None) -> list[str]:
        notes = []
        if review and report.verdict == "regressed" and review.seen.labelling:
            notes.append(_LABEL_IS_OLD)
        if self.job.relayed and self.inputs.mode == "comment":
            notes.append(_RELAYED)
        return notes

    def _comment(self, report: Report, review: _Review, notes: list[str]) -> str:
        """Returns why there is none, if there should have been."""
        change = review.change
        if not self.inputs.comment or change.queued:
            return ""
        if not change.thread:
            return "No comment was posted: the job has no `github-token` or GITLAB_TOKEN."
        if is_superseded(self.job, change, review.seen):
            print("The comment is left as it is: a newer run wrote it.")
            return ""
        try:
            review.sticky.post(
                change.thread, review.state, lambda room: self._markdown(report, room, notes)
            )
        except ApiError as error:
            remedy = change.thread.permission if error.refused else "Run the job again."
            if error.refused and self.job.keyless and not self.job.relayed:
                remedy = "A run for a fork or for Dependabot may only read."
            return f"No comment was posted: {error}. {remedy}"
        return ""

    def _markdown(self, report: Report, limit: int, notes: list[str]) -> str:
        commit = [f"For commit {self.change.head[:7]}."] if self.change and self.change.head else []
        return markdown(report, limit=limit, run_url=self.job.run_url, notes=notes + commit)

    def _place_of(self, error: ContextRotError) -> Where | None:
        """Not every error is in a file: some are in an input."""
        if isinstance(error, InputError) and os.path.isfile(self.folders.root / error.where.path):
            return error.where
        return None

    def _warn(self, message: str) -> None:
        self.runner.warn(self._scrub(message))

    def _scrub(self, text: str) -> str:
        """The runner masks secrets in its log, but not in a comment or a file."""
        for secret in self.job.secrets:
            if len(secret) >= 8:
                text = text.replace(secret, "***")
        return text
