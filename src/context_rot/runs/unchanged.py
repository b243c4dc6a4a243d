"""Suites that send the same requests on both sides: finds them, and reports them without a run."""

from collections.abc import Mapping
from typing import Any

from context_rot.gate.verdict import Evidence, decide
from context_rot.models import reply_key
from context_rot.project.model import LoadedSuite, UnchangedSuite
from context_rot.report.model import Amounts, EffectiveContext, LengthRow, Names, Rates, SuiteReport
from context_rot.runs.job import Job
from context_rot.runs.runner import Runner
from context_rot.runs.untested import unseen_edits
from context_rot.targets.app.target import AppTarget


async def set_aside_unchanged(runner: Runner) -> None:
    """Move the suites that need no run from the project's `suites` to its `unchanged`."""
    project = runner.project
    for suite in [] if runner.options.refresh else list(project.suites):
        if not suite.tests_changed and (unchanged := await _unchanged(runner, suite)):
            project.suites.remove(suite)
            project.unchanged.append(unchanged)


async def _unchanged(runner: Runner, suite: LoadedSuite) -> UnchangedSuite | None:
    project = runner.project
    # A rehearsal does not show what new code would do with a real summary or tool call.
    edited = isinstance(suite.head, AppTarget) and suite.head.pool.code_changed
    app = suite.head.setup.app
    if suite.base is None or (edited and app and app.tools):
        return None
    cuts, recorded = False, True
    for context in reversed(suite.design.initial):
        targets = [suite.head] if suite.same_setup else [suite.head, suite.base]
        jobs = [Job(suite, target, context.cases) for target in targets]
        head, *base = await runner.forecast(
            jobs, lambda *key: project.recorded.get(reply_key(*key))
        )
        if base and {call.key for call in base[0]} != {call.key for call in head}:
            return None
        if edited and not all(call.known for call in head if not call.main):
            return None
        main = [call for call in head if call.main]
        cuts = cuts or any(call.usage.input < context.tokens for call in main)
        recorded = recorded and all(call.known for call in main)
    record, digest = suite.record, suite.head.digest
    # An application's digest covers only its first turn.
    same = record and record.setup_digest == digest and not app
    stale = record is not None and not (same or recorded)
    untested = list(unseen_edits(suite, True, cuts))
    return UnchangedSuite(suite.settings, digest, suite.head.sources, record, stale, untested)


def unchanged_report(suite: UnchangedSuite, evidence: Evidence) -> SuiteReport:
    """Shows the baseline's figures on both sides, if they are of this setup."""
    summary: Mapping[str, Any] = suite.record.summary if suite.record and not suite.stale else {}
    rows = [row for row in summary.get("lengths") or () if isinstance(row, dict)]
    label, reach = suite.settings.setup.model.label, _number(summary, "effective_context")
    tokens = None if reach is None else int(reach)
    return SuiteReport(
        verdict=decide(evidence).verdict,
        base_state="stale" if suite.stale else "current",
        model=Names(label, label),
        effective_context=EffectiveContext(tokens, tokens),
        lengths=tuple(
            LengthRow(
                int(_number(row, "length") or 0),
                _rates(row, "recall"),
                _rates(row, "adherence"),
                Amounts(*[_number(row, "input_tokens")] * 2),
            )
            for row in rows
        ),
        recall=_rates(summary, "recall"),
        adherence=_rates(summary, "adherence"),
        cost=Amounts(),
        cost_unit="tokens",
        focused_recall=_rates(summary, "focused_recall"),
        unchanged=True,
        config_line=suite.settings.where.line,
    )


def _number(figures: Mapping[str, Any], key: str) -> float | None:
    return value if isinstance(value := figures.get(key), int | float) else None


def _rates(figures: Mapping[str, Any], key: str) -> Rates:
    return Rates(_number(figures, key), _number(figures, key))
