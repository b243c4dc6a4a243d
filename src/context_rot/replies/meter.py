"""Our count of a request against the provider's: bounds beforehand, checks afterwards."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from context_rot.core.chat import Message, Reply, Request, Usage
from context_rot.core.settings import Model

# What vendors add unseen: a chat template, instructions on using tools, markup around turns.
_PER_REQUEST = 100
_FOR_TOOLS = 800
_PER_MESSAGE = 10
_PER_CALL = 60

_LEAST_MARGIN = 1.5
_OVER_OBSERVED = 1.25
_TELLS_RATIO = 200  # smaller requests are mostly overhead

_SMALLEST_WINDOW = 450
_TRUNCATED_BELOW = 0.6


@dataclass(frozen=True)
class Size:
    """A request's input, in tokens."""

    counted: int
    """By our own tokenizer."""
    least: int
    """What the thriftiest tokenizer for its script would count."""
    most: int
    """One for each byte, which no tokenizer passes, and the overhead."""
    overhead: int


class Meter:
    """Learns how one model's tokenizer compares with ours."""

    def __init__(
        self, model: Model, count: Callable[[Request], int], warn: Callable[[str], None]
    ) -> None:
        self._model = model
        self._count = count
        self._warn = warn
        self._margin = _LEAST_MARGIN
        self.calibrated = False

    def size(self, request: Request) -> Size:
        counted = self._count(request)
        tools = [json.dumps(vars(tool), default=dict) for tool in request.tools]
        text = "".join([message.content for message in request.messages] + tools)
        calls = sum([len(message.calls) for message in request.messages])
        overhead = _PER_REQUEST + (_FOR_TOOLS if tools or calls else 0)
        markup = _PER_MESSAGE * len(request.messages) + _PER_CALL * (calls + len(tools))
        octets, foreign = len(text), 0
        if not text.isascii():
            octets = len(text.encode("utf-8", "surrogatepass"))
            foreign = len(text) - len(text.encode("ascii", "ignore"))
        # Outside ASCII one tokenizer spends a token on each letter, and another on four.
        least = max(counted - foreign * 3 // 4, min(counted, len(text) // 4))
        return Size(counted, least, max(counted, octets + markup) + overhead, overhead)

    def likely_most(self, size: Size) -> int:
        """A bound on the provider's count that is far tighter than `size.most`."""
        return min(size.most, math.ceil(size.counted * self._margin) + size.overhead)

    def read(self, size: Size, reply: Reply, output_bound: int) -> Reply:
        """The reply with usage that can be billed, or an error if its request was truncated."""
        usage = reply.usage
        if reply.stop in ("overflow", "error") and usage == Usage():
            return reply  # turned away, so not billed
        if size.counted >= _TELLS_RATIO:
            self.calibrated = True
            ratio = (usage.input - size.overhead) / size.counted
            self._margin = max(self._margin, ratio * _OVER_OBSERVED)
        short = usage.input < size.least * _TRUNCATED_BELOW and self._model.provider != "local"
        if short and usage.input >= _SMALLEST_WINDOW:
            return reply if reply.stop == "overflow" else self._truncated(size, reply)
        if short or not usage.input:
            self._warn(
                f"{self._model.label} does not report usable token counts. Cost is estimated, "
                "and a server that silently truncates requests would go unnoticed."
            )
            output = max(usage.output, self._written(reply, output_bound))
            return replace(reply, usage=Usage(size.counted, output, reasoning=usage.reasoning))
        if not usage.output:
            return replace(reply, usage=replace(usage, output=self._written(reply, output_bound)))
        return reply

    def _written(self, reply: Reply, bound: int) -> int:
        whole, empty = (Request((turn,)) for turn in (reply.message, Message("assistant")))
        return min(bound, max(0, self._count(whole) - self._count(empty)))

    def _truncated(self, size: Size, reply: Reply) -> Reply:
        remedy = (
            "Raise the server's context window (for Ollama, use `provider: ollama` and set "
            "`model.context_window`), turn its truncation off, or lower `lengths`."
        )
        self._warn(f"{self._model.label} silently truncates long requests. {remedy}")
        cause = (
            f"The server silently truncated the request: it read {reply.usage.input:,} "
            f"of about {size.counted:,} tokens."
        )
        return replace(reply, text="", calls=(), stop="error", detail=f"{cause} {remedy}")
