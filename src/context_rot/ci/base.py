"""The commit that a change is compared with, found and if need be fetched."""

import base64
import os
import re
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from context_rot.ci.api import ApiError
from context_rot.ci.job import Change, Remote
from context_rot.core.errors import InputError
from context_rot.files.git import GitError, GitTree, git

_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def base_tree(root: Path, change: Change, remote: Remote | None, cleanup: ExitStack) -> GitTree:
    if not (root / ".git").exists():
        cause = "this is no git checkout, so the change has no base to be compared with"
        raise InputError(str(root), cause, "Check the repository out first, with git installed.")
    commit = _base_commit(root, change)
    if not _SHA.fullmatch(commit):
        raise GitError("The event that started this job names no base commit.")
    if _holds(root, commit):
        return GitTree(root, commit)
    # Elsewhere, because a container's fetch would leave root's files in the user's `.git`.
    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="context-rot-")))
    _fetch(scratch, commit, _urls(root, remote), remote)
    return GitTree(scratch, commit)


def _base_commit(root: Path, change: Change) -> str:
    """The first parent of the trial merge: the event's own `base.sha` can lag behind it."""
    if change.exact_base:
        return change.base
    here = git(root, "rev-parse", "HEAD").decode().strip()
    if here != change.head:
        parents = _parents(root, here)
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
        # An earlier step may have committed on top of the trial merge.
        if change.merge != change.head and len(parents := _parents(root, change.merge)) == 2:
            return parents[0]
    # On the branch itself, all that the target has gained since would look like a change.
    with suppress(ApiError):
        if change.thread and (fork_point := change.thread.fork_point(change.base, change.head)):
            return fork_point
    return change.base


def _parents(root: Path, commit: str) -> list[str]:
    """From the commit's own text, which names its parents even in a shallow clone."""
    try:
        header = git(root, "cat-file", "commit", commit).partition(b"\n\n")[0]
    except GitError:
        return []
    return [parent.decode() for parent in re.findall(rb"(?m)^parent (\w+)$", header)]


def _holds(root: Path, commit: str) -> bool:
    """Whether the commit is here with all its files. A sparse checkout's are fetched on demand."""
    with suppress(GitError):
        git(root, "config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$")
        return False
    with suppress(GitError):
        git(root, "cat-file", "-e", f"{commit}^{{tree}}")
        return True
    return False


def _urls(root: Path, remote: Remote | None) -> list[str]:
    """The checkout's own remote, then the host's. Credentials are cut out: `ps` shows a URL."""
    urls = []
    with suppress(GitError):
        origin = git(root, "config", "remote.origin.url").decode().strip()
        if re.match(r"(https?|file)://|/", origin):
            urls.append(re.sub(r"^(\w+://)[^/]*@", r"\1", origin))
    return list(dict.fromkeys([*urls, *([remote.url] if remote else [])]))


def _fetch(scratch: Path, commit: str, urls: list[str], remote: Remote | None) -> None:
    hashes = "sha1" if len(commit) == 40 else "sha256"
    git(scratch, "init", "--quiet", "--bare", f"--object-format={hashes}")
    failure = "the checkout has no remote"
    for url in urls:
        try:
            fetch = ("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, commit)
            git(scratch, *fetch, env=_credentials(remote))
            return
        except GitError as error:
            failure = str(error)
    raise GitError(
        f"The base commit {commit[:7]} could not be fetched ({failure}). Let the job read the "
        "repository, or check out more history (`fetch-depth: 2`)."
    )


def _credentials(remote: Remote | None) -> dict[str, str]:
    """As settings in the environment, which no log shows, and for that one server only."""
    if not remote or not remote.token:
        return {}
    login = base64.b64encode(f"{remote.user}:{remote.token}".encode()).decode()
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    settings = {"GIT_CONFIG_COUNT": str(first + 2)}
    # The empty value clears a header set elsewhere: hosts refuse a request with two.
    for index, value in enumerate(("", f"Authorization: Basic {login}"), first):
        settings[f"GIT_CONFIG_KEY_{index}"] = f"http.{remote.server}/.extraheader"
        settings[f"GIT_CONFIG_VALUE_{index}"] = value
    return settings
