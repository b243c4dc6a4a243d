"""Putting files into a repository, never in the place of what is there."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from context_rot.config.load import load_config
from context_rot.core.errors import InputError
from context_rot.core.settings import Config
from context_rot.files.text import write_text
from context_rot.importing.sources import head
from context_rot.providers import PROVIDERS
from context_rot.scaffold.repository import Repository, is_aside
from context_rot.scaffold.workflows import workflow_files

IGNORE_FILE = ".context-rot/.gitignore"
IGNORED = "# The baseline beside this file is committed. These are not.\n/cache/\n/report/\n"
_REQUIREMENTS = {"requirements.txt": "requirements.txt", "pyproject.toml": "."}


def write_new(texts: Mapping[Path, str]) -> dict[Path, bool]:
    """Whether each was written."""
    written = {path: not os.path.lexists(path) for path in texts}
    for path, text in texts.items():
        if written[path]:
            write_text(path, text)
    return written


def write_example(config: Path) -> dict[Path, bool]:
    """All of the sample or none of it, since a part would be mixed up with the user's own files."""
    texts = {
        config if name == "context-rot.yml" else config.parent / name: text
        for name, text in _packaged(files("context_rot.scaffold") / "example", "")
    }
    for path, text in texts.items():
        if os.path.lexists(path) and head(path, 1_000_000).replace(b"\r", b"") != text.encode():
            raise InputError(
                str(path),
                "this exists already, so nothing was written",
                "Give the sample a folder of its own: `context-rot init --example demo`.",
            )
    return write_new(texts | {config.parent / IGNORE_FILE: IGNORED})


def _packaged(folder: Traversable, prefix: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith((".", "__")):
            continue
        if entry.is_dir():
            yield from _packaged(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry.read_text(encoding="utf-8")


def key_variables(*configs: Config) -> list[str]:
    models = [model for config in configs for model in config.models]
    names = (model.api_key_env or PROVIDERS[model.provider].key_env for model in models)
    return list(dict.fromkeys(filter(None, names)))


def workflows_for(repo: Repository, config: Config, extras: Collection[str]) -> dict[str, str]:
    """They check every config of the repository."""
    others = list(_other_configs(repo))
    configs = (config, *others)
    runs_python = any(suite.setup.runs_python for each in configs for suite in each.suites.values())
    return workflow_files(
        repo.config,
        keys=key_variables(*configs),
        in_container=not runs_python,
        default_branch=repo.default_branch,
        extras=extras,
        more_configs=[other.path for other in others],
        local_model=any(model.provider == "local" for each in configs for model in each.models),
        requirements=_requirements(repo) if runs_python else None,
    )


def _other_configs(repo: Repository) -> Iterator[Config]:
    for path in repo.files:
        named = posixpath.basename(path) == "context-rot.yml"
        if named and path != repo.config and not is_aside(path):
            # A workflow has this name too, and a broken config is not this command's to mend.
            with suppress(InputError):
                yield load_config(repo.tree, path)


def _requirements(repo: Repository) -> str | None:
    for folder in (repo.folder, ""):
        for marker, target in _REQUIREMENTS.items():
            if repo.tree.exists(posixpath.join(folder, marker)):
                return posixpath.normpath(posixpath.join(folder, target))
    return None
