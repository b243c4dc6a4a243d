"""The one way to call a model and spend: prices, the cap, the reply cache and retries."""

from context_rot.replies.cache import ReplyCache, reply_key
from context_rot.replies.caller import Caller
from context_rot.replies.patience import Patience
from context_rot.replies.prices import Pricing, pricing
from context_rot.replies.spend import Cap, Spend, cap_for

__all__ = [
    "Caller",
    "Cap",
    "Patience",
    "Pricing",
    "ReplyCache",
    "Spend",
    "cap_for",
    "pricing",
    "reply_key",
]
