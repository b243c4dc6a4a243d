"""Cutting folded text into the words and numbers that an answer is compared by."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from typing import Any

from context_rot.outcomes.numerals import MEASURES, SCALES, SIGNS, SMALL, read_spelt

# Hangul has spaces, but its particles attach to the word before them.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hangul}ー"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_TERM = rf"""(?xV1)
    (?P<minus>(?<![^\s(\[=$€£¥₹])-)? (?:(?P<sign>[$€£¥₹])\ ?)?
    (?P<number>
        [0-9]++(?:\.[0-9]++){{2,}}
      | [0-9]{{1,2}}(?::[0-9]{{2}})++(?![0-9])
      | [1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}}){{0,9}},[0-9]{{3}}(?![0-9])(?:\.[0-9]++)?
      | [0-9]++(?:\.[0-9]++)?
      | (?<![^\s($])\.[0-9]++
    )
    (?:(?:st|nd|rd|th)\b)?
  | (?P<unspaced>[{_UNSPACED}]\p{{M}}*)
  | (?<=\w)'(?:s|m|d|ll|re|ve)\b
  | {LETTER}++(?:(?<=n)'t\b|(?:\+\+?|\#)(?![\w+]))?
"""
_UNIT = re.compile(r"[ -]?([%$€£¥₹](?! ?[0-9])|[a-z]+)")
_MERIDIEM = re.compile(r"(?<=[0-9])( ?[ap])\.m\b")
_NOT_A_COUNT = frozenset(("which", "the", "this", "that", "no", "any", "each", "every", "another"))
_LONGEST_NUMBER = 24


@dataclass(frozen=True, slots=True)
class Term:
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
    """Of a script in which a word may end anywhere."""

    def equals(self, other: "Term") -> bool:
        if self.sign and other.sign and self.sign != other.sign:
            return False
        if self.text == other.text:
            return True
        if self.value is None or self.value != other.value:
            return False
        # 1.10 and 1.1 are two versions but one amount.
        return self.amount or other.amount or self.value == int(self.value)


def split_terms(folded: str) -> list[Term]:
    # Padded, so that every offset still points into `folded`.
    text = _MERIDIEM.sub(r"\1m ", folded)
    terms = [_term(match, text) for match in _pattern().finditer(text)]
    return list(_join_numbers(terms, text))


@cache
def _pattern() -> Any:
    import regex

    return regex.compile(_TERM)


def _term(match: Any, text: str) -> Term:
    start, end = match.span()
    digits = match["number"]
    if digits is None:
        return Term(match[0], start, end, free=bool(match["unspaced"]))
    unit = _unit_at(text, end)
    if ":" in digits:
        time = digits.removeprefix("0") if digits[1] != ":" else digits
        hour, _, rest = time.partition(":")
        on_the_hour = rest == "00" and unit in ("am", "pm")
        return Term(time, start, end, Decimal(hour) if on_the_hour else None)
    spelling = (match["minus"] or "") + digits
    is_code = digits.count(".") > 1 or re.match("0[0-9]", digits) or len(digits) > _LONGEST_NUMBER
    value = None if is_code else Decimal(spelling.replace(",", ""))
    sign = match["sign"] or SIGNS.get(unit, "")
    amount = bool(sign) or unit in MEASURES or "," in digits or digits[0] == "."
    return Term(spelling, start, end, value, sign, amount)


def _unit_at(text: str, position: int) -> str:
    unit = _UNIT.match(text, position)
    return unit[1] if unit else ""


def _join_numbers(terms: list[Term], text: str) -> Iterator[Term]:
    """Make one term of `twenty-one`, `1.5 million` and `five and a half`."""
    index = 0
    while index < len(terms):
        term = terms[index]
        value, taken = _long_number(terms, index, text)
        if value is not None:
            parts = terms[index : index + taken]
            end, spelling = parts[-1].end, " ".join(part.text for part in parts)
            sign = term.sign or SIGNS.get(_unit_at(text, end), "")
            term = replace(term, text=spelling, end=end, value=value, sign=sign, amount=True)
        yield term
        index += taken


def _long_number(terms: list[Term], index: int, text: str) -> tuple[Decimal | None, int]:
    """The number that has words in it and starts at `index`, and how many terms it takes."""
    term = terms[index]
    if term.text in SMALL or term.text in SCALES:
        words = _run(terms, index, text)
        number, taken = read_spelt(words)
        if words[taken : taken + 3] == ["and", "a", "half"]:
            return number + Decimal("0.5"), taken + 3
        is_pronoun = words[:taken] == ["one"] and index and terms[index - 1].text in _NOT_A_COUNT
        return None if is_pronoun else Decimal(number), taken
    scale = terms[index + 1].text if index + 1 < len(terms) else ""
    if (
        term.value
        and abs(term.value) >= 1
        and scale in SCALES
        and _unit_at(text, term.end) == scale
    ):
        return term.value * SCALES[scale], 2
    return None, 1


def _run(terms: list[Term], index: int, text: str) -> list[str]:
    """The words from `index` on that only a space or a hyphen parts."""
    run = terms[index : index + 1]
    for term in terms[index + 1 : index + _LONGEST_NUMBER]:
        if text[run[-1].end : term.start] not in (" ", "-"):
            break
        run.append(term)
    return [term.text for term in run]
