"""The top-level keys and a suite's. A field's docstring is its entry in the reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidateAs,
    ValidationInfo,
    WrapValidator,
)

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.config.model import InheritingModel, Model
from context_rot.config.setup import Setup
from context_rot.core.fields import (
    Flag,
    Internal,
    InvalidValueError,
    Name,
    Number,
    OneOrMore,
    Percent,
    Place,
    RepoPath,
    Share,
    Text,
    Tokens,
    schema,
)
from context_rot.core.golden import Rule
from context_rot.core.units import format_tokens

CONFIG_VERSION = 1
DEFAULT_LENGTHS = (2_000, 8_000, 32_000)
DEFAULT_SAMPLES = 50
MIN_LENGTH = 32
MAX_LENGTH = 20_000_000


@dataclass(frozen=True)
class Budget:
    """What blocks a merge, and what a run may spend."""

    recall_drop: Percent = 0.05
    """Percentage points, at any length or overall."""
    adherence_drop: Percent = 0.05
    """Likewise."""
    cost_increase: Percent = 0.20
    """Percent, in the mean cost of a request."""
    spend_usd: Number = 10.0
    """Cap on one run, all suites and shards together: the smallest that is set."""
    spend_tokens: Tokens | None = None
    """The same in tokens. Unless it is set, calls with no known price are capped at 10M."""
    min_recall: Share | None = None
    """A floor in percent, at every length."""
    min_adherence: Share | None = None
    """Likewise."""
    min_effective_context: Tokens | None = None
    """A floor on effective context."""
    max_request_tokens: Tokens | None = None
    """A soft limit on the assembled request."""


@dataclass(frozen=True)
class Canaries:
    """The probes generated for sessions that have none."""

    kinds: Annotated[
        tuple[Annotated[str, schema(registry="canary kinds")], ...], schema(minItems=1)
    ] = ()
    """Default: all but `literal` and `instruction`. A list without `instruction` also turns off
    the standing instruction."""
    distractors: Annotated[int, Field(ge=1, le=8)] = 2
    """Near misses beside a fact."""


@dataclass(frozen=True)
class RuleEntry:
    """One or more checks that a reply must keep. The checks' keys come from `grading.CHECKS`."""

    id: Name | None = None
    """Its name in reports; default: its first check's."""
    when: Annotated[Mapping[str, Any], schema(registry="when")] = field(default_factory=dict)
    critical: Flag = False
    """Block on this alone, if it fails again and again on head and not on base."""


def _sorted_lengths(lengths: tuple[int, ...]) -> tuple[int, ...]:
    # Reports name a length by its short form, so two that share one are the same to a reader.
    by_name = {format_tokens(length): length for length in lengths}
    for index, length in enumerate(lengths):
        if not MIN_LENGTH <= length <= MAX_LENGTH:
            remedy = f"Use {MIN_LENGTH} to {format_tokens(MAX_LENGTH)}, written like `12.5k`."
            raise InvalidValueError(f"is {length:,} tokens", remedy, index)
        if by_name[format_tokens(length)] != length:
            raise InvalidValueError("is too close to another length", "Remove one of them.", index)
    return tuple(sorted(by_name.values()))


Lengths = Annotated[
    OneOrMore[Tokens],
    AfterValidator(_sorted_lengths),
    Field(description="Tokens of history at which to measure."),
]
Samples = Annotated[int, Field(ge=1, le=100_000, description="Cases to aim for at each length.")]
Rules = Annotated[
    tuple[Rule, ...],
    # `project.rules` builds them, since only `grading` knows the checks.
    PlainValidator(
        tuple, json_schema_input_type=list[Annotated[RuleEntry, schema(registry="checks")]]
    ),
]
Filler = Annotated[
    str | tuple[str, ...],
    ValidateAs(OneOrMore[RepoPath], tuple),
    WrapValidator(
        lambda value, read: value if value in ("auto", "sessions", "neutral") else read(value)
    ),
]


def _watched(glob: str, info: ValidationInfo) -> str:
    node: Any = info.context
    return glob if glob == "auto" else "!" * (glob[0] == "!") + node.from_root(glob.lstrip("!"))


Watch = Annotated[OneOrMore[Annotated[Text, AfterValidator(_watched)]], schema(minItems=0)]


@dataclass(frozen=True)
class Suite:
    """One setup with its sessions and rules."""

    name: Internal[str]
    where: Place
    setup: Annotated[Setup, schema(inline=True, required=[])]
    sessions: OneOrMore[RepoPath] = ()
    """Fixtures or raw logs: files, folders or globs. Without any, conversations are generated."""
    columns: Columns = USUAL_COLUMNS
    lengths: Lengths = DEFAULT_LENGTHS
    samples: Samples = DEFAULT_SAMPLES
    budget: Budget = Budget()
    rules: Rules = ()
    """Checked on every reply they apply to."""
    filler: Filler = "auto"
    """`sessions`, `neutral` or globs. `auto` is other sessions, then generated dialogue; only
    generated dialogue where a written probe's evidence is in the transcript."""
    shuffle_filler: Flag = False
    """Mix recorded filler turn by turn."""
    canaries: Canaries = Canaries()
    judge: InheritingModel | None = None
    """The model that grades `judge` checks. Keys as in `model`; without `provider`, the rest is
    inherited."""
    watch: Watch = ("auto",)
    """Globs of files that shape requests but that this suite does not run. A change to them alone
    is reported as not tested. `auto` [finds them](verdict.md#watched-files), `!` before a glob
    excludes, and `[]` watches nothing."""
    variants: Mapping[str, Annotated[Setup, schema(required=[], registry="variant")]] = field(
        default_factory=dict
    )
    """Setups for `compare`, by name. Each gives the suite's keys that it changes, or for an `app`
    suite `env` or `model`."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """Paths are relative to this file."""

    path: Internal[str]
    version: int = CONFIG_VERSION
    """The version of this format."""
    model: Annotated[Model, schema(required=["provider", "name"])] | None = None
    """The model under test. Every suite with a `prompt` needs one."""
    suites: Annotated[Mapping[str, Suite], schema(minProperties=1)]
    """The suites, by name."""
    lengths: Lengths = DEFAULT_LENGTHS
    samples: Samples = DEFAULT_SAMPLES
    budget: Budget = Budget()
    effective_at: Share = 0.85
    """Percent of focused recall that a length must hold to be effective."""
    seed: int = 0
    """Changes every case."""
    tokenizer: Annotated[
        Text, schema(pattern=r"^(auto|o200k_base|cl100k_base|estimate|hf:.+)$")
    ] = "auto"
    """`auto`, `o200k_base`, `cl100k_base`, `estimate`, or `hf:` and a model's name."""
    concurrency: Annotated[int, Field(ge=1)] = 8
    """Requests in flight."""
    baseline: Annotated[RepoPath, Field(validate_default=True)] = ".context-rot/baseline.json"
    """Where the baseline is kept."""

    @property
    def models(self) -> list[Model]:
        """Every model that a check may call."""
        suites = self.suites.values()
        return [model for s in suites for model in (*s.setup.models, s.judge) if model]
