"""Finding an answer in a text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from context_rot.outcomes.dates import date_spellings
from context_rot.outcomes.folding import fold, fold_lines
from context_rot.outcomes.numerals import MEASURES, SIGNS, traces
from context_rot.outcomes.terms import Term, split_terms

Span = tuple[int, int]
_ARTICLE = re.compile(r"(?:the|an?) (?=\w)|(?:The|An?) (?=[^\W\d]+ \w)")


def mentions(text: str, answer: str) -> bool:
    """Whether `text` holds `answer` as whole words, however either is spelt."""
    return Haystack(text).holds(answer)


class Haystack:
    """A text that is folded once and searched often."""

    __slots__ = ("_commaless", "text")

    def __init__(self, text: str) -> None:
        self.text = fold_lines(text)
        self._commaless = re.sub(r",(?<=[0-9],)(?=[0-9]{2,3}(?![0-9]))", "", self.text)

    def holds(self, answer: str) -> bool:
        readings = _readings(answer)
        # Each exchange of filler is asked for each answer, and nearly all end here.
        if readings and not any(map(self._may_hold, readings)):
            return False
        return bool(self.find(answer))

    def find(self, answer: str) -> list[Span]:
        """Where `answer` stands in the folded `text`."""
        readings = _readings(answer)
        if not readings:
            return self._find_symbols(answer)
        # Cutting a text into terms costs a hundred times as much as this look for substrings.
        likely = [reading for reading in readings if self._may_hold(reading)]
        terms = split_terms(self.text) if likely else []
        return sorted({span for one in likely for span in _spans(terms, one.terms, self.text)})

    def _may_hold(self, reading: "_Reading") -> bool:
        for options in reading.traces:
            for trace in options:
                if trace in self._commaless:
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
    readings = _readings(answer)
    if not readings:
        return text.strip() == answer.strip()
    return any(_all_equal(one.terms, other.terms) for one in _readings(text) for other in readings)


def is_bare_count(text: str, answer: str) -> bool:
    """Whether `text` is `8` where the answer is `8 days`: the question named the unit."""
    wanted = split_terms(fold(answer))
    if len(wanted) != 2 or wanted[0].value is None or not wanted[1].text.isalpha():
        return False
    is_unit = wanted[0].end < wanted[1].start and wanted[1].text not in ("am", "pm")
    return is_unit and _all_equal(split_terms(fold(text)), wanted[:1])


@dataclass(frozen=True)
class _Reading:
    """One way to write an answer."""

    terms: tuple[Term, ...]
    traces: tuple[tuple[str, ...], ...]
    """A text that holds it has a substring from each of these."""


@lru_cache(maxsize=8192)
def _readings(answer: str) -> tuple[_Reading, ...]:
    article = _ARTICLE.match(answer)
    folded = fold(answer[article.end() :] if article else answer)
    # What a user calls "my parents", an assistant calls "your parents".
    addressed = re.sub(r"\bmy (?=\w)", "your ", folded) if "my " in answer else folded
    spellings = dict.fromkeys((folded, addressed, *date_spellings(folded)))
    readings = [_without_sign_names(split_terms(spelling)) for spelling in spellings]
    return tuple(_Reading(terms, tuple(map(_traces, terms))) for terms in readings if terms)


def _without_sign_names(terms: list[Term]) -> tuple[Term, ...]:
    """`50 dollars` is one term, as `$50` is. Inside a longer answer, the word must stay."""
    if len(terms) > 1 and terms[-2].sign and terms[-1].text in SIGNS:
        return tuple(terms[:-1])
    return tuple(terms)


def _traces(term: Term) -> tuple[str, ...]:
    if term.value is not None:
        return traces(term.value)
    if term.text in ("am", "pm"):
        return (term.text, f"{term.text[0]}.m")
    return (term.text.replace(",", "").removesuffix("s"),)


def _spans(terms: Sequence[Term], wanted: Sequence[Term], text: str) -> Iterator[Span]:
    for first in range(len(terms) - len(wanted) + 1):
        if not terms[first].equals(wanted[0]):
            continue
        last = first + len(wanted) - 1
        if (
            _all_equal(terms[first : last + 1], wanted)
            and _is_edge(terms, first, text)
            and _is_edge(terms, last + 1, text)
        ):
            yield terms[first].start, terms[last].end


def _all_equal(terms: Sequence[Term], wanted: Sequence[Term]) -> bool:
    return len(terms) == len(wanted) and all(
        term.equals(wanted[index]) or _is_same_unit(term, wanted, index)
        for index, term in enumerate(terms)
    )


def _is_same_unit(term: Term, wanted: Sequence[Term], index: int) -> bool:
    """`8 days` is in `an 8-day trip`."""
    word = wanted[index].text.removesuffix("s")
    follows_number = index > 0 and wanted[index - 1].value is not None
    return follows_number and len(word) > 1 and term.text.removesuffix("s") == word


def _is_edge(terms: Sequence[Term], index: int, text: str) -> bool:
    """Whether a word starts at `terms[index]`: one does in `5kg` and `v2`, not in `QX7`."""
    if not 0 < index < len(terms):
        return True
    left, right = terms[index - 1], terms[index]
    gap = text[left.end : right.start]
    if gap.strip("_") or left.free or right.free or text[right.start] in "'$€£¥₹":
        return True
    if gap:
        return False
    if left.text == "v" or left.text in SIGNS:
        return _is_apart(terms, index - 1)
    return (right.text in MEASURES or right.text in SIGNS) and _is_apart(terms, index + 1)


def _is_apart(terms: Sequence[Term], index: int) -> bool:
    return not 0 < index < len(terms) or terms[index - 1].end < terms[index].start
