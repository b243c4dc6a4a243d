"""Faults and changes that are found in requests. These types are part of `report.json`."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["new", "standing", "fixed"]
Kind = Literal[
    "crash",
    "leak",
    "system_lost",
    "orphan",
    "duplicate",
    "overflow",
    "fact_lost",
    "side_call",
    "cost",
]
SIDE_CALL_FAILURES = {
    "429": "is rate-limited (429)",
    "500": "fails (500)",
    "empty": "gets an empty reply",
}
"""The ways in which a side call is made to fail, each with its words in a finding."""


@dataclass(frozen=True)
class OutlineRow:
    """A message of a request, or a run of messages that is left out."""

    role: str
    """`system`, `user`, `assistant`, `tool`, `...` for a run, or `missing`."""
    tokens: int
    note: str = ""


@dataclass(frozen=True)
class RequestFinding:
    """A fault in an application's requests."""

    kind: Kind
    status: Status
    """Only `new` blocks. With no base to compare with, every fault is `standing`."""
    turn: int
    """The first that has it."""
    length: int
    """The suite's length that the history had yet to pass on that turn."""
    message: str
    session: str
    """`context-rot show SUITE/SESSION/TURN` prints the request."""
    outline: tuple[OutlineRow, ...] = ()
    """Of that request. For a fixed fault it is the base's."""


@dataclass(frozen=True)
class RequestChange:
    """One difference between the base's requests and head's."""

    call: Literal["main", "side"]
    """A side call is one whose reply the user does not see, such as a summariser's."""
    kind: Literal["call", "model", "parameter", "tool", "prompt", "size"]
    """`call` is a side call that only one side makes. `size` is the mean input, in tokens."""
    name: str
    """Of the parameter or the tool, or the length of history at which the size is given."""
    base: str | None
    """`null` where this side lacks it."""
    head: str | None
