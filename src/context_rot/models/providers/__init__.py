"""Model providers: each vendor's HTTP API, and a model in this process.

Importing this package is cheap: httpx waits for `connect`, and torch for the first request.
"""

from context_rot.models.providers.base import Provider
from context_rot.models.providers.registry import (
    PROVIDERS,
    connect,
    missing_key,
    output_limit,
    price_id,
    self_hosted,
    settings_problem,
)

__all__ = [
    "PROVIDERS",
    "Provider",
    "connect",
    "missing_key",
    "output_limit",
    "price_id",
    "self_hosted",
    "settings_problem",
]
