"""The folders that a run reads and writes, checked because a pull request controls them."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from context_rot.ci.inputs import Inputs
from context_rot.core.errors import InputError
from context_rot.files.git import git, repository_root
from context_rot.runs.options import default_cache_dir, default_report_dir


@dataclass(frozen=True)
class Folders:
    workspace: Path
    root: Path
    """The checkout that holds the config."""
    config: Path
    report: Path
    cache: Path
    temp: Path | None
    """The job's own temporary folder."""

    @property
    def config_name(self) -> str:
        return _relative(self.config, self.root)

    def display_path(self, path: Path) -> str:
        """The path relative to the workspace, which is valid outside the container too."""
        return _relative(path, self.workspace)

    def require_inside_workspace(self, path: Path) -> None:
        """Refuse a workspace path whose links lead out of the workspace or into `.git`."""
        real = Path(os.path.realpath(path))
        if path.is_relative_to(self.workspace) and (
            not real.is_relative_to(self.workspace)
            or ".git" in real.relative_to(self.workspace).parts
        ):
            cause = "this leads out of the workspace, or into git's own files"
            raise InputError(
                self.display_path(path), cause, "Remove the link, or name another folder."
            )

    def cache_is_committed(self) -> bool:
        """Whether git put anything in the cache folder, or made it a link or a submodule."""
        if not self.cache.is_relative_to(self.root):
            return False
        # Without case, as on the file systems of macOS and Windows.
        cache = Path(_relative(self.cache, self.root).casefold()).parts
        for path in os.fsdecode(git(self.root, "ls-files", "-z")).split("\0")[:-1]:
            if all(a == b for a, b in zip(path.casefold().split("/"), cache, strict=False)):
                return True
        return False

    def restore_owner(self, paths: Iterable[Path]) -> None:
        """Give files written as root in the container to the workspace's owner."""
        owner = self.workspace.stat()
        if not hasattr(os, "geteuid") or os.geteuid() != 0 or owner.st_uid == 0:
            return
        for path in paths:
            # Only within the job's own folders: another may be shared, as `/tmp` is.
            top = next((t for t in (self.workspace, self.temp) if t in path.parents), None)
            if top is None or Path(os.path.realpath(path)) != path:
                continue
            made = [folder for folder in (path, *path.parents) if top in folder.parents]
            for parent, folders, files in os.walk(path):
                made += (Path(parent, name) for name in folders + files)
            for one in made:
                with suppress(OSError):
                    if one.lstat().st_uid == 0:
                        os.chown(one, owner.st_uid, owner.st_gid, follow_symlinks=False)


def find_folders(inputs: Inputs, env: Mapping[str, str]) -> Folders:
    here = Path.cwd()
    named = Path(env.get("GITHUB_WORKSPACE") or env.get("CI_PROJECT_DIR") or here).absolute()
    named = named if named.is_dir() else here  # it may be a path outside this container
    workspace = named.resolve()
    start = here if here.is_relative_to(workspace) else workspace

    def place(text: str) -> Path:
        path = Path(os.path.normpath(start / text))
        return workspace / path.relative_to(named) if path.is_relative_to(named) else path

    config = place(inputs["config"])
    root = repository_root(config)
    if not (root / ".git").exists() and config.is_relative_to(workspace):
        root = workspace
    report = default_report_dir(config)
    cache = inputs["cache-dir"] or env.get("CONTEXT_ROT_CACHE_DIR")
    return Folders(
        workspace,
        root,
        config,
        report=place(inputs["report-dir"]) if inputs["report-dir"] else report,
        cache=place(cache) if cache else default_cache_dir(config),
        temp=Path(env["RUNNER_TEMP"]) if env.get("RUNNER_TEMP") else None,
    )


def _relative(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
