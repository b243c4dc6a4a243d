"""`plan`: check every file, and say what a run would cost. It calls no model."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import FOCUSED
from context_rot.core.settings import Model
from context_rot.providers import missing_key, self_hosted
from context_rot.replies import Cap, Spend, pricing
from context_rot.runs.advice import advise
from context_rot.runs.baseline import recording_jobs
from context_rot.runs.bench import BaseFailedError, jobs_for
from context_rot.runs.forecast import Call, cap_problem, expected_spend, forecast
from context_rot.runs.lab import Lab
from context_rot.runs.looks import first_jobs
from context_rot.runs.options import Options
from context_rot.runs.project import Trial, load_project
from context_rot.runs.tasks import run
from context_rot.verdict.drops import detectable_drop
from context_rot.verdict.suspect import most_contexts

# Another vendor's count of the same text, as a multiple of ours.
_OTHER_TOKENIZER = (0.9, 1.5)
_USES_O200K = re.compile(r"(^|/)(gpt-(4o|4\.|[5-9]|oss)|o\d|chatgpt)")
_USUAL_RECALL = 0.85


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
    at_most: Estimate
    """With every length confirmed to the last round, were there no cap."""
    next_command: str
    next_run: Estimate
    """What that command's first look would send now, given the baseline and the cache."""
    cap_usd: float | None
    cap_tokens: int | None
    problem: str | None
    """Why that run would stop before any call."""
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


def plan(options: Options) -> Plan:
    return run(_plan(Lab(load_project(options))))


async def _plan(lab: Lab) -> Plan:
    project = lab.project
    calls = {trial: await _head_calls(trial) for trial in project.trials}
    first = [call for by_length in calls.values() for found in by_length.values() for call in found]
    needed = expected_spend(first)
    exact = all(map(_tokenizer_matches, project.trials))
    worst = needed
    for trial, by_length in calls.items():
        contexts = len(trial.design.slots)
        for length in trial.suite.lengths:
            again = 2 * most_contexts(contexts) / contexts
            worst += _times(expected_spend(by_length[length]), again)
        _warn(lab, trial, by_length)
    recording = not any(trial.record for trial in project.trials)
    due = await _due(lab, recording)
    return Plan(
        {t.suite.name: _suite(t, found, lab.cap, needed) for t, found in calls.items()},
        first_look=_estimate(first, exact),
        at_most=_stretch(_estimate(first, exact), needed, worst),
        next_command="baseline" if recording else "check",
        next_run=_estimate(due, exact),
        cap_usd=lab.cap.usd,
        cap_tokens=lab.cap.tokens,
        problem=cap_problem(expected_spend(due), lab.cap),
        warnings=tuple(project.warnings),
        notes=(*project.notes, *(n for t in project.trials for n in t.head.prompt.notes)),
    )


async def _head_calls(trial: Trial) -> dict[int, Sequence[Call]]:
    calls: dict[int, list[Call]] = {}
    for job in jobs_for(trial, trial.head, trial.design.first_look):
        calls.setdefault(job.context.length, []).extend(await forecast(job, lambda *_: None))
    return dict(calls)


async def _due(lab: Lab, recording: bool) -> list[Call]:
    jobs = recording_jobs(lab.project) if recording else first_jobs(lab.project)
    try:
        calls = [call for job in jobs for call in await forecast(job, lab.bench.caller.known)]
    except BaseFailedError as failed:
        failed.trial.lose_base(str(failed))
        return await _due(lab, recording)
    return [call for call in calls if not call.known]


def _warn(lab: Lab, trial: Trial, calls: dict[int, Sequence[Call]]) -> None:
    project = lab.project
    own = {length: [call for call in found if not call.aside] for length, found in calls.items()}
    for advice in advise(trial, dict(own)):
        project.warn(advice if len(project.trials) == 1 else f"{trial.suite.name}: {advice}")
    model = trial.suite.setup.model
    if pricing(model).price is None and not self_hosted(model):
        project.warn(f"The price of {model.label} is unknown. Set `model.price` to cap dollars.")
    if variable := missing_key(model, project.options.env):
        project.warn(f"{variable} is not set here, and a run will need it.")


def _tokenizer_matches(trial: Trial) -> bool:
    model: Model = trial.suite.setup.model
    name = trial.head.tokenizer.name
    return name == f"hf:{model.name}" or bool(
        name == "o200k_base" and _USES_O200K.search(model.name)
    )


def _estimate(calls: Sequence[Call], exact: bool) -> Estimate:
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
    tokens = to.usage.input / of.usage.input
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


def _suite(trial: Trial, calls: dict[int, Sequence[Call]], cap: Cap, needed: Spend) -> PlannedSuite:
    recorded = trial.record.summary.get("recall") if trial.record else None
    recall = recorded if isinstance(recorded, float) else _USUAL_RECALL
    lengths = []
    for length, found in calls.items():
        contexts = [context for context in trial.design.first_look if context.length == length]
        tokens = sum(context.tokens for context in contexts) or 1
        cases = sum(case.probe.expect is not None for c in contexts for case in c.cases)
        each = _times(expected_spend(found), 2 / len(contexts))
        drop = detectable_drop(
            recall,
            cases,
            len(contexts),
            trial.suite.budget.recall_drop,
            affordable_contexts=_affordable(each, cap, needed),
        )
        lengths.append(
            PlannedLength(
                length,
                _estimate(found, _tokenizer_matches(trial)),
                sum(context.foreign_tokens for context in contexts) / tokens,
                sum(context.repeated_tokens for context in contexts) / tokens,
                None if length == FOCUSED else drop,
            )
        )
    return PlannedSuite(
        trial.suite.setup.model.label,
        trial.head.tokenizer.name,
        len(trial.sessions),
        sum(len(session.probes) for session in trial.sessions),
        trial.record is not None,
        tuple(lengths),
    )


def _affordable(each: Spend, cap: Cap, spent: Spend) -> int | None:
    """How many fresh contexts, on both sides, fit in what the first look leaves."""
    limits = []
    if cap.usd is not None and each.capped_usd:
        limits.append((cap.usd - spent.capped_usd) / each.capped_usd)
    if cap.tokens is not None:
        limits.append((cap.tokens - spent.capped_tokens) / each.capped_tokens)
    return max(0, math.floor(min(limits))) if limits else None
