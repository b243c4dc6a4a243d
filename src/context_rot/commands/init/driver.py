"""Drafts an `app` suite: its keys, and the driver that the user fills in."""

import posixpath
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from context_rot.commands.init.find_app import Application
from context_rot.commands.init.find_entry import find_entry
from context_rot.commands.init.repository import Repository
from context_rot.commands.init.toolchain import toolchain
from context_rot.config.app import DRAFT_MARK

_NAMES = {"python": "context_rot_driver.py", "javascript": "context-rot-driver.mjs"}


@dataclass(frozen=True)
class AppDraft:
    keys: dict[str, Any]
    """What stands under the suite's `app`."""
    path: str
    driver: str


def draft_app(repo: Repository, app: Application) -> AppDraft:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    entry, tools, name = find_entry(repo, app), toolchain(repo, app), _NAMES[app.sdk.language]
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("drivers")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    module = entry.path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
    driver = templates.get_template(f"{app.sdk.language}.j2").render(
        entry=entry, mark=DRAFT_MARK, module=module.replace("/", ".") or "your_app"
    )
    needs_tsx = tools.run == "node" and entry.path.endswith(("ts", "tsx"))
    commands = {
        "setup": tools.install,
        "start": "npx next dev --hostname 127.0.0.1 --port {port}" * (entry.kind == "route"),
        "command": f"{'npx --yes tsx' if needs_tsx else tools.run} {name}",
    }
    folder = repo.from_config(app.folder)
    enter = "" if folder == "." else f"cd {shlex.quote(folder)} && "
    keys: dict[str, Any] = {key: enter + command for key, command in commands.items() if command}
    if entry.kind == "route":
        keys["env"] = {"APP_URL": "http://127.0.0.1:{port}"}
        keys["timeout"] = "3m"  # the first turn waits for the route to compile
    return AppDraft(keys, posixpath.join(app.folder, name), driver)
