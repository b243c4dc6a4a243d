"""The importers. To add one, write a module that defines a `Format` and list it here."""

from context_rot.logs.formats import api
from context_rot.logs.model import Format

# The first that matches a record reads the file, so the most particular come first.
FORMATS: tuple[Format, ...] = (
    api.OPENAI_RESPONSES,
    api.ANTHROPIC,
    api.GEMINI,
    api.OPENAI_CHAT,
)
