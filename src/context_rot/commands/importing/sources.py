"""Finds the log files that a path, a folder or a glob refers to."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from context_rot.config.columns import Columns
from context_rot.core.errors import InputError
from context_rot.files.tree import read_file
from context_rot.sessions.reader import LogReader, NotALogError, log_format

LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".csv", ".tsv")
_ENOUGH_TO_TELL = 2_000_000


@dataclass(frozen=True)
class Source:
    path: Path
    named: bool
    """Whether the user named this very file. If so, it is an error if it is not a log."""

    def open(self, columns: Columns) -> LogReader | None:
        """The log, or `None` for one of the other files that a folder of logs may hold."""
        name = str(self.path)
        expected = self.named or self.path.suffix.lower() in LOG_SUFFIXES
        if not expected and not log_format(name, head(self.path, _ENOUGH_TO_TELL)):
            return None
        try:
            return LogReader(name, read_file(self.path, name), columns)
        except InputError as error:
            if self.named or not isinstance(error, NotALogError):
                raise
            return None


def head(file: Path, size: int) -> bytes:
    """The first bytes, or none if it is not a file that can be read."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(size)
    return b""


def expand(argument: str) -> list[Source]:
    """The files that an argument names. Expands `~` and globs, which a shell may not have."""
    typed = argument if os.path.lexists(argument) else os.path.expanduser(argument)
    exact = os.path.lexists(typed)
    if exact and not os.path.isdir(typed):
        return [Source(Path(typed), named=True)]
    matches = [typed] if exact else sorted(glob.glob(typed, recursive=True))
    files = dict.fromkeys(file for match in matches for file in _files(match))
    if not files:
        cause = "this folder holds no file" if exact else "no file matches this"
        raise InputError(argument, cause, "Check the path.")
    return [Source(file, named=False) for file in files]


def _files(path: str) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield Path(path)
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))
