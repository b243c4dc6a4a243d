"""`load`: play every session against the model, and report on what came of it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from context_rot.core.chat import Reply
from context_rot.core.errors import CapReachedError, MeasureError
from context_rot.core.tasks import pooled, run
from context_rot.load import figures
from context_rot.load.model import LoadReport, Workload
from context_rot.load.player import Player, Position, Step
from context_rot.load.rehearsal import rehearse
from context_rot.load.script import Script, write_scripts
from context_rot.models import Spend
from context_rot.runs.apps import run_started, running
from context_rot.runs.forecast import cap_problem
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.runs.single_suite import CostEstimate, load_suite
from context_rot.targets.app.pool import MOST_INSTANCES
from context_rot.targets.target import Call

_USUAL = Workload()
_SAVINGS = "or lower `--sessions` or `--turns`"


def load(options: Options, workload: Workload = _USUAL, *, suite: str | None = None) -> LoadReport:
    """Run a load test.

    Raises `MeasureError` if it would not fit the cap, or stops before any reply. A run that stops
    later returns what it has, with the verdict `error`.
    """
    return run(_load(*_prepare(options, workload, suite)))


def plan_load(
    options: Options, workload: Workload = _USUAL, *, suite: str | None = None
) -> CostEstimate:
    """What `load` would spend. Calls no model."""
    runner, _, scripts = _prepare(options, workload, suite)
    return run_started(runner, partial(_estimate, scripts=scripts))


def _prepare(
    options: Options, workload: Workload, suite: str | None
) -> tuple[Runner, Workload, list[Script]]:
    # Only recall is graded, so no judge is paid for.
    project = load_suite(options, suite, lambda found: replace(found, rules=(), judge=None))
    loaded = project.suites[0]
    # The local model answers one request at a time, and keeps a single prefix.
    usual = 1 if loaded.settings.setup.model.provider == "local" else workload.sessions
    width = min(workload.concurrency or usual, workload.sessions)
    if loaded.settings.setup.app and width > MOST_INSTANCES:
        width = MOST_INSTANCES
        project.warn(f"An application runs {width} sessions at once, each in a process of its own.")
    project.config = replace(project.config, concurrency=width)
    scripts = write_scripts(loaded.settings, loaded.design.sessions, workload, project.config.seed)
    return Runner(options, project, live=True), replace(workload, concurrency=width), scripts


async def _estimate(runner: Runner, scripts: Sequence[Script]) -> CostEstimate:
    parts = await rehearse(scripts, runner.project.suites[0])
    problem = cap_problem(sum(parts.values(), Spend()), runner.cap, _SAVINGS)
    note = "This assumes replies as long as those in the logs, and no cache discount."
    return CostEstimate(parts, runner.cap, problem, (note, *runner.project.warnings))


async def _load(runner: Runner, workload: Workload, scripts: Sequence[Script]) -> LoadReport:
    project, loaded = runner.project, runner.project.suites[0]
    steps: list[Step] = []
    completed, stopped = 0, None

    async def respond(call: Call, position: Position) -> Reply:
        # Two sessions may say the very same thing, and each must make its own call.
        return await runner.caller.ask(call.model, call.request, repr(position))

    def record(step: Step) -> None:
        steps.append(step)
        if step.outcome is None:
            runner.options.watcher.advance()

    async def play(script: Script) -> None:
        nonlocal completed
        if await Player(script, loaded, respond, record).play():
            completed += 1

    async with running(runner):
        (await _estimate(runner, scripts)).require_affordable()
        runner.options.watcher.stage("Turns", sum(len(script.turns) for script in scripts))
        began = time.monotonic()
        try:
            await pooled(play, scripts, project.config.concurrency)
        except MeasureError as error:
            if not steps:
                raise
            stopped = _why_stopped(error)
    seconds = time.monotonic() - began
    used = [model for step in steps for model, _ in (*step.calls, *step.summaries)]
    unit, turns = figures.cost_unit(used or [loaded.head.model]), figures.answered_turns(steps)
    return LoadReport(
        *figures.verdict(steps, workload.min_recall, stopped),
        config=project.config.path,
        suite=loaded.name,
        model=loaded.head.model.label,
        workload=workload,
        completed_sessions=completed,
        turns=len(turns),
        errors=sum(bool(step.error) for step in steps),
        overflows=figures.overflows(steps),
        recall=figures.recall(steps),
        by_turn=figures.by_turn(steps, workload.probe_every, unit),
        by_tokens=figures.by_tokens(steps, unit),
        request_latency=figures.request_latency(steps),
        turn_latency=figures.latency(step.seconds for step in turns),
        cost_unit=unit,
        session_cost=figures.session_cost(steps, unit),
        seconds=seconds,
        spend=runner.spend_report(),
        failure_reasons=figures.failure_reasons(steps),
        warnings=tuple(project.warnings),
    )


def _why_stopped(error: MeasureError) -> str:
    if isinstance(error, CapReachedError):
        return f"The spending cap stopped the run. Raise it under `budget`, {_SAVINGS}."
    return f"The run stopped early. {error}"
