"""Model prices and context windows, from the config or the genai-prices table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from context_rot.config.model import Model, Price
from context_rot.core.chat import Usage
from context_rot.models.providers import price_id, self_hosted
from context_rot.models.providers.forwarder import ForwardedModel

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

_MILLION = 1_000_000
# The table's names for `Price`'s input, output, cached_input and cache_write.
_COLUMNS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")
# The settings that select another price, and the table's name for each.
_PRICE_SETTINGS = {"service_tier": "service_tier", "serviceTier": "service_tier", "speed": "speed"}
_SAME_HOSTS = {"api.together.ai": "api.together.xyz"}
# OpenRouter's suffixes that only choose a route, and Gemini's resource prefix.
_NOT_THE_NAME = re.compile(r"^models/|^~|(:(nitro|floor|exacto|online))+$")
# The table lists the whole window, of which these models keep 128,000 tokens for the reply.
# Source: `max_input_tokens` in LiteLLM's model table.
_INPUT_LIMITS = (
    (r"gpt-[5-9]", 400_000, 272_000),
    (r"gpt-(5\.6|[6-9])", 1_050_000, 922_000),
    (r"gemini-(2\.5|3[.\d]*)-pro(-preview)?$", None, 1_048_576),
)

PriceSettings = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Pricing:
    """A model's price and context window. `None` means unknown, never free."""

    price: Price | None = None
    window: int | None = None
    """The most input tokens that it reads."""

    def usd(self, usage: Usage) -> float | None:
        """The cost of one request. Tiers apply per request, so never pass a sum."""
        if self.price is None:
            return None
        tier = _tiers(self.price, usage.input)[-1]
        read, write = _cache_rates(tier)
        plain = max(0, usage.input - usage.cached - usage.cache_write)
        reading = plain * tier.input + usage.cached * read + usage.cache_write * write
        return (reading + usage.output * tier.output) / _MILLION

    def list_usd(self, usage: Usage) -> float | None:
        """The cost of one request with no prefix cache."""
        return self.usd(Usage(usage.input, usage.output))

    def max_rates(self, input_tokens: int) -> tuple[float, float]:
        """The highest USD per input and per output token at up to this size; 0 with no price."""
        if self.price is None:
            return 0.0, 0.0
        tiers = _tiers(self.price, input_tokens)
        return (
            max(max(tier.input, *_cache_rates(tier)) for tier in tiers) / _MILLION,
            max(tier.output for tier in tiers) / _MILLION,
        )


def _tiers(price: Price, input_tokens: int) -> list[Price]:
    return [price, *(tier for start, tier in price.above if input_tokens > start)]


def _cache_rates(price: Price) -> tuple[float, float]:
    return (
        price.input if price.cached_input is None else price.cached_input,
        price.input if price.cache_write is None else price.cache_write,
    )


def pricing(model: Model) -> Pricing:
    """The config's price and window, and the price table's for whichever it leaves out."""
    vendor = price_id(model)
    url = None if vendor or self_hosted(model) else model.base_url
    forwarded = model.price_settings if isinstance(model, ForwardedModel) else ()
    settings = forwarded + price_settings(model.params)
    return _pricing(vendor, url, model.name, settings, Pricing(model.price, model.context_window))


def price_settings(params: Mapping[str, Any]) -> PriceSettings:
    """Those of a request's settings that select another price."""
    return tuple(
        (listed, params[name].lower())
        for name, listed in _PRICE_SETTINGS.items()
        if isinstance(params.get(name), str)
    )


@cache
def _pricing(
    vendor: str | None, url: str | None, name: str, settings: PriceSettings, given: Pricing
) -> Pricing:
    # Every vendor in the table is on HTTPS, and loading it takes half a second.
    findable = vendor or (url or "").startswith("https://")
    if not (findable and name) or (given.price and given.window):
        return given
    for alias, host in _SAME_HOSTS.items():
        url = url and url.replace(f"//{alias}/", f"//{host}/")
    listed = _look_up(vendor, url, _NOT_THE_NAME.sub("", name), dict(settings))
    return Pricing(given.price or listed.price, given.window or listed.window)


def price_table() -> "DataSnapshot":
    """Slow the first time, so a caller that has time to spare may call it early."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def _look_up(vendor: str | None, url: str | None, name: str, settings: dict[str, str]) -> Pricing:
    try:
        _, entry = price_table().find_provider_model(name, None, vendor, url)
    except LookupError:
        return Pricing()

    def price_at(hour: int) -> Price | None:
        row = dict(vars(entry.get_prices(datetime.now(UTC).replace(hour=hour), settings)))
        if settings.get("cache_ttl") == "1h":
            row["cache_write_mtok"] = row.get("cache_write_1h_mtok") or row.get("cache_write_mtok")
        if "embed" in entry.id:
            row["output_mtok"] = 0
        return _price(row)

    # Some vendors are cheaper off-peak. The peak price keeps the cap safe and runs comparable.
    peak = max(filter(None, map(price_at, range(24))), key=lambda price: price.input, default=None)
    return Pricing(peak, _input_limit(entry.id, entry.context_window))


def _input_limit(name: str, window: int | None) -> int | None:
    for pattern, whole, limit in _INPUT_LIMITS:
        if window == whole and re.search(pattern, name):
            return limit
    return window


def _price(row: dict[str, Any]) -> Price | None:
    cells = [row.get(column) for column in _COLUMNS]
    if cells[0] is None or cells[1] is None:
        return None

    def past(size: int, above: tuple[tuple[int, Price], ...] = ()) -> Price:
        read, write = (None if cell is None else _rate(cell, size) for cell in cells[2:])
        return Price(_rate(cells[0], size), _rate(cells[1], size), read, write, above)

    starts = sorted({tier.start for cell in cells for tier in getattr(cell, "tiers", ())})
    return past(0, tuple((start, past(start)) for start in starts))


def _rate(cell: Any, size: int) -> float:
    """A cell of the table is a number, or a base with ascending tiers."""
    reached = [tier.price for tier in getattr(cell, "tiers", ()) if tier.start <= size]
    return float(reached[-1] if reached else getattr(cell, "base", cell))
