"""The commands of the check, as functions. Each raises `InputError` for a bad file."""

from os import PathLike
from pathlib import Path

from context_rot.commands import baseline as recording
from context_rot.commands import plan as planning
from context_rot.commands.check import check_or_error
from context_rot.commands.plan import Plan as Plan
from context_rot.core.errors import ContextRotError as ContextRotError
from context_rot.core.errors import InputError as InputError
from context_rot.core.errors import MeasureError as MeasureError
from context_rot.report import write_reports as write_reports
from context_rot.report.model import Report as Report
from context_rot.runs.options import Options, base_tree

_CONFIG = "context-rot.yml"


def plan(config: str | PathLike[str] = _CONFIG, *, base: str | None = None) -> Plan:
    """What a run would send and cost. Calls no model."""
    return planning.plan(_options(config, base))


def record_baseline(
    config: str | PathLike[str] = _CONFIG, *, refresh: bool = False, accept: bool = False
) -> Report:
    """Measure and write the baseline, or raise `MeasureError` and leave the old one.

    Without `accept`, a slide past the budget is `regressed`, and nothing is written.
    """
    return recording.record_baseline(_options(config, None, refresh), accept=accept)


def check(
    config: str | PathLike[str] = _CONFIG, *, base: str | None = None, refresh: bool = False
) -> Report:
    """Measure and compare with `base`, a git revision. Failing to measure is a verdict."""
    return check_or_error(_options(config, base, refresh))


def _options(config: str | PathLike[str], base: str | None, refresh: bool = False) -> Options:
    return Options(Path(config), base=base_tree(Path(config), base), refresh=refresh)
