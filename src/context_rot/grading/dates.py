"""Finds dates in folded text. The months' names come from Babel."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from context_rot.grading.normalize import fold
from context_rot.grading.units import MEASURES

_LOCALES = "en de fr es pt it nl sv da nb fi pl cs ro tr id ru uk el"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|er|o|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,12})\b\.?"
_YEAR = r"(?:,? (?:del? |of )?(?P<year>[12][0-9]{3})(?![0-9]))?"
_START, _END = r"(?<![0-9a-z])(?<![0-9][.,:/])", r"(?![0-9]|[.:/][0-9])"
_FORMS = (
    rf"(?P<year>[0-9]{{4}})([-/.])(?P<month>[01]?[0-9])\2(?P<day>[0-3]?[0-9]){_END}",
    r"(?:(?P<year>[0-9]{4}) ?[年년] ?)?"
    r"(?P<month>[01]?[0-9]) ?[月월] ?(?P<day>[0-3]?[0-9]) ?[日号일]",
    rf"(?P<day>[0-3]?[0-9])\.(?P<month>[01]?[0-9])\.(?P<year>[12][0-9]{{3}}){_END}",
    rf"(?P<first>[0-3]?[0-9])([-/])(?P<second>[0-3]?[0-9])\2(?P<year>[12][0-9]{{3}}){_END}",
    rf"(?P<day>[0-3]?[0-9])-{_MONTH}-(?P<year>[12][0-9]{{3}}){_END}",
    rf"{_DAY} (?:of |de )?{_MONTH}{_YEAR}",
    rf"{_MONTH} (?:the )?{_DAY}(?![0-9a-z]|[:,][0-9]){_YEAR}",
    rf"{_MONTH},? (?:del? |of )?(?P<year>[12][0-9]{{3}}){_END}",
)
# Only looked for, since an expected `3/4` is no date. Then come the 8 of `8 to 12 March` and
# the 12 of `March 8-12`.
_SHORT = (
    rf"(?P<first>[0-3]?[0-9])/(?P<second>[0-3]?[0-9])(?:/(?P<year>[0-9]{{2}}))?{_END}",
    rf"{_DAY}(?= ?(?:-|to|bis|au|al) ?[0-3]?[0-9](?:st|nd|rd|th|\.)? (?:de )?{_MONTH}{_YEAR})",
    rf"(?P<lead>{_MONTH} [0-3]?[0-9](?:st|nd|rd|th)?(?:-| to )){_DAY}(?![0-9:]| ?[ap]m){_YEAR}",
)


class Date(NamedTuple):
    month: int
    day: int | None
    year: int | None

    def agrees_with(self, wanted: "Date") -> bool:
        """A year may be left out beside a day, and a day may be added to a month."""
        if wanted.day is None:
            return (self.month, self.year) == (wanted.month, wanted.year)
        same_year = self.year == wanted.year or None in (self.year, wanted.year)
        return self[:2] == wanted[:2] and same_year


def parse_date(folded: str) -> Date | None:
    """The date that is the whole of `folded`. `05/06/2024` is two dates, so it is none."""
    text = folded.removeprefix("the ").rstrip(".")
    whole = (re.fullmatch(form, text) for form in _FORMS)
    return next(filter(None, (_date(match, None) for match in whole if match)), None)


def find_dates(folded: str, day_first: bool = False) -> Iterator[tuple[tuple[int, int], Date]]:
    """Each date and its span. `05/06/2024` is in May, or with `day_first` in June."""
    taken: set[int] = set()
    for form in _FORMS + _SHORT:
        for match in re.finditer(_START + form, folded):
            start = match.start() + len(match.groupdict().get("lead", ""))
            place = range(start, match.start() + len(match[0].rstrip(".")))
            if taken.isdisjoint(place) and (date := _date(match, day_first)):
                taken.update(place)
                yield (place.start, place.stop), date


def is_weekday(folded: str) -> bool:
    return re.fullmatch("(?:mon|tues|wednes|thurs|fri|satur|sun)day", folded) is not None


def weekday_names(folded: str) -> list[str]:
    """If `folded` is an English day of the week, its plural, short forms and translations."""
    if not is_weekday(folded):
        return []
    from babel.dates import get_day_names

    tables = [get_day_names("wide", locale=one) for one in (*_LOCALES.split(), "zh", "ja", "ko")]
    day = next(number for number, name in tables[0].items() if fold(name) == folded)
    # `Mon`, `Sat` and `Sun` are words too.
    short = [one for one in ("tue", "tues", "wed", "thu", "thurs", "fri") if folded.startswith(one)]
    return [f"{folded}s", *short, *(fold(table[day]) for table in tables)]


def _date(match: re.Match[str], day_first: bool | None) -> Date | None:
    parts = match.groupdict()
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        is_ambiguous = day != month and max(day, month) <= 12
        if is_ambiguous and day_first is None:
            return None
        if month > 12 or (is_ambiguous and not day_first):
            day, month = month, day
    else:
        day, month = int(parts.get("day") or 1), _month(parts["month"])
    year = int(parts["year"].rjust(3, "0").rjust(4, "2")) if parts["year"] else None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    return Date(month, day if "first" in parts or "day" in parts else None, year)


def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    if name in MEASURES:
        return 0
    return next(filter(None, (_months(locale).get(name) for locale in _LOCALES.split())), 0)


@cache
def _months(locale: str) -> dict[str, int]:
    from babel.dates import get_month_names

    # Other languages' abbreviations are English words: set, out, ago.
    names = [get_month_names("wide", context, locale) for context in ("format", "stand-alone")]
    if locale in ("en", "de", "fr"):
        names.append(get_month_names("abbreviated", "format", locale))
    return {fold(name).rstrip("."): number for one in names for number, name in one.items()}
