"""Offers a new baseline on a branch of its own, and as a pull request where that is allowed."""

from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

from context_rot.ci.api import ApiError
from context_rot.ci.base import parents_of
from context_rot.ci.folders import Folders
from context_rot.ci.job import Job
from context_rot.ci.scratch import Scratch
from context_rot.ci.step_output import StepOutput
from context_rot.files.git import GitError, GitTree
from context_rot.project.config_file import short_name

_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (
        ("NAME", "github-actions[bot]"),
        ("EMAIL", "41898282+github-actions[bot]@users.noreply.github.com"),
    )
}


class Proposal:
    def __init__(self, folders: Folders, file: Path, job: Job, cleanup: ExitStack) -> None:
        self._job = job
        self._file = file
        self._path = file.relative_to(folders.root).as_posix()
        self._scratch = Scratch(folders.root, job.remote, cleanup)
        self._committed = self._read(GitTree(folders.root, "HEAD"))
        self._offered: bytes | None = None
        name = short_name(folders.config_name)
        self._branch = "context-rot/baseline" + (f"-{name}" if name != "context-rot" else "")
        if job.push.default_branch not in ("", job.push.branch):
            self._branch += f"-for-{job.push.branch}"

    def resume(self) -> None:
        """Record on top of a baseline that is still on offer, to keep its replies and reference."""
        with suppress(GitError):  # there is no such branch
            tip = self._scratch.fetch(f"refs/heads/{self._branch}", "--depth=2")
            offered, *replaced = (
                self._read(GitTree(self._scratch.folder, commit))
                for commit in (tip, *parents_of(self._scratch.folder, tip))
            )
            if offered and replaced == [self._committed]:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                self._file.write_bytes(offered)
                self._offered = offered

    def publish(self, output: StepOutput) -> None:
        """Push the baseline and offer it. A failure only warns: checks then just cost more."""
        recorded = self._file.read_bytes()
        if recorded == self._committed:
            print("The committed baseline is current.")
            return
        if recorded == self._offered:
            output.link("This baseline is on offer already:", self._compare_url())
            return
        try:
            self._scratch.push(self._commit(), self._branch)
        except GitError as error:
            output.warn(f"The baseline was not pushed: {error} Give the job `contents: write`.")
            return
        try:
            output.link("The new baseline is ready to merge:", self._open_pull_request())
        except ApiError as error:
            print(f"No pull request was opened: {error}")
            output.link("The new baseline is pushed. Open its pull request:", self._compare_url())

    def _read(self, tree: GitTree) -> bytes | None:
        return tree.read(self._path) if tree.exists(self._path) else None

    def _commit(self) -> str:
        git = self._scratch.git
        parent = self._scratch.fetch(self._job.push.commit)
        git("read-tree", parent)
        blob = git("hash-object", "-w", "--no-filters", "--", str(self._file))
        git("update-index", "--add", "--cacheinfo", "100644", blob, self._path)
        message = f"Update {self._path}"
        return git("commit-tree", git("write-tree"), "-p", parent, "-m", message, env=_AUTHOR)

    def _open_pull_request(self) -> str:
        assert self._job.github
        body = "Once this is merged, checks reuse these replies and add to this trend."
        title = f"Update {self._path}"
        return self._job.github.offer(self._branch, self._job.push.branch, title, body)

    def _compare_url(self) -> str:
        repository = self._job.remote.url if self._job.remote else ""
        branches = quote(f"{self._job.push.branch}...{self._branch}")
        return f"{repository}/compare/{branches}?expand=1"
