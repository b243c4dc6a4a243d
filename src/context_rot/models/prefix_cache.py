"""Predicts what a vendor's prefix cache would read and write over a series of requests."""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from context_rot.config.model import Model
from context_rot.core.chat import Message, Request, Usage
from context_rot.core.prefixes import PrefixFold
from context_rot.core.tokens import Tokenizer
from context_rot.core.untyped_json import dig
from context_rot.models.providers.raw import cache_marks

# The shortest prefix that is cached, by model name. The first match counts.
_MINIMUMS = (
    (r"gemini-2", 2_048),
    (r"gemini|haiku-4|opus-4[.-][56]", 4_096),
    (r"opus-4[.-]7", 2_048),
    (r"(opus|fable)-5|(sonnet|haiku)-5[.-][5-9]", 512),
    (r"", 1_024),
)


class PrefixCache:
    """Give it each request in the order sent. No entry expires, as in a lively conversation.

    `pricing(model).usd` turns the usage into a price with the cache's read and write rates.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._prefixes = PrefixFold[Message, list[int]]([0], _with_more)
        self._entries: dict[tuple[str, str], dict[int, Message | None]] = {}
        """By model and tools, the prefixes that are cached, each with a message that followed."""

    def usage(self, model: Model, request: Request, output: int = 0) -> Usage:
        total = self._tokenizer.request(request)
        if request.raw and request.raw.embeds:
            return Usage(total)
        messages = request.messages
        marked = _marked(model, request)
        cacheable = messages if marked is None else messages[:marked]
        tools = json.dumps([vars(tool) for tool in request.tools], default=dict)
        entries = self._entries.setdefault((model.name, tools), {})
        prefixes = self._prefixes(cacheable)
        hits = bisect_left(prefixes, True, key=lambda prefix: prefix not in entries) - 1
        read = 0 if hits < 0 else total - self._tokenizer.messages(messages[hits:])
        # An automatic cache also matches the start of the first message that differs.
        if marked is None and 0 <= hits < len(messages) and (seen := entries[prefixes[hits]]):
            read += self._tokenizer.text(_common_start(seen.content, messages[hits].content))
        start = max(hits, 0)
        entries.update(zip(prefixes[start:], cacheable[start:], strict=False))
        entries.setdefault(prefixes[-1], None)
        stored = total - self._tokenizer.messages(messages[len(cacheable) :])
        minimum = next(size for name, size in _MINIMUMS if re.search(name, model.name))
        if stored < minimum or not cacheable:
            return Usage(total, output)
        read = min(read, stored) if read >= minimum else 0
        return Usage(total, output, cached=read, cache_write=stored - read)


def _with_more(prefixes: list[int], messages: Sequence[Message]) -> list[int]:
    """A hash for each prefix of a request, from the empty one on."""
    more = accumulate(messages, lambda last, new: hash((last, new.digest)), initial=prefixes[-1])
    return [*prefixes[:-1], *more]


def _common_start(one: str, other: str) -> str:
    end = bisect_left(range(1, len(one) + 1), True, key=lambda n: one[:n] != other[:n])
    return one[:end]


def _marked(model: Model, request: Request) -> int | None:
    """How many leading messages are marked for caching; `None` if the vendor needs no mark."""
    raw = request.raw
    explicit = raw and dig(dict(raw.body), "prompt_cache_options", "mode") == "explicit"
    if "claude" not in model.name and not explicit:
        return None
    if not raw:
        return request.shared
    after = min((after for after, _ in cache_marks(raw)), default=None)
    return 0 if after is None else max(1, len(request.messages) - after)
