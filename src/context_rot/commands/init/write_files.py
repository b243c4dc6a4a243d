"""Writes the files of `init`. It overwrites none, and only adds steps to a workflow."""

import os
import posixpath
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from context_rot.commands.importing.sources import head
from context_rot.commands.init.repository import Repository, is_sample
from context_rot.commands.init.toolchain import install_steps, language_step
from context_rot.commands.init.workflow_steps import ConfigNeeds
from context_rot.commands.init.workflows import FOLDER, workflow_files
from context_rot.config.settings import Config
from context_rot.core.errors import InputError
from context_rot.files.text import write_text
from context_rot.models.providers import PROVIDERS
from context_rot.project.config_file import load_config

IGNORE_FILE = ".context-rot/.gitignore"
IGNORED = (
    "# The baseline beside this file is committed. These are not.\n/cache/\n/report/\n/venv/\n"
)
_LARGEST_WORKFLOW = 10_000_000


def write_new(texts: Mapping[Path, str]) -> dict[Path, bool]:
    """Write the files that do not exist yet, and return whether each was written."""
    written = {path: not os.path.lexists(path) for path in texts}
    for path, text in texts.items():
        if written[path]:
            write_text(path, text)
    return written


def write_example(config: Path) -> dict[Path, bool]:
    """Write the whole sample or none of it, so that it never mixes with the user's files."""
    sample = Path(__file__).with_name("example")
    files = sorted(file for file in sample.rglob("[!.]*") if file.is_file())
    texts = {config.parent / file.relative_to(sample): file.read_text("utf-8") for file in files}
    texts = {config: texts.pop(config.with_name("context-rot.yml")), **texts}
    for path, text in texts.items():
        if os.path.lexists(path) and head(path, 1_000_000).replace(b"\r", b"") != text.encode():
            raise InputError(
                str(path),
                "this exists already, so nothing was written",
                "Give the sample a folder of its own: `context-rot init --example demo`.",
            )
    return write_new(texts | {config.parent / IGNORE_FILE: IGNORED})


def key_variables(*configs: Config) -> list[str]:
    models = [model for config in configs for model in config.models]
    names = (model.api_key_env or PROVIDERS[model.provider].key_env for model in models)
    return list(dict.fromkeys(filter(None, names)))


def existing_workflows(repo: Repository) -> dict[str, str]:
    paths = (f"{FOLDER}/{file.name}" for file in sorted((repo.root / FOLDER).glob("*.y*ml")))
    return {path: repo.text(path, _LARGEST_WORKFLOW) for path in paths}


def workflows_for(repo: Repository, config: Config, extras: Collection[str]) -> dict[str, str]:
    """The workflow files, which check every config of the repository."""
    return workflow_files(
        [_needs(repo, each) for each in (config, *_other_configs(repo))],
        default_branch=repo.default_branch,
        extras=extras,
        existing=existing_workflows(repo),
    )


def extend_workflows(repo: Repository, workflows: Mapping[str, str]) -> list[str]:
    """Save those that were there and have gained steps, and return their paths."""
    old = existing_workflows(repo)
    extended = [path for path, text in workflows.items() if old.get(path, text) != text]
    for path in extended:
        newline = "\r\n" if b"\r\n" in repo.head(path, _LARGEST_WORKFLOW) else "\n"
        write_text(repo.root / path, workflows[path].replace("\n", newline))
    return extended


def _needs(repo: Repository, config: Config) -> ConfigNeeds:
    setups = [suite.setup for suite in config.suites.values()]
    install = install_steps(repo, [setup.app for setup in setups if setup.app])
    if any(setup.runs_python for setup in setups):
        wanted = _requirements(repo, posixpath.dirname(config.path))
        hooks = [language_step(repo, "python"), {"run": f"python -m pip install {wanted}"}]
        install += [step for step in hooks if wanted and step not in install]
    local = any(model.provider == "local" for model in config.models)
    return ConfigNeeds(config.path, key_variables(config), install, local)


def _other_configs(repo: Repository) -> Iterator[Config]:
    # From the root, as `repo` lists only what is below its own config.
    for path in Repository(repo.root / "context-rot.yml").files:
        named = posixpath.basename(path) == "context-rot.yml"
        if named and path != repo.config and not is_sample(path):
            # A workflow has this name too, and a broken config is not this command's to mend.
            with suppress(InputError):
                yield load_config(repo.tree, path)


def _requirements(repo: Repository, config_folder: str) -> str | None:
    """The arguments that make pip install what the hooks import."""
    for folder in (config_folder, ""):
        if repo.tree.exists(listed := posixpath.join(folder, "requirements.txt")):
            return f"--requirement {shlex.quote(listed)}"
        if repo.tree.exists(posixpath.join(folder, "pyproject.toml")):
            return shlex.quote(f"./{folder}")
    return None
