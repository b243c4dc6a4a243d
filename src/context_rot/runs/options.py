"""What a job is given."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from context_rot.files.git import GitTree, repository_root
from context_rot.files.tree import Tree


class Watcher:
    """Hears how a job is getting on. This one keeps quiet."""

    def warn(self, message: str) -> None: ...

    def stage(self, label: str, total: int) -> None:
        """`total` steps begin."""

    def advance(self) -> None: ...


@dataclass(frozen=True)
class Options:
    config: Path
    env: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)
    base: Tree | None = None
    """In a pull request, the base commit: it supplies the baseline, the budget and the ladder."""
    untrusted: bool = False
    """Head is a stranger's and our secrets are at hand, so nothing of it may run or redirect."""
    refresh: bool = False
    """Ask again, whatever is recorded or cached."""
    cache_dir: Path | None = None
    watcher: Watcher = field(default_factory=Watcher)

    @property
    def cache_folder(self) -> Path:
        chosen = self.cache_dir or self.env.get("CONTEXT_ROT_CACHE_DIR")
        return Path(chosen) if chosen else default_cache_dir(self.config)


def default_cache_dir(config: Path) -> Path:
    return config.parent / ".context-rot" / "cache"


def default_report_dir(config: Path) -> Path:
    return config.parent / ".context-rot" / "report"


def base_tree(config: Path, revision: str | None) -> Tree | None:
    return GitTree(repository_root(config), revision) if revision else None
