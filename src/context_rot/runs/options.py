"""The options that the commands share, and the listener for their progress."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from context_rot.config.settings import Config
from context_rot.files.git import GitTree, repository_root
from context_rot.files.tree import Tree
from context_rot.project.loading import load_project
from context_rot.project.model import Project


class ProgressListener:
    """Receives a command's progress and warnings. This one ignores them."""

    def warn(self, message: str) -> None: ...

    def stage(self, label: str, total: int) -> None:
        """`total` steps begin."""

    def advance(self) -> None: ...

    def note(self, line: str) -> None:
        """A line to show at once, such as what is awaited while nothing advances."""


@dataclass(frozen=True)
class Options:
    config: Path
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    base: Tree | None = None
    """In a pull request, the base commit: it supplies the baseline, the budget and the lengths."""
    untrusted: bool = False
    """Head is a stranger's and our secrets are at hand, so nothing of it may run or redirect."""
    refresh: bool = False
    """Ask again, whatever is recorded or cached."""
    cache_dir: Path | None = None
    watcher: ProgressListener = field(default_factory=ProgressListener)

    @property
    def cache_folder(self) -> Path:
        chosen = self.cache_dir or self.env.get("CONTEXT_ROT_CACHE_DIR")
        return Path(chosen) if chosen else default_cache_dir(self.config)

    def load_project(
        self,
        *,
        recording: bool = False,
        skip_unchanged: bool = False,
        amend: Callable[[Config], Config] | None = None,
    ) -> Project:
        """`recording` measures head alone. `amend` applies a command's options to the config."""
        return load_project(
            self.config,
            None if recording else self.base,
            self.env,
            self.watcher.warn,
            untrusted=self.untrusted,
            refresh=self.refresh,
            recording=recording,
            skip_unchanged=skip_unchanged and not self.refresh,
            amend=amend,
        )


def default_cache_dir(config: Path) -> Path:
    return config.parent / ".context-rot" / "cache"


def default_report_dir(config: Path) -> Path:
    return config.parent / ".context-rot" / "report"


def base_tree(config: Path, revision: str | None) -> Tree | None:
    return GitTree(repository_root(config), revision) if revision else None
