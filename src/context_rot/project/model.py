"""A loaded project: its config, its baseline, and each suite with both of its targets."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property

from context_rot.baseline.model import Baseline, Record
from context_rot.cases.design import Design
from context_rot.cases.model import Case
from context_rot.config.model import Model
from context_rot.config.settings import Config, Suite
from context_rot.config.setup import Setup
from context_rot.core.chat import Message, Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.golden import Session
from context_rot.core.keys import restore_reply
from context_rot.core.tokens import Tokenizer
from context_rot.core.untested import Untested
from context_rot.files.tree import DiskTree, Tree
from context_rot.project.apps import LoadedApp
from context_rot.project.variables import OwnVars
from context_rot.targets.target import Target


@dataclass(frozen=True, eq=False)
class LoadedSuite:
    """One suite, ready to run."""

    settings: Suite
    sessions: Sequence[Session]
    design: Design
    tokenizer: Tokenizer
    head: Target
    record: Record | None = None
    """Its part of the baseline."""
    base_setup: Setup | None = None
    base: Target | None = None
    """`None` when there is no base, or it cannot be run."""
    base_problem: str | None = None
    """Why the base cannot be run."""
    base_vars: OwnVars = field(default_factory=OwnVars)
    head_vars: OwnVars = field(default_factory=OwnVars)
    tests_changed: bool = True
    """Its sessions, probes, rules or judge may differ from the base's."""
    base_tests: bool = False
    """These are the base's sessions, probes, rules and judge, which apply until the merge."""

    @property
    def name(self) -> str:
        """Unique in a run. Reports use `settings.name`."""
        return self.settings.name + " (the base's tests)" * self.base_tests

    @property
    def judge(self) -> Model:
        """Grades `judge` checks. By default the base's model, or head would judge itself."""
        return self.settings.judge or (self.base or self.base_setup or self.head).model

    @property
    def same_setup(self) -> bool:
        """Whether both sides are known, without running them, to send the same requests."""
        if self.base is None or self.base_vars or self.head_vars:
            return False
        return self.head.fingerprint is not None and self.head.fingerprint == self.base.fingerprint

    @property
    def models(self) -> list[Model]:
        return [self.judge, *self.head.setup.models, *(self.base.setup.models if self.base else ())]

    def recorded_reply(self, case: Case) -> Reply | None:
        """The baseline's reply to `case`, if it has one that can be graded."""
        stored = self.record.cases.get(case.id) if self.record else None
        setup = Message("system", "\n".join([*self.head.sources.values(), repr(case.vars)]))
        shown = Request((setup, *case.context.history, case.probe.question))
        return restore_reply(stored.reply, shown) if stored else None

    def without_base(self, problem: str) -> "LoadedSuite":
        return replace(self, base=None, base_problem=problem)


@dataclass(frozen=True)
class UnchangedSuite:
    """A suite that sends the same requests on both sides, and so is not run."""

    settings: Suite
    digest: str
    files: Collection[str]
    """The setup's, by their path from the config."""
    record: Record | None
    stale: bool = False
    """The record is of another setup."""
    untested: Sequence[Untested] = ()


@dataclass
class Project:
    """All that a command reads from the repository, and the messages that it has for the user."""

    tree: DiskTree
    config: Config
    baseline: Baseline
    on_warning: Callable[[str], None]
    uses_base_settings: bool = False
    """The base commit's budget, lengths and prices apply, as in a pull request."""
    base_tree: Tree | None = None
    changes_the_bill: bool = False
    """Head's own lengths, samples, prices or cap differ from those that apply."""
    suites: list[LoadedSuite] = field(default_factory=list)
    apps: list[LoadedApp] = field(default_factory=list)
    unchanged: list[UnchangedSuite] = field(default_factory=list)
    untested: list[Untested] = field(default_factory=list)
    """What the change does that no run can test, and so why it cannot pass."""
    changes: list[str] = field(default_factory=list)
    """What the change does to the test itself."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    resources: AsyncExitStack = field(default_factory=AsyncExitStack)
    """The applications' checkouts and processes. The runner closes them."""

    @cached_property
    def recorded(self) -> dict[str, Reply]:
        """The baseline's replies, by key."""
        return {k: v for record in self.baseline.values() for k, v in record.replies.items()}

    def label(self, suite: str) -> str:
        """The suite's name to put before a message, or nothing if it is the only suite."""
        return suite if len(self.config.suites) > 1 else ""

    def labelled(self, suite: str, message: str) -> str:
        """The message after the suite's label, if it has one."""
        return f"{suite}: {message}" if self.label(suite) else message

    def require_suite(self) -> None:
        """Raises `InputError` if nothing can be run, as when the only driver is still a draft."""
        if not (self.suites or self.apps):
            why = " ".join(gap.message for gap in self.untested)
            raise InputError(self.config.path, "no suite can be run", why)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.on_warning(message)
