"""Loads one suite: its sessions, its cases, and the target on each side."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from context_rot.baseline.model import CASES_VERSION, Record
from context_rot.cases.design import NO_SESSIONS, Design
from context_rot.config.settings import Config, Suite
from context_rot.config.setup import Setup
from context_rot.core.errors import InputError
from context_rot.core.golden import Session
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.files.tree import Tree
from context_rot.project import apps
from context_rot.project.base import recorded_setup, with_connection_of
from context_rot.project.changes import same_tests
from context_rot.project.golden import GoldenReader
from context_rot.project.model import LoadedSuite, Project, UnchangedSuite
from context_rot.project.rules import with_originals
from context_rot.project.tokenizers import Tokenizers
from context_rot.project.variables import OwnVars, Vars, fixture_vars
from context_rot.targets.app.target import AppTarget
from context_rot.targets.template.target import TemplateTarget

_NO_CODE = "A baseline holds no application's code. Pass `--base` with a commit to confirm a loss."
_OTHER_HEADERS = (
    "`model.headers` differs from what the baseline was recorded with, and a baseline keeps no"
    " header's value. Pass `--base` with a commit, or run `context-rot baseline`."
)


@dataclass(frozen=True)
class SuiteLoader:
    project: Project
    golden: GoldenReader
    base_golden: GoldenReader | None
    """Reads the base commit, if there is one."""
    base_config: Config | None
    tokenizers: Tokenizers
    env: Mapping[str, str]
    recording: bool
    refresh: bool

    def unchanged(self, suite: Suite) -> UnchangedSuite | None:
        """The suite, if its files and settings alone show that the change leaves it alone."""
        before, record = self._base_suite(suite), self.project.baseline.get(suite.name)
        if before is None or self.base_golden is None:
            return None
        unused = Tokenizer("estimate", estimate_tokens)
        head = TemplateTarget(suite.setup, self.project.tree, unused)
        if head.fingerprint is None or (record and record.setup_digest != head.digest):
            return None
        try:
            base = TemplateTarget(before.setup, self.base_golden.tree, unused)
        except InputError:
            return None
        if base.fingerprint != head.fingerprint or self._tests_changed(suite):
            return None
        return UnchangedSuite(suite, head.digest, head.sources, record)

    def load(self, suite: Suite) -> list[LoadedSuite]:
        """The suite, and beside it the base's tests if the change edits both tests and setup."""
        loaded = self._with_sessions(suite, self.golden)
        if self.recording:
            return [loaded]
        loaded = self._with_base(replace(loaded, tests_changed=self._tests_changed(suite)))
        before = self._base_suite(suite)
        if not (before and self.base_golden and loaded.tests_changed) or loaded.same_setup:
            return [loaded]
        try:
            old = self._with_sessions(replace(before, setup=suite.setup), self.base_golden)
        except InputError:
            return [loaded]  # the base's files may be the very thing that this change repairs
        head_vars = OwnVars.of(fixture_vars(loaded.sessions), old.sessions, suite.setup.vars)
        return [loaded, replace(self._with_base(old), head_vars=head_vars, base_tests=True)]

    def load_app(self, suite: Suite) -> apps.LoadedApp:
        config, record = self.project.config, self.project.baseline.get(suite.name)
        before = self.base_config.suites.get(suite.name) if self.base_config else None
        sessions = self.golden.sessions(suite.sessions, suite.where, suite.columns)
        pinned = self._pinned_tokenizer(record, suite)
        tokenizer = self.tokenizers.choose(config.tokenizer, pinned, suite.setup.model)
        loaded = apps.load_app(suite, before, sessions, config.seed, tokenizer, record)
        if self.base_golden:
            loaded = apps.with_base(loaded, before, self.base_golden.tree, self.project.tree)
        return apps.with_pools(loaded, self.project.tree)

    def _app(self, suite: Suite) -> apps.LoadedApp | None:
        return next((app for app in self.project.apps if app.name == suite.name), None)

    def _base_suite(self, suite: Suite) -> Suite | None:
        """The base's suite of this name, if it tests the same kind of thing."""
        before = self.base_config.suites.get(suite.name) if self.base_config else None
        return before if before and bool(before.setup.app) == bool(suite.setup.app) else None

    def _tests_changed(self, suite: Suite) -> bool:
        if self.base_golden is None:
            # A baseline keeps no sessions. Cases that it lacks are the user's, unless it is older
            # than the way they are built.
            record = self.project.baseline.get(suite.name)
            return record is None or record.cases_version == CASES_VERSION
        before = self._base_suite(suite)
        return not (before and same_tests(self.base_golden, before, self.golden, suite))

    def _with_sessions(self, suite: Suite, golden: GoldenReader) -> LoadedSuite:
        config = self.project.config
        record = self.project.baseline.get(suite.name)
        sessions = golden.sessions(suite.sessions, suite.where, suite.columns)
        if not sessions and golden is self.golden:
            self.project.warn(NO_SESSIONS.format(suite=suite.name))
        by_globs = not isinstance(suite.filler, str)
        filler = golden.sessions(suite.filler, suite.where, suite.columns) if by_globs else sessions
        suite = replace(suite, rules=tuple(with_originals(r, golden.replaced) for r in suite.rules))
        tokenizer = self.tokenizers.choose(
            config.tokenizer, self._pinned_tokenizer(record, suite), suite.setup.model
        )
        if app := self._app(suite):
            target = AppTarget(suite.setup, app.pools["head"])
            design = Design(suite, sessions, filler, config.seed, tokenizer, target.wording)
            return LoadedSuite(suite, sessions, design, tokenizer, target, record)
        head = TemplateTarget(suite.setup, self.project.tree, tokenizer)
        design = Design(suite, sessions, filler, config.seed, tokenizer, head.wording, head.tools)
        self.project.notes += (note for note in head.prompt.notes if golden is self.golden)
        return LoadedSuite(suite, sessions, design, tokenizer, head, record)

    def _pinned_tokenizer(self, record: Record | None, suite: Suite) -> str | None:
        """The baseline's tokenizer, which keeps the cases the same, unless it is replaced."""
        if record is None or not self.recording:
            return record.tokenizer if record else None
        model = suite.setup.model
        outgrown = record.tokenizer != f"hf:{model.name}" and (
            record.tokenizer.startswith("hf:") or model.provider == "local"
        )
        return None if outgrown or self.refresh else record.tokenizer

    def _with_base(self, suite: LoadedSuite) -> LoadedSuite:
        """Add the suite's base: the base commit's setup, or failing that the baseline's."""
        before, record = self._base_suite(suite.settings), suite.record
        if app := self._app(suite.settings):
            return self._with_base_app(suite, app, before)
        if before and self.base_golden:
            sessions: Sequence[Session] = ()
            with suppress(InputError):
                if suite.tests_changed:
                    sessions = self.base_golden.sessions(
                        before.sessions, before.where, before.columns
                    )
            own = fixture_vars(sessions)
            return self._with_target(suite, before.setup, self.base_golden.tree, own)
        if record and not record.observed:
            return self._with_recorded(suite, record)
        if self.base_golden:
            # A new suite, whose prompt the base commit may already hold.
            loaded = self._with_target(suite, suite.settings.setup, self.base_golden.tree, {})
            return loaded if loaded.base else suite
        return suite

    def _with_base_app(
        self, suite: LoadedSuite, app: apps.LoadedApp, before: Suite | None
    ) -> LoadedSuite:
        """Add the base of an `app` suite.

        A base that had no `model` uses head's. Both sides may call the same tools.
        """
        if app.base is None:
            recorded = suite.record and suite.record.cases
            problem = app.base_problem or (_NO_CODE if recorded else None)
            return suite.without_base(problem) if problem else suite
        head = suite.settings.setup
        setup = before.setup if before and before.setup.models else head
        model = with_connection_of(setup.model, head.model, self.env, recorded=False)
        setup = replace(setup, model=model, app=replace(app.base.app, tools=app.app.tools))
        return replace(suite, base_setup=setup, base=AppTarget(setup, app.pools["base"]))

    def _with_recorded(self, suite: LoadedSuite, record: Record) -> LoadedSuite:
        try:
            setup, tree = recorded_setup(record, self.project.config.path, self.project.tree)
        except InputError as error:
            return suite.without_base(str(error))
        if suite.head.fingerprint == record.setup_digest:
            # The snapshot has its secrets removed, and head is the same setup with them.
            setup, tree = suite.settings.setup, self.project.tree
        loaded = self._with_target(suite, setup, tree, record.fixture_vars, recorded=True)
        headers = "headers" in record.settings.get("model", {}) or suite.head.setup.model.headers
        other = loaded.base and loaded.base.fingerprint not in (None, record.setup_digest)
        if headers and other and record.cases_version == CASES_VERSION:
            return loaded.without_base(_OTHER_HEADERS)
        return loaded

    def _with_target(
        self,
        suite: LoadedSuite,
        setup: Setup,
        tree: Tree,
        own_vars: Mapping[str, Vars],
        recorded: bool = False,
    ) -> LoadedSuite:
        model = with_connection_of(setup.model, suite.settings.setup.model, self.env, recorded)
        setup = replace(setup, model=model)
        base_vars = OwnVars.of(own_vars, suite.sessions, setup.vars)
        suite = replace(suite, base_setup=setup, base_vars=base_vars)
        try:
            return replace(suite, base=TemplateTarget(setup, tree, suite.tokenizer))
        except InputError as error:
            return suite.without_base(str(error))
