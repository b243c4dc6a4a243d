"""After a block, runs parts of the change on their own to find the one that causes the loss."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import count, cycle, islice
from statistics import fmean

from context_rot.core.errors import MeasureError
from context_rot.core.hashing import ranked
from context_rot.gate.cause import Harmful, OutOfCallsError, SequentialTest, narrow
from context_rot.gate.findings import Finding
from context_rot.gate.pairs import Pair, Score
from context_rot.gate.results import Row, to_pairs
from context_rot.report.cause import describe_cause
from context_rot.report.model import Cause
from context_rot.runs.app_cause import CANNOT_RUN, app_search
from context_rot.runs.confirm import Confirmation
from context_rot.runs.job import Job
from context_rot.runs.runner import Runner
from context_rot.targets.parts import Part
from context_rot.targets.target import Target
from context_rot.targets.template.parts import split_change, with_parts
from context_rot.targets.template.target import TemplateTarget

Success = Callable[[Score, Pair], bool | None]
"""Whether a score escapes the loss, given the base's and head's on the same case."""


async def find_cause(runner: Runner, confirmation: Confirmation, finding: Finding) -> Cause | None:
    """Makes at most as many calls as the block took, and stops at the spending cap."""
    suite = confirmation.initial.suite
    base, head = suite.base, suite.head
    project = runner.project
    if isinstance(base, TemplateTarget) and isinstance(head, TemplateTarget):

        async def mix(some: Sequence[Part]) -> Target:
            return with_parts(base, head, some)

        where = project.config.suites[suite.settings.name].where
        parts = split_change(base, head, where, project.tree.text(project.config.path))
        harmful = _test(runner, confirmation, finding, mix)
        return describe_cause(await narrow(parts, harmful), len(parts)) if parts else None
    app = next((app for app in project.apps if app.name == suite.settings.name), None)
    if base is None or app is None:
        return None
    async with app_search(runner.options, project, app) as search:
        if search is None:
            return None
        return await search.cause(_test(runner, confirmation, finding, search.target))


def _test(
    runner: Runner,
    confirmation: Confirmation,
    finding: Finding,
    mix: Callable[[Sequence[Part]], Awaitable[Target]],
) -> Harmful[Part]:
    """`mix` gives the base with some parts of head."""
    suite, success = confirmation.initial.suite, _success(finding)
    cases = _cases(confirmation, finding, success)
    turns, numbers = cycle(cases), count()
    unit = confirmation.initial.measured.unit

    async def ask(some: Sequence[Part], wanted: int) -> list[bool]:
        try:
            target = await mix(some)
            mixed = replace(suite, head=target, head_vars=suite.base_vars or suite.head_vars)
            chosen = list(islice(turns, wanted))
            jobs = [Job(mixed, target, [row.case], f"cause-{next(numbers)}") for row, _ in chosen]
            # A rehearsal first finds the side calls to forward, so that none is paid for twice.
            await runner.forecast(jobs if target.setup.app else ())
            results = await runner.measure("Regressed. Looking for the cause", jobs)
        except CANNOT_RUN:
            return [True] * wanted  # they do not work apart, as with half of a template's block
        except MeasureError:
            raise OutOfCallsError from None
        grades = (
            success(new.head, pair)
            for (_, pair), (result,) in zip(chosen, results, strict=True)
            for new in to_pairs([Row(None, result)], suite.settings.rules, unit)
        )
        return [grade for grade in grades if grade is not None]

    calls = len(confirmation.initial.measured.rows) + 2 * len(confirmation.rows)
    base_rate = fmean([bool(p.base and success(p.base, p)) for _, p in cases] or [0])
    head_rate = fmean([bool(success(p.head, p)) for _, p in cases] or [0])
    return SequentialTest(base_rate, head_rate, calls, ask)


def _success(finding: Finding) -> Success:
    def nearer_the_base(value: Callable[[Score], float]) -> Success:
        def success(score: Score, pair: Pair) -> bool | None:
            if pair.base is None or value(pair.head) <= value(pair.base):
                return None
            return 2 * value(score) < value(pair.base) + value(pair.head)

        return success

    measures: dict[str, Success] = {
        "adherence": lambda score, _: score.grade("adherence", finding.subject),
        "critical": lambda score, _: score.critical.get(finding.subject),
        "ungraded": lambda score, _: finding.subject not in score.ungraded,
        "overflow": lambda score, _: not score.overflow,
        "cost": nearer_the_base(lambda score: score.cost),
        "request_size": nearer_the_base(lambda score: score.request_tokens),
    }
    if finding.subject == "min_adherence":
        return lambda score, _: score.adherence
    return measures.get(finding.metric, lambda score, _: score.recall)


def _cases(
    confirmation: Confirmation, finding: Finding, success: Success
) -> list[tuple[Row, Pair]]:
    """The measured cases that bear on the finding, shuffled so that no context comes in a run."""
    measured = confirmation.initial.measured
    rows = [
        row
        for row in (*measured.rows, *confirmation.rows)
        if not row.error and row.case.length in (finding.lengths or measured.suite.lengths)
    ]
    pairs = to_pairs(rows, measured.suite.rules, measured.unit)
    found = [
        (row, pair)
        for row, pair in zip(rows, pairs, strict=True)
        if pair.base
        and pair.session in (finding.sessions or (pair.session,))
        and None not in (success(pair.base, pair), success(pair.head, pair))
    ]
    return ranked(found, "cause", lambda item: item[1].case)
