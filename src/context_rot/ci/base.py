"""Finds the base commit of a pull request, and fetches it if the checkout lacks it."""

import re
from contextlib import ExitStack, suppress
from pathlib import Path

from context_rot.ci.api import ApiError
from context_rot.ci.job import Change, Remote
from context_rot.ci.scratch import Scratch
from context_rot.core.errors import InputError
from context_rot.files.git import COMMIT_HASH, GitError, GitTree, git


def base_tree(root: Path, change: Change, remote: Remote | None, cleanup: ExitStack) -> GitTree:
    if not (root / ".git").exists():
        cause = "this is no git checkout, so the change has no base to be compared with"
        raise InputError(str(root), cause, "Check the repository out first, with git installed.")
    if change.target:
        commit = _fork_point(Scratch(root, remote, cleanup), change)
    else:
        commit = _base_commit(root, change)
    if not COMMIT_HASH.fullmatch(commit):
        raise GitError("The event that started this job names no base commit.")
    if _has_commit(root, commit):
        return GitTree(root, commit)
    scratch = Scratch(root, remote, cleanup)
    try:
        return GitTree(scratch.folder, scratch.fetch(commit))
    except GitError as error:
        raise GitError(
            f"The base commit {commit[:7]} could not be fetched ({error}). Let the job read the "
            "repository, or check out more history (`fetch-depth: 2`)."
        ) from None


def _fork_point(scratch: Scratch, change: Change) -> str:
    """Where head left its target branch, from the commits of both without their files."""
    try:
        tips = [
            scratch.fetch(tip, "--filter=tree:0")
            for tip in (f"refs/heads/{change.target}", change.head)
        ]
        return scratch.git("merge-base", *tips)
    except GitError as error:
        raise GitError(
            f"The commit where this branch left `{change.target}` could not be found ({error}). "
            "Let the job read the repository."
        ) from None


def _base_commit(root: Path, change: Change) -> str:
    """The first parent of the test merge commit. The event's `base.sha` can lag behind it."""
    if change.exact_base:
        return change.base
    here = git(root, "rev-parse", "HEAD").decode().strip()
    if here != change.head:
        parents = parents_of(root, here)
        if parents[1:] == [change.head]:
            return parents[0]
        if not change.merge or here == change.base:
            # Comparing the target branch with itself would pass anything.
            raise InputError(
                "the checkout",
                f"it holds commit {here[:7]}, not this pull request's {change.head[:7]}",
                "Use the `pull_request` event and the default checkout, or set the checkout's "
                "`ref` to the pull request's head.",
            )
        # An earlier step may have committed on top of the test merge commit.
        if change.merge != change.head and len(parents := parents_of(root, change.merge)) == 2:
            return parents[0]
    # On the branch itself, all that the target has gained since would look like a change.
    with suppress(ApiError):
        if change.api and (fork_point := change.api.fork_point(change.base, change.head)):
            return fork_point
    return change.base


def parents_of(root: Path, commit: str) -> list[str]:
    """A commit's parents, read from its header, which names them even in a shallow clone."""
    try:
        header = git(root, "cat-file", "commit", commit).partition(b"\n\n")[0]
    except GitError:
        return []
    return [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)$", header)]


def _has_commit(root: Path, commit: str) -> bool:
    """Whether the commit is here with all its files. A sparse checkout's are fetched on demand."""
    with suppress(GitError):
        git(root, "config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$")
        return False
    with suppress(GitError):
        git(root, "cat-file", "-e", f"{commit}^{{tree}}")
        return True
    return False
