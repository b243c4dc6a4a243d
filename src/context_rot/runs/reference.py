"""The reference: the rates that were last accepted, which keep small losses from adding up.

Each change is compared with its base, so five that lose 4 points each all pass a budget of 5.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from context_rot.baseline.model import Record, ReferenceRate, StoredCase
from context_rot.config.settings import Budget
from context_rot.core.redact import redact_secrets
from context_rot.core.units import format_tokens
from context_rot.gate.candidate import EPSILON
from context_rot.gate.findings import Finding, Metric
from context_rot.gate.pairs import RateName
from context_rot.gate.stats import normal_below
from context_rot.report.model import Rates, SuiteReport
from context_rot.report.requests import only_requests

# The accepted setup cannot be asked again to confirm, so the many narrow tests are strict.
_SIGNIFICANT_OVERALL = 0.025
_SIGNIFICANT = 0.005

# A metric, a rule or "", and a length or `None` for all of them.
_Key = tuple[Literal[RateName, "retention"], str, int | None]


def _rates(suite: SuiteReport) -> dict[_Key, tuple[float, int]]:
    """Head's rates, each with its number of cases. Retention is exact, and needs none."""
    if only_requests(suite):
        shares = ((row.length, row.retention.head) for row in suite.lengths)
        return {("retention", "", n): (round(s, 3), 0) for n, s in shares if s is not None}
    found: dict[_Key, list[Rates]] = {}
    names: tuple[RateName, ...] = ("recall", "adherence")
    for name in names:
        found[name, "", None] = [getattr(suite, name)]
        for row in suite.lengths if len(suite.lengths) > 1 else ():
            found[name, "", row.length] = [getattr(row, name)]
    for row in suite.lengths:
        for rule, kept in row.rules.items():
            if not rule.startswith("probe:"):
                found.setdefault(("adherence", rule, None), []).append(kept)
    return {
        key: (round(sum((part.head or 0) * part.head_cases for part in parts) / cases, 3), cases)
        for key, parts in found.items()
        if (cases := sum(part.head_cases for part in parts))
    }


def next_reference(
    suite: SuiteReport, before: Sequence[ReferenceRate], new_tests: bool
) -> tuple[ReferenceRate, ...]:
    """The reference for a new record. Rates that `before` lacks start at today's.

    Harder or easier tests of the same setup are no loss or gain, so the reference moves with them.
    """
    old = {(rate.metric, rate.rule, rate.length): rate for rate in before}
    reference = []
    for key, (now, _) in _rates(suite).items():
        rate = old.get(key) or ReferenceRate(*key, accepted=now, recorded=now)
        shift = now - rate.recorded if new_tests else 0.0
        accepted = round(min(max(rate.accepted + shift, 0.0), 1.0), 3)
        reference.append(replace(rate, accepted=accepted, recorded=now))
    return tuple(reference)


def only_tests_changed(before: Record, new: Record) -> bool:
    """Whether the setup is the same, and no case of both records has another request or reply.

    The request check cannot tell that of code, so there it is whether other turns were played.
    """
    if before.observed and new.observed and not new.cases:
        return before.observed.script != new.observed.script
    shared = ((case, new.cases[name]) for name, case in before.cases.items() if name in new.cases)
    return before.setup_digest == new.setup_digest and all(
        (was.request, _said(was)) == (now.request, _said(now)) for was, now in shared
    )


def _said(case: StoredCase) -> str:
    """The reply as the baseline's file would have it."""
    return redact_secrets(case.reply.message.content)


def slides(
    suite: SuiteReport, reference: Sequence[ReferenceRate], budget: Budget
) -> Iterator[Finding]:
    """Head's rates that are under the reference by more than the budget, and beyond noise."""
    rates = _rates(suite)
    told: set[tuple[str, str]] = set()
    for rate in sorted(reference, key=lambda rate: rate.length is not None):
        now, cases = rates.get((rate.metric, rate.rule, rate.length), (1.0, 0))
        allowed = budget.adherence_drop if rate.metric == "adherence" else budget.recall_drop
        lost, mean = rate.accepted - now, (rate.accepted + now) / 2
        if lost <= allowed + EPSILON or (rate.metric, rate.rule) in told:
            continue
        p = normal_below(-lost / math.sqrt(2 * mean * (1 - mean) / cases)) if cases else 0.0
        if p >= (_SIGNIFICANT if rate.rule or rate.length else _SIGNIFICANT_OVERALL):
            continue
        told.add((rate.metric, rate.rule))
        what = f"Adherence to `{rate.rule}`" if rate.rule else rate.metric.capitalize()
        at = f" at {format_tokens(rate.length)}" if rate.length else ""
        message = (
            f"{what}{at} has slid from {rate.accepted:.0%}, where it was last accepted, to"
            f" {now:.0%}; the budget is {allowed * 100:g} points."
        )
        lengths = (rate.length,) if rate.length else tuple(row.length for row in suite.lengths)
        metric: Metric = "request" if rate.metric == "retention" else rate.metric
        yield Finding(metric, "confirmed", message, lengths, rate.rule, rate.accepted, now, cases)


def slide_warnings(suite: SuiteReport, record: Record, budget: Budget) -> Iterator[str]:
    """For a check that passes against its base."""
    for slide in slides(suite, record.reference, budget):
        yield f"{slide.message} Small losses have added up, so recording this needs `--accept`."
