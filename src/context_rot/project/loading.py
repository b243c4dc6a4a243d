"""Loads a project. In a pull request some parts come from head and some from the base."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from posixpath import dirname

from context_rot.baseline.format import parse_baseline
from context_rot.baseline.model import Baseline
from context_rot.config.app import DRAFT_MARK
from context_rot.config.settings import Config, Suite
from context_rot.core.errors import InputError
from context_rot.core.untested import Untested
from context_rot.files.git import repository_root
from context_rot.files.tree import DiskTree, Tree
from context_rot.project.apps import draft_driver
from context_rot.project.base import find_base_config
from context_rot.project.base_settings import (
    billing_settings,
    find_renames,
    renamed,
    with_base_settings,
)
from context_rot.project.changes import list_changes
from context_rot.project.config_file import load_config
from context_rot.project.golden import GoldenReader
from context_rot.project.model import Project
from context_rot.project.suites import SuiteLoader
from context_rot.project.tokenizers import Tokenizers
from context_rot.project.trust import require_harmless

_REPLACED = (
    "This change replaces suites, and a new one has no base to be compared with."
    " Rename a suite in one change, and move its sessions in another."
)


def locate_config(config: Path) -> tuple[DiskTree, str]:
    tree = DiskTree(repository_root(config))
    file = config.absolute().parent.resolve() / config.name
    return tree, file.relative_to(tree.root).as_posix()


def load_project(
    config_file: Path,
    base_tree: Tree | None,
    env: Mapping[str, str],
    on_warning: Callable[[str], None],
    *,
    untrusted: bool = False,
    refresh: bool = False,
    recording: bool = False,
    skip_unchanged: bool = False,
    amend: Callable[[Config], Config] | None = None,
) -> Project:
    """Load the config, the baseline and every suite.

    `recording` loads no base setup: the old baseline saves calls and holds the reference.
    `skip_unchanged` loads no sessions or tokenizer for a suite that the change leaves alone.
    `amend` applies a command's own options to the config.
    """
    tree, path = locate_config(config_file)
    head = load_config(tree, path, tree.root)
    head = amend(head) if amend else head
    found = find_base_config(base_tree, tree, head)
    base = found.config
    if untrusted:
        require_harmless(head, base)
    baseline, damage = _baseline_to_use(base_tree, tree, (base or head).baseline)
    renames = find_renames(base, head, baseline)
    base = base and renamed(base, renames)
    config = replace(with_base_settings(base, head), path=path) if base else head
    records = {renames.get(name, name): record for name, record in baseline.items()}
    project = Project(tree, config, records, on_warning, uses_base_settings=base is not None)
    project.base_tree = base_tree
    if damage:
        project.warn(f"The base's baseline is not used. {damage}")
    project.changes_the_bill = billing_settings(config) != billing_settings(head)
    if found.note:
        project.changes.append(found.note)
        project.untested += [Untested(found.note, path)] * found.lost
    project.changes += (f"Suite `{old}` is renamed `{new}`." for old, new in renames.items())
    golden = GoldenReader(tree, dirname(path))
    base_golden = GoldenReader(base_tree, dirname((base or head).path)) if base_tree else None
    tokenizers = Tokenizers(project.warn)
    loader = SuiteLoader(project, golden, base_golden, base, tokenizers, env, recording, refresh)
    for name, suite in config.suites.items():
        try:
            _add_suite(loader, suite, name not in head.suites, skip_unchanged)
        except InputError:
            if name in head.suites:
                raise
            gone = f"Suite `{name}` is not checked: this change removes its files."
            project.untested.append(Untested(gone))
    if base_golden and base:
        if base.suites.keys() - head.suites.keys() and head.suites.keys() - base.suites.keys():
            project.untested.append(Untested(_REPLACED))
        _baseline(tree, head.baseline)  # a damaged one must not be merged
        project.changes += list_changes(base_golden, base, golden, head)
    for warning in golden.warnings:
        project.warn(warning)
    project.notes[:0] = golden.notes
    return project


def _add_suite(loader: SuiteLoader, suite: Suite, removed: bool, skip_unchanged: bool) -> None:
    project, app = loader.project, suite.setup.app
    if app and (driver := draft_driver(project.tree, app)):
        _set_draft_aside(project, suite.name, driver, project.base_tree)
    elif app:
        project.apps.append(replace(loader.load_app(suite), removed=removed))
        project.suites += loader.load(suite) if suite.setup.models else ()
    elif skip_unchanged and (unchanged := loader.unchanged(suite)):
        project.unchanged.append(unchanged)
    else:
        project.suites += loader.load(suite)


def _set_draft_aside(project: Project, name: str, driver: str, base: Tree | None) -> None:
    """A draft only warns where other suites run, unless it has been in use before."""
    message = (
        f"The application is not tested: its driver `{driver}` is a draft. Make it call the"
        f" application, then delete its {DRAFT_MARK} line."
    )
    apps = [suite.setup.app for suite in project.config.suites.values()]
    alone = all(app and draft_driver(project.tree, app) for app in apps)
    filled_in = base and base.exists(driver) and DRAFT_MARK.encode() not in base.read(driver)
    if alone or filled_in or name in project.baseline:
        project.untested.append(Untested(message))
    project.warn(message)


def _baseline_to_use(
    base: Tree | None, head: Tree, path: str
) -> tuple[Baseline, InputError | None]:
    """A damaged one on the base must not block the change that repairs it."""
    if base is None:
        return _baseline(head, path), None
    try:
        return _baseline(base, path), None
    except InputError as error:
        return {}, error


def _baseline(tree: Tree, path: str) -> Baseline:
    return parse_baseline(tree.text(path), path) if tree.exists(path) else {}
