"""A part of a change that a run could not test. Its presence rules out a pass."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Untested:
    message: str
    """What was not tested, and how to bring it under test."""
    file: str | None = None
    """The changed file concerned, from the repository's root."""
    line: int | None = None
