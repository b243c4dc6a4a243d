"""A maintainer's run on one commit of a pull request, which is read as data and never run."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from context_rot.ci.api import ApiError, text_at
from context_rot.ci.base import parents_of
from context_rot.ci.folders import Folders
from context_rot.ci.github_api import PullRequest, has_label
from context_rot.ci.job import Change, Job
from context_rot.ci.modes import with_empty_cache
from context_rot.ci.scratch import Scratch
from context_rot.core.errors import InputError
from context_rot.files.git import GitError, GitTree
from context_rot.project.config_file import short_name
from context_rot.runs.options import Options

_CHECK_WORKFLOW = "context-rot"


@dataclass(frozen=True)
class NamedCommit:
    change: Change
    number: int

    def check_out(self, folders: Folders, job: Job, cleanup: ExitStack) -> tuple[Folders, GitTree]:
        """Head's files and the base. They are fetched outside the workspace, where no step runs."""
        scratch = Scratch(folders.root, job.remote, cleanup)
        head, base = self._commits(scratch)
        # A fork's `.lfsconfig` could name a server of its own.
        scratch.git("checkout", "--quiet", "--detach", head, env={"GIT_LFS_SKIP_SMUDGE": "1"})
        root = scratch.folder
        moved = replace(folders, workspace=root, root=root, config=root / folders.config_name)
        return moved, GitTree(root, base)

    def _commits(self, scratch: Scratch) -> tuple[str, str]:
        """The test merge and its first parent, as in the pull request's own run, if it has one."""
        change = self.change
        with suppress(GitError):  # it conflicts with its target
            merge = scratch.fetch(f"refs/pull/{self.number}/merge", "--depth=2")
            parents = parents_of(scratch.folder, merge)
            if parents[1:] == [change.head]:
                return merge, parents[0]
        assert change.api
        fork_point = change.api.fork_point(change.base, change.head)
        return scratch.fetch(change.head), scratch.fetch(fork_point)


def find_commit(job: Job, commit: str) -> NamedCommit:
    if not (job.github and job.started_by):
        remedy = "Use it under `workflow_dispatch` on GitHub, with a `github-token`."
        raise InputError("input commit", "only a maintainer's own run may name a commit", remedy)
    pull = job.github.pull_at(commit)
    if not pull:
        cause = f"{commit[:7]} is not the last commit of an open pull request"
        raise InputError("input commit", cause, "Review what was pushed since, and name that.")
    api = PullRequest(job.github, pull["number"])
    change = Change(
        commit, text_at(pull, "base", "sha"), api, has_label=has_label(pull), named=True
    )
    return NamedCommit(change, pull["number"])


def with_copy_of_cache(options: Options, cleanup: ExitStack) -> Options:
    """Options with a throwaway copy of the cache, so that a stranger's commit adds nothing."""
    copy = with_empty_cache(options, cleanup)
    if options.cache_folder.is_dir():
        shutil.copytree(options.cache_folder, copy.cache_folder, dirs_exist_ok=True)
    return copy


def set_status(job: Job, commit: str, config: str, state: str, text: str) -> None:
    assert job.github
    name = short_name(config)
    # Not the required check's name: GitHub would then require both, and a label cannot move this.
    context = "context-rot review" + (f" ({name})" if name != "context-rot" else "")
    job.github.set_status(commit, context, state, text, job.run_url)


def repeat_check(job: Job, commit: str, warn: Callable[[str], None]) -> None:
    """Rerun the pull request's own check, which then takes the verdict from the comment."""
    assert job.github
    try:
        problem = "" if job.github.run_again(commit, _CHECK_WORKFLOW) else "it was not found"
    except ApiError as error:
        problem = str(error)
    if problem:
        warn(f"Run the pull request's own check again, to update it. That failed: {problem}")
