"""What a CI system says about the job, in words that fit both GitHub and GitLab."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from context_rot.report import ACCEPT_LABEL


def is_label(name: object) -> bool:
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


class Thread(Protocol):
    """A pull request, through its host's API. Every method may raise `ApiError`."""

    permission: str
    """What to do when the token may not write here."""

    def status(self) -> Status: ...

    def last_labelling(self) -> str:
        """The id of the event that last added the label, or nothing."""

    def fork_point(self, base: str, head: str) -> str: ...

    def own_comments(self, prefix: str) -> list[Comment]:
        """Those that this token's owner wrote and that begin with `prefix`, oldest first."""

    def create(self, body: str) -> None: ...

    def edit(self, comment: Comment, body: str) -> None: ...

    def delete(self, comment: Comment) -> None: ...


@dataclass(frozen=True)
class Change:
    """The pull request or merge request, as the event that started the job saw it."""

    head: str
    """Its own last commit, not the trial merge. Empty in GitHub's merge queue."""
    base: str
    thread: Thread | None = None
    exact_base: bool = False
    """If not, `base` is only the target branch's tip at some recent time."""
    merge: str = ""
    """The trial merge that a default checkout holds, where it holds one."""
    queued: bool = False
    has_label: bool | None = None
    """`None` where the event does not tell."""
    labelled: bool = False
    """The event is the adding of the label."""


@dataclass(frozen=True)
class Remote:
    """Where commits that the checkout lacks can be fetched."""

    server: str
    url: str
    user: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Job:
    find_change: Callable[[], Change | None] = lambda: None
    """Put off, since it may need the API and so may fail."""
    remote: Remote | None = None
    run: int = 0
    """Grows with each new run."""
    rerun: bool = False
    run_url: str | None = None
    keyless: str = ""
    """Why this job is given no secrets, if that is expected."""
    untrusted: bool = False
    """It holds secrets, and the change comes from outside."""
    relayed: bool = False
    """It was started by the end of another run, whose files anyone may have made."""
    secrets: Sequence[str] = field(default=(), repr=False)


class ChangeGoneError(Exception):
    """The pull request was closed or pushed to before this job could find it."""
