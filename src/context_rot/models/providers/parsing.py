"""Helpers for parsing a provider's response."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.chat import Reply, Stop, ToolCall
from context_rot.core.errors import TransientError
from context_rot.core.untyped_json import dig
from context_rot.models.providers.tools import as_json

# Reasons for ending a reply that say that the vendor is short of capacity.
# Source, second-hand: the `ds-api` client for DeepSeek.
_OVERLOADED = ("insufficient_system_resource",)


class FailedReplyError(TransientError):
    """The vendor answered with a failure in place of a reply. `reply` has what it billed."""

    def __init__(self, message: str, reply: Reply) -> None:
        super().__init__(message)
        self.reply = reply
        self.overloaded = any(reason in reply.detail for reason in _OVERLOADED)


def count(usage: Any, *path: str) -> int:
    """A token count that may be absent, or null, at any level."""
    found = dig(usage, *path)
    return int(found) if isinstance(found, int | float) and found > 0 else 0


def read_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    """Parse a tool call, whose arguments may be JSON text, an object or absent."""
    if not isinstance(name, str):
        raise TypeError("a tool call has no name")
    text = arguments if isinstance(arguments, str) else as_json(arguments or {})
    return ToolCall(str(call_id or ""), name, text)


def stated_cost(body: Any, headers: Mapping[str, str]) -> float | None:
    """What the vendor says that a request cost, in USD. Gateways say 0 when they do not know."""
    usage = dig(body, "usage")
    # OpenRouter's own figure is only its fee when the request used the team's key at the vendor.
    upstream = dig(usage, "is_byok") and dig(usage, "cost_details", "upstream_inference_cost")
    return (
        _amount(dig(usage, "cost")) + _amount(upstream)
        or _amount(dig(usage, "cost", "total_cost"))  # Perplexity
        or _amount(dig(usage, "cost_in_usd_ticks")) / 1e10  # xAI
        or _amount(headers.get("x-litellm-response-cost"))
        or None
    )


def _amount(value: Any) -> float:
    try:
        amount = float(value)
    except (TypeError, ValueError, OverflowError):
        return 0.0
    return amount if 0 < amount < math.inf else 0.0


def require_output(reply: Reply) -> Reply:
    """Turn a reply in which the model wrote nothing into an error: failing servers send those."""
    if reply.stop != "done" or reply.text.strip() or reply.calls:
        return reply
    if reply.usage.output > reply.usage.reasoning:
        return reply
    return replace(reply, stop="error", detail="The reply is empty, with no output tokens.")


def require_answer(reply: Reply) -> Reply:
    """Turn a reply that was cut off before any answer into an error, so it is not graded."""
    if reply.stop != "cut_off" or reply.text.strip() or reply.calls:
        return reply
    detail = (
        "The reply was cut off before any answer, as when reasoning uses up the output limit. "
        "Raise `params.max_tokens`, or lower `params.reasoning_effort`."
    )
    return replace(reply, stop="error", detail=detail, raw=None)


def with_stop(reply: Reply, reason: object, stops: Mapping[str, Stop]) -> Reply:
    """Apply the vendor's `reason` for stopping. One not in `stops` is a normal end."""
    stop = stops.get(str(reason), "done")
    if stop in ("refused", "error"):
        return replace(reply, stop=stop, detail=f"The provider ended the reply with `{reason}`.")
    return replace(reply, stop=stop)
