"""Finds the changed files that a suite watches and that no suite loads."""

from collections.abc import Mapping
from dataclasses import replace
from posixpath import dirname

from context_rot.baseline.model import WatchedFile
from context_rot.config.settings import Suite
from context_rot.core.untested import Untested
from context_rot.files.tree import join
from context_rot.project.model import LoadedSuite, Project
from context_rot.project.watch import WatchedFiles, watched_changes

_MOST_NAMED = 10


def watched_files(project: Project, suite: Suite) -> list[Untested]:
    """Those changed since the base commit, or without one since the baseline."""
    record, watching = project.baseline.get(suite.name), _watching(project, suite)
    if watching is None:
        return []
    found, config, read = [], project.config, _read(project)
    if project.base_tree:
        found = watched_changes(project.base_tree, project.tree, watching, config, read)
    elif record and record.watched is not None:
        found = WatchedFiles(project.tree, watching, config, read).changes_since(record.watched)
    if more := found[_MOST_NAMED:]:
        found[_MOST_NAMED:] = [Untested(f"So it is with {len(more)} more of the changed files.")]
    return found


def watched_digests(project: Project, suite: LoadedSuite) -> Mapping[str, WatchedFile]:
    """What a new baseline keeps of them."""
    if (watching := _watching(project, suite.settings)) is None:
        return {}
    files = WatchedFiles(project.tree, watching, project.config, _read(project))
    return files.digests(suite.record.watched if suite.record else None)


def _watching(project: Project, suite: Suite) -> Suite | None:
    """The suite with the globs that apply, unless it watches nothing."""
    if any(each.settings.setup.app for each in project.suites):
        # The change to the code that `auto` would find is being measured on a model.
        suite = replace(suite, watch=tuple(glob for glob in suite.watch if glob != "auto"))
        if all(glob.startswith("!") for glob in suite.watch):
            return None
    return suite if suite.watch else None


def _read(project: Project) -> set[str]:
    """The files that the setups read."""
    config = project.config.path
    names = [name for each in project.unchanged for name in each.files]
    names += (name for each in project.suites for name in each.head.sources)
    return {join(dirname(config), name, config) for name in names}
