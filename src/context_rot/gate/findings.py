"""Findings and diagnoses. These types are part of `report.json`."""

from dataclasses import dataclass
from typing import Literal, get_args

Metric = Literal[
    "recall",
    "adherence",
    "cost",
    "critical",
    "overflow",
    "floor",
    "request_size",
    "ungraded",
    "request",
]
Miss = Literal["never_sent", "lost_in_summary", "not_used"]
Status = Literal["confirmed", "out_of_budget", "inconclusive", "untested", "warning", "cleared"]
STATUS_ORDER: tuple[Status, ...] = get_args(Status)
"""The most serious first."""


@dataclass(frozen=True)
class Finding:
    """A possible regression seen in the initial run, and whether it was confirmed."""

    metric: Metric
    status: Status
    """`confirmed` blocks. `untested` was not followed up, as another finding already blocks."""
    message: str
    """Plain sentences that stand by themselves."""
    lengths: tuple[int, ...] = ()
    """0 stands for the focused control."""
    subject: str = ""
    """The probe, rule or floor concerned."""
    base: float | None = None
    """On the pairs that decided it."""
    head: float | None = None
    pairs: int = 0
    sessions: tuple[str, ...] = ()
    """Set when the loss is in these sessions alone."""


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    """Such as `loses_the_middle`."""
    evidence: str
    remedy: str
