"""Reads a prompt in its own format and renders it as the messages of a request."""

from context_rot.targets.template.prompts.load import FORMATS, load_prompt
from context_rot.targets.template.prompts.prompt import Prompt
from context_rot.targets.template.prompts.python import history_hook

__all__ = ["FORMATS", "Prompt", "history_hook", "load_prompt"]
