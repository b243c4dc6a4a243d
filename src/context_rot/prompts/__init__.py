"""A team's prompt, in the form it already has, turned into the messages of a request."""

from context_rot.prompts.load import FORMATS, load_prompt
from context_rot.prompts.prompt import Prompt
from context_rot.prompts.python import history_hook

__all__ = ["FORMATS", "Prompt", "history_hook", "load_prompt"]
