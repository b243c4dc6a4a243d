"""Reads a logged time, however it is spelt, as a number to order by."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from context_rot.core.untyped_json import first

_NUMBER = re.compile(r"\d{1,20}([.,]\d+)?([eE]\+?\d\d?)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-])(\d\d?)\2\d\d")
# JavaScript writes `GMT+0100 (Central European Time)`, and dateutil would reverse that sign.
_ZONE_WORDS = re.compile(r"(GMT|UTC)(?=[+-]\d)|\(.*\)")
_SOME_DAY = datetime(2000, 1, 1)
_LONGEST = 100
_LATEST_IN_SECONDS = 1e11


class Time(NamedTuple):
    """Both readings of a time, in seconds. They differ for a date such as 03/04/2031."""

    month_first: float
    day_first: float
    shows: str = ""
    """`month-first` or `day-first`, if the date can only be read that way."""


def read_time(value: Any) -> Time | None:
    # MongoDB and Firestore wrap their times.
    value = first(value, "$date", "_seconds", "seconds") or value
    value = first(value, "$numberLong") or value
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    if not text or len(text) > _LONGEST:
        return None
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        while _LATEST_IN_SECONDS < number < math.inf:
            number /= 1000
        return Time(number, number)
    with suppress(ValueError, OverflowError):
        seconds = _seconds(datetime.fromisoformat(text))
        return Time(seconds, seconds)
    with suppress(ValueError, ArithmeticError):
        return _spelt_out(_ZONE_WORDS.sub("", text))
    return None


def seconds_of(value: Any) -> float:
    """The time of a span or a request, or 0 if it has none."""
    time = read_time(value)
    return time.month_first if time else 0.0


def _spelt_out(text: str) -> Time:
    from dateutil import parser

    def read(day_first: bool) -> float:
        zone = lambda name, offset: offset or 0  # noqa: E731
        return _seconds(parser.parse(text, default=_SOME_DAY, dayfirst=day_first, tzinfos=zone))

    date = _DAY_AND_MONTH.search(text)
    if date and (int(date[1]) > 12 or date[2] == "."):
        return Time(seconds := read(True), seconds, "day-first")
    if date and int(date[3]) <= 12:
        return Time(read(False), read(True))
    return Time(seconds := read(False), seconds, "month-first" if date else "")


def _seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
