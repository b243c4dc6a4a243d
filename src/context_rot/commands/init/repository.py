"""Lists and reads the files of the repository that `init` runs in, with or without git."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from context_rot.commands.importing.sources import head
from context_rot.core.errors import InputError
from context_rot.files.git import GitError, git
from context_rot.files.text import decode
from context_rot.project.loading import locate_config

_VENDORED = re.compile(
    r"node_modules|bower_components|vendor(ed)?|third.party|site-packages|v?env|dist|build|target"
    r"|coverage|pods|__pycache__",
    re.I,
)
_SAMPLE_FOLDER = re.compile(
    r"(^|/)(tests?|testdata|__tests__|__mocks__|spec|e2e|docs?|(ex|s)amples?)/", re.I
)
_MAX_WALKED = 50_000
_MAX_WALKED_WHERE_IGNORED = 2_000
_MAX_ARGUMENTS = 200


def is_sample(path: str) -> bool:
    """Whether it lies among tests, docs or samples, where it is unlikely to be the real thing."""
    return bool(_SAMPLE_FOLDER.search(path))


class Repository:
    """A repository, searched from the config's folder down. Paths are from its root."""

    def __init__(self, config: Path) -> None:
        self.tree, self.config = locate_config(config)
        self.root = self.tree.root
        self.folder = posixpath.dirname(self.config)
        # A config may be given a new folder of its own, apart from what it tests.
        self._searched = self.folder if (self.root / self.folder).is_dir() else ""

    @cached_property
    def files(self) -> list[str]:
        """The files that would be committed, less hidden and vendored files."""
        listed = self._list("--cached", "--others")
        if listed is None:
            return list(islice(self._walk(self._searched), _MAX_WALKED))
        return sorted({path for path in listed if self._is_own(path)})

    def ignored_files(self) -> Iterator[str]:
        for path in self._list("--others", "--ignored", "--directory") or ():
            if self._is_own(path):
                inside = self._walk(path.rstrip("/")) if path.endswith("/") else [path]
                yield from islice(inside, _MAX_WALKED_WHERE_IGNORED)

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """The paths that git ignores. A very long list is sampled."""
        some = paths[:: len(paths) // _MAX_ARGUMENTS + 1]
        found = self._git("-c", "core.quotePath=false", "check-ignore", "--", *some)
        return (found or "").splitlines()

    def head(self, path: str, size: int) -> bytes:
        file = self.root / path
        return head(file, size) if Path(os.path.realpath(file)).is_relative_to(self.root) else b""

    def text(self, path: str, size: int) -> str:
        """The start of a file that is only being searched; nothing if it is not text."""
        try:
            return decode(self.head(path, size), path)
        except InputError:
            return ""

    def inside(self, typed: str | Path) -> str | None:
        """A path or a glob as typed in the shell; `None` if it is outside the repository."""
        real = Path(os.path.realpath(os.path.expanduser(typed)))
        return real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else None

    def from_config(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def from_shell(self, path: str) -> str:
        return os.path.relpath(self.root / path)

    @property
    def default_branch(self) -> str:
        if remote := self._git("symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
            return remote.strip().removeprefix("origin/")
        usual = self._git("branch", "--list", "--format=%(refname:short)", "main", "master")
        return (usual or self._git("branch", "--show-current") or "main").split()[0]

    @property
    def on_gitlab(self) -> bool:
        return (self.root / ".gitlab-ci.yml").exists() and not (self.root / ".github").exists()

    def _list(self, *which: str) -> list[str] | None:
        where = f":(literal){self._searched}" if self._searched else "."
        listed = self._git("ls-files", "-z", "--exclude-standard", *which, "--", where)
        return None if listed is None else listed.split("\0")[:-1]

    def _git(self, *args: str) -> str | None:
        try:
            return os.fsdecode(git(self.root, *args)) if (self.root / ".git").exists() else None
        except GitError:
            return None

    def _walk(self, top: str) -> Iterator[str]:
        for parent, folders, names in os.walk(self.root / top):
            folders[:] = [] if "pyvenv.cfg" in names else sorted(filter(_is_searched, folders))
            inside = Path(parent).relative_to(self.root)
            yield from ((inside / name).as_posix() for name in sorted(names) if name[0] != ".")

    def _is_own(self, path: str) -> bool:
        *folders, name = path.removeprefix(self._searched).lstrip("/").split("/")
        return not name.startswith(".") and all(map(_is_searched, folders))


def _is_searched(folder: str) -> bool:
    return not folder.startswith(".") and not _VENDORED.fullmatch(folder)
