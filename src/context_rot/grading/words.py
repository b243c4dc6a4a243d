"""Splits folded text into the words and numbers by which answers are compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from context_rot.grading.numerals import MULTIPLIERS, SCALES, SMALL, parse_number_words
from context_rot.grading.units import MEASURES, SIGNS

# Hangul has spaces, but its particles attach to the word before them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}ー"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = rf"""(?xV1)
    (?P<minus>(?<![^\s(\[=$€£¥₹])-)? (?:(?:\b(?:r|us)(?=\$))?(?P<sign>[$€£¥₹])\ ?)?
    (?P<number>
        (?P<continental>
            [1-9][0-9]{{0,2}}(?:[.\ ][0-9]{{3}}){{1,5}}(?:,[0-9]{{1,2}})?
                (?=\ ?(?:[€$£]|eur))(?!\ ?.[0-9])
          | [1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{1,5}},[0-9]{{1,2}}(?![0-9])
          | [1-9][0-9]{{0,2}}(?:\.000|(?:\.[0-9]{{3}}){{2}})(?!\.?[0-9])
          | (?<=(?:€|r\$)\ ?)[1-9][0-9]{{0,2}}\.[0-9]{{3}}(?!\.?[0-9])
          | (?<![0-9],)[0-9]{{1,9}},[0-9]{{1,2}}(?!,?[0-9])
        )
      | [0-9]++(?:\.[0-9]++){{2,}}
      | [0-9]{{1,2}}(?::[0-9]{{2}})++(?![0-9])
      | [1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}}){{0,9}},[0-9]{{3}}(?![0-9])(?:\.[0-9]++)?
      | [0-9]++(?:\.[0-9]++)?
      | (?<![^\s($])\.[0-9]++
    )
    (?:(?:st|nd|rd|th|eme)\b)?
  | (?P<unspaced>[{_UNSPACED}]\p{{M}}*)
  | (?<=\w)'(?:s|m|d|ll|re|ve)\b
  | {LETTER}++(?:(?<=n)'t\b|(?:\+\+?|\#)(?![\w+]))?
"""
# A unit may have the next line to itself, as the next field of JSON does.
_UNIT = re.compile(
    r"(?:[ -]?|\n(?=[a-z]+(?:\n|$)))([%$€£¥₹](?! ?[0-9])|p(?:er|or|our) ?c(?:ento?|iento)\b|[a-z]+)"
)
_CURRENCY_CODE = re.compile(r"\b(usd|eur|gbp|jpy|inr) ?\Z")
_MERIDIEM = re.compile(r"(?<=[0-9])( ?[ap])\.m\b")
_NOT_A_COUNT = frozenset(("which", "the", "this", "that", "no", "any", "each", "every", "another"))
_LONGEST_NUMBER = 24


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    start: int
    end: int
    value: Decimal | None = None
    """None for a word, and for digits that are a code: `007`, `1.2.3`, `7:30`."""
    sign: str = ""
    """Its currency, or percent."""
    amount: bool = False
    """Marked by a sign, a unit or a thousands separator as something counted or measured."""
    free: bool = False
    """Whether it is in a script without spaces, in which a word may end anywhere."""
    measure: str = ""
    """The unit that follows a number."""

    def equals(self, other: "Word") -> bool:
        if self.sign and other.sign and self.sign != other.sign:
            return False
        if self._counts_something_else(other) or other._counts_something_else(self):
            return False
        if self.text == other.text or (self.is_negation and other.is_negation):
            return True
        if self.value is None or self.value != other.value:
            return False
        # 1.10 and 1.1 are two versions but one amount.
        return self.amount or other.amount or self.value == int(self.value)

    @property
    def is_negation(self) -> bool:
        return self.text in ("not", "non") or self.text.endswith("n't")

    def _counts_something_else(self, other: "Word") -> bool:
        """`$240` is not `240 days`, but `£30` is `30 pounds`."""
        return bool(self.sign and other.measure) and (self.sign, other.measure) != ("£", "lb")


# A reply is searched for many values in a row. Keeping every text's words would cost memory.
@lru_cache(maxsize=16)
def split_words(folded: str) -> list[Word]:
    # Padded, so that every offset still points into `folded`.
    text = _MERIDIEM.sub(r"\1m ", folded)
    words = [_word(match, text) for match in _pattern().finditer(text)]
    return list(_join_numbers(words, text))


@cache
def _pattern() -> Any:
    import regex

    return regex.compile(_WORD)


def _word(match: Any, text: str) -> Word:
    start, end = match.span()
    digits = match["number"]
    if digits is None:
        return Word(match[0], start, end, free=bool(match["unspaced"]))
    unit = _unit_at(text, end)
    if ":" in digits:
        time = digits.removeprefix("0") if digits[1] != ":" else digits
        hour, _, rest = time.partition(":")
        on_the_hour = rest == "00" and unit in ("am", "pm")
        return Word(time, start, end, Decimal(hour) if on_the_hour else None)
    spelling = (match["minus"] or "") + digits
    code = _CURRENCY_CODE.search(text, max(0, start - 5), start)
    sign = match["sign"] or SIGNS.get(code[1] if code else unit, "")
    # Beside a currency, the `m` of `$2m` is no unit.
    measure = "" if sign else MEASURES.get(unit, "")
    if match["continental"]:
        number = Decimal(re.sub("[. ]", "", spelling).replace(",", "."))
        return Word(spelling, start, end, number, sign, amount=True, measure=measure)
    is_code = digits.count(".") > 1 or re.match("0[0-9]", digits) or len(digits) > _LONGEST_NUMBER
    value = None if is_code else Decimal(spelling.replace(",", ""))
    amount = bool(sign or measure) or "," in digits or digits[0] == "."
    return Word(spelling, start, end, value, sign, amount, measure=measure)


def _unit_at(text: str, position: int) -> str:
    unit = _UNIT.match(text, position)
    name = unit[1] if unit else ""
    return "%" if " " in name else name


def _join_numbers(words: list[Word], text: str) -> Iterator[Word]:
    """Make one word of `twenty-one`, `1.5 million` and `five and a half`."""
    index = 0
    while index < len(words):
        word = words[index]
        value, taken = _long_number(words, index, text)
        if value is not None:
            parts = words[index : index + taken]
            end, spelling = parts[-1].end, " ".join(part.text for part in parts)
            unit = _unit_at(text, end)
            sign = word.sign or SIGNS.get(unit, "")
            measure = "" if sign else MEASURES.get(unit, "")
            word = Word(spelling, word.start, end, value, sign, amount=True, measure=measure)
        yield word
        index += taken


def _long_number(words: list[Word], index: int, text: str) -> tuple[Decimal | None, int]:
    """The number that has words in it and starts at `index`, and how many words it takes."""
    word = words[index]
    if word.text in SMALL or word.text in SCALES:
        texts = _run(words, index, text)
        number, taken = parse_number_words(texts)
        if not taken:
            return None, 1
        if texts[taken : taken + 3] == ["and", "a", "half"]:
            return number + Decimal("0.5"), taken + 3
        is_pronoun = texts[:taken] == ["one"] and index and words[index - 1].text in _NOT_A_COUNT
        return None if is_pronoun else Decimal(number), taken
    scale = words[index + 1].text if index + 1 < len(words) else ""
    factor = MULTIPLIERS.get("million" if scale == "m" and word.sign else scale)
    if not (factor and word.value and abs(word.value) >= 1 and _unit_at(text, word.end) == scale):
        return None, 1
    # The `7k` of `ab7k2` is part of a code.
    end = words[index + 1].end
    neighbours = text[word.start - 1 : word.start] * (not word.sign) + text[end : end + 1]
    return (None, 1) if re.search("[a-z0-9]", neighbours) else (word.value * factor, 2)


def _run(words: list[Word], index: int, text: str) -> list[str]:
    """The number words from `index` on that only a space or a hyphen parts."""
    run = words[index : index + 1]
    for word in words[index + 1 : index + _LONGEST_NUMBER]:
        is_part = word.text in SMALL or word.text in SCALES or word.text in ("and", "a", "half")
        if not is_part or text[run[-1].end : word.start] not in (" ", "-"):
            break
        run.append(word)
    return [word.text for word in run]
