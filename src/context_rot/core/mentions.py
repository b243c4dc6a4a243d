"""Replaces every mention of the people's details that one conversation has shown."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from context_rot.core.lookalikes import birthday_like, name_like, postcode_like
from context_rot.core.name_words import GIVEN, MONTHS
from context_rot.core.people import STREET_KINDS, Detail, Kind
from context_rot.core.prose_names import has_one_sense, is_mention

_ALSO_WORDS = frozenset(
    f"{MONTHS} Will Bill Mark Grant Hope Joy Art Pat Sue Rob Max Chase Miles Page Price Day Long"
    " Young Best Good Park Green Brown White Black Gray Grey King Hall Hill Wood Cook Love Rose"
    " Summer Case Cash Card Read Ward West North South East An As At Do Go He In Is It Ma Me My No"
    " Oh On Or So To Us We You Can Man New Doctor Support Service Team Account Order".split()
)
_TITLES = "mr mrs ms miss dr prof jr sr ii iii de del la le van von der den and"
_KEPT_IN_ADDRESS = frozenset(
    f"{STREET_KINDS} North South East West Suite Apt Apartment Unit Flat Floor Box Rue Calle"
    " Avenida Rua des del".lower().split()
)
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_ADDRESS_PART = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_]{3,}")
_STREET_ENDING = re.compile(r"(?<=\w{3})(?:stra(?:ß|ss)e|str|gasse|allee)\Z")
_INTRODUCED = re.compile(
    r"(?:name|zip|code|\b(?:hi|hello|dear|thanks|thank you|mrs?|ms|dr|i'm|i am))"
    r"(?: is)?[\\\"'*:=,. ]{1,12}\Z",
    re.I,
)
_REST_OF_ID = re.compile(r"[_\d]|\.\w")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_ESCAPE = re.compile(r"\\(?:[bnrst]|u[0-9a-fA-F]{4})\Z")
_YEAR = re.compile(r"\d{4}")
_WORD_BEFORE = re.compile(r"(?:\\[nrt])?([^\W\d_]+)(?: \w\.?)?[ _./+-]\Z")
_WORD_AFTER = re.compile(r"(?: \w\.?)?[ _./+-]([^\W\d_]+)")
_LATIN = r"(?:[A-Za-zÀ-ÖØ-öø-ž]++|\\u0(?:0[c-f]|1[0-7])[0-9a-f])"
_LATIN_WORD = re.compile(rf"(?:(?!{_LATIN})\\(?:[nrt]|u[0-9a-fA-F]{{4}}))?({_LATIN}++)")
_MOST_SEARCHED = 90
"""Past this many words, looking up each word of a text is faster, and keeps the time linear."""


@dataclass(frozen=True)
class _Swap:
    new: str
    kind: Kind
    where: Literal["anywhere", "in prose", "as a person's", "in answers"] = "anywhere"
    """A value that is also a word or a number must be shown by its surroundings to be meant."""


class Mentions:
    def __init__(self, details: Iterable[Detail], unlabelled: Iterable[str], text: str) -> None:
        """`text` is all of the conversation's, and `unlabelled` the names in its prose."""
        self._details = sorted(set(details), key=lambda detail: (detail[0] != "name", detail))
        self._swaps: dict[str, _Swap] = {}
        self._has_all = False
        for kind, value in self._details:
            year = _YEAR.search(value) if kind == "birth date" else None
            # A date has many spellings, and most logs have only the one.
            self._add(kind, value, not year or text.count(year[0]) > text.count(value))
        in_prose = sorted(set(unlabelled) - self._swaps.keys())
        for name in in_prose:
            self._keep(_unlabelled_spellings(name))
        self._one_sense = {name for name in in_prose if has_one_sense(name, text)}
        self._names = {old.lower() for old, swap in self._swaps.items() if swap.kind == "name"}
        sought = [old for old, swap in self._swaps.items() if swap.where != "in answers"]
        words = {old for old in sought if _LATIN_WORD.fullmatch(old)}
        self._looked_up = words if len(words) > _MOST_SEARCHED else set()
        self._sought = [old for old in sought if old not in self._looked_up and old in text]

    def _add(self, kind: Kind, value: str, every_spelling: bool) -> None:
        self._keep(islice(_SPELLINGS[kind](value), None if every_spelling else 1))

    def _keep(self, spellings: Iterable[tuple[str, _Swap]]) -> None:
        for old, swap in spellings:
            if old != swap.new:
                self._swaps.setdefault(old, swap)
            if not old.isascii():
                self._swaps.setdefault(json.dumps(old)[1:-1], swap)

    def knows(self, value: str) -> bool:
        return value in self._swaps

    def replace(self, text: str, swap: Callable[[str, str, str], str]) -> str:
        """Put `swap(value, its lookalike, its kind)` in place of each."""
        places = [(at, old) for old in self._sought if old in text for at in _places(text, old)]
        if self._looked_up:
            words = (word for word in _LATIN_WORD.finditer(text) if word[1] in self._looked_up)
            places += [(w.start(1), w[1]) for w in words if _stands_alone(text, w.start(1), w[1])]
        return self._replaced(text, places, self._is_meant, swap) if places else text

    def follow(self, written: str, redacted: str) -> str:
        """A probe's text, in which a value may be spelt as the `redacted` log no longer has it."""
        for kind, value in () if self._has_all else self._details:
            self._add(kind, value, every_spelling=True)
        self._has_all = True

        def is_meant(text: str, start: int, old: str) -> bool:
            if self._swaps[old].where != "in answers" and self._is_meant(text, start, old):
                return True
            is_plain = old.title() in _ALSO_WORDS or len(old) < 4 or old.isdigit()
            if is_plain and text.strip() != old:
                return False
            return not re.search(rf"(?<!\w){re.escape(old)}(?!\w)", redacted, re.I)

        places = [(at, old) for old in self._swaps for at in _places(written, old)]
        return self._replaced(written, places, is_meant, lambda old, new, kind: new)

    def _replaced(
        self,
        text: str,
        places: Iterable[tuple[int, str]],
        is_meant: Callable[[str, int, str], bool],
        swap: Callable[[str, str, str], str],
    ) -> str:
        pieces, copied = [], 0
        for at, old in sorted(places, key=lambda place: (place[0], -len(place[1]))):
            if at >= copied and is_meant(text, at, old):
                found = self._swaps[old]
                pieces += [text[copied:at], swap(old, found.new, found.kind)]
                copied = at + len(old)
        return "".join([*pieces, text[copied:]])

    def _is_meant(self, text: str, start: int, old: str) -> bool:
        swap, end = self._swaps[old], start + len(old)
        if swap.where == "anywhere" or text.strip() == old:
            return True
        if swap.where == "in prose" and is_mention(text, start, end, old in self._one_sense):
            return True
        before, after = text[max(0, start - 40) : start].lower(), text[end : end + 40].lower()
        beside = swap.kind == "name" and any(
            word and word[1] != old.lower() and word[1] in self._names
            for word in (_WORD_BEFORE.search(before), _WORD_AFTER.match(after))
        )
        # The start of an id stays, as it does wherever else that id stands.
        return beside or bool(_INTRODUCED.search(before) and not _REST_OF_ID.match(after))


def _places(text: str, value: str) -> Iterator[int]:
    at = text.find(value)
    while at >= 0:
        if _stands_alone(text, at, value):
            yield at
        at = text.find(value, at + 1)


def _stands_alone(text: str, at: int, value: str) -> bool:
    """Whether it is a name in no longer word, or a number in no longer code."""
    end = at + len(value)
    before, after = text[max(0, at - 6) : at], text[end : end + 2]
    starts = not _continues(value[0], before[:-3:-1]) or _ESCAPE.search(before)
    timed = after[:1] == "T" and after[1:].isdigit()
    return bool(starts) and (timed or not _continues(value[-1], after))


def _continues(edge: str, outward: str) -> bool:
    if _UNSPACED.match(edge) or _UNSPACED.match(outward):
        return False
    if edge.isdigit():
        return outward[:1].isalnum() or bool(re.match(r"[_$]|[.-]\d", outward))
    return outward[:1].isalpha()


def _name_spellings(value: str) -> Iterator[tuple[str, _Swap]]:
    for word in _LETTERS.findall(value):
        if word.lower() not in _TITLES.split() or word == value:
            new = name_like(word)
            is_word = word.title() in _ALSO_WORDS
            proper = word.title() if word.islower() or word.isupper() else word
            yield proper, _Swap(new, "name", "as a person's" if is_word else "anywhere")
            # `LI` may be a code, and `price` a word.
            is_code = is_word or len(word) < 4
            yield (
                word.upper(),
                _Swap(new.upper(), "name", "as a person's" if is_code else "anywhere"),
            )
            yield word.lower(), _Swap(new.lower(), "name", "as a person's")


def _unlabelled_spellings(name: str) -> Iterator[tuple[str, _Swap]]:
    """Such a name is less sure, so it stays where it is part of code or of a place's name."""
    for old, swap in _name_spellings(name):
        # People type a name in lower case too, and so do models in a tool's arguments.
        is_name = old.istitle() or old in name or (name in GIVEN and len(name) > 3)
        yield old, replace(swap, where="in prose" if is_name else "as a person's")


def _address_spellings(value: str) -> Iterator[tuple[str, _Swap]]:
    street = re.sub(r"^\d+[A-Za-z]?,? | \d+[a-z]?\Z", "", value.partition(", ")[0])
    for old in (value, street) if " " in street or _STREET_ENDING.search(street) else (value,):
        new = _address_like(old)
        for spell in (str, str.lower, str.upper):
            yield spell(old), _Swap(spell(new), "postal address")
    for part in _ADDRESS_PART.findall(value):
        yield part, _Swap(_part_like(part), "postal address", "in answers")


def _address_like(address: str) -> str:
    return _ADDRESS_PART.sub(lambda part: _part_like(part[0]), address)


def _is_kept(word: str) -> bool:
    return word.lower() in _KEPT_IN_ADDRESS


def _part_like(part: str) -> str:
    if part.isdigit():
        return postcode_like(part)
    if _is_kept(part):
        return part
    ending = found[0] if (found := _STREET_ENDING.search(part)) else ""
    return name_like(part.removesuffix(ending)) + ending


def _postcode_spellings(value: str) -> Iterator[tuple[str, _Swap]]:
    is_number = value.isdigit() and (len(value) < 5 or value.endswith("000"))
    yield (
        value,
        _Swap(postcode_like(value), "postcode", "as a person's" if is_number else "anywhere"),
    )


def _birthday_spellings(value: str) -> Iterator[tuple[str, _Swap]]:
    numbers = re.findall(r"\d+", value)
    year = next(number for number in numbers if len(number) == 4)
    first, *rest = (int(number) for number in numbers if len(number) < 4)
    named = [n for n, name in enumerate(MONTHS.split(), 1) if name[:3] in value]
    if not named and not rest:
        return
    month, day = (named[0], first) if named else (first, rest[0])
    month, day = (day, month) if month > 12 else (month, day)
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return
    number = birthday_like(int(year), month, day)
    new = (number, number)
    yield value, _Swap(_same_spelling(value, year, (month, day), new), "birth date")
    # `03/04/1990` may be read either way.
    unclear = day <= 12 and not named and not value.startswith(year)
    for date in [(month, day), (day, month)] if unclear else [(month, day)]:
        for old, spelt in zip(_dates(year, *date), _dates(year, *new), strict=True):
            yield old, _Swap(spelt, "birth date", "anywhere" if year in old else "in answers")


def _same_spelling(value: str, year: str, old: tuple[int, int], new: tuple[int, int]) -> str:
    plainest = "{}-{:02}-{:02}".format
    if value == plainest(year, *old):
        return plainest(year, *new)
    pairs = zip(_dates(year, *old), _dates(year, *new), strict=True)
    return next((spelt for known, spelt in pairs if known == value), plainest(year, *new))


def _dates(year: str, month: int, day: int) -> list[str]:
    name = MONTHS.split()[month - 1]
    ordinal = f"{day}" + ("th" if day // 10 == 1 or not 0 < day % 10 < 4 else _ORDINALS[day % 10])
    padded = [(f"{month:02}", f"{day:02}"), (str(month), str(day))]
    orders = [order for m, d in padded for order in ((year, m, d), (m, d, year), (d, m, year))]
    days = [
        spelt
        for word in (name, name[:3])
        for number in (day, ordinal)
        for spelt in (f"{word} {number}", f"{number} {word}")
    ]
    dated = [f"{spelt}{comma} {year}" for spelt in days for comma in (",", "")]
    return [*(gap.join(order) for order in orders for gap in "-/."), *dated, *days]


_ORDINALS = ("", "st", "nd", "rd")
_SPELLINGS: dict[Kind, Callable[[str], Iterator[tuple[str, _Swap]]]] = {
    "name": _name_spellings,
    "postal address": _address_spellings,
    "postcode": _postcode_spellings,
    "birth date": _birthday_spellings,
}
