"""A report's row for each length, and the effective context that follows from them."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean, median

from context_rot.cases.model import BANDS
from context_rot.config.settings import Budget
from context_rot.gate.effective import effective_context
from context_rot.gate.findings import Finding
from context_rot.gate.pairs import Side
from context_rot.gate.power import detectable_drop
from context_rot.gate.results import Result, Row, Unit
from context_rot.report.model import Amounts, DepthRow, EffectiveContext, End, LengthRow
from context_rot.report.summary.rates import (
    SIDES,
    adherence,
    amounts,
    counts,
    means,
    rates,
    recall,
    results,
    sample,
    success,
)


def length_row(
    length: int,
    graded: Sequence[Row],
    errors: int,
    unit: Unit,
    budget: Budget,
    sessions: int | None,
) -> LengthRow:
    """The figures at one length. `graded` holds every length and the focused control."""
    rows = [row for row in graded if row.case.length == length]
    contexts = {row.case.context: None for row in rows}
    tokens = sum(context.tokens for context in contexts) or 1
    found = [result for side in SIDES for result in results(rows, side)]
    rules = sorted({_rule_name(r, rule) for r in found for rule in r.outcome.rules})
    reference = sample(results(rows, "base") or results(rows, "head"), recall)
    return LengthRow(
        length,
        rates(rows, recall),
        rates(rows, adherence),
        input_tokens=means(rows, lambda result: result.reply.usage.input),
        cost=means(rows, lambda result: result.cost.total(unit)),
        cost_per_right_answer=amounts(rows, partial(cost_per_right_answer, unit=unit)),
        session_cost=Amounts(*(_session_cost(graded, side, length, unit) for side in SIDES)),
        depths=tuple(
            DepthRow(band, rates([row for row in rows if row.case.band == band], recall))
            for band in BANDS
        ),
        rules={name: rates(rows, partial(_kept, name=name)) for name in rules},
        kinds={
            kind: rates([row for row in rows if row.case.probe.kind == kind], success)
            for kind in sorted({row.case.probe.kind for row in rows})
        },
        overflows=counts(rows, lambda result: result.outcome.reason == "overflow"),
        errors=errors,
        retention=amounts(rows, _retention),
        latency=amounts(rows, _latency),
        foreign_share=sum(context.foreign_tokens for context in contexts) / tokens,
        repeated_share=sum(context.repeated_tokens for context in contexts) / tokens,
        detectable_drop=detectable_drop(
            reference.mean,
            reference.count,
            len(reference.clusters),
            budget.recall_drop,
            sessions=sessions,
            design_effect=reference.design_effect,
        ),
    )


def _retention(found: Sequence[Result]) -> float | None:
    """The share of cases whose evidence reached the model.

    A reply from the baseline has no key, and what its request held is unknown.
    """
    asked = [r for r in found if r.key and r.case.band and r.outcome.recall is not None]
    return fmean(not result.deleted for result in asked) if asked else None


def _latency(found: Sequence[Result]) -> float | None:
    timed = [r.seconds for r in found if r.seconds and r.reply.stop != "overflow"]
    return median(timed) if timed else None


def _rule_name(result: Result, rule: str) -> str:
    """The name under which a rule is reported. Canaries of one kind count as one rule."""
    probe = result.case.probe
    return (
        f"probe:{probe.kind}" if rule == f"probe:{probe.id}" and probe.kind != "written" else rule
    )


def _kept(result: Result, name: str) -> bool | None:
    rules = result.outcome.rules.items()
    return next((kept for rule, kept in rules if _rule_name(result, rule) == name), None)


def cost_per_right_answer(found: Sequence[Result], unit: Unit) -> float | None:
    asked = [result for result in found if result.outcome.recall is not None]
    right = sum(result.outcome.recall is True for result in asked)
    return sum(result.cost.total(unit) for result in asked) / right if right else None


def _session_cost(graded: Sequence[Row], side: Side, length: int, unit: Unit) -> float | None:
    """The cost of all turns up to `length`, interpolated between the measured lengths."""
    points = []
    for step in sorted({row.case.length for row in graded if row.case.length <= length}):
        rows = [row for row in graded if row.case.length == step]
        cost = getattr(means(rows, lambda result: result.cost.total(unit)), side)
        if cost is None:
            return None
        histories = {row.case.context: row.case.context.history for row in rows}.values()
        points.append((fmean(sum(m.role == "assistant" for m in h) for h in histories), cost))
    if not points:
        return None
    steps = pairwise([(0.0, points[0][1]), *points])
    return float(sum((turns - before) * (cost + was) / 2 for (before, was), (turns, cost) in steps))


def effective(
    rows: Sequence[LengthRow], bar: float | None, findings: Sequence[Finding]
) -> EffectiveContext:
    if not bar:
        return EffectiveContext()
    (base, base_range, base_end), (head, head_range, head_end) = (
        _effective(rows, side, bar) for side in SIDES
    )
    lost = [row.length for row in rows if (head or 0) < row.length <= (base or 0)]
    confirmed = {
        length
        for finding in findings
        if finding.status == "confirmed" and finding.metric in ("recall", "overflow")
        for length in finding.lengths
    }
    changed = head is not None and bool(confirmed.intersection(lost))
    return EffectiveContext(base, head, base_range, head_range, base_end, head_end, bar, changed)


def _effective(
    rows: Sequence[LengthRow], side: Side, bar: float
) -> tuple[int | None, tuple[int, int] | None, End | None]:
    values = {row.length: getattr(row.recall, side) for row in rows}
    if None in values.values():
        return None, None, None
    bounds = {row.length: getattr(row.recall, f"{side}_interval") for row in rows}
    low, high = (effective_context({n: b[end] for n, b in bounds.items()}, bar) for end in (0, 1))
    tokens = effective_context(values, bar)
    ends: dict[int, End] = {0: "below", max(values): "at_least"}
    return tokens, (low, high), ends.get(tokens)
