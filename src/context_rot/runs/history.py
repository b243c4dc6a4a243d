"""A suite beside its past: drift, the change since the baseline was recorded, and the trend."""

from collections.abc import Sequence

from context_rot.baseline.format import parse_baseline
from context_rot.cases.model import FOCUSED
from context_rot.core.errors import InputError
from context_rot.files.git import GitError, git
from context_rot.files.text import decode
from context_rot.report.model import TrendPoint
from context_rot.runs.looks import Look
from context_rot.runs.project import Project
from context_rot.summary.rates import adherence, rates, recall, results
from context_rot.summary.results import Result, Row, match_up, to_pairs
from context_rot.summary.suite import model_versions
from context_rot.verdict.drift import drift_on_fresh, drift_on_same_cases
from context_rot.verdict.pairs import Pair

_TREND_COMMITS = 20


def _against_record(look: Look, now: Sequence[Result]) -> list[Row]:
    rows = match_up(look.stored, now)
    return [row for row in rows if row.base and not row.error and row.case.length != FOCUSED]


def drift(
    look: Look, fresh_rows: Sequence[Row], fresh: Sequence[Pair], refreshed: bool
) -> str | None:
    trial, measured = look.trial, look.measured
    if trial.base is None or look.stale:
        return None
    rows = _against_record(look, results(measured.rows, "base"))
    recorded = to_pairs(rows, (), measured.unit)
    if refreshed:
        found = drift_on_same_cases(recorded, trial.suite.budget)
    else:
        found = drift_on_fresh(recorded, fresh, trial.suite.budget)
    then = model_versions(rows, "base")
    now = model_versions(rows, "head") if refreshed else model_versions(fresh_rows, "base")
    if not found or not now:
        return found
    version = f"`{now}`, and was `{then}`" if then and then != now else f"still `{now}`"
    return f"{found} The model's version is {version}."


def since_recorded(look: Look) -> str | None:
    """So that small losses, each within budget, cannot add up unseen."""
    if not look.stale:
        return None
    rows = _against_record(look, results(look.measured.rows, "head"))
    changes = [
        f"{measure.__name__} from {found.base:.0%} to {found.head:.0%}"
        for measure in (recall, adherence)
        if (found := rates(rows, measure)).base is not None and found.head is not None
    ]
    return f"Since the baseline was recorded: {', '.join(changes)}." if changes else None


def trends(project: Project) -> dict[str, tuple[TrendPoint, ...]]:
    """From as much of the baseline's history as this checkout has."""
    root, path = project.tree.root, project.config.baseline
    points: dict[str, tuple[TrendPoint, ...]] = {}
    try:
        log = git(root, "log", f"-{_TREND_COMMITS}", "--format=%h %cs", "--", f":(literal){path}")
    except GitError:
        return points
    for commit, date in map(str.split, reversed(log.decode().splitlines())):
        try:
            baseline = parse_baseline(decode(git(root, "show", f"{commit}:{path}"), path), path)
        except (GitError, InputError):
            continue  # deleted or damaged in that commit
        for name, record in baseline.items():
            reach, recalled, kept = (
                value if isinstance(value := record.summary.get(key), int | float) else None
                for key in ("effective_context", "recall", "adherence")
            )
            point = TrendPoint(commit, date, None if reach is None else int(reach), recalled, kept)
            points[name] = (*points.get(name, ()), point)
    return points
