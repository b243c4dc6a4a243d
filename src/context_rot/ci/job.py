"""A CI job and its pull request, in a form common to GitHub and GitLab."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from context_rot.report import ACCEPT_LABEL

if TYPE_CHECKING:
    from context_rot.ci.github_api import Repository


def is_accept_label(name: object) -> bool:
    return isinstance(name, str) and name.strip().casefold() == ACCEPT_LABEL


@dataclass(frozen=True)
class Comment:
    id: int
    body: str


@dataclass(frozen=True)
class Status:
    """A pull request as it is now, which may be long after the event."""

    head: str
    has_label: bool


@dataclass(frozen=True)
class Labelling:
    """The event that last added the accept label."""

    id: str = ""
    by: str = ""


class PullRequestApi(Protocol):
    """A pull request, through its host's API. Every method may raise `ApiError`."""

    permission: str
    """What to do when the token may not write here."""

    def status(self) -> Status: ...

    def last_labelling(self) -> Labelling: ...

    def fork_point(self, base: str, head: str) -> str: ...

    def own_comments(self, prefix: str) -> list[Comment]:
        """The comments by this token's owner that begin with `prefix`, oldest first."""

    def create(self, body: str) -> None: ...

    def edit(self, comment: Comment, body: str) -> None: ...

    def delete(self, comment: Comment) -> None: ...


@dataclass(frozen=True)
class Change:
    """The pull request or merge request, as the event that started the job saw it."""

    head: str
    """The branch's last commit, not the test merge. Empty in GitHub's merge queue."""
    base: str
    api: PullRequestApi | None = None
    exact_base: bool = False
    """If false, `base` is only the target branch's tip at some recent time."""
    merge: str = ""
    """The test merge commit that a default checkout holds, where it holds one."""
    queued: bool = False
    has_label: bool | None = None
    """`None` where the event does not tell."""
    labelled: bool = False
    """Whether this event added the accept label, some time after the pull request was opened."""
    named: bool = False
    """Whether a maintainer named its commit, in a run started by hand."""
    target: str = ""
    """The branch to compare with, where the host names no `base` commit."""
    why_no_api: str = "the job has no `github-token` or GITLAB_TOKEN"


@dataclass(frozen=True)
class Remote:
    """Where commits that the checkout lacks can be fetched."""

    server: str
    url: str
    user: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Push:
    """The commit that a job outside a pull request runs on."""

    commit: str = ""
    branch: str = ""
    default_branch: str = ""
    before: str = ""
    """Where the branch was, if a push started the job."""


@dataclass(frozen=True)
class Job:
    find_change: Callable[[], Change | None] = lambda: None
    """Finds the pull request. It is called late, since it may need the API and so may fail."""
    find_merged: Callable[[], PullRequestApi | None] = lambda: None
    """Finds the pull request whose merge made this commit. It may raise `ApiError`."""
    push: Push = Push()
    github: "Repository | None" = None
    """For what is done on GitHub alone."""
    started_by: str = ""
    """Who started the job by hand, which takes write access. Empty for any other event."""
    remote: Remote | None = None
    run: int = 0
    """The run's id, which grows with each new run."""
    rerun: bool = False
    run_url: str | None = None
    keyless: str = ""
    """Why this job is given no secrets, if that is expected."""
    untrusted: bool = False
    """Whether the job has secrets while the change comes from a fork."""
    relayed: bool = False
    """Whether it follows another run (`workflow_run`), whose artifacts cannot be trusted."""
    secrets: Sequence[str] = field(default=(), repr=False)


class ChangeGoneError(Exception):
    """The pull request was closed or pushed to before this job could find it."""
