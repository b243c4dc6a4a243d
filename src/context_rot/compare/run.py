"""`compare`: measure the current setup, then each variant on the same cases."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from context_rot.compare.advice import advise
from context_rot.compare.entries import VariantRun, make_entries
from context_rot.compare.model import CURRENT, Comparison
from context_rot.compare.prefix_savings import with_prefix_cache
from context_rot.compare.remedies import history_limit
from context_rot.compare.variants import Variant, VariantSet
from context_rot.config.setup import Setup
from context_rot.core.errors import CapReachedError, ContextRotError, InputError, MeasureError
from context_rot.core.tasks import run
from context_rot.gate.results import match_up
from context_rot.gate.verdict import Evidence
from context_rot.models import Spend
from context_rot.project.model import Project
from context_rot.report.summary.suite import Measured
from context_rot.runs.apps import run_started, running
from context_rot.runs.forecast import cap_problem, expected_spend
from context_rot.runs.job import Job, jobs_for
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.runs.single_suite import CostEstimate, load_suite
from context_rot.targets.app.command import ApplicationError
from context_rot.targets.app.pool import InstancePool
from context_rot.targets.app.target import AppTarget
from context_rot.targets.template.target import TemplateTarget

_SAVINGS = "pick fewer variants with `--variant`, or lower `--samples`"


def compare(
    options: Options,
    *,
    suite: str | None = None,
    variants: Sequence[str] = (),
    models: Sequence[str] = (),
    samples: int | None = None,
) -> Comparison:
    """Measure the current setup and its variants, and recommend one.

    With no `variants` or `models`: the config's variants, or else the standard remedies. Raises
    `MeasureError` if the whole would not fit the cap, or the current setup cannot be measured. A
    variant that cannot be is reported as `failed`.
    """
    return run(_compare(*_prepare(options, suite, variants, models, samples)))


def plan_compare(
    options: Options,
    *,
    suite: str | None = None,
    variants: Sequence[str] = (),
    models: Sequence[str] = (),
    samples: int | None = None,
) -> CostEstimate:
    """What `compare` would spend. Calls no model."""
    runner, chosen = _prepare(options, suite, variants, models, samples)
    return run_started(runner, partial(_estimate, chosen=chosen))


def _prepare(
    options: Options,
    suite: str | None,
    variants: Sequence[str],
    models: Sequence[str],
    samples: int | None,
) -> tuple[Runner, VariantSet]:
    project = load_suite(options, suite, lambda s: replace(s, samples=samples or s.samples))
    chosen = VariantSet(project, variants, models)
    setups = (variant.setup for variant in chosen.variants(_limits(project)[0]))
    return Runner(
        options, project, others=[model for setup in setups for model in setup.models]
    ), chosen


def _limits(project: Project) -> list[int]:
    """Each size that the remedies could turn out to have, ascending."""
    lengths = project.suites[0].settings.lengths
    return sorted({history_limit(lengths, reach) for reach in (0, *lengths)})


@asynccontextmanager
async def _jobs(project: Project, setup: Setup) -> AsyncIterator[list[Job]]:
    """The jobs that measure one setup.

    An application with other variables runs in processes of its own while these are used.
    """
    loaded = project.suites[0]
    contexts = sorted(loaded.design.initial, key=lambda context: -context.length)
    async with AsyncExitStack() as processes:
        target = loaded.head
        if isinstance(target, AppTarget) and setup.app:
            pool = target.pool
            if setup.app != target.setup.app:
                pool = InstancePool(pool.tokenizer, pool.vars)
                await pool.start(replace(target.pool.checkout, app=setup.app), processes)
            target = AppTarget(setup, pool)
        elif setup is not loaded.settings.setup:
            target = TemplateTarget(setup, project.tree, loaded.tokenizer)
        yield jobs_for(loaded, target, contexts)


async def _estimate(runner: Runner, chosen: VariantSet) -> CostEstimate:
    notes = list(chosen.notes)
    limits = _limits(runner.project)
    # Trimming is dearest at its largest size, and summarising may be at its smallest.
    ends = sorted({limits[0], limits[-1]}) if chosen.sized else limits[:1]
    forecasts = [await _forecast(runner, chosen.variants(limit), notes) for limit in ends]
    parts = max(forecasts, key=lambda parts: sum(s.capped_tokens for s in parts.values()))
    if chosen.sized:
        notes.append("Remedies are sized once the current setup is measured, and may cost less.")
    problem = cap_problem(sum(parts.values(), Spend()), runner.cap, _SAVINGS)
    return CostEstimate(
        parts, runner.cap, problem, (*dict.fromkeys(notes), *runner.project.warnings)
    )


async def _forecast(
    runner: Runner, variants: Sequence[Variant], notes: list[str]
) -> dict[str, Spend]:
    """What each setup would spend. A request that an earlier one makes is paid for once."""
    seen: set[str] = set()

    async def due(setup: Setup) -> Spend:
        async with _jobs(runner.project, setup) as jobs:
            calls = [call for call in await runner.due(jobs) if call.key not in seen]
        seen.update(call.key for call in calls)
        return expected_spend(calls)

    parts = {CURRENT: await due(runner.project.suites[0].settings.setup)}
    for variant in variants:
        try:
            parts[variant.name] = parts.get(variant.name, Spend()) + await due(variant.setup)
        except (InputError, ApplicationError) as error:
            notes.append(f"`{variant.name}` will fail to run. {error}")
    return parts


async def _compare(runner: Runner, chosen: VariantSet) -> Comparison:
    project, suite = runner.project, runner.project.suites[0].settings
    tried, cap_reached = [], False
    async with running(runner):
        (await _estimate(runner, chosen)).require_affordable()
        current = await _measure(runner, CURRENT, suite.setup)
        reach = current.report(Evidence()).effective_context.head
        for variant in chosen.variants(history_limit(suite.lengths, reach)):
            try:
                measured = await _measure(runner, variant.name, variant.setup)
                tried.append(VariantRun(variant, [row.head for row in measured.rows]))
            except ContextRotError as error:
                cap_reached = cap_reached or isinstance(error, CapReachedError)
                tried.append(VariantRun(variant, failure=str(error)))
    if current.bar == 0:
        project.warn("The current setup answers no probe even from its evidence alone.")
    own, variants = make_entries(current, tried)
    return Comparison(
        project.config.path,
        suite.name,
        advise(suite.name, own, variants, is_app=suite.setup.app is not None),
        own,
        variants,
        runner.spend_report(),
        cap_reached,
        tuple(chosen.notes),
        tuple(project.warnings),
    )


async def _measure(runner: Runner, name: str, setup: Setup) -> Measured:
    project = runner.project
    async with _jobs(project, setup) as jobs:
        # A rehearsal first finds the side calls to forward, so that none is paid for twice.
        await runner.forecast(jobs if setup.app else ())
        found = await runner.measure(f"Measuring {name}", jobs)
        results = sorted((r for results in found for r in results), key=lambda r: r.case.length)
        results = await with_prefix_cache(results, jobs, runner.caller.known)
    measured = Measured(
        project.suites[0].settings, match_up((), results), project.config.effective_at
    )
    if measured.failure:
        raise MeasureError(measured.failure)
    return measured
