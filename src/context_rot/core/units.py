"""Token counts, percentages, dollars and other small values, as people write and read them."""

import re
from collections.abc import Sequence

FOCUSED = 0
"""The `length` of the control that holds a probe's evidence alone."""
BLIND = -1
"""The `length` of the control that holds nothing."""


_COUNT = re.compile(r"(\d{1,3}(?:[,_ ]\d{3})+|\d+(?:\.\d+)?)\s*([km]?)(?:\s*tokens?)?", re.I)
_SCALE = {"": 1, "k": 1_000, "m": 1_000_000}


class NumberAsWritten:
    """A number whose `str` is its spelling in the file: `007` and `1.10` can be answers."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def parse_tokens(value: object) -> int:
    """Read `8000`, `8k`, `8K`, `8,000` or `1.5M`. Anything else raises `ValueError`."""
    match = _COUNT.fullmatch(str(value).strip())
    # `8.000` is eight thousand in much of the world and eight elsewhere, so it is neither here.
    if not match or ("." in match[1] and not match[2]):
        raise ValueError(f"`{value}` is not a number of tokens")
    return round(float(re.sub(r"[,_ ]", "", match[1])) * _SCALE[match[2].lower()])


def format_tokens(count: float) -> str:
    """`512`, `8k`, `2.5k`, `1M`."""
    for unit, scale in (("M", 1_000_000), ("k", 1_000)):
        if round(count) >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + unit
    return str(round(count))


def format_percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate:.0%}"


def format_usd(amount: float | None) -> str:
    """Small amounts keep two significant digits, so that no cost reads as nothing."""
    if amount is None:
        return "unknown"
    if amount == 0 or amount >= 0.0995:
        return f"${amount:,.2f}"
    decimals = 1 - int(f"{amount:.1e}".partition("e")[2])
    return f"${amount:.{decimals}f}"


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1_000:.0f} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def count_of(count: int, noun: str) -> str:
    """`1 request`, `1,200 requests`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int | None = None) -> str:
    """`a, b and c`. Past `most` names, `a, b and 5 more`."""
    if most is not None and len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def parse_shard(text: str) -> tuple[int, int]:
    """Read `2/4`. Anything else raises `ValueError`."""
    match = re.fullmatch(r"\s*(\d{1,4})\s*/\s*(\d{1,4})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("Write it as I/N with I from 1 to N, such as `2/4`.")
    return int(match[1]), int(match[2])


def parse_words(text: str) -> frozenset[str]:
    """A list of keywords, however it is separated, bracketed or capitalised."""
    return frozenset(re.findall(r"[^\s,\[\]]+", text.lower()))
