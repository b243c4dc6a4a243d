"""A progress bar on a terminal. In a log, a line as each stage begins, and more as it goes on."""

import os
import sys
import time
from typing import TYPE_CHECKING, Self

from context_rot.cli.output import say
from context_rot.report import log_text
from context_rot.runs.options import ProgressListener

if TYPE_CHECKING:
    from rich.progress import Progress

# The pause doubles with each line, so that a short stage shows life and a long one floods no log.
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 20


class ProgressPrinter(ProgressListener):
    """Warnings are printed with a job's result. Those of a job that fails are printed here."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._warnings: list[str] = []
        self._label = ""
        self._done = self._total = 0
        self._pause, self._last_line = _FIRST_PAUSE, time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._bar:
            self._bar.stop()
        for warning in self._warnings if error else ():
            say(f"Warning: {warning}", err=True)

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def note(self, line: str) -> None:
        if self._bar:
            self._bar.console.print(log_text(line), markup=False, highlight=False)
        else:
            say(line, err=True)

    def stage(self, label: str, total: int) -> None:
        is_new = label != self._label
        self._label, self._done, self._total = label, 0, total
        # Some runners give a job a terminal, and the bar would then garble their annotations.
        if sys.stderr.isatty() and not os.environ.get("CI"):
            self._bar = self._bar or _start_bar()
            self._bar.reset(self._bar.task_ids[0], total=total, description=log_text(label))
        elif is_new and total:
            self._print_line(_FIRST_PAUSE)

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.advance(self._bar.task_ids[0])
        elif time.monotonic() - self._last_line > self._pause:
            self._print_line(min(2 * self._pause, _LONGEST_PAUSE))

    def _print_line(self, pause: int) -> None:
        self._pause, self._last_line = pause, time.monotonic()
        say(f"{self._label}: {self._done:,} of {self._total:,}", err=True)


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
