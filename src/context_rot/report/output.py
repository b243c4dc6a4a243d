"""Writes a report in each format. Secrets are removed first, before any clipping or escaping."""

import math
import re
from collections.abc import Sequence
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from context_rot.core.redact import redact_secrets
from context_rot.files.text import require_writable, write_text
from context_rot.report import comment, jsonfile, junit_xml
from context_rot.report.comment import COMMENT_LIMIT
from context_rot.report.model import Report

if TYPE_CHECKING:
    from rich.console import Console

_T = TypeVar("_T")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# These hold words of our own, which must survive a placeholder key that happens to match one.
_KEYWORDS = frozenset(
    {"verdict", "metric", "status", "depth", "base_state", "cost_unit", "base_end", "head_end"}
    | {"call", "miss"}
)


def markdown(
    report: Report,
    *,
    limit: int = COMMENT_LIMIT,
    run_url: str | None = None,
    notes: Sequence[str] = (),
) -> str:
    """The report as Markdown of at most `limit` bytes, with `notes` under the verdict."""
    report, run_url, notes = sanitize((report, run_url, tuple(notes)))
    return comment.render(report, limit, run_url, notes)


def print_report(report: Report, console: "Console") -> None:
    from context_rot.report import terminal

    terminal.show(sanitize(report), console)


def clear_reports(folder: Path) -> None:
    """Remove an earlier run's reports, and make sure that this run's can be written."""
    for name in ("report.json", "report.md", "report.html", "junit.xml"):
        require_writable(folder / name)
        (folder / name).unlink(missing_ok=True)


def write_reports(report: Report, folder: Path) -> None:
    """Write `report.json`, `report.md`, `report.html` and `junit.xml`."""
    from context_rot.report.html import dashboard

    report = sanitize(report)
    write_text(folder / "report.json", jsonfile.render(report))
    write_text(folder / "report.md", comment.render(report, COMMENT_LIMIT, None, ()))
    write_text(folder / "report.html", dashboard.render(report))
    write_text(folder / "junit.xml", junit_xml.render(report))


def sanitize(whole: _T) -> _T:
    """A copy with no secret, and nothing that UTF-8 or JSON cannot hold."""
    text = cache(lambda value: _SURROGATE.sub("\ufffd", redact_secrets(value)))

    def copy(value: Any) -> Any:
        if isinstance(value, str):
            return text(value)
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if isinstance(value, tuple | list):
            return tuple(map(copy, value))
        if isinstance(value, dict):
            return {text(key): copy(item) for key, item in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            fields = vars(value).items()
            return type(value)(**{k: v if k in _KEYWORDS else copy(v) for k, v in fields})
        return value

    return cast(_T, copy(whole))
