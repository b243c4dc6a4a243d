"""Counts what an application's turns would cost, with the vendor's prefix cache."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import TYPE_CHECKING

from context_rot.config.model import Model
from context_rot.core.chat import Api, Message, RawRequest, Usage
from context_rot.core.tokens import Tokenizer
from context_rot.inspection.observation import ModelUsage
from context_rot.inspection.text import CLOCK
from context_rot.models import pricing
from context_rot.models.forwarding import listed_model
from context_rot.models.prefix_cache import PrefixCache

if TYPE_CHECKING:
    from context_rot.targets.app.turns import AnsweredCall

# The stand-in repeats every fact, where a real summary or title is short.
_MOST_SIDE_OUTPUT = 200
# In units of an input token, for when a model has no known price.
_CACHED_WEIGHT, _OUTPUT_WEIGHT = 0.25, 4


class UsageCounter:
    def __init__(self, tokenizer: Tokenizer, has_clock: bool) -> None:
        self._tokenizer = tokenizer
        self._cache = PrefixCache(tokenizer)
        self._ticks = count() if has_clock else None
        self._sums: dict[tuple[int, str, str], tuple[int, Usage]] = {}
        self.turns: Counter[int] = Counter()

    def add_turn(self, length: int, calls: Iterable["AnsweredCall"], counted: bool) -> None:
        """A turn that is not `counted`, such as a probe, still fills the vendor's cache."""
        tick = next(self._ticks) if self._ticks else None
        self.turns[length] += counted
        for call in calls:
            request, model = call.received.request, named_model(call.received.raw)
            if tick is not None:
                messages = tuple(_at_time(message, tick) for message in request.messages)
                request = replace(request, messages=messages)
            output = self._tokenizer.message(call.reply.message) if call.reply else 0
            output = output if call.kind.main else min(output, _MOST_SIDE_OUTPUT)
            usage = self._cache.usage(model, request, output)
            if counted:
                key = (length, model.provider, model.name)
                made, before = self._sums.get(key, (0, Usage()))
                self._sums[key] = (made + 1, before + usage)

    @property
    def usage(self) -> tuple[ModelUsage, ...]:
        return tuple(ModelUsage(*key, *sums) for key, sums in sorted(self._sums.items()))


def named_model(raw: RawRequest) -> Model:
    """The model that a request names, for its price and its window."""
    return _named_model(raw.api, raw.model)


@lru_cache(maxsize=256)
def _named_model(api: Api, name: str) -> Model:
    return listed_model(RawRequest(api, name, {}, ""))


def _at_time(message: Message, tick: int) -> Message:
    """With the clock moved on, as it would have between a person's turns."""
    if message.role != "system":
        return message
    time = f"{tick // 60 % 60:02}:{tick % 60:02}"
    return Message("system", CLOCK.sub(time, message.text))


def is_priced(usage: Iterable[ModelUsage]) -> bool:
    return all(_usd(entry) is not None for entry in usage)


def mean_cost(usage: Iterable[ModelUsage], turns: Mapping[int, int], in_usd: bool) -> float | None:
    """Of a turn at the lengths in `turns`: in dollars, or else in input tokens."""
    entries = [entry for entry in usage if entry.length in turns]
    total = sum((_usd(entry) or 0) if in_usd else _tokens(entry.usage) for entry in entries)
    return total / sum(turns.values()) if entries and sum(turns.values()) else None


@lru_cache(maxsize=256)
def _usd(entry: ModelUsage) -> float | None:
    """Price tiers apply to single requests, so the mean request is priced."""
    mean = Usage(*(round(tokens / entry.calls) for tokens in vars(entry.usage).values()))
    each = pricing(Model(entry.provider, entry.model)).usd(mean)
    if each is None and "embed" in entry.model:
        return 0.0  # too little to matter beside a chat model
    return None if each is None else each * entry.calls


def _tokens(usage: Usage) -> float:
    return usage.input - (1 - _CACHED_WEIGHT) * usage.cached + _OUTPUT_WEIGHT * usage.output
