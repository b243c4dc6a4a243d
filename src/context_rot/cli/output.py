"""Printing text that may hold a user's or a model's words."""

import click

from context_rot.core.redact import redact_secrets
from context_rot.report import log_text


def say(text: str = "", *, err: bool = False, bold: bool = False) -> None:
    safe = log_text(redact_secrets(text))
    click.echo(click.style(safe, bold=True) if bold else safe, err=err)
