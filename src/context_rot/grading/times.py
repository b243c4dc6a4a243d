"""Finds times of day in folded text."""

import re
from collections.abc import Iterator

Time = frozenset[int]
"""The minutes since midnight that it can mean: two for `7:30`, one for `07:30` or `7:30 pm`."""

_AM = r"a\.?m\b|in the morning|morgens|du matin|de la manana|da manha|di mattina|утра"
_PM = (
    r"p\.?m\b|in the (?:afternoon|evening)|at night|tonight|abends|nachmittags|du soir|"
    r"de l'apres-midi|de la (?:tarde|noche)|da (?:tarde|noite)|di sera|del pomeriggio|вечера"
)
_TIME = rf"""(?x)
    (?P<named>\b(?:12\ )?(?:noon|midday|midnight)\b)
  | (?:(?P<zh_am>上午|早[上晨]|凌晨|午前)|(?P<zh_pm>下午|晚上|傍晚|午後))?
    (?:(?P<offset>half\ past|quarter\ past|quarter\ to)\ )?
    (?:(?<=[0-9]t)|(?<![0-9a-z])(?<![0-9][.,:]))(?P<hour>[01]?[0-9]|2[0-3])
    (?:
        (?P<mark>:|\ ?h\ ?|[点時]|\ uhr\ |\.(?=[0-9]{{2}}\ ?(?:uhr|uur|[ap]\.?m\b)))
        (?P<minute>[0-5][0-9])(?::00)?
      | (?P<whole>\ (?:uhr|uur|o'clock)\b|h\b|[点時](?P<half>半)?
          | (?:(?<=\bat\ [0-9])|(?<=\bat\ 1[0-2]))(?=[.!]|$|\ (?:every|on|tomorrow|sharp)\b))
    )?
    (?![0-9]|[.:][0-9])(?:\ uhr)?
    (?:\ ?(?:(?P<am>{_AM.replace(" ", "[ ]")})|(?P<pm>{_PM.replace(" ", "[ ]")})))?
"""
_OFFSETS = {"half past": 30, "quarter past": 15, "quarter to": -15}


def parse_time(folded: str) -> Time | None:
    """The time that is the whole of `folded`. `2h` and `2h30` are taken for durations."""
    match = re.fullmatch(_TIME, folded.rstrip("."))
    is_duration = re.fullmatch(r"[0-9]+h|[0-9] ?h ?[0-9]+", folded)
    return _time(match) if match and not is_duration else None


def find_times(folded: str) -> Iterator[tuple[tuple[int, int], Time]]:
    for match in re.finditer(_TIME, folded):
        if time := _time(match):
            yield match.span(), time


def _time(match: re.Match[str]) -> Time | None:
    if match["named"]:
        return frozenset([0 if "midnight" in match["named"] else 12 * 60])
    am, pm = match["am"] or match["zh_am"], match["pm"] or match["zh_pm"]
    if not (am or pm or match["minute"] or match["offset"]) and match["whole"] is None:
        return None
    hour = int(match["hour"])
    if hour > 12 or (hour == 12 and not am) or (match["hour"][0] == "0" and not pm):
        hours = [hour]
    else:
        hours = [hour % 12 + half for half, other in ((0, pm), (12, am)) if not other]
    minute = int(match["minute"] or (30 if match["half"] else 0)) + _OFFSETS.get(match["offset"], 0)
    return frozenset((60 * one + minute) % (24 * 60) for one in hours)
