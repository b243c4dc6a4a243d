"""Which version of a pull request the accept label covers, and which run may say so.

A label stays on through later pushes, so it is tied to what was there when it was added. The run
for that event may be cancelled, be unable to write, or not exist (GitLab starts none), so any run
can tell a new label from an old one by the comment's state.
"""

from dataclasses import dataclass

from context_rot.ci.job import Change, Job
from context_rot.ci.state import State, Version

UNKNOWN = "on"
"""The labelling when the label is on but the host did not say which event added it."""


@dataclass(frozen=True)
class Seen:
    """The pull request once the measuring is done."""

    head: str
    labelling: str
    state: State


def next_state(job: Job, change: Change, seen: Seen, digest: str) -> State:
    shown = Version(change.head or seen.head, digest).filled_from(seen.state.shown)
    accepted = _labelled_version(change, seen, shown)
    if accepted.covers(shown):
        # It follows pushes that leave the setups alone, since a merge queue goes by the commit.
        accepted = Version(shown.commit, shown.digest or accepted.digest)
    known = seen.state.labelling if seen.labelling == UNKNOWN else ""
    return State(max(job.run, seen.state.run), shown, known or seen.labelling, accepted)


def is_accepted(change: Change, state: State) -> bool:
    # In a queue the setups also hold the changes of the pull requests ahead.
    by_commit = change.queued and state.accepted.same_commit(state.shown)
    return by_commit or state.accepted.covers(state.shown)


def _labelled_version(change: Change, seen: Seen, current: Version) -> Version:
    if not seen.labelling:
        return Version()
    added_since_event = change.has_label is False and seen.head == change.head
    if change.labelled or (added_since_event and not change.queued and _is_new(seen)):
        return current
    return seen.state.shown if _is_new(seen) else seen.state.accepted


def _is_new(seen: Seen) -> bool:
    """Whether the label was added, or added again, after the comment was last written."""
    before, now = seen.state.labelling, seen.labelling
    return not before or (before != now and UNKNOWN not in (before, now))


def is_superseded(job: Job, change: Change, seen: Seen) -> bool:
    """Whether the comment already holds something newer than this run has to say."""
    if seen.head != change.head:
        return seen.state.shown.commit == seen.head or seen.state.run > job.run
    return seen.state.shown.commit == change.head and seen.state.run > job.run and not job.rerun
