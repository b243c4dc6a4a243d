"""The importers. To add one, write a module that defines a `Format` and list it here."""

from context_rot.logs.formats import (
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
from context_rot.logs.model import Format

# The first that matches a record reads the file, so the most particular come first.
FORMATS: tuple[Format, ...] = (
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
    api.OPENAI_RESPONSES,
    api.ANTHROPIC,
    api.GEMINI,
    api.OPENAI_CHAT,
)
