"""What `context-rot.yml` says, after checking. Rates and drops run from 0 to 1."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from context_rot.core.errors import Where
from context_rot.core.golden import Rule
from context_rot.core.hashing import digest


@dataclass(frozen=True)
class Price:
    """USD per million tokens. Cache prices default to the input price."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None
    above: tuple[tuple[int, "Price"], ...] = ()
    """Long-context tiers, ascending: past that many input tokens the whole request is repriced."""


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    base_url: str | None = None
    api_key_env: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    price: Price | None = None
    context_window: int | None = None
    api: str | None = None
    """`responses` or `chat`, for OpenAI and Azure."""
    api_version: str | None = None
    region: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Values may refer to environment variables as `${NAME}`."""
    ca_bundle: str | None = None
    timeout: float = 600.0
    """Seconds for one attempt, from connecting to the last byte."""
    config_dir: str = field(default="", compare=False)
    """On this machine. A local model's `name` may be a folder, relative to it."""

    @cached_property
    def digest(self) -> str:
        """Identifies who answers and how. Keys, prices and timeouts change no reply."""
        where = (self.base_url, self.api, self.api_version, self.region)
        # A vendor's window is only described by the config; these two are given theirs by it.
        window = self.context_window if self.provider in ("local", "ollama") else None
        return digest(self.provider, self.name, where, self.params, window)

    @property
    def label(self) -> str:
        return f"{self.provider}/{self.name}"


@dataclass(frozen=True)
class PromptSource:
    """Where a prompt comes from: a file, one key of a file, or the team's own function."""

    where: Where
    """The line of the config that names it."""
    path: str | None = None
    """From the repository's root, as are all paths in settings."""
    key: str | None = None
    """Dotted, such as `agent.templates.system`."""
    format: str | None = None
    """Overrides detection."""
    python: str | None = None
    """`module:function`, imported from `folder`."""
    folder: str = ""


@dataclass(frozen=True)
class Summarize:
    at: int
    """Compact whenever the history passes this many tokens."""
    keep: int
    """Tokens of the latest exchanges that stay as they are."""
    prompt: PromptSource | None = None
    model: Model | None = None


@dataclass(frozen=True)
class HistoryPolicy:
    """What the application does to history. The steps that are set run in this order."""

    drop_tool_results: int | None = None
    summarize: Summarize | None = None
    retrieve: int | None = None
    keep_last: int | None = None
    python: PromptSource | None = None


@dataclass(frozen=True)
class Setup:
    """What is under test."""

    model: Model
    prompt: PromptSource
    vars: Mapping[str, Any] = field(default_factory=dict)
    bind: Mapping[str, str] = field(default_factory=dict)
    """From `history`, `question` and `documents` to the template's own names."""
    reminder: PromptSource | None = None
    tools: str | None = None
    history: HistoryPolicy = HistoryPolicy()
    written: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The keys of the setup as the config spells them, for the baseline's snapshot."""

    @property
    def models(self) -> tuple[Model, ...]:
        summarize = self.history.summarize
        return (self.model, summarize.model) if summarize and summarize.model else (self.model,)

    @property
    def runs_python(self) -> bool:
        compaction = self.history.summarize.prompt if self.history.summarize else None
        sources = (self.prompt, self.reminder, self.history.python, compaction)
        return any(source and source.python for source in sources)


@dataclass(frozen=True)
class Budget:
    recall_drop: float = 0.05
    adherence_drop: float = 0.05
    cost_increase: float = 0.20
    spend_usd: float = 10.0
    spend_tokens: int | None = None
    min_recall: float | None = None
    min_adherence: float | None = None
    min_effective_context: int | None = None
    max_request_tokens: int | None = None


@dataclass(frozen=True)
class Canaries:
    kinds: tuple[str, ...] = ()
    """Empty means all."""
    distractors: int = 2


@dataclass(frozen=True)
class Suite:
    name: str
    where: Where
    setup: Setup
    sessions: tuple[str, ...]
    """Globs."""
    lengths: tuple[int, ...] = (2_000, 8_000, 32_000)
    samples: int = 50
    budget: Budget = Budget()
    rules: tuple[Rule, ...] = ()
    filler: str | tuple[str, ...] = "auto"
    """`auto`, `sessions`, `neutral`, or globs."""
    shuffle_filler: bool = False
    canaries: Canaries = Canaries()
    judge: Model | None = None
    """Grades `judge` checks; the suite's own model by default."""
    variants: Mapping[str, Setup] = field(default_factory=dict)
    """Other setups for `compare`."""


@dataclass(frozen=True)
class Config:
    path: str
    suites: Mapping[str, Suite]
    baseline: str
    budget: Budget = Budget()
    """Its spending caps hold for the whole run."""
    effective_at: float = 0.85
    seed: int = 0
    tokenizer: str = "auto"
    concurrency: int = 8

    @property
    def models(self) -> list[Model]:
        """Every model that a check may call."""
        suites = self.suites.values()
        return [model for s in suites for model in (*s.setup.models, s.judge) if model]
