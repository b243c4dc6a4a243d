"""The one comment that a config keeps on a pull request."""

from collections.abc import Callable

from context_rot.ci.acceptance import UNKNOWN, Seen
from context_rot.ci.api import ApiError
from context_rot.ci.job import Change, Comment, Status, Thread
from context_rot.ci.state import State, marker, read_state, write_state
from context_rot.report import COMMENT_LIMIT


class Sticky:
    def __init__(self, change: Change, config: str, warn: Callable[[str], None]) -> None:
        self._change = change
        self._config = config
        self._warn = warn
        self._comments: list[Comment] | None = None

    def look(self) -> Seen:
        """Where the API does not answer, the event is the best that is known."""
        thread = self._change.thread
        status = Status(self._change.head, bool(self._change.has_label))
        labelling = ""
        if thread:
            try:
                self._comments = thread.own_comments(marker(self._config))
                status = thread.status()
                labelling = thread.last_labelling() if status.has_label else ""
            except ApiError as error:
                self._warn(f"The pull request could not be read in full: {error}")
        state = read_state(self._config, self._comments[0].body) if self._comments else State()
        labelling = (labelling or UNKNOWN) if status.has_label else ""
        return Seen(status.head or self._change.head, labelling, state)

    def post(self, thread: Thread, state: State, render: Callable[[int], str]) -> None:
        """`render` is given the room that is left."""
        header = write_state(self._config, state) + "\n"
        body = header + render(COMMENT_LIMIT - len(header))
        try:
            self._put(thread, body)
        except ApiError as error:
            if not error.unsure and error.status != 404:
                raise
            # It may have been created after all, or deleted since it was read: look again.
            self._comments = None
            self._put(thread, body)

    def _put(self, thread: Thread, body: str) -> None:
        if self._comments is None:
            self._comments = thread.own_comments(marker(self._config))
        if not self._comments:
            thread.create(body)
            return
        first, *twins = self._comments
        if first.body != body:
            thread.edit(first, body)
        # Two runs can each create one at the same moment, and the second would go stale.
        for twin in twins:
            thread.delete(twin)
