"""Creates or updates the single pull request comment that belongs to a config."""

from collections.abc import Callable

from context_rot.ci.accept_label import UNKNOWN, PullSnapshot
from context_rot.ci.api import ApiError
from context_rot.ci.job import Change, Comment, Labelling, PullRequestApi, Status
from context_rot.ci.state import State, marker, read_state, write_state
from context_rot.report import COMMENT_LIMIT


class StickyComment:
    def __init__(self, change: Change, config: str, warn: Callable[[str], None]) -> None:
        self._change = change
        self._config = config
        self._warn = warn
        self._comments: list[Comment] | None = None

    @property
    def text(self) -> str:
        """What the comment said when it was read, without its hidden line."""
        return self._comments[0].body.partition("\n")[2] if self._comments else ""

    def read(self) -> PullSnapshot:
        """Read the pull request as it is now. If the API fails, use the event's data."""
        api = self._change.api
        status = Status(self._change.head, bool(self._change.has_label))
        labelling, problem = Labelling(), self._change.why_no_api
        if api:
            try:
                self._comments = api.own_comments(marker(self._config))
                status = api.status()
                labelling = api.last_labelling() if status.has_label else Labelling()
            except ApiError as error:
                self._warn(f"The pull request could not be read in full: {error}")
                problem = f"{error}. {api.permission}".rstrip(".") if error.refused else str(error)
        return PullSnapshot(
            status.head or self._change.head,
            (labelling.id or UNKNOWN) if status.has_label else "",
            read_state(self._config, self._comments[0].body) if self._comments else State(),
            labelling.by,
            problem if self._comments is None else "",
        )

    def post(self, api: PullRequestApi, state: State, render: Callable[[int], str]) -> None:
        """Write the comment. `render` is given the number of characters available."""
        header = write_state(self._config, state) + "\n"
        body = header + render(COMMENT_LIMIT - len(header))
        try:
            self._put(api, body)
        except ApiError as error:
            if not error.may_have_applied and error.status != 404:
                raise
            # It may have been created after all, or deleted since it was read: look again.
            self._comments = None
            self._put(api, body)

    def _put(self, api: PullRequestApi, body: str) -> None:
        if self._comments is None:
            self._comments = api.own_comments(marker(self._config))
        if not self._comments:
            api.create(body)
            return
        first, *duplicates = self._comments
        if first.body != body:
            api.edit(first, body)
        # Two runs can each create one at the same moment, and the second would go stale.
        for duplicate in duplicates:
            api.delete(duplicate)
