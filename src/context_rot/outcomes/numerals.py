"""Numbers in English words, and the units that mark a number as an amount."""

from collections.abc import Sequence
from decimal import Decimal

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

_UNIT_NAMES = {
    "$": "$ dollar dollars usd",
    "€": "€ euro euros eur",
    "£": "£ gbp",
    "¥": "¥ yen jpy",
    "₹": "₹ rupee rupees inr",
    "%": "% percent",
}
SIGNS = {name: sign for sign, names in _UNIT_NAMES.items() for name in names.split()}
"""Currencies and percent, by each of their names."""

_MEASURES = (
    "am pm ms s sec secs second seconds min mins minute minutes h hr hrs hour hours day days "
    "week weeks month months year years mg g kg lb lbs pound pounds oz ml l mm cm m km ft mi "
    "mile miles mph kb mb gb tb kbps mbps gbps hz khz mhz ghz kw kwh px x"
)
MEASURES = frozenset(_MEASURES.split())


def read_spelt(words: Sequence[str]) -> tuple[int, int]:
    """The number that `words` begin with, and how many of them it takes (0 for none)."""
    total = group = taken = 0
    room = last_scale = 10**12
    for index, word in enumerate(words):
        if word == "and" and index and words[index - 1] in SCALES:
            continue
        if word in SMALL and SMALL[word] < room and (SMALL[word] or not index):
            group += SMALL[word]
            room = 10 if SMALL[word] >= 20 else 0
        elif word == "hundred" and group < 100:
            group, room = (group or 1) * 100, 100
        elif word != "hundred" and SCALES.get(word, last_scale) < last_scale:
            last_scale = SCALES[word]
            total, group, room = total + (group or 1) * last_scale, 0, 100
        else:
            break
        taken = index + 1
    return total + group, taken


def traces(value: Decimal) -> tuple[str, ...]:
    """Texts of which any spelling of `value`, less its commas, holds at least one."""
    whole = int(abs(value))
    if whole >= 100:
        return (str(whole), *SCALES)
    if abs(value) != whole:
        return (f"{abs(value):f}".strip("0"), "half")
    leading = whole if whole < 20 else whole - whole % 10
    return (str(whole), *(word for word, n in SMALL.items() if n == leading))
