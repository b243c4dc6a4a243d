"""Which of the files that a prompt's code reads may be kept in a baseline, which gets committed."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from context_rot.core.errors import InputError
from context_rot.files.git import GitError, git
from context_rot.files.text import decode
from context_rot.files.tree import Tree
from context_rot.targets.template.hooks.child import secrets_in

MAX_SOURCE_BYTES = 1_000_000

_INSTALLED = {"site-packages", "node_modules", "__pycache__"}
_SECRET_FILE = re.compile(r"(\.(env|pem|key)|(^|/)(secrets?|credentials)\.(?!py$)\w+)$", re.I)
_PATHS_AT_ONCE = 200


def storable_files(root: Path, folder: str, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that are ordinary source files. `folder` is the config's."""
    real = {}
    for path in paths:
        file = Path(os.path.realpath(root / path))
        if file.is_relative_to(root):
            target = file.relative_to(root).as_posix()
            if (
                _is_ordinary(root, folder, path)
                and _is_ordinary(root, folder, target)
                and _is_safe(file)
            ):
                real[path] = target
    try:
        ignored = _ignored(root, sorted({*real, *real.values()}))
    except GitError:
        # With no way to tell what is ignored, only code is safe enough.
        ignored = {path for path in real if not path.endswith(".py")}
    return [path for path, target in real.items() if not {path, target} & ignored]


def is_ignored(tree: Tree, path: str) -> bool:
    """Whether git ignores the file. Then CI lacks it, and it may well hold secrets."""
    root = tree.working_copy()
    try:
        return root is not None and path in _ignored(root, [path])
    except GitError:
        return True


def _is_ordinary(root: Path, folder: str, path: str) -> bool:
    # A config may itself live in a hidden folder, such as .github.
    parts = path.removeprefix(folder + "/").split("/")
    if any(part.startswith(".") or part in _INSTALLED for part in parts):
        return False
    while (path := posixpath.dirname(path)) and path != folder:
        if (root / path / "pyvenv.cfg").exists():
            return False
    return not _SECRET_FILE.search(parts[-1])


def _is_safe(file: Path) -> bool:
    try:
        if not file.is_file() or file.stat().st_size > MAX_SOURCE_BYTES:
            return False
        text = decode(file.read_bytes(), file.name)
    except (OSError, InputError):
        return False
    # Code often holds a stand-in key such as `ollama`, and without its code a setup cannot run.
    secrets = [s for s in secrets_in(os.environ) if len(s) >= 20 or file.suffix != ".py"]
    return "\0" not in text and not any(secret in text for secret in secrets)


def _ignored(root: Path, paths: Sequence[str]) -> set[str]:
    if not (root / ".git").exists():
        return set()
    ignored: set[str] = set()
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        listed = git(
            root,
            *("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"),
            *paths[start : start + _PATHS_AT_ONCE],
            env={"GIT_LITERAL_PATHSPECS": "1"},
        )
        ignored.update(os.fsdecode(listed).split("\0"))
    return ignored
