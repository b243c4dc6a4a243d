"""Splits the change to an application into parts, and checks out the base with some of them."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from context_rot.core.errors import Where
from context_rot.files.git import GitError, GitTree, file_versions, git
from context_rot.files.tree import DiskTree
from context_rot.targets.parts import Part, apply_edits, by_line, split_edits

_LARGEST_SPLIT = 1_000_000
_NOT_RUN = re.compile(r"(^|/)(\.context-rot|__pycache__)/")


class AppChange:
    """The files that differ between a commit and the working tree."""

    def __init__(self, base: GitTree, head: DiskTree, ignored: Sequence[str]) -> None:
        self._base, self._head, self._ignored = base, head, ignored

    def files(self) -> list[Part]:
        was, now = file_versions(self._base), file_versions(self._head)
        differ = (path for path in sorted({*was, *now}) if was.get(path) != now.get(path))
        return [
            Part("file", Where(path))
            for path in differ
            if path not in self._ignored
            and not _NOT_RUN.search(path)
            and _content(self._base.folder() / path) != _content(self._head.root / path)
        ]

    def edits(self, part: Part) -> list[Part]:
        """A file's hunks. One that is new, removed, binary or huge stays whole."""
        path = part.where.path
        old, new = _lines(self._base.folder() / path), _lines(self._head.root / path)
        edits = list(split_edits(path, old, new)) if part.kind == "file" and old and new else []
        return edits or [part]

    def lines(self, part: Part) -> list[Part]:
        """A hunk that rewrites line for line, as in a block of settings, by its lines."""
        if len(part.old) != len(part.new) or len(part.new) < 2:
            return [part]
        return list(by_line(part, _lines(self._base.folder() / part.where.path)))

    def commits(self, parts: Sequence[Part]) -> dict[Part, str]:
        """The commit that last wrote each part, as its short hash and its subject.

        Empty unless the checkout has the history, with several commits since the base.
        """
        since = f"{self._base.commit}..HEAD"

        def read(*args: str) -> list[str]:
            text = git(self._head.root, "--literal-pathspecs", *args).decode(errors="replace")
            return [line for line in text.split("\n") if line]

        def author_of(part: Part) -> str:
            path, line = part.where.path, part.where.line
            if part.new:
                return read("blame", "--porcelain", f"-L{line},{line}", "--", path)[0].split()[0]
            touching = read("log", "--no-merges", "--format=%H", since, "--", path)
            return touching[0] if len(touching) == 1 else ""

        try:
            log = read("log", "--no-merges", "--format=%H %h %s", since)
            names = dict(line.split(" ", 1) for line in log)
            found = {part: author_of(part) for part in parts} if len(names) > 1 else {}
        except GitError:
            return {}
        return {part: names[commit] for part, commit in found.items() if commit in names}

    @contextmanager
    def checked_out(self, parts: Sequence[Part]) -> Iterator[Path]:
        """A new copy of the base with these parts, so that no trial sees what another built."""
        with self._base.temporary_copy() as root:
            copy = DiskTree(root)
            in_order = sorted((p for p in parts if p.kind != "app"), key=lambda p: p.where.path)
            for path, group in groupby(in_order, lambda part: part.where.path):
                own, theirs = list(group), self._head.root / path
                # Never through a link, which may lead out of the copy.
                file = copy.locate(os.path.dirname(path)) / os.path.basename(path)
                if own[0].kind == "edit":
                    text = "\n".join(apply_edits(_lines(file), own))
                    file.write_bytes(text.encode(errors="surrogateescape"))
                    continue
                file.unlink(missing_ok=True)
                if os.path.lexists(theirs):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(theirs, file, follow_symlinks=False)
            yield root


def at_first_statement(part: Part) -> Part:
    """A hunk, placed at its first line that is neither blank nor a comment."""
    lines = enumerate(line.strip() for line in part.new)
    code = ((n, line) for n, line in lines if line and not line.startswith(("#", "//")))
    offset, text = next(code, (0, part.text))
    line = part.where.line and part.where.line + offset
    return replace(part, where=Where(part.where.path, line), text=text)


def _content(file: Path) -> bytes | Path | None:
    if file.is_symlink():
        return file.readlink()
    return file.read_bytes() if file.is_file() else None


def _lines(file: Path) -> list[str]:
    content = _content(file)
    if not isinstance(content, bytes) or len(content) > _LARGEST_SPLIT or b"\0" in content:
        return []
    return content.decode(errors="surrogateescape").split("\n")
