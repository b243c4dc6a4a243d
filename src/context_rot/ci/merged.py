"""What a job on the default branch needs to know of the merge that started it."""

from contextlib import ExitStack
from dataclasses import replace

from context_rot.ci.accept_label import is_accepted
from context_rot.ci.base import base_tree
from context_rot.ci.folders import Folders
from context_rot.ci.job import Change, Job
from context_rot.ci.state import marker, read_state
from context_rot.core.errors import InputError, MeasureError
from context_rot.core.tasks import run
from context_rot.runs.apps import running
from context_rot.runs.options import Options, ProgressListener
from context_rot.runs.runner import Runner
from context_rot.runs.unchanged import set_aside_unchanged


def leaves_setups_alone(
    options: Options, folders: Folders, job: Job, cleanup: ExitStack, *, records: bool
) -> bool:
    """Whether a push changed nothing under test, and so is not worth paying for on a cold cache."""
    if not job.push.before.strip("0"):
        return False
    pushed = Change(job.push.commit, job.push.before, exact_base=True)
    try:
        before = base_tree(folders.root, pushed, job.remote, cleanup)
        # The base's lengths and samples would hide an edit to head's.
        config = folders.config_name
        if not before.exists(config) or before.read(config) != folders.config.read_bytes():
            return False
        return run(
            _sends_the_same(replace(options, base=before, watcher=ProgressListener()), records)
        )
    except (MeasureError, InputError):
        return False  # as after a forced push; the run itself reports any real fault


async def _sends_the_same(options: Options, records: bool) -> bool:
    project = options.load_project(skip_unchanged=True)
    # Only playing an application to the end tells whether its request check would record the same.
    if records and project.apps:
        return False
    runner = Runner(options, project)
    async with running(runner):
        await set_aside_unchanged(runner)
    return not project.suites


def was_accepted(job: Job, config: str) -> bool:
    """Whether the merged pull request's regression was accepted. It may raise `ApiError`."""
    pull = job.find_merged()
    comments = pull.own_comments(marker(config)) if pull else []
    state = read_state(config, comments[0].body if comments else "")
    return state.accepted.verdict == "regressed" and is_accepted(state)
