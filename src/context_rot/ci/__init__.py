"""`context-rot action`: one run inside a CI job, told to the pull request that started it."""

from context_rot.ci.action import run_action

__all__ = ["run_action"]
