"""Finds the watched files that differ from the base commit's."""

import posixpath
from collections.abc import Collection
from functools import lru_cache

from context_rot.config.settings import Config, Suite
from context_rot.core.untested import Untested
from context_rot.files.git import file_versions
from context_rot.files.tree import Tree
from context_rot.project.watch import signs
from context_rot.project.watch.dependencies import lists_dependencies
from context_rot.project.watch.source import Source, edits
from context_rot.project.watch.watcher import LISTED, Reason, Watcher, files_of, read_source

REMEDY = (
    "No suite measures this: add an `app` suite with a `model`, or name a prompt in code with"
    " `prompt: {file, key}`. If it cannot affect the model, exclude the file under `watch`."
)


def watched_changes(
    base: Tree, head: Tree, suite: Suite, config: Config, read: Collection[str]
) -> list[Untested]:
    """The changed files that `suite` watches. `read` holds the files that the setups read."""
    files = files_of(head, posixpath.dirname(config.path))
    watcher = Watcher(files, files.code, suite, config, read)
    before, after = _versions(base), files.versions
    found = []
    for path in sorted(p for p in {*before, *after} if before.get(p) != after.get(p)):
        if watcher.lists(path) or watcher.looks_into(path):
            old, new = read_source(base, path), read_source(head, path)
            if reason := _reason(watcher, old, new):
                message = f"`{path}:{reason[0]}` {reason[1]}. {REMEDY}"
                found.append(Untested(message, path, reason[0]))
    return found


_versions = lru_cache(maxsize=1)(file_versions)


def _reason(watcher: Watcher, old: Source, new: Source) -> Reason | None:
    differs = old.text != new.text
    if differs and watcher.looks_into(new.path) and (reason := _by_default(watcher, old, new)):
        return reason
    listed = watcher.lists(new.path) and (differs or not new.text)
    return (_first_difference(old, new), LISTED) if listed else None


def _by_default(watcher: Watcher, old: Source, new: Source) -> Reason | None:
    if lists_dependencies(new.path):
        return next(((each.line, each.change) for each in watcher.libraries(old, new)), None)
    if max(len(old.text), len(new.text)) > signs.LARGEST_SOURCE:
        return None
    if new.path.endswith(signs.TEXT):
        what = watcher.text(new.path)
        return (_first_difference(old, new), what) if what else None
    first = next(watcher.lines(old, new, edits(old, new)), None)
    return (first.edit.number, first.what) if first else None


def _first_difference(old: Source, new: Source) -> int:
    return posixpath.commonprefix([old.text, new.text]).count("\n") + 1
