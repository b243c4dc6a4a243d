"""Finds the changed files that may alter an application's requests, but that no suite runs."""

from context_rot.project.watch.changes import watched_changes
from context_rot.project.watch.recorded import WatchedFiles

__all__ = ["WatchedFiles", "watched_changes"]
