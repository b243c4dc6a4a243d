"""The log formats. To add one, write a module that defines a `Format` and list it here."""

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.sessions.formats import (
    adk,
    api,
    chatgpt,
    claude_code,
    codex,
    gemini_cli,
    langfuse,
    langsmith,
    locomo,
    longmemeval,
    openhands,
    otel,
    sharegpt,
)
from context_rot.sessions.model import Format

# The first that matches a record reads the file, so the most particular come first.
_PARTICULAR: tuple[Format, ...] = (
    claude_code.FORMAT,
    codex.FORMAT,
    gemini_cli.FORMAT,
    openhands.FORMAT,
    chatgpt.FORMAT,
    longmemeval.FORMAT,
    locomo.FORMAT,
    adk.FORMAT,
    langsmith.FORMAT,
    langfuse.FORMAT,
    otel.FORMAT,
    sharegpt.FORMAT,
)


def formats_for(columns: Columns) -> tuple[Format, ...]:
    """The formats, in the order in which they are tried. Naming a text column puts rows first."""
    rows, *shapes = api.formats(columns)
    if columns.user or columns.content:
        return (rows, *_PARTICULAR, *shapes)
    return (*_PARTICULAR, rows, *shapes)


FORMATS = formats_for(USUAL_COLUMNS)
