"""The keys of a fixture. A field's docstring is its entry in the reference."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from context_rot.core.fields import (
    Flag,
    Name,
    OneOrMore,
    Phrase,
    Text,
    Vars,
    as_written,
    schema,
)
from context_rot.core.golden import Expect

Document = Annotated[Any, BeforeValidator(as_written), schema(type=["string", "object"])]
Evidence = Annotated[Any, schema(type=["integer", "string"], minimum=0, minLength=1)]
Checks = Annotated[dict[str, Any], schema(registry="checks", minProperties=1)]


@dataclass(frozen=True)
class PlantEntry:
    """What the user says, or the keys below."""

    user: Phrase | None = None
    """The user's turn."""
    assistant: Phrase = "Got it."
    """The assistant's reply."""
    tool: Text = "lookup"
    """The tool that returned `result`."""
    result: Annotated[Any, schema(type=["string", "number", "object", "array"])] = None
    """A tool's result."""
    document: Document = None
    """A document of an earlier turn."""


Plants = OneOrMore[
    Annotated[
        PlantEntry,
        BeforeValidator(
            lambda value: {"user": value} if isinstance(value, str) else value,
            json_schema_input_type=str | PlantEntry,
        ),
    ]
]
Expected = Annotated[
    Expect,
    BeforeValidator(
        lambda value: value if isinstance(value, dict) else {"any": value},
        json_schema_input_type=OneOrMore[Phrase] | Expect,
    ),
    schema(minProperties=1),
]


@dataclass(frozen=True, kw_only=True)
class ProbeEntry:
    """A question put at the end of the session."""

    id: Name | None = None
    """Its name in reports; default: its position."""
    ask: Phrase
    """The question."""
    expect: Expected | None = None
    """The right answer: a text, a list of alternatives, or the keys below, all of which must
    hold."""
    evidence: OneOrMore[Evidence] = ()
    """Where the transcript holds the answer: indexes into `messages`, from 0, or phrases to find.
    Default: wherever `expect` is found, unless something is planted."""
    plant: Plants = ()
    """Evidence to add to the history, in this order."""
    distractors: Plants = ()
    """Near misses to add anywhere. Written like `plant`."""
    replaces: Plants = ()
    """Outdated facts to add before `plant`. Written like it."""
    reject: OneOrMore[Phrase] = ()
    """Answers that mean a distractor was taken."""
    stale: OneOrMore[Phrase] = ()
    """Answers that were right before an update."""
    checks: OneOrMore[Checks] = ()
    """What the reply must keep to."""
    critical: Flag = False
    """Block on this alone, if it fails again and again on head and not on base."""
    vars: Vars = field(default_factory=dict)
    """Override the fixture's and the suite's."""
    documents: tuple[Document, ...] = ()
    """Retrieved for this question."""
    written_by: Text | None = None
    """Who wrote it, such as `model: NAME`. For readers only."""


@dataclass(frozen=True)
class Fixture:
    """One session. Its text is data, and is never rendered as a template."""

    title: Name | None = None
    """For readers only."""
    vars: Vars = field(default_factory=dict)
    """Override the suite's."""
    messages: list[Any] | None = None
    """In OpenAI's chat shape; a user's turn may carry `documents`."""
    transcript: Text | None = None
    """In place of `messages`: a log, relative to this file."""
    conversation: Annotated[int, Field(ge=1)] | None = None
    """Which of the log's, from 1."""
    tools: list[Any] | None = None
    """Tool declarations, used when the suite has none."""
    probes: Annotated[list[ProbeEntry] | None, schema(type=["array", "null"])] = None
    """With none, canaries are generated."""
