"""The result of one setup on one case, and rows that pair base with head."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from context_rot.cases.model import Case
from context_rot.core.chat import Reply
from context_rot.core.golden import Rule
from context_rot.gate.findings import Miss
from context_rot.gate.pairs import Pair, Score, Side
from context_rot.grading import Outcome
from context_rot.grading.when import covers_probe
from context_rot.targets.target import Answered

Unit = Literal["usd", "tokens"]


@dataclass(frozen=True)
class Cost:
    """The list price of one request, with its share of any summaries."""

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
    miss: Miss | None = None
    """What became of the evidence, if the probe failed and that is known."""
    seconds: float = 0.0
    """How long the model took over the turn's calls; 0 if that is not known."""
    calls: Sequence[Answered] = field(default=(), repr=False, compare=False)
    """What a template sent, kept for one case of each context."""

    @property
    def deleted(self) -> bool:
        """The history held the evidence, and the request does not."""
        return self.miss in ("never_sent", "lost_in_summary")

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
    """The unit of cost: dollars if both sides have a price above zero, or else tokens."""
    results = [result for row in rows for result in (row.base, row.head) if result]
    priced = all(result.cost.usd is not None for result in results)
    return "usd" if priced and any(result.cost.usd for result in results) else "tokens"


def to_pairs(rows: Iterable[Row], rules: Sequence[Rule], unit: Unit) -> list[Pair]:
    """The rows without errors, as the gate sees them."""
    return [_pair(row, rules, unit) for row in rows if not row.error]


def failed_pairs(rows: Iterable[Row], rules: Sequence[Rule], unit: Unit) -> list[Pair]:
    """The rows with errors, except where both sides sent one request and so cannot differ."""
    differ = (row for row in rows if row.base and row.base.key != row.head.key)
    return [_pair(row, rules, unit) for row in differ if row.error]


def _pair(row: Row, rules: Sequence[Rule], unit: Unit) -> Pair:
    slot = row.case.context.slot
    base = _score(row.base, rules, unit) if row.base else None
    head = _score(row.head, rules, unit)
    return Pair(row.case.id, row.case.length, slot.seed, base, head, slot.session.name)


def _score(result: Result, rules: Sequence[Rule], unit: Unit) -> Score:
    outcome, probe = result.outcome, result.case.probe
    critical = {
        f"rule {rule.id}": outcome.rules.get(rule.id)
        for rule in rules
        if rule.critical
        and (
            rule.id in (*outcome.rules, *outcome.ungraded)
            or (outcome.error and covers_probe(rule, probe))
        )
    }
    if probe.critical:
        critical[f"probe {probe.id} of {result.case.context.slot.session.name}"] = result.success

    def gated_as(rule: str) -> str:
        """A written probe's checks have too few cases to stand alone, so they count as one rule."""
        return f"probe:{probe.kind}" if rule == f"probe:{probe.id}" else rule

    return Score(
        outcome.recall,
        outcome.adherence,
        outcome.reason == "overflow",
        {subject: kept for subject, kept in critical.items() if kept is not None},
        result.cost.total(unit),
        result.cost.input(unit),
        result.request_tokens,
        rules={gated_as(rule): kept for rule, kept in outcome.rules.items()},
        ungraded=frozenset(map(gated_as, outcome.ungraded))
        | {subject for subject, kept in critical.items() if kept is None},
        error=outcome.why[0] if outcome.error else "",
    )
