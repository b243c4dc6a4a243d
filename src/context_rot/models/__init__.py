"""Model calls, with prices, the spending cap, the reply cache and retries."""

from context_rot.models.cache import ReplyCache, reply_key
from context_rot.models.prices import Pricing, pricing
from context_rot.models.spend import Cap, Spend, cap_for

__all__ = [
    "Cap",
    "Pricing",
    "ReplyCache",
    "Spend",
    "cap_for",
    "pricing",
    "reply_key",
]
