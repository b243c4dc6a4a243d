"""Runs the team's Python functions in child processes, so that base and head never mix."""

from context_rot.targets.template.hooks.hook import Hook

__all__ = ["Hook"]
