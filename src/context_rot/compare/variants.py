"""The setups to compare: the config's variants, other models, or the standard remedies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from context_rot.compare.remedies import REMEDIES, remedy, why_not
from context_rot.config.node import Node
from context_rot.config.setups import overlay, read_setup
from context_rot.core.errors import InputError, suggest
from context_rot.core.settings import Setup
from context_rot.files.yamlfile import YamlFile, parse_yaml
from context_rot.runs.project import Project


@dataclass(frozen=True)
class Variant:
    name: str
    setup: Setup
    changes: dict[str, Any]


class Lineup:
    """What was asked for. A remedy's size is left open until the current setup is measured."""

    def __init__(self, project: Project, names: Sequence[str], models: Sequence[str]) -> None:
        self._trial = trial = project.trials[0]
        path, written = project.config.path, trial.suite.variants
        self._root = Node.of(parse_yaml(project.tree.text(path), path))
        self._models = tuple(dict.fromkeys(models))
        self.notes: list[str] = []
        for name in names:
            self._require_known(name, path)
        if not all(model.strip() for model in models):
            raise InputError("--model", "a model's name is empty", "Give its name.")
        if clash := set(names) & set(models):
            raise InputError("--model", f"`{min(clash)}` names a variant too", "Give it once.")
        self._names = tuple(dict.fromkeys(names if names or models else written or self._usual()))
        self.sized = any(name not in written for name in self._names)

    def variants(self, limit: int) -> list[Variant]:
        """With any remedies sized to `limit` tokens of history."""
        written = self._trial.suite.variants
        setups = {
            name: written.get(name) or self._with(remedy(name, self._trial, limit))
            for name in self._names
        }
        setups |= {name: self._with({"model": {"name": name}}) for name in self._models}
        current = self._trial.suite.setup.written
        return [
            Variant(name, setup, {k: v for k, v in setup.written.items() if v != current.get(k)})
            for name, setup in setups.items()
        ]

    def _require_known(self, name: str, path: str) -> None:
        written = self._trial.suite.variants
        if name in written:
            return
        if name not in REMEDIES:
            known = {*written, *REMEDIES}
            raise InputError(path, f"there is no variant `{name}`", suggest(name, known))
        if problem := why_not(name, self._trial):
            remedy = "Write a variant of your own under `variants`."
            raise InputError(path, f"`{name}` cannot be tried: {problem}", remedy)

    def _usual(self) -> list[str]:
        problems = {name: why_not(name, self._trial) for name in REMEDIES}
        self.notes += [f"`{name}` is not tried: {why}." for name, why in problems.items() if why]
        return [name for name, why in problems.items() if not why]

    def _with(self, keys: dict[str, Any]) -> Setup:
        """Read just as a variant in the config would be."""
        variant = Node.of(YamlFile(self._root.file.path, keys, {}))
        suite = self._root["suites"][self._trial.suite.name]
        return read_setup(overlay(self._root, suite, variant))
