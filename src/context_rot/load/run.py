"""`load`: play every session against the model, and report on what came of it."""

import time
from collections.abc import Sequence
from dataclasses import replace

from context_rot.cases.model import Case
from context_rot.core.chat import Reply, Request
from context_rot.core.errors import CapReachedError, MeasureError
from context_rot.core.settings import Model
from context_rot.load import tally
from context_rot.load.model import LoadReport, Workload
from context_rot.load.rehearsal import rehearse
from context_rot.load.script import Script, write_scripts
from context_rot.load.session import Cue, Player, Stage, Step
from context_rot.outcomes import Outcome
from context_rot.replies import Spend
from context_rot.runs.forecast import cap_problem
from context_rot.runs.lab import Lab
from context_rot.runs.options import Options
from context_rot.runs.single import Outlook, load_suite
from context_rot.runs.tasks import pooled, run

_USUAL = Workload()
_SAVINGS = "or lower `--sessions` or `--turns`"


def load(options: Options, workload: Workload = _USUAL, *, suite: str | None = None) -> LoadReport:
    """Raises `MeasureError` if it would not fit the cap, or stops before any reply.

    A run that stops later returns what it has, with the verdict `error`.
    """
    return run(_load(*_prepare(options, workload, suite)))


def plan_load(
    options: Options, workload: Workload = _USUAL, *, suite: str | None = None
) -> Outlook:
    """What `load` would spend. Calls no model."""
    lab, _, scripts = _prepare(options, workload, suite)
    return run(_outlook(lab, scripts))


def _prepare(
    options: Options, workload: Workload, suite: str | None
) -> tuple[Lab, Workload, list[Script]]:
    # Only recall is graded, so no judge is paid for.
    project = load_suite(options, suite, lambda found: replace(found, rules=(), judge=None))
    trial = project.trials[0]
    # The local model answers one request at a time, and keeps a single prefix.
    usual = 1 if trial.suite.setup.model.provider == "local" else workload.sessions
    width = min(workload.concurrency or usual, workload.sessions)
    project.config = replace(project.config, concurrency=width)
    scripts = write_scripts(trial.suite, trial.sessions, workload, project.config.seed)
    return Lab(project, live=True), replace(workload, concurrency=width), scripts


async def _outlook(lab: Lab, scripts: Sequence[Script]) -> Outlook:
    parts = await rehearse(scripts, lab.project.trials[0].head)
    problem = cap_problem(sum(parts.values(), Spend()), lab.cap, _SAVINGS)
    note = "This assumes replies as long as those in the logs, and no cache discount."
    return Outlook(parts, lab.cap, problem, (note, *lab.project.warnings))


async def _load(lab: Lab, workload: Workload, scripts: Sequence[Script]) -> LoadReport:
    project, trial = lab.project, lab.project.trials[0]
    steps: list[Step] = []
    completed, stopped = 0, None
    stage = _stage(lab, steps)

    async def play(script: Script) -> None:
        nonlocal completed
        if await Player(script, trial.head, stage).play():
            completed += 1

    async with lab:
        (await _outlook(lab, scripts)).require_affordable()
        project.options.watcher.stage("Turns", sum(len(script.turns) for script in scripts))
        began = time.monotonic()
        try:
            await pooled(play, scripts, project.config.concurrency)
        except MeasureError as error:
            if not steps:
                raise
            stopped = _why_stopped(error)
    seconds = time.monotonic() - began
    unit, turns = tally.cost_unit(trial.suite.setup.models), tally.answered_turns(steps)
    return LoadReport(
        *tally.verdict(steps, workload.min_recall, stopped),
        config=project.config.path,
        suite=trial.suite.name,
        model=trial.suite.setup.model.label,
        workload=workload,
        completed_sessions=completed,
        turns=len(turns),
        errors=sum(bool(step.error) for step in steps),
        overflows=tally.overflows(steps),
        recall=tally.recall(steps),
        by_turn=tally.by_turn(steps, workload.probe_every, unit),
        by_tokens=tally.by_tokens(steps, unit),
        request_latency=tally.request_latency(steps),
        turn_latency=tally.latency(step.seconds for step in turns),
        cost_unit=unit,
        session_cost=tally.session_cost(steps, unit),
        seconds=seconds,
        spend=lab.spend_report(),
        failure_reasons=tally.failure_reasons(steps),
        warnings=tuple(project.warnings),
    )


def _stage(lab: Lab, steps: list[Step]) -> Stage:
    trial = lab.project.trials[0]

    async def ask(model: Model, request: Request, cue: Cue) -> Reply:
        # Two sessions may say the very same thing, and each must make its own call.
        return await lab.bench.caller.ask(model, request, repr(cue))

    async def grade(case: Case, reply: Reply) -> Outcome:
        return (await lab.bench.grade(trial, case, None, reply)).outcome

    def record(step: Step) -> None:
        steps.append(step)
        if step.outcome is None:
            lab.project.options.watcher.advance()

    return Stage(ask, grade, record)


def _why_stopped(error: MeasureError) -> str:
    if isinstance(error, CapReachedError):
        return f"The spending cap stopped the run. Raise it under `budget`, {_SAVINGS}."
    return f"The run stopped early. {error}"
