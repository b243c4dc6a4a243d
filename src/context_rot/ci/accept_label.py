"""Tracks which version of a pull request the accept label covers.

A label stays on through later pushes, so it is tied to the loss or the skip that the comment
showed when it was added. The run for that event may be cancelled, be unable to write, or not exist
(GitLab starts none), so any run can tell a new label from an old one by the comment's state.
"""

from dataclasses import dataclass, replace

from context_rot.ci.job import Change, Job
from context_rot.ci.state import State, Version

UNKNOWN = "on"
"""Stands in for the label event's id when the label is on but the host gave no event."""
ACCEPTABLE = ("regressed", "skipped")


@dataclass(frozen=True)
class PullSnapshot:
    """The pull request's head, label event and comment state, read after measuring."""

    head: str
    labelling: str
    state: State
    labelled_by: str = ""
    unreadable: str = ""
    """Why the comment's state could not be read, in which case `state` is empty."""


def next_state(job: Job, change: Change, seen: PullSnapshot, digest: str, verdict: str) -> State:
    before = seen.state
    shown = Version(change.head or seen.head, digest, verdict).filled_from(before.shown)
    if verdict == "error" and shown.covers(before.shown):
        shown = replace(shown, verdict=before.shown.verdict)
    reviewed = before.reviewed if before.reviewed == shown.commit else ""
    accepted, by = _acceptance(seen, reviewed)
    if accepted.covers(shown):
        # It follows pushes that leave the setups alone, since a merge queue goes by the commit.
        accepted = replace(accepted, commit=shown.commit, digest=shown.digest or accepted.digest)
    labelling = (before.labelling if seen.labelling == UNKNOWN else "") or seen.labelling
    return State(max(job.run, before.run), shown, labelling, accepted, by, reviewed)


def is_accepted(state: State, queued: bool = False) -> bool:
    accepted, shown = state.accepted, state.shown
    # In a queue the setups also hold the changes of the pull requests ahead.
    covered = accepted.covers(shown) or (queued and accepted.same_commit(shown))
    return covered and accepted.verdict == shown.verdict


def _acceptance(seen: PullSnapshot, reviewed: str) -> tuple[Version, str]:
    before = seen.state
    if seen.labelling and _is_new(seen):
        if before.shown.verdict in ACCEPTABLE:
            return before.shown, seen.labelled_by
    # One that was given by the commit's hash needs no label.
    elif seen.labelling or (reviewed and not before.labelling):
        return before.accepted, before.accepted_by
    return Version(), ""


def _is_new(seen: PullSnapshot) -> bool:
    """Whether the label was added, or added again, after the comment was last written."""
    before, now = seen.state.labelling, seen.labelling
    return not before or (before != now and UNKNOWN not in (before, now))


def is_superseded(job: Job, change: Change, seen: PullSnapshot) -> bool:
    """Whether the comment already shows the result of a newer run."""
    if seen.head != change.head:
        return seen.state.shown.commit == seen.head or seen.state.run > job.run
    return seen.state.shown.commit == change.head and seen.state.run > job.run and not job.rerun
