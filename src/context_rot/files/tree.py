"""One view of a repository's files, be they on disk, in a commit or in a baseline's snapshot.

Paths are POSIX paths from the repository's root, and none can lead out of it.
"""

import os
import posixpath
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from wcmatch import glob

from context_rot.core.errors import InputError, Where
from context_rot.files.text import decode, write_text

MAX_FILE_BYTES = 1_000_000_000
_GLOB = glob.GLOBSTAR | glob.FORCEUNIX
_STAY_INSIDE = "Copy the file into the repository and name it by a relative path."


def join(folder: str, path: str, where: Where | str) -> str:
    """`path`, written in a file that lies in `folder`, as a path from the root."""
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    if joined.startswith("/") or joined.split("/")[0] == "..":
        raise InputError(where, f"`{path}` is outside the repository", _STAY_INSIDE)
    return joined


def matches(path: str, pattern: str) -> bool:
    """Whether `pattern` names `path` or a folder around it. Hidden files match too."""
    inside = "**" if pattern == "." else f"{pattern}/**"
    return path == pattern or glob.globmatch(path, [pattern, inside], flags=_GLOB | glob.DOTGLOB)


class Tree(ABC):
    @abstractmethod
    def exists(self, path: str) -> bool:
        """Whether `path` is a file."""

    @abstractmethod
    def _read(self, path: str) -> bytes: ...

    @abstractmethod
    def _files_under(self, folder: str) -> Iterable[str]: ...

    @abstractmethod
    def folder(self) -> Path:
        """The files as a real folder, for running the team's own code."""

    def working_copy(self) -> Path | None:
        """The folder on disk that this is a view of, which may hold files that git ignores."""
        return None

    def read(self, path: str) -> bytes:
        if not self.exists(path):
            raise InputError(
                path, "there is no such file", "Check the path; it is relative to the config."
            )
        return self._read(path)

    def text(self, path: str) -> str:
        return decode(self.read(path), path)

    def glob(self, pattern: str) -> list[str]:
        """Files that match, sorted. `**` crosses folders, and a folder means all that is in it."""
        if self.exists(pattern):
            return [pattern]
        parts = [part for part in pattern.split("/") if part != "."]
        folder = list(takewhile(lambda part: not glob.is_magic(part), parts))
        wanted = "/".join(parts if folder != parts else [*parts, "**"])
        return sorted(glob.globfilter(self._files_under("/".join(folder)), wanted, flags=_GLOB))


class DiskTree(Tree):
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def locate(self, path: str) -> Path:
        """Where `path` really is, once links are followed."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise InputError(path, "this leads outside the repository", _STAY_INSIDE)
        # A checkout keeps its credentials there.
        if ".git" in real.relative_to(self.root).parts:
            raise InputError(path, "this is one of git's own files", _STAY_INSIDE)
        return real

    def exists(self, path: str) -> bool:
        return os.path.isfile(self.locate(path))

    def _read(self, path: str) -> bytes:
        return read_file(self.locate(path), path)

    def _files_under(self, folder: str) -> Iterator[str]:
        top = self.locate(folder)
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name != ".git"]
            inside = Path(parent).relative_to(top).as_posix()
            yield from (posixpath.normpath(posixpath.join(folder, inside, n)) for n in names)

    def folder(self) -> Path:
        return self.root

    def working_copy(self) -> Path:
        return self.root


def read_file(file: Path, name: str) -> bytes:
    """The bytes of `file`, which errors call `name`."""
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(name, "the file is larger than 1 GB", "Split it into smaller files.")
        return file.read_bytes()
    except OSError as error:
        raise InputError(
            name, f"cannot be read ({error.strerror})", "Check the path and its permissions."
        ) from None


class MemoryTree(Tree):
    def __init__(self, files: Mapping[str, str]) -> None:
        self._files = files

    def exists(self, path: str) -> bool:
        return path in self._files

    def _read(self, path: str) -> bytes:
        return self._files[path].encode()

    def _files_under(self, folder: str) -> list[str]:
        return [path for path in self._files if not folder or path.startswith(folder + "/")]

    @cached_property
    def _copy(self) -> tempfile.TemporaryDirectory[str]:
        copy = tempfile.TemporaryDirectory(prefix="context-rot-")
        for path, text in self._files.items():
            write_text(Path(copy.name, join("", path, path)), text)
        return copy

    def folder(self) -> Path:
        return Path(self._copy.name).resolve()


class RecordingTree(Tree):
    """Remembers each file read through it: those are a setup's sources."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.sources: dict[str, str] = {}

    def exists(self, path: str) -> bool:
        return self._tree.exists(path)

    def _read(self, path: str) -> bytes:
        data = self._tree.read(path)
        self.sources[path] = decode(data, path)
        return data

    def _files_under(self, folder: str) -> Iterable[str]:
        return self._tree._files_under(folder)

    def folder(self) -> Path:
        return self._tree.folder()

    def working_copy(self) -> Path | None:
        return self._tree.working_copy()
