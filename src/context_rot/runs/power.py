"""What limits a suite's confirmation: the spending cap, and the number of its sessions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from context_rot.core.units import count_of
from context_rot.gate.candidate import name_lengths
from context_rot.gate.power import FEWEST_CONTEXTS
from context_rot.gate.results import Row
from context_rot.models import Cap, Spend, pricing
from context_rot.project.model import LoadedSuite
from context_rot.runs.initial import InitialResults
from context_rot.runs.runner import Runner

_PLENTY = 30


def sessions_to_confirm_on(suite: LoadedSuite) -> int | None:
    """How many sessions new contexts come from; `None` when there are plenty."""
    drawn = islice(suite.design.new_sessions(suite.settings.lengths[0], ""), 2 * _PLENTY)
    sessions = len({session.name for session in drawn})
    return sessions if sessions < _PLENTY else None


def affordable_contexts(length: Spend, contexts: int, cap: Cap, spent: Spend) -> int | None:
    """How many new contexts, on both sides, fit the cap after `spent`; `None` for any number.

    `length` is what one side pays for the initial run's `contexts` at that length.
    """
    times = []
    if cap.usd is not None and length.capped_usd:
        times.append((cap.usd - spent.capped_usd) / length.capped_usd)
    if cap.tokens is not None and cap.tokens_in(length):
        times.append((cap.tokens - cap.tokens_in(spent)) / cap.tokens_in(length))
    return max(0, math.floor(min(times) * contexts / 2)) if times else None


def cap_warning(affordable: Mapping[int, int | None]) -> str | None:
    """`affordable` holds `affordable_contexts` by length."""
    short = {n: found for n, found in affordable.items() if found is not None}
    short = {n: found for n, found in short.items() if found < FEWEST_CONTEXTS}
    if not short:
        return None
    return (
        f"At {name_lengths(sorted(short))} the spending cap leaves too little to confirm a loss, so"
        " one there cannot block as a regression. After the initial run it pays for at most"
        f" {count_of(max(short.values()), 'new context')}, and {FEWEST_CONTEXTS} are needed."
        " Raise `budget.spend_usd` (or `spend_tokens`), or use shorter `lengths`."
    )


def warn_of_cap(runner: Runner, suites: Sequence[InitialResults]) -> None:
    """It counts what head's replies cost when they were made, so a cache cannot change it."""
    changed = [
        s for s in suites if any(r.base and r.base.key != r.head.key for r in s.measured.rows)
    ]
    spent = sum((_spend(initial.suite, initial.measured.rows) for initial in changed), Spend())
    for initial in changed:
        suite, affordable = initial.suite, {}
        for length in suite.settings.lengths if suite.base else ():
            rows = [row for row in initial.measured.rows if row.case.length == length]
            contexts = len({row.case.context for row in rows})
            affordable[length] = affordable_contexts(
                _spend(suite, rows), contexts, runner.cap, spent
            )
        if warning := cap_warning(affordable):
            several = len(runner.project.config.suites) > 1
            runner.project.warn(f"{suite.settings.name}: {warning}" if several else warning)


def _spend(suite: LoadedSuite, rows: Iterable[Row]) -> Spend:
    prices = pricing(suite.head.setup.model)
    usages = (row.head.reply.usage for row in rows)
    return sum((Spend(1, usage=usage, usd=prices.usd(usage)) for usage in usages), Spend())
