"""How an application's dependencies are installed and its driver is run, here and in CI."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from context_rot.commands.init.find_app import Application
from context_rot.commands.init.repository import Repository
from context_rot.config.app import App

Step = Mapping[str, Any]
"""A step of a GitHub workflow."""

VENV = ".context-rot/venv"
_DEFAULT_VERSIONS = {"python": "3.12", "node": "22"}
_VERSION_FILES = {"python": (".python-version",), "node": (".nvmrc", ".node-version")}


@dataclass(frozen=True)
class Toolchain:
    install: str
    run: str
    """What goes before the driver's name. Both commands run in the application's folder."""


_BY_LOCK_FILE = {
    "python": {
        "uv.lock": Toolchain("uv sync --frozen --inexact", "uv run --no-sync python"),
        "poetry.lock": Toolchain("poetry install", "poetry run python"),
        "pdm.lock": Toolchain("pdm sync", "pdm run python"),
        "Pipfile": Toolchain("pipenv install", "pipenv run python"),
    },
    "javascript": {
        "pnpm-lock.yaml": Toolchain("pnpm install --frozen-lockfile", "node"),
        "yarn.lock": Toolchain("yarn install --frozen-lockfile", "node"),
        "bun.lock": Toolchain("bun install --frozen-lockfile", "bun"),
        "bun.lockb": Toolchain("bun install --frozen-lockfile", "bun"),
        "package-lock.json": Toolchain("npm ci", "node"),
    },
}
# The step that brings each program, after its language's own.
_PROGRAMS: dict[str, tuple[str, Step | None]] = {
    **dict.fromkeys(("python", "python3", "pip"), ("python", None)),
    **{p: ("python", {"run": f"pipx install {p}"}) for p in ("uv", "poetry", "pdm", "pipenv")},
    **dict.fromkeys(("node", "npm", "npx"), ("node", None)),
    **dict.fromkeys(("pnpm", "yarn"), ("node", {"run": "corepack enable"})),
    "bun": ("node", {"run": "npm install --global bun"}),
}


def toolchain(repo: Repository, app: Application) -> Toolchain:
    # In a workspace, the lock file lies above the package.
    for folder in PurePosixPath(app.manifest).parents:
        for name, found in _BY_LOCK_FILE[app.sdk.language].items():
            if repo.head(posixpath.normpath(f"{folder}/{name}"), 1):
                return found
    if app.sdk.language == "javascript":
        return Toolchain("npm install --no-package-lock", "node")
    # An environment of its own keeps base and head apart, and leaves the user's alone.
    venv = shlex.quote(posixpath.relpath(f"/{repo.folder}/{VENV}", f"/{app.folder}"))
    name = posixpath.basename(app.manifest)
    wanted = f"-r {shlex.quote(name)}" if name.endswith(".txt") else "-e ."
    install = f"python3 -m venv {venv} && {venv}/bin/pip install -q {wanted}"
    return Toolchain(install, f"{venv}/bin/python")


def install_steps(repo: Repository, apps: Iterable[App]) -> list[Step]:
    """The steps that a workflow needs before the check: the toolchains, then the dependencies.

    The check runs each `setup` again for the base, from the cache that these steps fill.
    """
    tools: list[Step] = []
    installs: list[Step] = []
    for app in apps:
        commands = " ".join(filter(None, (app.setup, app.start, app.command)))
        for word in re.findall(r"[\w.-]+", commands):
            if word in _PROGRAMS:
                language, step = _PROGRAMS[word]
                tools += [language_step(repo, language), *filter(None, [step])]
        if app.setup:
            folder = {"working-directory": app.folder} if app.folder else {}
            name = "Install the application's dependencies"
            installs.append({"name": name, "run": app.setup, **folder})
    steps = [*tools, *installs]
    return [step for index, step in enumerate(steps) if step not in steps[:index]]


def language_step(repo: Repository, language: str) -> Step:
    paths = (posixpath.join(f, n) for f in (repo.folder, "") for n in _VERSION_FILES[language])
    pinned = next((path for path in paths if repo.head(path, 1)), None)
    version = (
        {f"{language}-version-file": pinned}
        if pinned
        else {f"{language}-version": _DEFAULT_VERSIONS[language]}
    )
    return {"uses": f"actions/setup-{language}@v6", "with": version}
