"""The initial run: every case once on both sides, beside what the baseline recorded for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import Case
from context_rot.core.chat import Reply
from context_rot.core.tasks import together
from context_rot.gate.results import Result, match_up
from context_rot.project.model import LoadedSuite
from context_rot.report.summary.suite import Measured
from context_rot.runs.job import initial_jobs
from context_rot.runs.runner import Runner
from context_rot.targets.target import Target


@dataclass(frozen=True)
class InitialResults:
    """One suite's results from the initial run."""

    suite: LoadedSuite
    measured: Measured
    stored: Sequence[Result]
    """The baseline's replies to these cases, graded as today's are."""
    stale: bool
    """They came from an older setup than the base."""

    def without_base(self, problem: str) -> "InitialResults":
        """Compared with the baseline's replies if they are the base's, since it cannot be run."""
        stored = () if self.stale else self.stored
        rows = match_up(stored, (row.head for row in self.measured.rows))
        measured = replace(self.measured, rows=rows)
        return InitialResults(self.suite.without_base(problem), measured, stored, False)


async def run_initial(runner: Runner) -> list[InitialResults]:
    """Nothing is sent unless all of it should fit the cap."""
    jobs = initial_jobs(runner.project)
    await runner.require_affordable(jobs, runner.caller.spend)
    found: dict[Target, list[Result]] = {}
    for job, results in zip(jobs, await runner.measure("Initial run", jobs), strict=True):
        found.setdefault(job.target, []).extend(results)
    suites = []
    for suite in runner.project.suites:
        head = sorted(found[suite.head], key=lambda result: result.case.length)
        base = found.get(suite.base, head) if suite.base else []
        stored = await _stored_results(runner, suite, head, base)
        rows = match_up(base or stored, head)
        measured = Measured(suite.settings, rows, runner.project.config.effective_at)
        suites.append(InitialResults(suite, measured, stored, _is_stale(runner, suite, base)))
    return suites


async def _stored_results(
    runner: Runner, suite: LoadedSuite, head: Sequence[Result], base: Sequence[Result]
) -> list[Result]:
    if suite.base is None and runner.project.base_tree:
        return []  # they may be of an older setup than the base commit's
    recorded = ((result.case, suite.recorded_reply(result.case)) for result in head)
    graded = {result.case: result for result in base}
    costs = {result.case: result.cost for result in head}

    async def regrade(case: Case, reply: Reply) -> Result:
        if (same := graded.get(case)) and same.reply is reply:
            return same
        stored = await runner.regrade(suite, case, reply)
        if suite.head.setup.app:
            # A stored reply is one call of a turn. The request check compares whole turns' costs.
            return replace(stored, cost=costs[case])
        return stored

    return await together(regrade(case, reply) for case, reply in recorded if reply)


def _is_stale(runner: Runner, suite: LoadedSuite, base: Sequence[Result]) -> bool:
    """An edit that changes no request, such as to a comment, leaves a baseline current."""
    record = suite.record
    if not record or not suite.base:
        return False
    if suite.base.digest == record.setup_digest and not suite.base.setup.app:
        return False
    if not base:  # it could not run, so its requests cannot show that the record is its own
        return runner.project.base_tree is not None
    stored = ((record.cases.get(result.case.id), result.key) for result in base)
    return any(case and case.request != key for case, key in stored)
