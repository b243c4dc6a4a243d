"""The commands that set a repository up."""

import click

COMMANDS: tuple[click.Command, ...] = ()
