"""`compare.json` as types. Rates run from 0 to 1, and `null` means not measured."""

from dataclasses import dataclass, field
from typing import Any, Literal

from context_rot.report.model import SpendReport, SuiteReport

COMPARISON_VERSION = 1
CURRENT = "current"

Status = Literal["better", "holds", "unclear", "worse", "same", "failed"]


@dataclass(frozen=True)
class VariantResult:
    """How a variant fares against the current setup, case by case."""

    status: Status
    reason: str
    recall_change: float | None = None
    """Over all lengths. Above zero, the variant recalls more."""
    bounds: tuple[float, float] | None = None
    """Each holds for all the variants at once with 95% confidence."""
    samples_needed: int | None = None
    """About how many would show an `unclear` variant to hold, if its rates stayed as they are."""


@dataclass(frozen=True)
class Entry:
    """One setup in the comparison."""

    name: str
    changes: dict[str, Any] = field(default_factory=dict)
    """The suite's keys that it replaces, as a config spells them."""
    measured: SuiteReport | None = None
    """As in `report.json`, with this setup's figures under `head`."""
    standing: VariantResult | None = None
    """`null` for the current setup."""
    largest_request: int = 0
    """In tokens."""

    @property
    def session_cost(self) -> float | None:
        """The cost of a session that grows to the longest length."""
        return self.measured.lengths[-1].session_cost.head if self.measured else None

    @property
    def status(self) -> Status | None:
        return self.standing.status if self.standing else None


@dataclass(frozen=True)
class Advice:
    headline: str
    reasons: tuple[str, ...] = ()
    winner: str | None = None
    max_request_tokens: int | None = None
    snippet: str = ""
    """The winner's config."""


@dataclass(frozen=True)
class Comparison:
    config: str
    suite: str
    advice: Advice
    current: Entry
    variants: tuple[Entry, ...]
    spend: SpendReport
    cap_reached: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    version: int = COMPARISON_VERSION

    @property
    def exit_code(self) -> int:
        """3 if the variants could not be measured. Finding no winner is not a failure."""
        return 3 if self.cap_reached or not any(v.measured for v in self.variants) else 0
