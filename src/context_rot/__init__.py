"""Find out in the pull request when a change makes an assistant forget.

What is exported here is the public Python API. Everything else may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from context_rot.api import (
        ContextRotError,
        InputError,
        MeasureError,
        Plan,
        Report,
        check,
        plan,
        record_baseline,
        write_reports,
    )

__all__ = [
    "ContextRotError",
    "InputError",
    "MeasureError",
    "Plan",
    "Report",
    "check",
    "plan",
    "record_baseline",
    "write_reports",
]


def __getattr__(name: str) -> Any:
    """On first use, so that `context-rot --help` need not load the program."""
    if name in __all__:
        return getattr(import_module("context_rot.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
