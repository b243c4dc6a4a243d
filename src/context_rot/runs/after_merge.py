"""A pull request is judged on its base's terms. Its own must work too, once it is merged."""

from dataclasses import replace

from context_rot.core.errors import ContextRotError
from context_rot.replies import cap_for
from context_rot.runs.forecast import cap_problem, expected_spend, forecast
from context_rot.runs.looks import first_jobs
from context_rot.runs.options import Watcher
from context_rot.runs.project import Project, load_project


async def warn_of_cap_after_merge(project: Project) -> None:
    if not project.changes_the_bill or project.options.untrusted:
        return
    try:
        options = replace(project.options, base=None, watcher=Watcher())
        merged = load_project(options, recording=True)
        calls = [
            call for job in first_jobs(merged) for call in await forecast(job, lambda *_: None)
        ]
    except ContextRotError as error:
        project.warn(f"Once this is merged, the check will not run. {error}")
        return
    cap = cap_for(merged.config.budget, merged.config.models)
    if problem := cap_problem(expected_spend(calls), cap):
        project.warn(f"Once this is merged, a changed prompt cannot be checked: its {problem}")
