"""The marks that tell a vendor which prefix of a request to cache."""

import re

from context_rot.core.chat import Request, digest_messages
from context_rot.models.providers.base import Json

# How a server rejects the marks, after which the request is sent without them.
REJECTED = r"prompt_cache|cache_control"

_CLAUDE = {"cache_control": {"type": "ephemeral"}}
_OPENAI = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# Enough to tell contexts apart, and few enough that a growing session keeps its key.
_KEYED_MESSAGES = 8


def mark_for(name: str, rejection: str) -> Json | None:
    """The fields for the last shared text, for a model that caches only what is marked."""
    if re.search(REJECTED, rejection):
        return None
    if re.search(r"claude|anthropic/", name, re.I):
        return _CLAUDE
    version = re.search(r"gpt-(\d)(?!\d)(?:\.(\d+))?", name)
    return _OPENAI if version and (int(version[1]), int(version[2] or 0)) >= (5, 6) else None


def cache_options(mark: Json | None, request: Request) -> Json:
    """The fields that go with `mark` at the top of the request."""
    if mark is not _OPENAI:
        return {}
    # The default mark follows the question, so each request would write and none read.
    return {"prompt_cache_options": {"mode": "explicit"}, **cache_key(request)}


def cache_key(request: Request) -> Json:
    opening = request.messages[: min(request.shared, _KEYED_MESSAGES)]
    return {"prompt_cache_key": digest_messages(opening)} if opening else {}
