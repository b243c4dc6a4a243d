"""Invented values in the shape of a secret or of someone's personal data.

Each depends on the real value alone, so it reads the same in every file and run. Each bears a mark
that real values seldom have, so that replacing it again changes nothing.
"""

import re
import string
from functools import lru_cache

from context_rot.core.hashing import SeededRandom

_HEX = re.compile(r"[0-9a-fA-F-]+")
_MOST_MARKED = 8
_SYLLABLES = (
    "Al Ar Bel Ber Bran Cal Car Cor Dal Dar Del El Em Fal Fen Gal Gar Hal Har Jor Kal Kel Lan Lor"
    " Mal Mar Mer Nor Or Pel Ral Ren Ros Sal Sel Tal Tor Val Ver Wil",
    "a e i o an en in on ar er or al el il is es av ev ad ed am em et ow",
    "brel dren dris fald gren keth lisk marn nesk pell quel rath sev skel thal tren vald veth zell",
)
_INVENTED_NAME = re.compile("".join(f"(?:{s.replace(' ', '|')})" for s in _SYLLABLES), re.I)
_HAN_MARK, _HAN = "岚", "安柏晨林宁青秋若山思松文溪晓欣星雅言宇远云泽舟"


def secret_like(secret: str) -> str:
    """A letter for each letter and a digit for each digit. The first few are `x`, `X` or `9`."""
    # The last of each alphabet is the mark.
    letters = "abcdef" if _HEX.fullmatch(secret) else "abcdefghijklmnopqrstuvwyzx"
    places = [index for index, character in enumerate(secret) if character.isalnum()]
    marked = min(_MOST_MARKED, len(places) // 2 + 1)
    if all(secret[index].lower() in ("9", letters[-1]) for index in places[:marked]):
        return secret
    dice, result = SeededRandom("secret", secret), list(secret)
    for count, index in enumerate(places):
        old = secret[index]
        alphabet = string.digits if old.isdigit() else letters.upper() if old.isupper() else letters
        result[index] = alphabet[-1] if count < marked else dice.pick(alphabet)
    return "".join(result)


def phone_like(number: str) -> str:
    """The same country and layout, then fives, a zero and four digits: `(555) 550-4821`."""
    digits = digits_of(number)
    country = 2 if number.startswith("+") and digits[0] != "1" else 0
    kept = digits[: max(len(digits) - 10, country, int(digits[0] == "0"))]
    start = kept.ljust(len(digits) - 5, "5") + "0"
    if digits.startswith(start):
        return number
    # So few digits are drawn that they cannot be searched back to the real number.
    return with_digits(number, f"{start}{SeededRandom('phone', digits[-7:]).below(10_000):04}")


def card_like(number: str) -> str:
    """A valid number that keeps the network's two digits and the last four, as a receipt does."""
    digits = digits_of(number)
    start = digits[:2].ljust(len(digits) - 5, "0")
    candidates = (f"{start}{digit}{digits[-4:]}" for digit in string.digits)
    return with_digits(number, next(filter(passes_luhn, candidates)))


@lru_cache(maxsize=4096)
def name_like(word: str) -> str:
    """One word of a person's or a street's name, whatever its case."""
    dice = SeededRandom("name", word.casefold())
    if _INVENTED_NAME.fullmatch(word) or word[0] == _HAN_MARK:
        return word.title()
    if "\u3040" <= word[0] <= "\u9fff":
        return _HAN_MARK + "".join(dice.pick(_HAN) for _ in word[1:])
    return "".join(dice.pick(syllables.split()) for syllables in _SYLLABLES)


def postcode_like(code: str) -> str:
    """Other digits and capitals, after a `Q` or nines. It serves for a house's number too."""
    mark = "Q" if code[0].isalpha() else "99" if code[:4].isdigit() and code[3:] else "9"
    if code.startswith(mark):
        return code
    dice = SeededRandom("postcode", code.replace(" ", ""))

    def other(old: re.Match[str]) -> str:
        return dice.pick(string.digits if old[0].isdigit() else "ABEHJLNPRSTWXY")

    return mark + re.sub("[0-9A-Z]", other, code[len(mark) :])


def birthday_like(year: int, month: int, day: int) -> int:
    """One number for both month and day, so that the date reads the same in either order.

    The year stays, since rules for children and seniors turn on it.
    """
    dice = SeededRandom("birthday", year, sorted([month, day]))
    return month if month == day else dice.between(1, 12)


def passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0


def digits_of(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def with_digits(text: str, digits: str) -> str:
    remaining = iter(digits)
    return re.sub("[0-9]", lambda _: next(remaining), text)
