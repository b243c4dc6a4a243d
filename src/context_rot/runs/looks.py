"""The first look: every case on both sides, beside what the baseline recorded for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from context_rot.requests.assembler import Assembler
from context_rot.runs.bench import Bench, Job
from context_rot.runs.lab import Lab
from context_rot.runs.project import Project, Trial
from context_rot.runs.tasks import together
from context_rot.summary.results import Result, match_up
from context_rot.summary.suite import Measured


@dataclass(frozen=True)
class Look:
    trial: Trial
    measured: Measured
    stored: Sequence[Result]
    """The baseline's replies to these cases, graded as today's are."""
    stale: bool
    """They came from an older setup than the base."""


def sides(trial: Trial) -> list[Assembler]:
    """The setups to run. One that is plainly the same on both sides is run once."""
    base, head = trial.base, trial.head
    if base is None or (base.is_static and head.is_static and base.digest == head.digest):
        return [head]
    return [base, head]


def first_jobs(project: Project) -> list[Job]:
    """Long contexts first: they show a fault or a limit soonest, and do not straggle at the end."""
    jobs = [
        Job(trial, assembler, context.cases)
        for trial in project.trials
        for assemblers in [sides(trial)]
        for context in trial.design.first_look
        for assembler in assemblers
    ]
    return sorted(jobs, key=lambda job: -job.context.length)


async def take_first_look(lab: Lab) -> list[Look]:
    jobs = first_jobs(lab.project)
    found: dict[Assembler, list[Result]] = {}
    for job, results in zip(jobs, await lab.first_look("First look", jobs), strict=True):
        found.setdefault(job.assembler, []).extend(results)
    looks = []
    for trial in lab.project.trials:
        head = sorted(found[trial.head], key=lambda result: result.case.length)
        base = found.get(trial.base, head) if trial.base else []
        stored = await _regrade(lab.bench, trial, head, base)
        rows = match_up(base or stored, head)
        measured = Measured(trial.suite, rows, lab.project.config.effective_at)
        looks.append(Look(trial, measured, stored, _is_stale(trial, base)))
    return looks


async def _regrade(
    bench: Bench, trial: Trial, head: Sequence[Result], base: Sequence[Result]
) -> list[Result]:
    recorded = trial.record.cases if trial.record else {}
    model = trial.base_setup.model if trial.base_setup else None
    graded = {result.case: result for result in base}

    async def regrade(result: Result) -> Result:
        reply = recorded[result.case.id].reply
        if (same := graded.get(result.case)) and same.reply is reply:
            return same
        return await bench.grade(trial, result.case, model, reply)

    return await together(regrade(result) for result in head if result.case.id in recorded)


def _is_stale(trial: Trial, base: Sequence[Result]) -> bool:
    """An edit that changes no request, such as to a comment, leaves a baseline current."""
    record = trial.record
    if not record or not trial.base or trial.base.digest == record.setup_digest:
        return False
    stored = ((record.cases.get(result.case.id), result.key) for result in base)
    return any(case and case.request != key for case, key in stored)
