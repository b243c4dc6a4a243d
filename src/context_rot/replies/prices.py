"""What a model charges and how much it can read."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from context_rot.core.chat import Usage
from context_rot.core.settings import Model, Price
from context_rot.providers import price_id, self_hosted

_MILLION = 1_000_000
# The table's names for `Price`'s input, output, cached_input and cache_write.
_COLUMNS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok")


@dataclass(frozen=True)
class Pricing:
    """`None` means unknown, which is never the same as free."""

    price: Price | None = None
    window: int | None = None

    def usd(self, usage: Usage) -> float | None:
        """What one request is billed. Tiers go by request, so never pass a sum."""
        if self.price is None:
            return None
        tier = _tiers(self.price, usage.input)[-1]
        read, write = _cache_rates(tier)
        plain = max(0, usage.input - usage.cached - usage.cache_write)
        reading = plain * tier.input + usage.cached * read + usage.cache_write * write
        return (reading + usage.output * tier.output) / _MILLION

    def list_usd(self, usage: Usage) -> float | None:
        """What one request would be billed with no prefix cache."""
        return self.usd(Usage(usage.input, usage.output))

    def dearest(self, input_tokens: int) -> tuple[float, float]:
        """The most USD per input and per output token at up to this size; 0 with no price."""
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
    return _pricing(vendor, url, model.name, Pricing(model.price, model.context_window))


@cache
def _pricing(vendor: str | None, url: str | None, name: str, given: Pricing) -> Pricing:
    # Every vendor in the table is on HTTPS, and loading it takes half a second.
    findable = vendor or (url or "").startswith("https://")
    if not findable or (given.price and given.window):
        return given
    listed = _look_up(vendor, url, name)
    return Pricing(given.price or listed.price, given.window or listed.window)


def _look_up(vendor: str | None, url: str | None, name: str) -> Pricing:
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, entry = get_snapshot().find_provider_model(name, None, vendor, url)
    except LookupError:
        return Pricing()
    # Some vendors are cheaper off-peak. The peak price keeps the cap safe and runs comparable.
    today = datetime.now(UTC)
    hourly = [_price(vars(entry.get_prices(today.replace(hour=hour)))) for hour in range(24)]
    peak = max(filter(None, hourly), key=lambda price: price.input, default=None)
    return Pricing(peak, entry.context_window)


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
