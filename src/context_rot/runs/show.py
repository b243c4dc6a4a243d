"""`show`: one case of the first look, exactly as it was asked, answered and graded."""

from dataclasses import dataclass
from functools import partial

from context_rot.cases.model import Case
from context_rot.core.chat import Reply, Request
from context_rot.core.errors import InputError
from context_rot.core.settings import Model
from context_rot.outcomes import Outcome, grade
from context_rot.replies import Caller
from context_rot.requests.assembler import Assembler
from context_rot.runs.bench import Job
from context_rot.runs.lab import Lab
from context_rot.runs.options import Options
from context_rot.runs.project import Project, Trial, load_project
from context_rot.runs.tasks import run

_NOT_AT_HAND = Reply(stop="error", detail="its reply is in neither the baseline nor the cache")


@dataclass(frozen=True)
class Asked:
    model: Model | None
    request: Request | None
    """`None` when the setup cannot be run, or a summary that it needs is not at hand."""
    reply: Reply | None
    outcome: Outcome | None


@dataclass(frozen=True)
class Shown:
    id: str
    case: Case
    base: Asked | None
    head: Asked


def show(options: Options, name: str) -> Shown:
    """`name` is a case's id, or any part of it that no other has. No model is called."""
    project = load_project(options)
    return run(_show(Lab(project).bench.caller, *_find(project, name)))


def _find(project: Project, name: str) -> tuple[Trial, Case]:
    cases = {
        f"{trial.suite.name}/{case.id}": (trial, case)
        for trial in project.trials
        for context in (*trial.design.ladder, *trial.design.focused, *trial.design.blind)
        for case in context.cases
    }
    found = [name] if name in cases else [known for known in cases if name in known]
    if not found:
        raise InputError(
            project.config.path,
            f"there is no case `{name}`",
            f"Copy an id from the report, such as `{next(iter(cases))}`. For a pull request that"
            " changes `lengths` or `samples`, add `--base` and its base branch.",
        )
    if len(found) > 1:
        listed = ", ".join(found[:8]) + (", ..." if found[8:] else "")
        raise InputError(
            project.config.path, f"{len(found)} cases match `{name}`", f"Pick one: {listed}"
        )
    return cases[found[0]]


async def _show(caller: Caller, trial: Trial, case: Case) -> Shown:
    async def at_hand(model: Model, request: Request) -> Reply:
        return caller.known(model, request) or _NOT_AT_HAND

    async def graded(model: Model | None, request: Request | None, reply: Reply | None) -> Asked:
        if reply is None:
            return Asked(model, request, None, None)
        outcome = await grade(case.probe, trial.suite.rules, reply, partial(at_hand, trial.judge))
        return Asked(model, request, reply, outcome)

    async def side(assembler: Assembler) -> Asked:
        assembly = await Job(trial, assembler, [case]).assemble(at_hand)
        model, (request,) = assembler.setup.model, assembly.requests
        if assembly.compacted.failure:
            return Asked(model, None, None, None)
        return await graded(model, request, caller.known(model, request))

    base = await side(trial.base) if trial.base else None
    if base is None and trial.record and case.id in trial.record.cases:
        base = await graded(None, None, trial.record.cases[case.id].reply)
    return Shown(f"{trial.suite.name}/{case.id}", case, base, await side(trial.head))
