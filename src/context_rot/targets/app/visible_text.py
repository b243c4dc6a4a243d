"""Takes from a structured reply the text that the application shows to its user."""

import json
from dataclasses import replace
from typing import Any

from context_rot.core.chat import Reply
from context_rot.core.untyped_json import as_dict, as_text


def as_shown(reply: Reply, neutral: Reply, text: str) -> Reply:
    """Of a structured reply, the field in which `neutral` holds `text`. Any other is kept."""
    try:
        path = _path_of(text, json.loads(_payload(neutral)))
        value = json.loads(_payload(reply))
        for key in path or ():
            value = value[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return reply
    return reply if path is None else replace(reply, text=as_text(value), calls=())


def _payload(reply: Reply) -> str:
    return reply.calls[0].arguments if reply.calls else reply.text


def _path_of(text: str, value: Any) -> list[Any] | None:
    if value == text:
        return []
    items = dict(enumerate(value)) if isinstance(value, list) else as_dict(value)
    paths = (
        [key, *rest] for key, item in items.items() if (rest := _path_of(text, item)) is not None
    )
    return next(paths, None)
