"""History policies that only leave things out."""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.core.chat import Message, split_exchanges
from context_rot.core.tokens import Tokenizer

_DROPPED = "[result removed]"


def keep_last(history: Sequence[Message], limit: int, tokenizer: Tokenizer) -> Sequence[Message]:
    """The latest whole exchanges that fit."""
    start = len(history)
    for exchange in reversed(split_exchanges(history)):
        limit -= tokenizer.messages(exchange)
        if limit < 0:
            break
        start -= len(exchange)
    return history[start:]


def drop_tool_results(history: Sequence[Message], keep: int) -> Sequence[Message]:
    """Each call keeps a stand-in for its result, as every API demands."""
    results = [index for index, message in enumerate(history) if message.role == "tool"]
    dropped = set(results[: max(0, len(results) - keep)])
    return [replace(m, text=_DROPPED) if n in dropped else m for n, m in enumerate(history)]
