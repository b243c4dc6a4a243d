"""Token estimates before a request, and a count that can be billed after it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Request, Usage
from context_rot.models.truncation import may_be_truncated, truncated

# What vendors add unseen: a chat template, instructions on using tools, markup around turns.
_PER_REQUEST = 100
_FOR_TOOLS = 800
_PER_MESSAGE = 10
_PER_CALL = 60

_MIN_MARGIN = 1.5
_OVER_OBSERVED = 1.25
_MIN_CALIBRATION_TOKENS = 200  # smaller requests are mostly overhead

_SMALLEST_WINDOW = 450
_TRUNCATED_BELOW = 0.6


@dataclass(frozen=True)
class InputSize:
    """Estimates of a request's input tokens."""

    counted: int
    """By our own tokenizer."""
    least: int
    """A lower bound: the count of the most efficient tokenizer for its script."""
    most: int
    """An upper bound: one token for each byte, plus the overhead."""
    overhead: int


class TokenEstimator:
    """Estimates one model's token counts, calibrated by the usage that it reports."""

    def __init__(
        self, model: Model, count: Callable[[Request], int], warn: Callable[[str], None]
    ) -> None:
        self._model = model
        self._count = count
        self._warn = warn
        self._margin = _MIN_MARGIN
        self._unseen = 0
        """The most that the server has counted beyond `InputSize.most`, as for its own prompt."""
        self.calibrated = False

    def size(self, request: Request) -> InputSize:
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
        if request.raw:
            # It may hold more than its messages show, such as the schema of the reply.
            octets = max(octets, len(json.dumps(request.raw.body, default=dict)))
        # Outside ASCII one tokenizer spends a token on each letter, and another on four.
        least = max(counted - foreign * 3 // 4, min(counted, len(text) // 4))
        return InputSize(counted, least, max(counted, octets + markup) + overhead, overhead)

    def likely_max(self, size: InputSize) -> int:
        """A bound on the provider's count that is far tighter than `size.most`."""
        likely = min(size.most, math.ceil(size.counted * self._margin) + size.overhead)
        return likely + self._unseen

    def read(self, request: Request, size: InputSize, reply: Reply, output_bound: int) -> Reply:
        """The reply with usage that can be billed, or an error if its request was truncated."""
        usage = reply.usage
        if reply.stop in ("overflow", "error") and usage == Usage():
            return reply  # turned away, so not billed
        self._unseen = max(self._unseen, usage.input - size.most)
        if size.counted >= _MIN_CALIBRATION_TOKENS:
            self.calibrated = True
            ratio = (usage.input - size.overhead) / size.counted
            self._margin = max(self._margin, ratio * _OVER_OBSERVED)
        if request.raw and request.raw.embeds:
            return replace(reply, usage=Usage(usage.input or size.counted))
        short = usage.input < size.least * _TRUNCATED_BELOW and may_be_truncated(
            self._model, request
        )
        if short and usage.input >= _SMALLEST_WINDOW:
            if reply.stop == "overflow":
                return reply
            return truncated(self._model, reply, size.counted, self._warn)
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
