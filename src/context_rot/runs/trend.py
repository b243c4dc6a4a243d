"""The trend: the figures of each recording. The baseline holds them, so a shallow clone has all."""

from dataclasses import asdict, replace
from datetime import UTC, datetime

from context_rot.baseline.model import Record, Recording
from context_rot.files.git import GitError, git
from context_rot.project.model import Project
from context_rot.report.model import TrendPoint

_MOST_POINTS = 50


def trends(project: Project) -> dict[str, tuple[TrendPoint, ...]]:
    # In a pull request the baseline is the base commit's, which the checkout's may have replaced.
    known = project.baseline and not project.uses_base_settings
    committed = _committed(project) if known else ("", "")
    return {
        name: tuple(TrendPoint(**asdict(point)) for point in _points(record, *committed))
        for name, record in project.baseline.items()
    }


def next_trend(project: Project, before: Record | None, new: Record) -> tuple[Recording, ...]:
    """The trend for a new record. Recording the same again adds nothing."""
    point = _point(new, "", datetime.now(UTC).date().isoformat())
    if before is None:
        return (point,)
    same = (before.setup_digest, _point(before, "", point.date)) == (new.setup_digest, point)
    if same and before.trend:
        return before.trend
    return (*_points(before, *_committed(project)), point)[-_MOST_POINTS:]


def _point(record: Record, commit: str, date: str) -> Recording:
    reach, *rates = (
        value if isinstance(value := record.summary.get(key), int | float) else None
        for key in ("effective_context", "recall", "adherence", "retention")
    )
    return Recording(commit, date, None if reach is None else int(reach), *rates)


def _points(record: Record, commit: str, date: str) -> tuple[Recording, ...]:
    """A file cannot name the commit that holds it, so the latest point gets that afterwards."""
    *earlier, latest = record.trend or (_point(record, commit, date),)
    return (*earlier, replace(latest, commit=commit))


def _committed(project: Project) -> tuple[str, str]:
    """The commit that wrote the baseline as it is on disk, and its date; empty if unknown."""
    root, path = project.tree.root, f":(literal){project.config.baseline}"
    try:
        edited = git(root, "status", "--porcelain", "--", path)
        found = git(root, "log", "-1", "--format=%h %cs %p", "--", path).decode().split()
        # The oldest commit of a shallow clone seems to add every file.
        cut_off = len(found) == 2 and b"true" in git(root, "rev-parse", "--is-shallow-repository")
    except GitError:
        return "", ""
    return ("", "") if edited or cut_off or not found else (found[0], found[1])
