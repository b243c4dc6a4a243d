"""Loading all that a job needs, with each part taken from the side that is entitled to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from posixpath import dirname

from context_rot.baseline.format import parse_baseline
from context_rot.baseline.model import Baseline, Record
from context_rot.cases.design import Design
from context_rot.config.golden import GoldenReader
from context_rot.config.load import load_config
from context_rot.config.setups import restore_setup
from context_rot.config.tokenizers import Tokenizers
from context_rot.core.chat import Reply
from context_rot.core.errors import InputError
from context_rot.core.golden import Session
from context_rot.core.settings import Config, Model, Setup, Suite
from context_rot.files.git import repository_root
from context_rot.files.tree import DiskTree, MemoryTree, Tree, join
from context_rot.requests.assembler import Assembler
from context_rot.runs.changes import list_changes
from context_rot.runs.options import Options
from context_rot.runs.terms import billing_terms, find_renames, renamed, under_terms_of
from context_rot.runs.trust import require_harmless


@dataclass(eq=False)
class Trial:
    """One suite, ready to run."""

    suite: Suite
    sessions: Sequence[Session]
    design: Design
    head: Assembler
    record: Record | None = None
    base_setup: Setup | None = None
    base: Assembler | None = None
    """`None` with no record, and once the base has turned out not to run."""
    base_problem: str | None = None

    @property
    def judge(self) -> Model:
        """One judge for both sides."""
        return self.suite.judge or self.suite.setup.model

    @property
    def models(self) -> list[Model]:
        return [self.judge, *self.head.setup.models, *(self.base.setup.models if self.base else ())]

    def lose_base(self, problem: str) -> None:
        self.base, self.base_problem = None, problem


@dataclass
class Project:
    options: Options
    tree: DiskTree
    config: Config
    baseline: Baseline
    on_bases_terms: bool = False
    changes_the_bill: bool = False
    """Head's own ladder, samples, prices or cap differ from those in force."""
    trials: list[Trial] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Why the run cannot pass, whatever it measures."""
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def recorded(self) -> dict[str, Reply]:
        """The baseline's replies, by key."""
        return {k: v for record in self.baseline.values() for k, v in record.replies.items()}

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.options.watcher.warn(message)


def locate_config(config: Path) -> tuple[DiskTree, str]:
    tree = DiskTree(repository_root(config))
    file = config.absolute().parent.resolve() / config.name
    return tree, file.relative_to(tree.root).as_posix()


def load_project(
    options: Options, *, recording: bool = False, amend: Callable[[Config], Config] | None = None
) -> Project:
    """`recording` loads no base setup: the old baseline only saves calls.

    `amend` applies a command's own options to the config.
    """
    tree, path = locate_config(options.config)
    head = load_config(tree, path, tree.root)
    head = amend(head) if amend else head
    base, problem = _base_config(options.base, path, tree.root)
    if options.untrusted:
        require_harmless(head, base)
    baseline = _baseline(options.base or tree, (base or head).baseline)
    renames = {} if recording else find_renames(base, head, baseline)
    base = base and renamed(base, renames)
    config = under_terms_of(base, head) if base else head
    records = {renames.get(name, name): record for name, record in baseline.items()}
    project = Project(options, tree, config, records, on_bases_terms=base is not None)
    project.changes_the_bill = billing_terms(config) != billing_terms(head)
    project.changes += [problem] if problem else []
    project.changes += (f"Suite `{old}` is renamed `{new}`." for old, new in renames.items())
    golden = GoldenReader(tree, dirname(path))
    loader = _Loader(project, golden, Tokenizers(project.warn), base, recording)
    for name, suite in config.suites.items():
        try:
            project.trials.append(loader.trial(suite))
        except InputError:
            if name in head.suites:
                raise
            project.doubts.append(f"Suite `{name}` is not checked: this change removes its files.")
    if options.base and base:
        if base.suites.keys() - head.suites.keys() and head.suites.keys() - base.suites.keys():
            project.doubts.append(
                "This change replaces suites, and a new one has no base to be compared with."
                " Rename a suite in one change, and move its sessions in another."
            )
        _baseline(tree, head.baseline)  # a damaged one must not be merged
        project.changes += list_changes(options.base, base, golden, head)
    for warning in golden.warnings:
        project.warn(warning)
    project.notes += golden.notes
    return project


def _base_config(tree: Tree | None, path: str, checkout: Path) -> tuple[Config | None, str | None]:
    if tree is None:
        return None, None
    if not tree.exists(path):
        return None, "This change adds the config, so its own budget applies."
    try:
        return load_config(tree, path, checkout), None
    except InputError as error:
        return None, f"The base's config cannot be read, so this change's own applies. {error}"


def _baseline(tree: Tree, path: str) -> Baseline:
    return parse_baseline(tree.text(path), path) if tree.exists(path) else {}


@dataclass(frozen=True)
class _Loader:
    project: Project
    golden: GoldenReader
    tokenizers: Tokenizers
    base_config: Config | None
    recording: bool

    def trial(self, suite: Suite) -> Trial:
        config = self.project.config
        record = self.project.baseline.get(suite.name)
        base_suite = self.base_config.suites.get(suite.name) if self.base_config else None
        sessions = self.golden.sessions(suite.sessions, suite.where)
        by_globs = not isinstance(suite.filler, str)
        filler = self.golden.sessions(suite.filler, suite.where) if by_globs else sessions
        tokenizer = self.tokenizers.choose(
            config.tokenizer, self._pinned(record, suite), suite.setup.model
        )
        trial = Trial(
            suite,
            sessions,
            Design(suite, sessions, filler, config.seed, tokenizer),
            Assembler(suite.setup, self.project.tree, tokenizer),
            record,
        )
        if record and not self.recording:
            try:
                self._load_base(trial, record, base_suite)
            except InputError as error:
                trial.lose_base(str(error))
        return trial

    def _pinned(self, record: Record | None, suite: Suite) -> str | None:
        if record is None or not self.recording:
            return record.tokenizer if record else None
        model = suite.setup.model
        outgrown = record.tokenizer != f"hf:{model.name}" and (
            record.tokenizer.startswith("hf:") or model.provider == "local"
        )
        return None if outgrown or self.project.options.refresh else record.tokenizer

    def _load_base(self, trial: Trial, record: Record, base_suite: Suite | None) -> None:
        path = self.project.config.path
        tree = self.project.options.base
        if tree and base_suite:
            setup = base_suite.setup
        else:
            setup = restore_setup(record.settings, path, self.project.tree.root)
            tree = MemoryTree(_rooted(record.sources, path))
        trial.base_setup = replace(setup, model=_reach_as(setup.model, trial.suite.setup.model))
        trial.base = Assembler(trial.base_setup, tree, trial.head.tokenizer)


def _rooted(sources: Mapping[str, str], config_path: str) -> dict[str, str]:
    return {join(dirname(config_path), name, config_path): text for name, text in sources.items()}


def _reach_as(base: Model, head: Model) -> Model:
    """At the same endpoint the base uses head's credentials, as the old ones may be gone."""
    if (base.provider, base.base_url) != (head.provider, head.base_url):
        return base
    return replace(
        base,
        api_key_env=head.api_key_env,
        headers=head.headers,
        ca_bundle=head.ca_bundle,
        timeout=head.timeout,
        price=head.price if base.name == head.name else base.price,
    )
