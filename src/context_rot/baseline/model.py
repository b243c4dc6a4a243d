"""What a baseline holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, ValidateAs

from context_rot.core.chat import Reply
from context_rot.inspection.observation import Observation

CASES_VERSION = 2
"""Goes up when the same sessions come to give other cases."""


@dataclass(frozen=True)
class StoredCase:
    request: str
    """The reply's key: a digest of the model, its parameters and the request."""
    reply: Reply


@dataclass(frozen=True)
class ReferenceRate:
    """One rate as it was last accepted, and as this record has it."""

    metric: Literal["recall", "adherence", "retention"]
    rule: str
    length: int | None
    """`None` stands for all lengths."""
    accepted: Annotated[float, Field(ge=0, le=1)]
    recorded: Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Recording:
    """One point of the trend."""

    commit: str
    date: str
    effective_context: int | None
    recall: float | None
    adherence: float | None
    retention: float | None = None
    """At the longest length, for an application without a `model`."""


@dataclass(frozen=True)
class WatchedFile:
    """Digests of a file that a suite watches. None of its text is kept."""

    text: str
    meaning: str
    """Of the text without its comments and layout."""
    parts: tuple[str, ...]
    """Of each thing in it that is watched, such as a prompt constant or a library's version."""


def _cases(lines: list[dict[str, Any]]) -> dict[str, StoredCase]:
    return {str(c["case"]): StoredCase(str(c["request"]), Reply.from_json(c)) for c in lines}


def _asides(lines: list[dict[str, Any]]) -> dict[str, Reply]:
    return {line["request"]: Reply.from_json(line) for line in lines}


@dataclass(frozen=True)
class Record:
    """One suite's part. It holds replies, not grades, so that an edited grader can regrade them."""

    summary: Mapping[str, Any]
    """For people, and for the trend."""
    tokenizer: str
    setup_digest: str
    settings: Mapping[str, Any]
    sources: Mapping[str, Annotated[str, ValidateAs(list[str], "\n".join)]]
    """The setup's files, by their path from the config."""
    guessable: tuple[str, ...]
    cases: Annotated[Mapping[str, StoredCase], ValidateAs(list[dict[str, Any]], _cases)]
    asides: Annotated[Mapping[str, Reply], ValidateAs(list[dict[str, Any]], _asides)]
    """Summaries, judgements and the other calls of an application's turns, by key."""
    fixture_vars: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The `vars` of each session and probe, so that this setup still renders after a rename."""
    cases_version: int = 1
    observed: Observation | None = None
    """What the request check saw of an application."""
    watched: Mapping[str, WatchedFile] | None = None
    """By their path from the config. `None` for an application, and in an older baseline."""
    reference: tuple[ReferenceRate, ...] = ()
    trend: tuple[Recording, ...] = ()
    """Oldest first, and ending with this record."""

    @cached_property
    def mean_output(self) -> int:
        return sum(case.reply.usage.output for case in self.cases.values()) // (
            len(self.cases) or 1
        )

    @property
    def replies(self) -> dict[str, Reply]:
        # A case holds the reply that the user got, which may be only part of its first call's.
        return {**{case.request: case.reply for case in self.cases.values()}, **self.asides}


Baseline = Mapping[str, Record]
