"""Warns when a pull request's own settings, which apply once it is merged, pass the cap."""

from dataclasses import replace

from context_rot.core.errors import ContextRotError
from context_rot.models import cap_for
from context_rot.project.model import Project
from context_rot.runs.forecast import cap_problem, expected_spend, forecast
from context_rot.runs.job import initial_jobs
from context_rot.runs.options import Options, ProgressListener


async def warn_of_cap_after_merge(options: Options, project: Project) -> None:
    if not project.changes_the_bill or options.untrusted:
        return
    try:
        merged = replace(options, watcher=ProgressListener()).load_project(recording=True)
        # Only running an application again would show what it sends.
        merged.suites = [suite for suite in merged.suites if not suite.head.setup.app]
        calls = [call for job in initial_jobs(merged) for call in await forecast(job)]
    except ContextRotError as error:
        project.warn(f"Once this is merged, the check will not run. {error}")
        return
    cap = cap_for(merged.config.budget, merged.config.models)
    if problem := cap_problem(expected_spend(calls), cap):
        project.warn(f"Once this is merged, a changed prompt cannot be checked: its {problem}")
