"""Finds the suite that an imported log belongs to, for its columns, its model and its prompt."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.config.settings import Suite
from context_rot.core.errors import InputError, suggest
from context_rot.files.tree import MemoryTree
from context_rot.project.config_file import load_config
from context_rot.project.loading import locate_config
from context_rot.project.model import Project
from context_rot.runs.options import Options


def suites_reading(project: Project, file: Path) -> list[Suite]:
    """The suites whose `sessions` take in `file`."""
    real, root = file.resolve(), project.tree.root
    if not real.is_relative_to(root):
        return []
    alone = MemoryTree({real.relative_to(root).as_posix(): ""})
    return [s for s in project.config.suites.values() if any(map(alone.glob, s.sessions))]


def load_config_only(options: Options) -> Project:
    """Load the config without its sessions, which may be those about to be imported."""
    tree, path = locate_config(options.config)
    return Project(tree, load_config(tree, path, tree.root), {}, options.watcher.warn)


def column_chooser(options: Options, given: Columns) -> Callable[[Path], Columns]:
    """A log's columns: those given, or else those of a suite that lists it under `sessions`."""
    project = None
    if given == USUAL_COLUMNS and options.config.exists():
        with suppress(InputError):  # `plan` will say what is wrong with the config
            project = load_config_only(options)

    def columns_of(file: Path) -> Columns:
        suites = suites_reading(project, file) if project else []
        return suites[0].columns if suites else given

    return columns_of


def choose_suite(project: Project, name: str | None, out: Path) -> Suite:
    """The suite whose model and prompt draft probes: by default, one that reads `out`."""
    path, suites = project.config.path, project.config.suites
    if name is not None and name not in suites:
        raise InputError(path, f"there is no suite `{name}`", suggest(name, suites))
    likely = [*suites_reading(project, out / "any.yml"), *suites.values()]
    for suite in likely if name is None else [suites[name]]:
        if not suite.setup.app:
            return suite
    remedy = "Name one with `--suite`, or leave out `--suggest` and write the probes yourself."
    raise InputError(path, "`--suggest` needs a suite with a `prompt` and a model", remedy)
