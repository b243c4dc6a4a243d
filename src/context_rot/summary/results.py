"""What one setup made of one case, and both setups side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from context_rot.cases.model import Case
from context_rot.core.chat import Reply
from context_rot.core.golden import Rule
from context_rot.outcomes import Outcome
from context_rot.verdict.pairs import Pair, Score, Side

Unit = Literal["usd", "tokens"]


@dataclass(frozen=True)
class Cost:
    """Of one request at list price, with its share of any summaries."""

    tokens: float
    input_tokens: float
    usd: float | None
    input_usd: float | None

    def total(self, unit: Unit) -> float:
        return (self.usd or 0.0) if unit == "usd" else self.tokens

    def input(self, unit: Unit) -> float:
        return (self.input_usd or 0.0) if unit == "usd" else self.input_tokens


@dataclass(frozen=True)
class Result:
    case: Case
    key: str
    reply: Reply
    outcome: Outcome
    cost: Cost
    request_tokens: int
    """By our own count, which a provider cannot change."""
    compactions: int = 0
    deleted: bool = False
    """The history held the evidence, and the request does not."""

    @property
    def success(self) -> bool | None:
        """Whether it did what the probe itself asks; the suite's rules aside."""
        if self.outcome.reason == "overflow":
            return False
        own = (self.outcome.recall, self.outcome.rules.get(f"probe:{self.case.probe.id}"))
        graded = [kept for kept in own if kept is not None]
        return all(graded) if graded else None


@dataclass(frozen=True)
class Row:
    """One case on both sides. `base` is missing when there is none, or it has no such case."""

    base: Result | None
    head: Result

    @property
    def case(self) -> Case:
        return self.head.case

    @property
    def error(self) -> bool:
        return self.head.outcome.error or bool(self.base and self.base.outcome.error)

    def side(self, side: Side) -> Result | None:
        return self.base if side == "base" else self.head


def match_up(base: Iterable[Result], head: Iterable[Result]) -> list[Row]:
    by_case = {result.case: result for result in base}
    return [Row(by_case.get(result.case), result) for result in head]


def cost_unit(rows: Iterable[Row]) -> Unit:
    """Dollars only if both sides have a price, and it is not nothing."""
    results = [result for row in rows for result in (row.base, row.head) if result]
    priced = all(result.cost.usd is not None for result in results)
    return "usd" if priced and any(result.cost.usd for result in results) else "tokens"


def to_pairs(rows: Iterable[Row], rules: Sequence[Rule], unit: Unit) -> list[Pair]:
    critical = {rule.id for rule in rules if rule.critical}
    return [
        Pair(
            row.case.id,
            row.case.length,
            row.case.context.slot.seed,
            _score(row.base, critical, unit) if row.base else None,
            _score(row.head, critical, unit),
        )
        for row in rows
        if not row.error
    ]


def _score(result: Result, critical_rules: set[str], unit: Unit) -> Score:
    outcome, case = result.outcome, result.case
    critical = {
        f"rule {name}": kept for name, kept in outcome.rules.items() if name in critical_rules
    }
    if case.probe.critical and result.success is not None:
        critical[f"probe {case.probe.id} of {case.context.slot.session.name}"] = result.success
    return Score(
        outcome.recall,
        outcome.adherence,
        outcome.reason == "overflow",
        critical,
        result.cost.total(unit),
        result.cost.input(unit),
        result.request_tokens,
    )
