"""Parses source files, and finds the ones that an import names inside the repository."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree
from context_rot.targets.template.hooks.sources import is_ignored
from context_rot.targets.template.prompts.code import JAVASCRIPT_SUFFIXES

MAX_CHARACTERS = 2_000_000
# What is read is copied into the baseline.
_PRIVATE = re.compile(r"(^|/)(\.[^/]*|(secrets?|credentials)\.\w+)$")


def parse(path: str, text: str) -> list[ast.stmt]:
    if len(text) > MAX_CHARACTERS:
        cause = f"this source file has more than {MAX_CHARACTERS:,} characters"
        raise InputError(path, cause, "Move the prompt to a file of its own.")
    if not path.lower().endswith(".py"):
        from context_rot.targets.template.prompts.code import javascript

        return javascript.parse(path, text)
    try:
        # An escape such as `\d` gets a warning, which is the application's own business.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text).body
    except (SyntaxError, ValueError, MemoryError) as error:
        raise InputError(
            Where(path, getattr(error, "lineno", None)),
            f"this Python cannot be parsed ({getattr(error, 'msg', error)})",
            "Correct it. If it needs a newer Python, run context-rot on that, or test the"
            " application itself with `app`.",
        ) from None


def find_module(tree: Tree, importer: str, name: str, level: int) -> str | None:
    """The file that `importer` means by `name`. `level` counts a Python import's leading dots."""
    is_python = importer.lower().endswith(".py")
    paths = _python_paths(importer, name, level) if is_python else _javascript_paths(importer, name)
    for path in map(posixpath.normpath, paths):
        if not path.startswith(("..", "/")) and not _PRIVATE.search(path) and tree.exists(path):
            return None if is_ignored(tree, path) else path
    return None


def _roots(importer: str) -> Iterator[str]:
    """The folders from which a project's own modules are usually named."""
    for parent in PurePosixPath(importer).parents:
        yield from (str(parent), str(parent / "src"))


def _python_paths(importer: str, name: str, level: int) -> Iterator[str]:
    for root in [posixpath.join(importer, *[".."] * level)] if level else _roots(importer):
        base = posixpath.join(root, *name.split("."))
        yield from (f"{base}.py", f"{base}/__init__.py")


def _javascript_paths(importer: str, name: str) -> Iterator[str]:
    if name.startswith("."):
        bases = [posixpath.join(posixpath.dirname(importer), name)]
    elif name.startswith(("@/", "~/", "#/", "src/")):
        bases = [posixpath.join(root, name.partition("/")[2]) for root in _roots(importer)]
    else:
        return
    for base in bases:
        # TypeScript imports `./a.ts` as `./a.js`.
        stem = re.sub(r"\.[mc]?[jt]sx?$", "", base)
        for file in (stem, f"{stem}/index"):
            yield from (file + suffix for suffix in JAVASCRIPT_SUFFIXES)
