"""A run's dealings with its pull request: what is on record, what is accepted, and the comment."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from context_rot.ci.accept_label import ACCEPTABLE, is_accepted, is_superseded, next_state
from context_rot.ci.api import ApiError
from context_rot.ci.comment import StickyComment
from context_rot.ci.inputs import Inputs
from context_rot.ci.job import Change, Job
from context_rot.ci.state import State
from context_rot.gate.verdict import WORST_FIRST
from context_rot.report import ACCEPT_LABEL, gfm
from context_rot.report.model import Report, SuiteReport
from context_rot.report.requests import only_requests
from context_rot.report.text import ticked

_LABEL_IS_OLD = (
    f"The label `{ACCEPT_LABEL}` covers only what this comment showed when it was added, and that "
    "was not this. To accept this, remove the label and add it again."
)
_NOT_REMEMBERED = (
    "Until a comment records this acceptance, it holds for this run alone and in no merge queue."
)
_ON_RECORD = "This is the verdict of a maintainer's run on this commit. The comment has its report."


def _is_unchanged(suite: SuiteReport) -> bool:
    return suite.unchanged or bool(only_requests(suite) and suite.app and suite.app.same_on_base)


class Review:
    """One run's verdict on a pull request. Make it after measuring, as it reads the request."""

    def __init__(
        self, job: Job, change: Change, inputs: Inputs, report: Report, warn: Callable[[str], None]
    ) -> None:
        self._job = job
        self._change = change
        self._inputs = inputs
        self._sticky = StickyComment(change, report.config, warn)
        self._seen = self._sticky.read()
        self._recalled = self._verdict_on_record(report)
        self._found = self._recalled or report
        self._state = self._next_state()
        self.accepted = is_accepted(self._state, change.queued)
        self._remembered = True

    @property
    def report(self) -> Report:
        return self._found.accept() if self.accepted else self._found

    @property
    def overtaken(self) -> bool:
        """Whether the pull request was pushed to since the event."""
        return self._seen.head != self._change.head

    @property
    def is_quiet(self) -> bool:
        """Whether nothing under test changed, and no earlier comment says otherwise."""
        report, suites = self._found, self._found.suites.values()
        unchanged = bool(suites) and all(map(_is_unchanged, suites))
        return report.verdict == "pass" and unchanged and not (report.changes or self._sticky.text)

    def notes(self) -> Iterator[str]:
        seen, verdict = self._seen, self._found.verdict
        if self.accepted:
            yield self._acceptance()
            if not self._remembered:
                yield _NOT_REMEMBERED
        elif verdict in ACCEPTABLE and seen.unreadable and self._change.has_label is not False:
            yield (
                "An acceptance may be on record, but the record could not be read: "
                f"{seen.unreadable}. Once it can be, run the job again."
            )
        elif verdict in ACCEPTABLE and seen.labelling:
            yield _LABEL_IS_OLD

    def post(self, render: Callable[[int], str]) -> str:
        """Write the comment if one is due. Return the reason if that failed."""
        problem = self._post(render)
        unrecorded = (problem or not self._inputs.comment) and self._seen.state == State()
        # With no comment to tell what was shown, the label's own event has to stand for it.
        if unrecorded and self._change.labelled and self._seen.labelling:
            self.accepted, self._remembered = self._found.verdict in ACCEPTABLE, False
            self._state = replace(self._state, accepted_by=self._seen.labelled_by)
        return problem

    def _verdict_on_record(self, report: Report) -> Report | None:
        """What a maintainer's run found for this commit, if this run has no verdict of its own."""
        state = self._seen.state
        on_record = state.shown.commit == self._change.head and (
            self._inputs.accept or (state.reviewed and not self._change.named)
        )
        verdict = next((one for one in WORST_FIRST if one == state.shown.verdict), None)
        if report.verdict != "skipped" or not on_record or verdict in (None, "error"):
            return None
        return Report(verdict, report.config, (_ON_RECORD,), setup_digest=state.shown.digest)

    def _next_state(self) -> State:
        found = self._found
        state = next_state(self._job, self._change, self._seen, found.setup_digest, found.verdict)
        if not self._change.named or found.verdict == "error":
            return state
        if self._inputs.accept and found.verdict in ACCEPTABLE:
            state = replace(state, accepted=state.shown, accepted_by=self._job.started_by)
        return replace(state, reviewed=self._change.head)

    def _acceptance(self) -> str:
        what = "The skip is accepted" if self._found.verdict == "skipped" else "Accepted"
        by = self._state.accepted_by
        return f"{what} by {ticked(by)}." if by else f"{what} by the label `{ACCEPT_LABEL}`."

    def _post(self, render: Callable[[int], str]) -> str:
        change, recalled = self._change, self._recalled
        if not self._inputs.comment or change.queued or self.is_quiet:
            return ""
        if not change.api or self._seen.unreadable:
            # Writing over a comment that was not read would lose the acceptance in it.
            return f"No comment was posted: {self._seen.unreadable}."
        if recalled and not self._change.named:
            return ""
        if is_superseded(self._job, change, self._seen):
            print("The comment is left as it is: a newer run wrote it.")
            return ""
        try:
            self._sticky.post(change.api, self._state, self._amended if recalled else render)
        except ApiError as error:
            remedy = change.api.permission if error.refused else "Run the job again."
            if error.refused and self._job.keyless and not self._job.relayed:
                remedy = "A run for a fork or for Dependabot may only read."
            return f"No comment was posted: {error}. {remedy}"
        return ""

    def _amended(self, room: int) -> str:
        """The comment as it stands, under the acceptance of what it shows."""
        heading = f"### ☑️ {gfm.prose(self._acceptance())}\n\n" if self.accepted else ""
        return (heading + self._sticky.text.removeprefix(heading))[:room]
