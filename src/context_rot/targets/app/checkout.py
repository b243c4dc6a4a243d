"""One side's files on disk, with its dependencies installed and its environment."""

import asyncio
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from context_rot.config.app import App
from context_rot.targets.app.command import ApplicationError, Command
from context_rot.targets.app.environment import application_env, fill, without_keys

Side = Literal["base", "head"]

_SETUP_SECONDS = 30 * 60
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "CLASSPATH")
_INSTANCE_VALUES = ("{scratch}", "{gateway}", "{port}")


@dataclass(frozen=True)
class Checkout:
    app: App
    side: Side
    root: Path
    job_env: Mapping[str, str]
    """Without the models' keys and the CI's tokens."""
    isolation: Mapping[str, str]
    """The variables that make the base run its own code."""

    @property
    def folder(self) -> Path:
        return self.root / self.app.folder

    def environment(self, values: Mapping[str, str]) -> dict[str, str]:
        """For the application. `values` fill the placeholders in `app.env`."""
        env = application_env(self.job_env, values["gateway"])
        if self.app.start:
            env["PORT"] = values["port"]
        env |= {name: fill(value, values) for name, value in self.app.env.items()}
        for name, value in self.isolation.items():
            joined = name == "PYTHONPATH" and env.get(name)
            env[name] = f"{value}{os.pathsep}{env[name]}" if joined else value
        return env


@asynccontextmanager
async def open_checkout(
    app: App,
    root: Path,
    env: Mapping[str, str],
    key_names: Collection[str] = (),
    head: Path | None = None,
) -> AsyncIterator[Checkout]:
    """Runs `setup` in `root`. For the base, `head` is where head's files are."""
    if os.name != "posix":
        raise ApplicationError("An `app` suite needs Linux or macOS. On Windows, use WSL.")
    side: Side = "base" if head else "head"
    job_env = without_keys(env, key_names)
    isolation = {}
    async with AsyncExitStack() as stack:
        if head:
            job_env |= {n: _moved(job_env[n], head, root) for n in _SEARCH_PATHS if n in job_env}
            hook = stack.enter_context(tempfile.TemporaryDirectory(prefix="context-rot-"))
            shutil.copy(Path(__file__).with_name("base_imports.py"), Path(hook, "sitecustomize.py"))
            roots = json.dumps([str(head), str(root)])
            isolation = {"PYTHONPATH": hook, "CONTEXT_ROT_CHECKOUTS": roots}
            if not app.setup:
                isolation["UV_NO_SYNC"] = "1"  # or uv would point head's environment at the base
                _share_dependencies(head, root)
        checkout = Checkout(app, side, root, job_env, isolation)
        if app.setup:
            own = {n: v for n, v in app.env.items() if not any(p in v for p in _INSTANCE_VALUES)}
            setup_env = job_env | {n: fill(v, {"side": side}) for n, v in own.items()}
            command = Command(fill(app.setup, {"side": side}), checkout.folder, setup_env)
            # What it leaves running, such as a database, lasts until this side is done.
            await _finish(await stack.enter_async_context(command))
        yield checkout


async def _finish(setup: Command) -> None:
    setup.close_input()
    await asyncio.wait([setup.exited], timeout=_SETUP_SECONDS)
    if not setup.exited.done():
        raise ApplicationError(f"`setup` took over {_SETUP_SECONDS // 60} min.", setup)
    if code := setup.exited.result():
        raise ApplicationError(f"`setup` exited with code {code}.", setup)


def _moved(paths: str, head: Path, base: Path) -> str:
    """A search path with each of head's folders replaced by the base's, where it has one."""
    entries = paths.split(os.pathsep)
    return os.pathsep.join(str(_counterpart(Path(e), head, base) or e) for e in entries)


def _counterpart(path: Path, head: Path, base: Path) -> Path | None:
    real = path.resolve()
    if not path.is_absolute() or not real.is_relative_to(head):
        return None
    own = base / real.relative_to(head)
    return own if own.exists() and own.resolve().is_relative_to(base) else None


def _share_dependencies(head: Path, base: Path) -> None:
    """With no `setup`, the base uses the packages that are installed in head's folders."""
    for folder, _, _ in list(os.walk(base)):
        theirs = head / Path(folder).relative_to(base)
        for installed in theirs.iterdir() if theirs.is_dir() else ():
            own = Path(folder, installed.name)
            if os.path.lexists(own):
                continue
            if installed.name == "node_modules" and installed.is_dir():
                _link_packages(installed, own, head, base)
            elif os.path.isfile(installed / "pyvenv.cfg"):
                own.symlink_to(installed)


def _link_packages(installed: Path, own: Path, head: Path, base: Path) -> None:
    """A workspace's own packages are links into head, and must lead into the base."""
    own.mkdir()
    for package in installed.iterdir():
        if package.name.startswith("@") and not package.is_symlink() and package.is_dir():
            _link_packages(package, own / package.name, head, base)
        else:
            is_ours = package.is_symlink() and "node_modules" not in package.resolve().parts
            target = _counterpart(package, head, base) if is_ours else None
            (own / package.name).symlink_to(target or package)
