"""The other ways to write an answer that is a date."""

import re

_NAMES = "january february march april may june july august september october november december"
_MONTHS = _NAMES.split()
_MONTH = f"(?P<month>{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS)}|sept)\\.?"
_DAY = "(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = "(?:,? (?P<year>[0-9]{4}))?"
# 05/06/2024 is left alone: it is two dates.
_FORMS = (
    "(?P<year>[0-9]{4})-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3][0-9])",
    f"{_MONTH} {_DAY}{_YEAR}",
    f"(?:the )?{_DAY} (?:of )?{_MONTH}{_YEAR}",
)


def date_spellings(folded: str) -> list[str]:
    """Empty unless the whole of `folded` is a date."""
    date = next(filter(None, (re.fullmatch(form, folded.rstrip(".")) for form in _FORMS)), None)
    if date is None:
        return []
    month, day, year = date["month"], int(date["day"]), date["year"] or ""
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    name = _MONTHS[number - 1]
    spellings = [
        f"{form} {year}"
        for word in dict.fromkeys((name, name[:3], "sept" if number == 9 else name))
        for form in (f"{word} {day}", f"{day} {word}", f"{day} of {word}")
    ]
    return [*spellings, f"{year}-{number:02}-{day:02}"] if year else spellings
