"""The team's own Python, run in a process of its own so that base and head never mix."""

from context_rot.hooks.hook import Hook

__all__ = ["Hook"]
