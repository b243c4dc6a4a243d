"""`context-rot action`: runs inside a CI job and reports to its pull request."""

from context_rot.ci.action import run_action

__all__ = ["run_action"]
