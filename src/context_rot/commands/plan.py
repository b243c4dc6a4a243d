"""`plan`: check every file, and say what a run would cost. It calls no model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import Context
from context_rot.commands.apps import PlannedApp, plan_app
from context_rot.commands.baseline import recording_jobs
from context_rot.core.untyped_json import as_list, dig
from context_rot.gate.candidate import most_contexts
from context_rot.gate.power import detectable_drop
from context_rot.gate.typical import mean_new_contexts
from context_rot.grading.when import covers_probe
from context_rot.models import Cap, Spend
from context_rot.models.providers import missing_key
from context_rot.models.spend import may_bill_unknown_amounts
from context_rot.project.model import LoadedSuite
from context_rot.report.wording import few_sessions
from context_rot.runs.apps import run_started
from context_rot.runs.forecast import PlannedCall, cap_problem, expected_spend, forecast
from context_rot.runs.job import initial_jobs, jobs_for
from context_rot.runs.options import Options
from context_rot.runs.power import affordable_contexts, cap_warning, sessions_to_confirm_on
from context_rot.runs.runner import Runner
from context_rot.runs.unchanged import set_aside_unchanged
from context_rot.runs.warnings import plan_warnings

# Another vendor's count of the same text, as a multiple of ours.
_OTHER_TOKENIZER = (0.9, 1.5)
_USES_O200K = re.compile(r"(^|/)(gpt-(4o|4\.|[5-9]|oss)|o\d|chatgpt)")
_USUAL_RATE = 0.85


@dataclass(frozen=True)
class Estimate:
    requests: int
    input_tokens: int
    """By our tokenizer."""
    input_tokens_range: tuple[int, int]
    """By the provider's. One value twice, where the two are the same."""
    output_tokens: int
    usd: float | None
    """With the vendor's prefix cache working; `None` for an unknown price."""
    usd_range: tuple[float, float] | None
    """The high end also allows for a prefix cache that never hits."""


@dataclass(frozen=True)
class PlannedLength:
    length: int
    """0 for the focused control."""
    first_look: Estimate
    foreign_share: float
    repeated_share: float
    detectable_drop: float | None
    """The smallest drop in recall at this length alone that the cap lets the gate confirm."""
    detectable_adherence_drop: float | None


@dataclass(frozen=True)
class PlannedSuite:
    model: str
    tokenizer: str
    sessions: int
    written_probes: int
    has_baseline: bool
    lengths: tuple[PlannedLength, ...]


@dataclass(frozen=True)
class Plan:
    suites: dict[str, PlannedSuite]
    first_look: Estimate
    """Of a change to every suite's setup."""
    typical: Estimate
    """The mean for a harmless change: with the base's initial run unless a baseline holds it, and
    the new cases that it takes to clear losses that are only noise."""
    at_most: Estimate
    """With every length confirmed to the last round, were there no cap."""
    next_command: str
    next_run: Estimate
    """What that command's initial run would send now, given the baseline and the cache."""
    cap_usd: float | None
    cap_tokens: int | None
    problem: str | None
    """Why that run would stop before any call."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    apps: dict[str, PlannedApp]


def plan(options: Options) -> Plan:
    return run_started(Runner(options, options.load_project()), _plan)


async def _plan(runner: Runner) -> Plan:
    project = runner.project
    calls = {suite: await _head_calls(suite) for suite in project.suites}
    first = [call for by_length in calls.values() for found in by_length.values() for call in found]
    needed = expected_spend(first)
    exact = all(map(_tokenizer_matches, project.suites))
    worst = typical = needed
    for suite, by_length in calls.items():
        contexts = len(suite.design.slots)
        if suite.record is None:
            base = expected_spend(call for found in by_length.values() for call in found)
            worst, typical = worst + base, typical + base
        for length, usual in _usual_new_contexts(suite).items():
            both_sides = _times(expected_spend(by_length[length]), 2)
            worst += _times(both_sides, most_contexts(contexts) / contexts)
            typical += _times(both_sides, usual / contexts)
        _warn(runner, suite, by_length, _affordable(suite, by_length, runner.cap, needed))
    apps = {app.name: await plan_app(runner.options, project, app) for app in project.apps}
    recording = not any(suite.record or suite.base for suite in project.suites)
    recording &= not any(app.record or app.base for app in project.apps)
    command = "baseline" if recording else "check"
    await set_aside_unchanged(runner)
    due = await runner.due(recording_jobs(project) if recording else initial_jobs(project))
    return Plan(
        {t.name: _suite(t, found, runner.cap, needed) for t, found in calls.items()},
        first_look=_estimate(first, exact),
        typical=_stretch(_estimate(first, exact), needed, typical),
        at_most=_stretch(_estimate(first, exact), needed, worst),
        next_command=command if project.suites or project.apps else "plan",
        next_run=_estimate(due, exact),
        cap_usd=runner.cap.usd,
        cap_tokens=runner.cap.tokens,
        problem=cap_problem(expected_spend(due), runner.cap),
        warnings=tuple(project.warnings),
        notes=tuple(project.notes),
        apps=apps,
    )


def _usual_new_contexts(suite: LoadedSuite) -> dict[int, float]:
    """From the baseline's recall at each length, where it has one."""
    rows = as_list(suite.record.summary.get("lengths")) if suite.record else []
    recorded = {dig(row, "length"): dig(row, "recall") for row in rows}
    rates = {
        length: rate if isinstance(rate := recorded.get(length), float) else _USUAL_RATE
        for length in suite.settings.lengths
    }
    probes = [len(slot.probes) for slot in suite.design.slots]
    return mean_new_contexts(rates, probes, sessions_to_confirm_on(suite), suite.settings.budget)


async def _head_calls(suite: LoadedSuite) -> dict[int, Sequence[PlannedCall]]:
    calls: dict[int, list[PlannedCall]] = {}
    for job in jobs_for(suite, suite.head, suite.design.initial):
        calls.setdefault(job.context.length, []).extend(await forecast(job))
    return dict(calls)


def _warn(
    runner: Runner,
    suite: LoadedSuite,
    calls: dict[int, Sequence[PlannedCall]],
    affordable: dict[int, int | None],
) -> None:
    project = runner.project
    own = {length: [call for call in found if call.main] for length, found in calls.items()}
    for advice in filter(None, (*plan_warnings(suite, dict(own)), cap_warning(affordable))):
        project.warn(project.labelled(suite.name, advice))
    if note := few_sessions(sessions_to_confirm_on(suite)):
        project.notes.append(project.labelled(suite.name, note))
    model = suite.head.model
    if may_bill_unknown_amounts(model):
        project.warn(f"The price of {model.label} is unknown. Set `model.price` to cap dollars.")
    if variable := missing_key(model, runner.options.env):
        project.warn(f"{variable} is not set here, and a run will need it.")


def _tokenizer_matches(suite: LoadedSuite) -> bool:
    model = suite.head.model
    name = suite.tokenizer.name
    return name == f"hf:{model.name}" or bool(
        name == "o200k_base" and _USES_O200K.search(model.name)
    )


def _estimate(calls: Sequence[PlannedCall], exact: bool) -> Estimate:
    fewest, most = (1.0, 1.0) if exact else _OTHER_TOKENIZER
    expected = expected_spend(calls)
    low = expected_spend(calls, scale=fewest)
    high = expected_spend(calls, scale=most, cached=False)
    return Estimate(
        expected.requests,
        expected.usage.input,
        (low.usage.input, high.usage.input),
        expected.usage.output,
        expected.usd,
        None if low.usd is None or high.usd is None else (low.usd, high.usd),
    )


def _times(spend: Spend, factor: float) -> Spend:
    usage = spend.usage
    return Spend(
        round(spend.requests * factor),
        usage=replace(
            usage, input=round(usage.input * factor), output=round(usage.output * factor)
        ),
        usd=None if spend.usd is None else spend.usd * factor,
    )


def _stretch(estimate: Estimate, of: Spend, to: Spend) -> Estimate:
    """The estimate of `to`, with ranges as wide in proportion as those of `of`."""
    tokens = to.usage.input / (of.usage.input or 1)
    dollars = to.priced_usd / of.priced_usd if of.priced_usd else 1.0
    low, high = estimate.input_tokens_range
    usd = estimate.usd_range
    return Estimate(
        to.requests,
        to.usage.input,
        (round(low * tokens), round(high * tokens)),
        to.usage.output,
        to.usd,
        usd and (usd[0] * dollars, usd[1] * dollars),
    )


def _suite(
    suite: LoadedSuite, calls: dict[int, Sequence[PlannedCall]], cap: Cap, needed: Spend
) -> PlannedSuite:
    affordable = _affordable(suite, calls, cap, needed)
    lengths = []
    for length, found in calls.items():
        contexts = [context for context in suite.design.initial if context.length == length]
        tokens = sum(context.tokens for context in contexts) or 1
        lengths.append(
            PlannedLength(
                length,
                _estimate(found, _tokenizer_matches(suite)),
                sum(context.foreign_tokens for context in contexts) / tokens,
                sum(context.repeated_tokens for context in contexts) / tokens,
                *_smallest_drops(suite, contexts, affordable.get(length, 0)),
            )
        )
    return PlannedSuite(
        suite.head.model.label,
        suite.tokenizer.name,
        len(suite.sessions),
        sum(len(session.probes) for session in suite.sessions),
        suite.record is not None,
        tuple(lengths),
    )


def _smallest_drops(
    suite: LoadedSuite, contexts: Sequence[Context], affordable: int | None
) -> tuple[float | None, float | None]:
    """In recall and in adherence, from the baseline's rates where it has them."""
    settings, sessions = suite.settings, sessions_to_confirm_on(suite)
    probes = [case.probe for context in contexts for case in context.cases]

    def smallest(name: str, cases: int, budget: float) -> float | None:
        recorded = suite.record.summary.get(name) if suite.record else None
        rate = recorded if isinstance(recorded, float) else _USUAL_RATE
        return detectable_drop(
            rate, cases, len(contexts), budget, sessions=sessions, affordable_contexts=affordable
        )

    with_answer = sum(probe.expect is not None for probe in probes)
    with_rule = sum(
        bool(p.checks or p.rules) or any(covers_probe(rule, p) for rule in settings.rules)
        for p in probes
    )
    return (
        smallest("recall", with_answer, settings.budget.recall_drop),
        smallest("adherence", with_rule, settings.budget.adherence_drop),
    )


def _affordable(
    suite: LoadedSuite, calls: dict[int, Sequence[PlannedCall]], cap: Cap, spent: Spend
) -> dict[int, int | None]:
    contexts = Counter(context.length for context in suite.design.ladder)
    return {
        length: affordable_contexts(expected_spend(calls[length]), count, cap, spent)
        for length, count in contexts.items()
    }
