"""The setups to compare: the config's variants, other models, or the standard remedies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from context_rot.compare.remedies import REMEDIES, remedy, why_not
from context_rot.config.setup import Setup
from context_rot.core.errors import InputError, suggest
from context_rot.core.redact import holds_secret
from context_rot.core.untyped_json import as_dict
from context_rot.files.yamlfile import YamlFile, parse_yaml
from context_rot.project.model import Project
from context_rot.project.node import Node
from context_rot.project.setups import overlay, read_setup

_HIDDEN = "<the variant's secret>"


@dataclass(frozen=True)
class Variant:
    name: str
    setup: Setup
    changes: dict[str, Any]


class VariantSet:
    """What was asked for. A remedy's size is left open until the current setup is measured."""

    def __init__(self, project: Project, names: Sequence[str], models: Sequence[str]) -> None:
        self._suite = suite = project.suites[0]
        path, written = project.config.path, suite.settings.variants
        self._root = Node.of(parse_yaml(project.tree.text(path), path))
        self._models = tuple(dict.fromkeys(models))
        self.notes: list[str] = []
        for name in names:
            self._require_known(name, path)
        if not all(model.strip() for model in models):
            raise InputError("--model", "a model's name is empty", "Give its name.")
        if clash := set(names) & set(models):
            raise InputError("--model", f"`{min(clash)}` names a variant too", "Give it once.")
        if suite.settings.setup.app and not (written or models):
            remedy = "Add `variants` that set `env` or `model`, or pass `--model`."
            raise InputError(suite.settings.where, "there is nothing to compare it with", remedy)
        self._names = tuple(dict.fromkeys(names if names or models else written or self._usual()))
        self.sized = any(name not in written for name in self._names)

    def variants(self, limit: int) -> list[Variant]:
        """The variants, with any remedies sized to `limit` tokens of history."""
        written = self._suite.settings.variants
        setups = {
            name: written.get(name) or self._with(remedy(name, self._suite, limit))
            for name in self._names
        }
        setups |= {name: self._with({"model": {"name": name}}) for name in self._models}
        current = self._suite.settings.setup.written
        return [Variant(name, s, _changes(s.written, current)) for name, s in setups.items()]

    def _require_known(self, name: str, path: str) -> None:
        written = self._suite.settings.variants
        if name in written:
            return
        if name not in REMEDIES:
            known = {*written, *REMEDIES}
            raise InputError(path, f"there is no variant `{name}`", suggest(name, known))
        if problem := why_not(name, self._suite):
            remedy = "Write a variant of your own under `variants`."
            raise InputError(path, f"`{name}` cannot be tried: {problem}", remedy)

    def _usual(self) -> list[str]:
        problems = {name: why_not(name, self._suite) for name in REMEDIES}
        self.notes += [f"`{name}` is not tried: {why}." for name, why in problems.items() if why]
        return [name for name, why in problems.items() if not why]

    def _with(self, keys: dict[str, Any]) -> Setup:
        """Read just as a variant in the config would be."""
        variant = Node.of(YamlFile(self._root.file.path, keys, {}))
        suite = self._root["suites"][self._suite.name]
        layers = (suite,) if suite["app"] else (self._root, suite)
        return read_setup(overlay(*layers, variant))


def _changes(written: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Of `app`, only the variables that differ, and none of their secrets."""
    changes = {key: value for key, value in written.items() if value != current.get(key)}
    if "app" in changes:
        before = as_dict(current["app"].get("env"))
        env = {
            name: _HIDDEN if holds_secret(name, str(value)) else value
            for name, value in as_dict(changes["app"].get("env")).items()
            if value != before.get(name)
        }
        changes["app"] = {"env": env}
    return changes
