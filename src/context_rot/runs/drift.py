"""Compares a run with the baseline's replies: drift, and the change since recording."""

from collections.abc import Sequence

from context_rot.core.units import FOCUSED
from context_rot.gate.drift import drift_on_new_cases, drift_on_same_cases
from context_rot.gate.pairs import Pair
from context_rot.gate.results import Result, Row, match_up, to_pairs
from context_rot.report.summary.rates import adherence, rates, recall, results
from context_rot.report.summary.suite import model_versions
from context_rot.runs.initial import InitialResults


def _against_record(initial: InitialResults, now: Sequence[Result]) -> list[Row]:
    rows = match_up(initial.stored, now)
    return [row for row in rows if row.base and not row.error and row.case.length != FOCUSED]


def drift(
    initial: InitialResults, fresh_rows: Sequence[Row], fresh: Sequence[Pair], refreshed: bool
) -> str | None:
    suite, measured = initial.suite, initial.measured
    if suite.base is None or initial.stale:
        return None
    rows = _against_record(initial, results(measured.rows, "base"))
    recorded = to_pairs(rows, (), measured.unit)
    if refreshed:
        found = drift_on_same_cases(recorded, suite.settings.budget)
    else:
        found = drift_on_new_cases(recorded, fresh, suite.settings.budget)
    then = model_versions(rows, "base")
    now = model_versions(rows, "head") if refreshed else model_versions(fresh_rows, "base")
    if not found or not now:
        return found
    version = f"`{now}`, and was `{then}`" if then and then != now else f"still `{now}`"
    return f"{found} The model's version is {version}."


def since_recorded(initial: InitialResults) -> str | None:
    if not initial.stale:
        return None
    rows = _against_record(initial, results(initial.measured.rows, "head"))
    changes = [
        f"{measure.__name__} from {found.base:.0%} to {found.head:.0%}"
        for measure in (recall, adherence)
        if (found := rates(rows, measure)).base is not None and found.head is not None
    ]
    return f"Since the baseline was recorded: {', '.join(changes)}." if changes else None
