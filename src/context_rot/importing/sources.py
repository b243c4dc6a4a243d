"""From what was typed, be it a file, a folder or a glob, to the logs that it means."""

import glob
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from context_rot.core.errors import InputError
from context_rot.files.tree import read_file
from context_rot.logs import Log, NotALogError, log_format, read_log

LOG_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
_ENOUGH_TO_TELL = 2_000_000


@dataclass(frozen=True)
class Source:
    path: Path
    named: bool
    """Given by its own name, so that it is an error if it is no log."""

    def read(self) -> Log | None:
        """`None` for one of the other files that a folder of logs may hold."""
        name = str(self.path)
        expected = self.named or self.path.suffix.lower() in LOG_SUFFIXES
        if not expected and not log_format(name, head(self.path, _ENOUGH_TO_TELL)):
            return None
        try:
            return read_log(name, read_file(self.path, name))
        except InputError as error:
            if self.named or not isinstance(error, NotALogError):
                raise
            return None


def head(file: Path, size: int) -> bytes:
    """The first bytes, or none if it is not a file that can be read."""
    try:
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(size)
    except OSError:
        pass
    return b""


def expand(argument: str) -> list[Source]:
    """Shells on Windows, and quotes anywhere, leave `~` and globs to the program."""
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
