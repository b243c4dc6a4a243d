"""The `context-rot` command. Each command imports what it needs, so `--help` is instant."""

from context_rot.cli.app import main

__all__ = ["main"]
