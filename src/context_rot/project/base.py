"""Finds the base of a change: its config in the base commit, and each suite's setup there."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from posixpath import dirname

from context_rot.baseline.model import Record
from context_rot.config.model import Model
from context_rot.config.settings import Config
from context_rot.config.setup import Setup
from context_rot.core.errors import InputError
from context_rot.core.keys import KnownKeys
from context_rot.core.untyped_json import map_text
from context_rot.files.tree import DiskTree, MemoryTree, Tree, join
from context_rot.models.providers import missing_key
from context_rot.project.config_file import load_config
from context_rot.project.setups import restore_setup

_EVERY_FILE = ("**", ".*", ".*/**")
_CONFIG_SUFFIXES = (".yml", ".yaml", ".json")


@dataclass(frozen=True)
class BaseConfig:
    """The config as the base commit has it."""

    config: Config | None = None
    note: str | None = None
    """For the reviewer, unless it was found in the same place."""
    lost: bool = False
    """The base has a config that cannot be used, so what the change does to it is unknown."""


def find_base_config(base: Tree | None, tree: DiskTree, head: Config) -> BaseConfig:
    if base is None:
        return BaseConfig()
    if base.exists(head.path):
        try:
            return BaseConfig(load_config(base, head.path, tree.root))
        except InputError as error:
            note = f"The base's config cannot be read, so this change's own applies. {error}"
            return BaseConfig(None, note, lost=True)
    removed = _removed_configs(base, tree)
    if not removed:
        return BaseConfig(None, "This change adds the config, so its own budget applies.")
    if len(removed) > 1:
        removed = [config for config in removed if config.suites.keys() & head.suites.keys()]
    if len(removed) != 1:
        note = "This change removes several configs, and which one this replaces is unclear."
        return BaseConfig(None, f"{note} Move one at a time.", lost=True)
    return BaseConfig(removed[0], f"The config is moved from `{removed[0].path}`.")


def _removed_configs(base: Tree, tree: DiskTree) -> list[Config]:
    paths = {path for pattern in _EVERY_FILE for path in base.glob(pattern)}
    configs = []
    for path in sorted(path for path in paths if path.endswith(_CONFIG_SUFFIXES)):
        with suppress(InputError):  # most such files are no config of ours
            if not tree.exists(path) and "suites" in base.text(path):
                configs.append(load_config(base, path, tree.root))
    return configs


def recorded_setup(record: Record, config: str, tree: DiskTree) -> tuple[Setup, Tree]:
    """The setup that a baseline was recorded with, and its files."""
    files = {join(dirname(config), name, config): text for name, text in record.sources.items()}
    # The snapshot hides keys, which today's files usually still hold.
    known = KnownKeys(_texts(tree, [config, *(p for p in files if "REDACTED_" in files[p])]))
    settings, files = map_text(record.settings, known.restore), map_text(files, known.restore)
    return restore_setup(settings, config, tree.root), MemoryTree(files)


def _texts(tree: Tree, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        with suppress(InputError):
            yield tree.text(path)


def with_connection_of(base: Model, head: Model, env: Mapping[str, str], recorded: bool) -> Model:
    """The base's model, set up to connect as head's does.

    At the same endpoint the base uses head's key, as its own may be gone. It keeps its own headers,
    since one may choose the model. Head's stand in for those that name an unset variable, and for
    the values that a `recorded` setup does not keep.
    """
    if (base.provider, base.base_url) != (head.provider, head.base_url):
        return base
    base = replace(
        base,
        api_key_env=head.api_key_env,
        ca_bundle=head.ca_bundle,
        timeout=head.timeout,
        price=head.price if base.name == head.name else base.price,
    )
    if missing_key(base, env) and not missing_key(head, env):
        return replace(base, headers=head.headers)
    values = {name: value for name, value in head.headers.items() if "${" not in value}
    return replace(base, headers={**values, **base.headers}) if recorded else base
