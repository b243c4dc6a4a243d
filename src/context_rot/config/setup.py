"""The keys that say what a suite tests. A field's docstring is its entry in the reference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidateAs,
    model_validator,
)

from context_rot.config.app import App
from context_rot.config.model import NO_MODEL, InheritingModel, Model
from context_rot.core.errors import Where
from context_rot.core.fields import (
    Internal,
    InvalidValueError,
    Place,
    RepoPath,
    Text,
    Tokens,
    Vars,
    read_tokens,
    schema,
)

Function = Annotated[Text, schema(pattern=r"^[^:\s]+:[\w.]+$")]


@dataclass(frozen=True)
class PromptSource:
    """Where a prompt comes from: a file, one key of a file, or the team's own function."""

    where: Place
    path: Annotated[RepoPath | None, Field(alias="file")] = None
    """A file."""
    key: Text | None = None
    """A constant or function in source code, or a key in a data file, such as `agent.system`."""
    format: Annotated[str, schema(registry="prompt formats")] | None = None
    """Overrides detection."""
    python: Function | None = None
    """Your own function, as `module:function`."""
    folder: Internal[str] = ""
    """The config's, from which `python` is imported."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.path) == bool(self.python):
            raise InvalidValueError("needs exactly one of `file` and `python`", "Give one of them.")
        return self


Prompt = Annotated[
    PromptSource,
    BeforeValidator(
        lambda value: {"file": value} if isinstance(value, str) else value,
        json_schema_input_type=Text | PromptSource,
    ),
]
Hook = Annotated[
    PromptSource, ValidateAs(Function, lambda name: PromptSource(Where(""), python=name))
]


@dataclass(frozen=True)
class Summarize:
    at: Tokens
    """The limit."""
    keep: Annotated[
        int,
        BeforeValidator(
            lambda n: 0 if n == 0 else read_tokens(n), json_schema_input_type=int | str
        ),
        Field(default_factory=lambda earlier: earlier["at"] // 4),
    ]
    """Latest tokens left as they are; default: a quarter of `at`."""
    prompt: Prompt | None = None
    """Your compaction prompt; default: a built-in one."""
    model: InheritingModel | None = None
    """The summariser. Keys as in `model`; without `provider`, the rest is inherited."""

    @model_validator(mode="after")
    def _compacts_something(self) -> Self:
        if self.keep >= self.at:
            raise InvalidValueError(
                "leaves nothing to compact", "Make it smaller than `at`.", "keep"
            )
        return self


@dataclass(frozen=True)
class HistoryPolicy:
    drop_tool_results: Annotated[int, Field(ge=0)] | None = None
    """Blank all but the last n results."""
    summarize: Summarize | None = None
    """Compact the history through a model each time it passes a limit."""
    retrieve: Annotated[int, Field(ge=1)] | None = None
    """Keep the k exchanges or documents nearest to the question."""
    keep_last: Tokens | None = None
    """Keep the latest whole exchanges that fit in this many tokens."""
    python: Hook | None = None
    """Your own function, as `module:function`."""


_BINDINGS = {
    part: {"type": "string", "minLength": 1, "description": f"Its name for `{part}`."}
    for part in ("history", "question", "documents")
}


_NO_PROMPT = PromptSource(Where(""))


@dataclass(frozen=True)
class Setup:
    """What is under test. In the file, these keys stand directly in the suite."""

    model: Annotated[InheritingModel, schema(or_list=True)] = NO_MODEL
    """This suite's model. Keys as in `model`; without `provider`, the rest is inherited. In an
    `app` suite it says where the calls are sent, and may be a list, one for each vendor."""
    prompt: Prompt = _NO_PROMPT
    """The prompt: a path, or the keys below. A suite has either this or `app`."""
    app: App | None = None
    """Your own application, whose code builds every request. It inherits no `model`."""
    vars: Vars = field(default_factory=dict)
    """Values for the prompt's variables."""
    bind: Annotated[Mapping[str, str], schema(properties=_BINDINGS)] = field(default_factory=dict)
    """Your template's own names for what it places itself."""
    reminder: Prompt | None = None
    """Restated just before the last user turn. Written like `prompt`."""
    tools: RepoPath | None = None
    """A JSON or YAML file of declarations. Default: inferred from the sessions."""
    history: HistoryPolicy = HistoryPolicy()
    """What the application does to history before each call, in the order below.
    Default: nothing."""
    more_models: Internal[tuple[Model, ...]] = ()
    """The rest of `model`, when that is a list."""
    written: Internal[Mapping[str, Any]] = field(default_factory=dict, compare=False, repr=False)
    """The keys of the setup as the config spells them, for the baseline's snapshot."""

    @property
    def models(self) -> tuple[Model, ...]:
        if self.model == NO_MODEL:
            return ()
        summarize = self.history.summarize
        own = (summarize.model,) if summarize and summarize.model else ()
        return (self.model, *own, *self.more_models)

    @property
    def sources(self) -> tuple[PromptSource, ...]:
        """Every prompt and hook."""
        compaction = self.history.summarize.prompt if self.history.summarize else None
        return tuple(filter(None, (self.prompt, self.reminder, self.history.python, compaction)))

    @property
    def runs_python(self) -> bool:
        return any(source.python for source in self.sources)
