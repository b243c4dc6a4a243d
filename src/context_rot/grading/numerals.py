"""Numbers that are written in words."""

import re
from collections.abc import Sequence
from decimal import Decimal

LANGUAGES = frozenset(("da", "de", "en", "es", "fr", "it", "nl", "pt"))
"""Those whose number words text2num reads."""

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
SPELT_COUNT = "|".join(list(SMALL)[2:])
"""A pattern for small numbers in words, less `one`, which is often a pronoun."""
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
MULTIPLIERS = (
    SCALES
    | {"k": 10**3, "bn": 10**9}
    | dict.fromkeys(("mio", "millionen", "millions", "millones", "milhoes", "milioni"), 10**6)
)
"""What may follow digits, as in `40k` and `1.5 million`."""


def parse_number_words(words: Sequence[str]) -> tuple[int, int]:
    """The English number that `words` begin with, and how many of them it takes (0 for none)."""
    from text_to_num import text2num  # type: ignore[import-untyped]

    for taken in range(len(words), 0, -1):
        if words[taken - 1] in SMALL or words[taken - 1] in SCALES:
            try:
                number = int(text2num(" ".join(words[:taken]), "en"))
            except ValueError:
                continue
            # text2num reads "zero seven" as 07, which is a code.
            if taken == 1 or words[0] != "zero":
                return number, taken
    return 0, 0


def in_digits(text: str, language: str, *, every: bool = False) -> str:
    """`text` with the number words of its language as digits, ordinals included."""
    from text_to_num import alpha2digit

    # Alone, "one" is an article in most languages, and "second" is seldom a number in English.
    smallest = 0 if every else 3 if language == "en" else 2
    text = re.sub(r"(?i)\b(?:a|one) (year|month|week|day) and a half\b", r"1.5 \1", text)
    text = re.sub(r"(?i)(^|\b(?:for|is|takes) )an?(?= (?:year|month|week|hour)\b)", r"\1 1", text)
    if language not in LANGUAGES:
        return text
    # `25 million` is one number already, which text2num would make two.
    parts = re.split(rf"(?<=[0-9] )({'|'.join(MULTIPLIERS)})\b", text)
    parts[::2] = [alpha2digit(part, language, smallest) for part in parts[::2]]
    return "".join(parts)


def substrings(value: Decimal) -> tuple[str, ...]:
    """Texts of which any spelling of `value`, less its separators, holds at least one."""
    whole = int(abs(value))
    if whole >= 100:
        short = [f"{Decimal(whole) / 10**power:f}" for power in (3, 6, 9) if whole >= 10**power]
        marked = [f"{digits}{gap}{m}" for digits in short for gap in ("", " ") for m in "kmb"]
        return (str(whole), *SCALES, *marked)
    if abs(value) != whole:
        return (f"{abs(value):f}".strip("0"), "half")
    leading = whole if whole < 20 else whole - whole % 10
    return (str(whole), *(word for word, n in SMALL.items() if n == leading))
