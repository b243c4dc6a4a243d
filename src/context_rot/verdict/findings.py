"""What this stage concludes. These types are part of `report.json`."""

from dataclasses import dataclass
from typing import Literal

Metric = Literal["recall", "adherence", "cost", "critical", "overflow", "floor", "request_size"]
Status = Literal["confirmed", "cleared", "inconclusive", "out_of_budget", "untested", "warning"]


@dataclass(frozen=True)
class Finding:
    """Something that the first look suspected, and what became of it."""

    metric: Metric
    status: Status
    """`confirmed` blocks. `untested` was not followed up, as another finding already blocks."""
    message: str
    """Plain sentences that stand by themselves."""
    lengths: tuple[int, ...] = ()
    subject: str = ""
    """The probe, rule or floor concerned."""
    base: float | None = None
    """On the pairs that decided it."""
    head: float | None = None
    pairs: int = 0


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    """Such as `loses_the_middle`."""
    evidence: str
    remedy: str
