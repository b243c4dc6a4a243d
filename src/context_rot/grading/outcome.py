"""The grade of one reply."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Reason = Literal[
    "right",
    "gave_up",
    "distractor",
    "stale",
    "other_answer",
    "tool_call",
    "refused",
    "overflow",
    "error",
]


@dataclass(frozen=True)
class Outcome:
    reason: Reason
    """`right` also for a probe with no `expect` that got a reply."""
    recall: bool | None = None
    """None with no `expect`, and on an error."""
    rules: Mapping[str, bool] = field(default_factory=dict)
    """Whether each rule that applied was kept. A probe's own checks are `probe:<its id>`."""
    why: tuple[str, ...] = ()
    """Short sentences. They quote fixtures and models, so they are text, never markup."""
    ungraded: tuple[str, ...] = ()
    """Rules that apply but could not be graded, such as `contains` on a bare tool call."""

    @property
    def adherence(self) -> bool | None:
        return all(self.rules.values()) if self.rules else None

    @property
    def error(self) -> bool:
        return self.reason == "error"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def quote(text: str) -> str:
    """A user's or a model's words, short enough to stand in a sentence of `why`."""
    return f'"{one_line(text, 60)}"'
