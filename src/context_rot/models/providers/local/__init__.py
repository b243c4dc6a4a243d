"""A Hugging Face chat model in this process. It needs the `local` extra, and no key."""

from context_rot.models.providers.local.files import token_counter
from context_rot.models.providers.local.provider import SPEC

__all__ = ["SPEC", "token_counter"]
