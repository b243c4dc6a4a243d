"""The commands that explore remedies and limits."""

import click

COMMANDS: tuple[click.Command, ...] = ()
