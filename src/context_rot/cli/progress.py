"""A progress bar on a terminal, and an occasional line in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from context_rot.cli.output import say
from context_rot.report import log_text
from context_rot.runs.options import Watcher

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 20


class ProgressWatcher(Watcher):
    """Warnings are printed with a job's result. Those of a job that fails are printed here."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._warnings: list[str] = []
        self._label = ""
        self._done = self._total = 0
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._bar:
            self._bar.stop()
        for warning in self._warnings if error else ():
            say(f"Warning: {warning}", err=True)

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def stage(self, label: str, total: int) -> None:
        self._label, self._done, self._total = label, 0, total
        if sys.stderr.isatty():
            self._bar = self._bar or _start_bar()
            self._bar.reset(self._bar.task_ids[0], total=total, description=log_text(label))

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.advance(self._bar.task_ids[0])
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{self._label}: {self._done} of {self._total}", err=True)


def _start_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    bar.add_task("")
    bar.start()
    return bar
