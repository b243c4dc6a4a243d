"""Files as a commit holds them, without touching the working tree."""

import os
import posixpath
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from context_rot.core.errors import InputError, MeasureError
from context_rot.files.tree import DiskTree, Tree, join

COMMIT_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")

_LINK = "120000"
_SUBMODULE = "160000"
_MAX_LINKS = 20


class GitError(MeasureError):
    """Git is missing, or refused a command."""


def git(repo: Path, *args: str, env: Mapping[str, str] | None = None) -> bytes:
    try:
        done = subprocess.run(
            ["git", "-C", str(repo), *args],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **(env or {})},
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"`git {args[0]}` could not be run: {error}") from None
    if done.returncode:
        raise GitError(f"`git {args[0]}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def repository_root(file: Path) -> Path:
    """The checkout that holds `file`; outside git, the current folder or else the file's own."""
    folder = file.absolute().parent.resolve()
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    here = Path.cwd().resolve()
    return here if folder.is_relative_to(here) else folder


class GitTree(Tree):
    """The files of one commit. `repo` is any repository, bare or not, that holds it."""

    def __init__(self, repo: Path, revision: str) -> None:
        self.repo = repo
        try:
            found = git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError as error:
            raise InputError(
                revision, f"this is no commit here ({error})", "Fetch it, or name another."
            ) from None
        self.commit = found.decode().strip()

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        """Each file's mode and object."""
        entries = {}
        for line in git(self.repo, "ls-tree", "-rz", "--full-tree", self.commit).split(b"\0")[:-1]:
            about, _, path = os.fsdecode(line).partition("\t")
            mode, kind, blob = about.split()
            if kind == "blob":
                entries[path] = (mode, blob)
        return entries

    def _follow(self, path: str) -> str:
        """`path` with links followed, as a checkout would."""
        for _ in range(_MAX_LINKS):
            parts = path.split("/")
            prefixes = ("/".join(parts[:n]) for n in range(1, len(parts) + 1))
            link = next((p for p in prefixes if self._entries.get(p, ("",))[0] == _LINK), None)
            if link is None:
                return path
            target = os.fsdecode(self._blob(link)) + path.removeprefix(link)
            path = join(posixpath.dirname(link), target, link)
        raise InputError(path, "its links go round in a circle", "Point the link at a file.")

    def _blob(self, path: str) -> bytes:
        return git(self.repo, "cat-file", "blob", self._entries[path][1])

    def exists(self, path: str) -> bool:
        return self._follow(path) in self._entries

    def _read(self, path: str) -> bytes:
        return self._blob(self._follow(path))

    def _files_under(self, folder: str) -> list[str]:
        if not folder:
            return list(self._entries)
        real = self._follow(folder)
        return [folder + p.removeprefix(real) for p in self._entries if p.startswith(real + "/")]

    @cached_property
    def _copy(self) -> tempfile.TemporaryDirectory[str]:
        return self._check_out()

    @contextmanager
    def temporary_copy(self) -> Iterator[Path]:
        """The files in a folder of their own, which may be changed."""
        with self._check_out() as copy:
            yield Path(copy, "files").resolve()

    def _check_out(self) -> tempfile.TemporaryDirectory[str]:
        copy = tempfile.TemporaryDirectory(prefix="context-rot-")
        files = Path(copy.name, "files")
        files.mkdir()
        own = {"GIT_INDEX_FILE": str(Path(copy.name, "index")), "GIT_WORK_TREE": str(files)}
        git(self.repo, "read-tree", "--no-sparse-checkout", self.commit, env=own)
        git(self.repo, "checkout-index", "--all", env=own)
        return copy

    def folder(self) -> Path:
        return Path(self._copy.name, "files").resolve()


def file_versions(tree: Tree) -> dict[str, str]:
    """Each file that git does not ignore, with an id that changes if its content may have."""
    if isinstance(tree, GitTree):
        return {path: blob for path, (_, blob) in tree._entries.items()}
    if not (isinstance(tree, DiskTree) and (tree.root / ".git").exists()):
        return dict.fromkeys(tree._files_under(""), f"unknown {id(tree)}")

    def listed(*which: str) -> list[str]:
        return os.fsdecode(git(tree.root, "ls-files", "-z", *which)).split("\0")[:-1]

    staged = (line.split(maxsplit=3) for line in listed("--stage"))
    versions = {path: blob for mode, blob, _, path in staged if mode != _SUBMODULE}
    return versions | dict.fromkeys(
        listed("--modified", "--others", "--exclude-standard"), "edited"
    )
