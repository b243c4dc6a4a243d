"""Loads an `app` suite: its conversations, and where each side's application is."""

import json
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from context_rot.baseline.model import Record
from context_rot.config.app import DRAFT_MARK, App
from context_rot.config.settings import Suite
from context_rot.config.setup import Setup
from context_rot.core.errors import InputError
from context_rot.core.golden import Session
from context_rot.core.tokens import Tokenizer
from context_rot.core.untyped_json import dig
from context_rot.files.git import file_versions
from context_rot.files.tree import Tree, join
from context_rot.targets.app.checkout import Side

if TYPE_CHECKING:
    from context_rot.targets.app.pool import InstancePool
    from context_rot.targets.app.request_check import RequestCheck

# Go, Cargo, Maven and the like are not here: they resolve each checkout's own versions.
_LOCK_FILES = (
    *("requirements*.txt", "requirements*.lock", "constraints*.txt", "pylock*.toml", "uv.lock"),
    *("poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "environment.y*ml"),
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock*"),
    *("Gemfile.lock", "composer.lock"),
)
_NOT_CODE = re.compile(r"\.(md|rst|pyc)$|(^|/)\.(context-rot|github)/")
_DEPENDENCY_KEYS = {
    "package.json": ("dependencies", "devDependencies", "overrides"),
    "pyproject.toml": (
        "project.dependencies",
        "project.optional-dependencies",
        "tool.poetry.dependencies",
    ),
}


@dataclass(frozen=True)
class BaseApp:
    app: App
    tree: Tree
    is_new: bool
    """The base's config lacks the suite, so the base may well lack its driver too."""
    setup: Setup | None = None
    """The suite's, in the base's config."""


@dataclass(frozen=True, eq=False)
class LoadedApp:
    """One `app` suite, ready for the request check."""

    settings: Suite
    app: App
    check: "RequestCheck"
    record: Record | None
    base: BaseApp | None = None
    base_problem: str | None = None
    """Why the base commit cannot be run."""
    removed: bool = False
    """The change removes the suite, which is checked until it is merged."""
    pools: Mapping[Side, "InstancePool"] = field(default_factory=dict)
    """With a `model`: each side's application, for the runner."""

    @property
    def name(self) -> str:
        return self.settings.name


def draft_driver(tree: Tree, app: App) -> str | None:
    """The driver's path, if it is still as `init` drafted it. Such a suite is not run."""
    words = app.command.split()
    with suppress(ValueError):
        words = shlex.split(app.command)
    folder = app.folder
    for before, word in pairwise(["", *words]):
        with suppress(InputError):
            path = join(folder, word, app.where)
            folder = path if before == "cd" else folder
            if tree.exists(path) and DRAFT_MARK.encode() in tree.read(path):
                return path
    return None


def load_app(
    suite: Suite,
    before: Suite | None,
    sessions: Sequence[Session],
    seed: int,
    tokenizer: Tokenizer,
    record: Record | None,
) -> LoadedApp:
    """Both sides are played the same turns, so a tool that either allows is called on both."""
    # Imported here, so that a project with only templates starts sooner.
    from context_rot.targets.app.request_check import RequestCheck
    from context_rot.targets.app.script_writer import write_scripts

    app, old = suite.setup.app, before.setup.app if before else None
    assert app
    names = {tool.name for tool in app.tools}
    tools = [*app.tools, *(tool for tool in (old.tools if old else ()) if tool.name not in names)]
    scripts = partial(
        write_scripts, sessions, suite.lengths, tools, suite.setup.vars, seed, tokenizer
    )
    check = RequestCheck(scripts, tokenizer, suite.budget.max_request_tokens)
    return LoadedApp(suite, app, check, record)


def with_base(loaded: LoadedApp, before: Suite | None, base: Tree, head: Tree) -> LoadedApp:
    old = before.setup.app if before else None
    if old and draft_driver(base, old):
        return loaded
    app = old or loaded.app
    # A change that adds `setup` along with an upgrade can then be tested.
    tools = (*app.tools, *(tool for tool in loaded.app.tools if tool not in app.tools))
    app = replace(app, setup=app.setup or loaded.app.setup, tools=tools)
    if not app.setup and (changed := _changed_dependencies(base, head, app.folder)):
        problem = (
            f"`{changed}` differs and the suite has no `app.setup`, so both sides would run on the"
            " same libraries. Add the command that installs them as `app.setup`."
        )
        return replace(loaded, base_problem=problem if old else None)
    return replace(loaded, base=BaseApp(app, base, old is None, before.setup if before else None))


def with_pools(loaded: LoadedApp, head: Tree) -> LoadedApp:
    from context_rot.targets.app.pool import InstancePool

    if not loaded.settings.setup.models:
        return loaded
    sides: list[Side] = ["head", "base"] if loaded.base else ["head"]
    pools = {
        side: InstancePool(loaded.check.tokenizer, loaded.check.scripts[0].vars) for side in sides
    }
    if loaded.base:
        was, now = file_versions(loaded.base.tree), file_versions(head)
        changed = (path for path in {*was, *now} if was.get(path) != now.get(path))
        pools["head"].code_changed = not all(map(_NOT_CODE.search, changed))
    return replace(loaded, pools=pools)


def _changed_dependencies(base: Tree, head: Tree, folder: str) -> str | None:
    """A lock file or manifest in the config's folder, above it or below it, that differs."""
    for path in base.glob("**"):
        name, parent = basename(path), dirname(path)
        listed = name in _DEPENDENCY_KEYS or any(fnmatchcase(name, p) for p in _LOCK_FILES)
        if not (listed or fnmatchcase(f"/{path}", "*/requirements/*.txt")):
            continue
        near = _is_within(folder, parent) or _is_within(parent, folder)
        if near and (not head.exists(path) or _versions(base, path) != _versions(head, path)):
            return path
    return None


def _is_within(inner: str, outer: str) -> bool:
    return not outer or f"{inner}/".startswith(f"{outer}/")


def _versions(tree: Tree, path: str) -> object:
    content = tree.read(path).replace(b"\r\n", b"\n")
    if keys := _DEPENDENCY_KEYS.get(basename(path)):
        try:
            data = (json.loads if path.endswith(".json") else tomllib.loads)(tree.text(path))
        except ValueError:
            return content
        return [dig(data, *key.split(".")) for key in keys]
    if path.endswith(".txt"):
        return sorted(re.sub(r"(^|\s)#.*", "", tree.text(path), flags=re.M).split())
    return content
