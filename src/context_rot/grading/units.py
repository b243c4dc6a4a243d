"""Currencies and units of measure, by each of their names."""

import re
from collections.abc import Iterator
from decimal import Decimal

_SIGNS = (
    "$ dollar dollars usd dolares dollari",
    "€ euro euros eur",
    "£ gbp",
    "¥ yen jpy",
    "₹ rupee rupees inr",
    "% percent pct prozent procent",
)
_MEASURES = (
    "ms millisecond milliseconds",
    "s sec secs second seconds sekunden secondes segundos secondi",
    "min mins minute minutes minuten minutos minuti",
    "h hr hrs hour hours stunde stunden heure heures hora horas ore uur",
    "day days tag tage tagen jour jours dia dias giorno giorni dagen",
    "week weeks woche wochen semaine semaines semana semanas settimane weken",
    "month months monat monate monaten mois mes meses mesi maanden",
    "year years yr yrs jahr jahre jahren ans ano anos anni jaar",
    "mg milligram milligrams",
    "g gram grams gramm grammes gramos",
    "kg kgs kilo kilos kilogram kilograms kilogramm kilogrammes kilogramos quilos chili",
    "lb lbs pound pounds",
    "oz ounce ounces",
    "ml milliliter milliliters millilitre millilitres",
    "l liter liters litre litres litros litri",
    "mm millimeter millimeters millimetre millimetres",
    "cm centimeter centimeters centimetre centimetres",
    "m meter meters metre metres metros metri",
    "km kilometer kilometers kilometre kilometres kilometros chilometri",
    "ft foot feet",
    "mi mile miles",
    "kb kilobyte kilobytes",
    "mb megabyte megabytes",
    "gb gigs gigabyte gigabytes",
    "tb terabyte terabytes",
    "kw kilowatt kilowatts",
    "px pixel pixels",
    *("am", "pm", "mph", "kbps", "mbps", "gbps", "hz", "khz", "mhz", "ghz", "kwh", "x"),
)


def _by_name(lines: tuple[str, ...]) -> dict[str, str]:
    return {name: line.split()[0] for line in lines for name in line.split()}


SIGNS = _by_name(_SIGNS)
"""Currencies and percent."""
MEASURES = _by_name(_MEASURES)

_RATIOS = (
    ("min", 60, "sec"),
    ("h", 60, "min"),
    ("day", 24, "h"),
    ("week", 7, "day"),
    ("year", 12, "month"),
    ("sec", 1000, "ms"),
    ("kg", 1000, "g"),
    ("g", 1000, "mg"),
    ("km", 1000, "m"),
    ("m", 100, "cm"),
    ("l", 1000, "ml"),
)
_HOURS = (
    r"(?i)(?<![\w.,])(?:half an hour|(?P<hours>[0-9]{1,3}|an|one) ?h(?:(?:ou)?rs?)?,? ?"
    r"(?:and )?(?:(?P<minutes>[0-5]?[0-9]) ?m(?:in(?:ute)?s?)?|a half))\b"
)
_SQUARE_METRES = ("m2", "sqm", "sq m", "square metres", "square meters")
_DEGREES = {"c": "celsius", "f": "fahrenheit"}


def is_duration(answer: str) -> bool:
    """Whether `answer` is a number of hours or minutes, or of both."""
    return bool(re.fullmatch(r"[0-9.]+ (?:h(?:(?:ou)?rs?)?|min(?:ute)?s?)", in_minutes(answer)))


def in_minutes(text: str) -> str:
    """`text` with `2h 15m` and `an hour and a half` as one amount each."""

    def total(found: re.Match[str]) -> str:
        hours = found["hours"] or "0"
        return f"{60 * (int(hours) if hours.isdigit() else 1) + int(found['minutes'] or 30)} min"

    return re.sub(_HOURS, total, text)


def equal_amounts(folded: str) -> Iterator[str]:
    """The same amount in a neighbouring unit, where that is exact: `90 minutes` is `1.5 h`."""
    if heat := re.fullmatch(r"(-?[0-9.]+) ?(?:°|degrees) ?(?:([cf])(?:elsius|ahrenheit)?)", folded):
        for unit in (heat[2], _DEGREES[heat[2]]):
            yield from (f"{heat[1]} {word} {unit}" for word in ("", "degrees", "grad", "grados"))
    if area := re.fullmatch(r"([0-9.,]+) ?(?:m2|sq ?m|square met(?:re|er)s)", folded):
        yield from (f"{area[1]} {unit}" for unit in _SQUARE_METRES)
    if (minutes := in_minutes(folded)) != folded:
        yield (folded := minutes)
    amount = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ([a-z]+)", folded)
    if not amount:
        return
    number, unit = Decimal(amount[1]), MEASURES.get(amount[2], "")
    for large, ratio, small in _RATIOS:
        if unit == MEASURES[large]:
            yield f"{(number * ratio).normalize():f} {small}"
        elif unit == MEASURES[small] and number * 100 % ratio == 0:
            yield f"{(number / ratio).normalize():f} {large}"
