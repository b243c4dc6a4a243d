"""Finds an expected answer in a text, however either is spelt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from context_rot.grading.dates import Date, find_dates, parse_date, weekday_names
from context_rot.grading.normalize import fold, fold_lines
from context_rot.grading.numerals import substrings
from context_rot.grading.times import Time, find_times, parse_time
from context_rot.grading.units import MEASURES, SIGNS, equal_amounts
from context_rot.grading.words import Word, split_words

Span = tuple[int, int]
_SEPARATED = re.compile(r"[0-9](?<![0-9]{2})[0-9]*+(?:[,. ][0-9]++)++ ?[kmb]?")
_ARTICLE = re.compile(r"(?:the|an?) (?=\w)|(?:The|An?) (?=[^\W\d]+ \w)")


def mentions(text: str, answer: str) -> bool:
    """Whether `text` holds `answer` as whole words, however either is spelt."""
    return SearchableText(text).holds(answer)


class SearchableText:
    """A text that is folded once and searched often."""

    def __init__(self, text: str, *, day_first: bool = False) -> None:
        self.text = fold_lines(text)
        self._day_first = day_first
        # What the quick screen reads: the text, then its numbers with their separators changed.
        numbers = " ".join(_SEPARATED.findall(self.text))
        plain = re.sub(r"[,. ](?<=[0-9].)(?=[0-9]{3}(?![0-9]))", "", numbers).replace(",", ".")
        self._screened = (
            f"{self.text}\n{numbers.replace(',', '')}\n{plain}" if numbers else self.text
        )

    def holds(self, answer: str) -> bool:
        spellings = () if _moment(answer) else _spellings(answer)
        # Each exchange of filler is asked for each answer, and nearly all end here.
        if spellings and not any(map(self._may_hold, spellings)):
            return False
        return bool(self.find(answer))

    def find(self, answer: str) -> list[Span]:
        """Where `answer` stands in the folded `text`."""
        if moment := _moment(answer):
            return self._find_moment(*moment)
        spellings = _spellings(answer)
        if not spellings:
            return self._find_symbols(answer)
        # Cutting a text into words costs a hundred times as much as this look for substrings.
        likely = [spelling for spelling in spellings if self._may_hold(spelling)]
        return sorted(
            {
                span
                for one in likely
                for span in _spans(split_words(self.text), one.words, self.text)
            }
        )

    def _find_moment(self, date: Date | None, time: Time | None) -> list[Span]:
        spans = [span for span, found in self.times if found & time] if time else []
        if date and (spans or not time):
            spans = [span for span, found in self.dates if found.agrees_with(date)]
        return spans

    @cached_property
    def dates(self) -> list[tuple[Span, Date]]:
        return sorted(find_dates(self.text, self._day_first), key=lambda found: found[0])

    @cached_property
    def times(self) -> list[tuple[Span, Time]]:
        return list(find_times(self.text))

    def _may_hold(self, spelling: "_Spelling") -> bool:
        for options in spelling.substrings:
            for substring in options:
                if substring in self._screened:
                    break
            else:
                return False
        return True

    def _find_symbols(self, answer: str) -> list[Span]:
        symbols = fold(answer)
        found = re.finditer(re.escape(symbols), self.text) if symbols else ()
        return [match.span() for match in found]


def is_same(text: str, answer: str) -> bool:
    """Whether `text` is `answer` and nothing more."""
    if (one := _moment(text)) and (other := _moment(answer)):
        dates = one[0].agrees_with(other[0]) if one[0] and other[0] else one[0] == other[0]
        return dates and (bool(one[1] & other[1]) if one[1] and other[1] else one[1] == other[1])
    spellings = _spellings(answer)
    if not spellings:
        return text.strip() == answer.strip()
    return any(
        _all_equal(given.words, wanted.words) for given in _spellings(text) for wanted in spellings
    )


def is_bare_count(text: str, answer: str) -> bool:
    """Whether `text` is `8` where the answer is `8 days`: the question named the unit."""
    wanted = split_words(fold(answer))
    if len(wanted) != 2 or wanted[0].value is None or not wanted[1].text.isalpha():
        return False
    is_unit = wanted[0].end < wanted[1].start and wanted[1].text not in ("am", "pm")
    return is_unit and _all_equal(split_words(fold(text)), wanted[:1])


def is_moment(answer: str) -> bool:
    """Whether `answer` is a date, a time of day or both."""
    return _moment(answer) is not None


@lru_cache(maxsize=8192)
def _moment(answer: str) -> tuple[Date | None, Time | None] | None:
    if len(answer) > 50:
        return None
    folded = fold(answer)
    date, time = parse_date(folded), parse_time(folded)
    if date or time:
        return date, time
    for gap in re.finditer(r",? (?:at )?|(?<=[0-9])t", folded):
        time = parse_time(folded[gap.end() :])
        if time and (date := parse_date(folded[: gap.start()])):
            return date, time
    return None


@dataclass(frozen=True)
class _Spelling:
    """One way to write an answer."""

    words: tuple[Word, ...]
    substrings: tuple[tuple[str, ...], ...]
    """A text that holds it has a substring from each of these."""


@lru_cache(maxsize=8192)
def _spellings(answer: str) -> tuple[_Spelling, ...]:
    article = _ARTICLE.match(answer)
    folded = fold(answer[article.end() :] if article else answer)
    # What a user calls "my parents", an assistant calls "your parents".
    addressed = re.sub(r"\bmy (?=\w)", "your ", folded) if "my " in answer else folded
    texts = dict.fromkeys((folded, addressed, *equal_amounts(folded), *weekday_names(folded)))
    spellings = [_without_sign_names(split_words(text)) for text in texts]
    return tuple(_Spelling(words, tuple(map(_substrings, words))) for words in spellings if words)


def _without_sign_names(words: list[Word]) -> tuple[Word, ...]:
    """Drop a currency's name, which the number already carries as its sign."""
    if len(words) > 1 and words[1].sign and words[0].text in SIGNS:
        return tuple(words[1:])
    if len(words) > 1 and words[-2].sign and words[-1].text in SIGNS:
        return tuple(words[:-1])
    return tuple(words)


def _substrings(word: Word) -> tuple[str, ...]:
    if word.value is not None:
        return (*substrings(word.value), word.text.split()[0])
    if word.is_negation:
        return ("no", "n't")
    if word.text in ("am", "pm"):
        return (word.text, f"{word.text[0]}.m")
    if word.text in MEASURES:
        return tuple(name for name, unit in MEASURES.items() if unit == MEASURES[word.text])
    return (word.text.replace(",", "").removesuffix("s"),)


def _spans(words: Sequence[Word], wanted: Sequence[Word], text: str) -> Iterator[Span]:
    for first in range(len(words) - len(wanted) + 1):
        if not words[first].equals(wanted[0]):
            continue
        last = first + len(wanted) - 1
        if (
            _all_equal(words[first : last + 1], wanted)
            and _is_edge(words, first, text)
            and _is_edge(words, last + 1, text)
        ):
            yield words[first].start, words[last].end


def _all_equal(words: Sequence[Word], wanted: Sequence[Word]) -> bool:
    return len(words) == len(wanted) and all(
        word.equals(wanted[index]) or _is_same_unit(word, wanted, index)
        for index, word in enumerate(words)
    )


def _is_same_unit(word: Word, wanted: Sequence[Word], index: int) -> bool:
    """Whether units differ only in name or by a plural, as in `8 days` and `an 8-day trip`."""
    unit = wanted[index].text.removesuffix("s")
    follows_number = index > 0 and wanted[index - 1].value is not None
    if follows_number and word.text in MEASURES and wanted[index].text in MEASURES:
        return MEASURES[word.text] == MEASURES[wanted[index].text]
    return follows_number and len(unit) > 1 and word.text.removesuffix("s") == unit


def _is_edge(words: Sequence[Word], index: int, text: str) -> bool:
    """Whether a word starts at `words[index]`: one does in `5kg` and `v2`, not in `QX7`."""
    if not 0 < index < len(words):
        return True
    left, right = words[index - 1], words[index]
    gap = text[left.end : right.start]
    if gap.strip("_") or left.free or right.free or text[right.start] in "'$€£¥₹":
        return True
    if gap:
        return False
    if left.text == "v" or left.text in SIGNS:
        return _is_apart(words, index - 1)
    return (right.text in MEASURES or right.text in SIGNS) and _is_apart(words, index + 1)


def _is_apart(words: Sequence[Word], index: int) -> bool:
    return not 0 < index < len(words) or words[index - 1].end < words[index].start
