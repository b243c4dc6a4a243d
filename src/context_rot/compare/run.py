"""`compare`: measure the current setup, then each variant on the same cases."""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.compare.advice import advise
from context_rot.compare.entries import Tried, make_entries
from context_rot.compare.model import CURRENT, Comparison
from context_rot.compare.remedies import history_limit
from context_rot.compare.variants import Lineup, Variant
from context_rot.core.errors import CapReachedError, ContextRotError, InputError, MeasureError
from context_rot.core.settings import Setup
from context_rot.replies import Spend
from context_rot.requests.assembler import Assembler
from context_rot.runs.bench import Job, jobs_for
from context_rot.runs.forecast import cap_problem, expected_spend, forecast
from context_rot.runs.lab import Lab
from context_rot.runs.options import Options
from context_rot.runs.project import Project
from context_rot.runs.single import Outlook, load_suite
from context_rot.runs.tasks import run
from context_rot.summary.results import match_up
from context_rot.summary.suite import Measured

_SAVINGS = "pick fewer variants with `--variant`, or lower `--samples`"


def compare(
    options: Options,
    *,
    suite: str | None = None,
    variants: Sequence[str] = (),
    models: Sequence[str] = (),
    samples: int | None = None,
) -> Comparison:
    """With no `variants` or `models`: the config's variants, or else the standard remedies.

    Raises `MeasureError` if the whole would not fit the cap, or the current setup cannot be
    measured. A variant that cannot be is reported as `failed`.
    """
    return run(_compare(*_prepare(options, suite, variants, models, samples)))


def plan_compare(
    options: Options,
    *,
    suite: str | None = None,
    variants: Sequence[str] = (),
    models: Sequence[str] = (),
    samples: int | None = None,
) -> Outlook:
    """What `compare` would spend. Calls no model."""
    return run(_outlook(*_prepare(options, suite, variants, models, samples)))


def _prepare(
    options: Options,
    suite: str | None,
    variants: Sequence[str],
    models: Sequence[str],
    samples: int | None,
) -> tuple[Lab, Lineup]:
    project = load_suite(options, suite, lambda s: replace(s, samples=samples or s.samples))
    lineup = Lineup(project, variants, models)
    setups = (variant.setup for variant in lineup.variants(_limits(project)[0]))
    return Lab(project, others=[model for setup in setups for model in setup.models]), lineup


def _limits(project: Project) -> list[int]:
    """Each size that the remedies could turn out to have, ascending."""
    lengths = project.trials[0].suite.lengths
    return sorted({history_limit(lengths, reach) for reach in (0, *lengths)})


def _jobs(project: Project, setup: Setup) -> list[Job]:
    trial = project.trials[0]
    own = setup is trial.suite.setup
    assembler = trial.head if own else Assembler(setup, project.tree, trial.head.tokenizer)
    contexts = sorted(trial.design.first_look, key=lambda context: -context.length)
    return jobs_for(trial, assembler, contexts)


async def _outlook(lab: Lab, lineup: Lineup) -> Outlook:
    notes = list(lineup.notes)
    limits = _limits(lab.project)
    # Trimming is dearest at its largest size, and summarising may be at its smallest.
    ends = sorted({limits[0], limits[-1]}) if lineup.sized else limits[:1]
    forecasts = [await _forecast(lab, lineup.variants(limit), notes) for limit in ends]
    parts = max(forecasts, key=lambda parts: sum(s.capped_tokens for s in parts.values()))
    if lineup.sized:
        notes.append("Remedies are sized once the current setup is measured, and may cost less.")
    problem = cap_problem(sum(parts.values(), Spend()), lab.cap, _SAVINGS)
    return Outlook(parts, lab.cap, problem, (*dict.fromkeys(notes), *lab.project.warnings))


async def _forecast(lab: Lab, variants: Sequence[Variant], notes: list[str]) -> dict[str, Spend]:
    """A request that an earlier setup will have made is not paid for again."""
    seen: set[str] = set()

    async def due(setup: Setup) -> Spend:
        jobs, known = _jobs(lab.project, setup), lab.bench.caller.known
        calls = [call for job in jobs for call in await forecast(job, known)]
        calls = [call for call in calls if not call.known and call.key not in seen]
        seen.update(call.key for call in calls)
        return expected_spend(calls)

    parts = {CURRENT: await due(lab.project.trials[0].suite.setup)}
    for variant in variants:
        try:
            parts[variant.name] = parts.get(variant.name, Spend()) + await due(variant.setup)
        except InputError as error:
            notes.append(f"`{variant.name}` will fail to run. {error}")
    return parts


async def _compare(lab: Lab, lineup: Lineup) -> Comparison:
    project, suite = lab.project, lab.project.trials[0].suite
    tried, cap_reached = [], False
    async with lab:
        (await _outlook(lab, lineup)).require_affordable()
        current = await _measure(lab, CURRENT, suite.setup)
        reach = current.report().effective_context.head
        for variant in lineup.variants(history_limit(suite.lengths, reach)):
            try:
                measured = await _measure(lab, variant.name, variant.setup)
                tried.append(Tried(variant, [row.head for row in measured.rows]))
            except ContextRotError as error:
                cap_reached = cap_reached or isinstance(error, CapReachedError)
                tried.append(Tried(variant, failure=str(error)))
    if current.bar == 0:
        project.warn("The current setup answers no probe even from its evidence alone.")
    own, variants = make_entries(current, tried)
    return Comparison(
        project.config.path,
        suite.name,
        advise(suite.name, own, variants),
        own,
        variants,
        lab.spend_report(),
        cap_reached,
        tuple(lineup.notes),
        tuple(project.warnings),
    )


async def _measure(lab: Lab, name: str, setup: Setup) -> Measured:
    project = lab.project
    found = await lab.bench.measure(f"Measuring {name}", _jobs(project, setup))
    results = sorted((r for results in found for r in results), key=lambda r: r.case.length)
    measured = Measured(project.trials[0].suite, match_up((), results), project.config.effective_at)
    if measured.failure:
        raise MeasureError(measured.failure)
    return measured
