"""What `compare` and `load` share: choosing one suite, and an estimate of the cost."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from context_rot.config.settings import Config, Suite
from context_rot.core.errors import CapReachedError, InputError, suggest
from context_rot.models import Cap, Spend
from context_rot.project.model import Project
from context_rot.runs.options import Options


@dataclass(frozen=True)
class CostEstimate:
    """What a command expects to spend, found without calling a model."""

    parts: dict[str, Spend]
    cap: Cap
    problem: str | None
    """Why it would not start."""
    notes: tuple[str, ...] = ()

    @property
    def total(self) -> Spend:
        return sum(self.parts.values(), Spend())

    def require_affordable(self) -> None:
        if self.problem:
            raise CapReachedError(f"Nothing was sent: {self.problem}")


def load_suite(options: Options, name: str | None, amend: Callable[[Suite], Suite]) -> Project:
    """A project of one suite, with no base. `name` may be left out when there is one suite."""

    def narrow(config: Config) -> Config:
        suite = _choose(config, name)
        if not suite.setup.models:
            remedy = "Give it a `model`, which says where its application's calls are sent."
            raise InputError(suite.where, f"`{suite.name}` has no model to measure", remedy)
        return replace(config, suites={suite.name: amend(suite)})

    project = options.load_project(recording=True, amend=narrow)
    project.require_suite()
    return project


def _choose(config: Config, name: str | None) -> Suite:
    if name is None and len(config.suites) > 1:
        remedy = f"Name one with `--suite`: {', '.join(config.suites)}."
        raise InputError(config.path, "there are several suites", remedy)
    if name is not None and name not in config.suites:
        raise InputError(config.path, f"there is no suite `{name}`", suggest(name, config.suites))
    return config.suites[name] if name else next(iter(config.suites.values()))
