"""A temporary repository for commits that the checkout lacks, or that are to be pushed.

The checkout's own `.git` is left alone, because a container would leave root's files in it.
"""

import base64
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from context_rot.ci.job import Remote
from context_rot.files.git import GitError, git


class Scratch:
    def __init__(self, root: Path, remote: Remote | None, cleanup: ExitStack) -> None:
        """`root` is the checkout, whose origin is tried before `remote`."""
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="context-rot-"))
        self.folder = Path(folder).resolve()
        self._urls = _urls(root, remote)
        self._credentials = _credentials(remote)
        hashes = git(root, "rev-parse", "--show-object-format").decode().strip()
        self.git("init", "--quiet", "--template=", f"--object-format={hashes}")

    def git(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        return git(self.folder, *args, env=env).decode().strip()

    def fetch(self, revision: str, how: str = "--depth=1") -> str:
        """Fetch a commit or a ref, and return the commit."""
        self._with_remote(("fetch", "--quiet", "--no-tags", how), revision)
        return self.git("rev-parse", "FETCH_HEAD")

    def push(self, commit: str, branch: str) -> None:
        self._with_remote(("push", "--quiet", "--force"), f"{commit}:refs/heads/{branch}")

    def _with_remote(self, command: tuple[str, ...], refspec: str) -> None:
        failure = GitError("the checkout has no remote")
        for url in self._urls:
            try:
                self.git(*command, "--", url, refspec, env=self._credentials)
                return
            except GitError as error:
                failure = error
        raise failure


def _urls(root: Path, remote: Remote | None) -> list[str]:
    """The URLs to fetch from, in order, without credentials since `ps` would show them."""
    urls = []
    with suppress(GitError):
        origin = git(root, "config", "remote.origin.url").decode().strip()
        if re.match(r"(https?|file)://|/", origin):
            urls.append(re.sub(r"^(\w+://)[^/]*@", r"\1", origin))
    return list(dict.fromkeys([*urls, *([remote.url] if remote else [])]))


def _credentials(remote: Remote | None) -> dict[str, str]:
    """Environment variables that give git the token, for that one server only."""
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
