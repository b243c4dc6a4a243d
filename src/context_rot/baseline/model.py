"""What a baseline holds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from context_rot.core.chat import Reply


@dataclass(frozen=True)
class StoredCase:
    request: str
    """The reply's key: a digest of the model, its parameters and the request."""
    reply: Reply


@dataclass(frozen=True)
class Record:
    """One suite's part. It holds replies, not grades, so that an edited grader can regrade them."""

    summary: Mapping[str, Any]
    """For people, and for the trend."""
    tokenizer: str
    setup_digest: str
    settings: Mapping[str, Any]
    sources: Mapping[str, str]
    """The setup's files, by their path from the config."""
    guessable: tuple[str, ...]
    cases: Mapping[str, StoredCase]
    asides: Mapping[str, Reply]
    """Summaries and judgements, by key."""

    @cached_property
    def mean_output(self) -> int:
        return sum(case.reply.usage.output for case in self.cases.values()) // len(self.cases)

    @property
    def replies(self) -> dict[str, Reply]:
        return {**self.asides, **{case.request: case.reply for case in self.cases.values()}}


Baseline = Mapping[str, Record]
