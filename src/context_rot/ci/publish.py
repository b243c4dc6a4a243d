"""Publishes a report: its files, the comment, the log, the job summary and the outputs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from context_rot.ci import named_commit
from context_rot.ci.api import ApiError
from context_rot.ci.folders import Folders
from context_rot.ci.inputs import Inputs
from context_rot.ci.job import Change, Job
from context_rot.ci.review import Review
from context_rot.ci.step_output import StepOutput, annotate_report, format_number, outputs_of
from context_rot.core.errors import ContextRotError, InputError, MeasureError, Where
from context_rot.report import SUMMARY_LIMIT, markdown, print_report, wording, write_reports
from context_rot.report.headline import headline
from context_rot.report.model import Report, SpendReport

_RELAYED = "This report comes from the pull request's own run, which its author can change."
_ADVISORY = "This check is advisory: it reports, and never fails."
_DOWNLOAD = "`show` needs this run's replies: download the full report, and pass it as `--report`."
_FROM_NOW_ON = "Once this is merged, each pull request is compared with its base, baseline or not."
_RECORD_AFRESH = (
    "To take today's scores as the baseline, start the baseline workflow by hand with `refresh` "
    "and `accept`, or run `context-rot baseline --refresh --accept` and commit the file."
)
_ACCEPT_BY_HAND = "To record it here, start this job by hand with `accept`."


@dataclass(frozen=True)
class Publisher:
    inputs: Inputs
    folders: Folders
    output: StepOutput
    job: Job
    change: Change | None

    def replayed(self, spend: SpendReport) -> int:
        """Print what filling the cache cost. It has no verdict."""
        what = f"Shard {self.inputs['shard']}" if self.inputs["shard"] else "The initial run"
        print(f"{what} is cached. {wording.spend(spend)}")
        self.output.set_outputs({"cost-usd": format_number(spend.usd)})
        return 0

    def failure(self, error: ContextRotError, *, interrupted: bool = False) -> int:
        masked = MeasureError(self._mask_secrets(str(error)))
        report = Report.stopped(self.folders.config_name, masked)
        review = self._review(report)
        if interrupted and review and review.overtaken:
            review = None  # A push cancelled it, and that push's own run is on its way.
        problem = self._comment(review)
        folder = ""
        try:
            folder = self._write(report)
        except InputError as unwritable:
            if str(unwritable) != str(error):
                self.output.warn(str(unwritable))
        self._publish(report, review, problem, folder)
        self._answer_maintainer(report, review, failed=True)
        level = "warning" if self.inputs.advisory else "error"
        self.output.annotate(level, report.reasons[0], self._place_of(error))
        return error.exit_code

    def report(self, report: Report) -> int:
        review = self._review(report)
        problem = self._comment(review)
        report = review.report if review else report
        self._publish(report, review, problem, self._write(report))
        if self.inputs.mode == "comment":
            # The job that measured has already passed or failed. This one has only to post.
            return MeasureError.exit_code if problem else 0
        waived = {"skipped"} if review and review.accepted else set()
        code = report.exit_code(self.inputs.fail_on - waived)
        self._answer_maintainer(report, review, failed=code != 0)
        annotate_report(self.output, report, failed=code != 0 and not self.inputs.advisory)
        return code

    def _review(self, report: Report) -> Review | None:
        if not self.change or self.inputs.records or self.inputs.mode == "replay":
            return None
        named = replace(report, config=self.folders.config_name)
        return Review(self.job, self.change, self.inputs, named, self.warn)

    def _comment(self, review: Review | None) -> str:
        """Post the comment if one is due. Return the reason if that failed."""
        if not review:
            return ""
        notes = list(self._notes(review.report, review))
        problem = review.post(lambda room: self._markdown(review.report, room, notes))
        if problem:
            self.warn(problem)
        return self._mask_secrets(problem)

    def _answer_maintainer(self, report: Report, review: Review | None, failed: bool) -> None:
        """After a run on a named commit, set that commit's status and update its own check."""
        if not (review and self.change and self.change.named):
            return
        state, text = "failure" if failed else "success", headline(report)
        if review.accepted:
            text = next(review.notes())
        elif report.verdict in ("error", "skipped"):
            state = "error" if report.verdict == "error" else "pending"
        try:
            named_commit.set_status(self.job, self.inputs.commit, report.config, state, text)
        except ApiError as error:
            self.warn(f"No status was set: {error}. Give the job `statuses: write`.")
        if not review.is_quiet and report.verdict != "error":
            named_commit.repeat_check(self.job, self.inputs.commit, self.warn)

    def _write(self, report: Report) -> str:
        if self.inputs.mode == "replay":
            return ""
        self.folders.require_inside_workspace(self.folders.report)
        if self.inputs.mode != "comment":
            write_reports(report, self.folders.report)
        return self.folders.display_path(self.folders.report)

    def _publish(self, report: Report, review: Review | None, problem: str, folder: str) -> None:
        """Write the log, the summary and the outputs."""
        from rich.console import Console

        notes = [*self._notes(report, review), *filter(None, [problem])]
        print_report(replace(report, warnings=(*report.warnings, *notes)), Console())
        self.output.add_summary(self._markdown(report, SUMMARY_LIMIT, notes))
        self.output.set_outputs({**outputs_of(report), "report-dir": folder})

    def _notes(self, report: Report, review: Review | None) -> Iterator[str]:
        yield from map(self._mask_secrets, review.notes() if review else ())
        if self.inputs.advisory and report.verdict != "pass":
            yield _ADVISORY
        if self.job.relayed and self.inputs.mode == "comment":
            yield _RELAYED
        if self.inputs.records and report.verdict == "regressed":
            yield _ACCEPT_BY_HAND
        elif report.drifted:
            yield _RECORD_AFRESH
        suites = report.suites.values() if review else ()
        if any(suite.base_state == "none" for suite in suites):
            yield _FROM_NOW_ON
        if report.verdict == "regressed" and any(suite.cases for suite in suites):
            yield _DOWNLOAD

    def _markdown(self, report: Report, limit: int, notes: list[str]) -> str:
        commit = [f"For commit {self.change.head[:7]}."] if self.change and self.change.head else []
        return markdown(report, limit=limit, run_url=self.job.run_url, notes=notes + commit)

    def _place_of(self, error: ContextRotError) -> Where | None:
        """The file and line to annotate, or nothing if the error is in an action input."""
        if isinstance(error, InputError) and os.path.isfile(self.folders.root / error.where.path):
            return error.where
        return None

    def warn(self, message: str) -> None:
        self.output.warn(self._mask_secrets(message))

    def _mask_secrets(self, text: str) -> str:
        """Hide the job's tokens. GitHub masks them in its log, but not in a comment or file."""
        for secret in self.job.secrets:
            if len(secret) >= 8:
                text = text.replace(secret, "***")
        return text
