"""Finds phone numbers and card numbers in text."""

import re
from collections.abc import Callable

from context_rot.core.lookalikes import card_like, digits_of, passes_luhn, phone_like

_GAP = "[ .\u00a0\u202f\u2011\u2013-]"
_MORE = rf"(?:(?:{_GAP}|[()]){{0,2}}\d)"
_ANY = re.compile(rf"\d{_MORE}{{6}}", re.A)
_NUMBER = re.compile(
    # Not inside a word, a longer number or a hyphenated id. `\n` in JSON text is no part of a word.
    r"(?=[\d+(])(?:(?<![\w\\+])(?<![\w][.-])|(?<=\\[nrt])|(?<=[A-Za-z]{3}\.))(?:"
    rf"(?P<card>\d{{4}}(?P<a>{_GAP}?)\d{{4}}(?P=a)\d{{4}}(?P=a)\d{{4}}(?:\d{{3}})?"
    rf"|3\d{{3}}(?P<b>{_GAP}?)\d{{6}}(?P=b)\d{{4,5}})"
    rf"|(?P<phone>(?:\+?1{_GAP}?)?(?:\(\d{{3}}\){_GAP}?|\d{{3}}(?! ){_GAP})\d{{3}}{_GAP}\d{{4}}"
    rf"|(?<!\d )[2-9]\d\d \d{{3}} \d{{4}}(?! \d)|\+1{_MORE}{{10}}|\+[2-9]{_MORE}{{9,14}}"
    rf"|(?=\(?0[1-9]\d{{0,3}}\)?{_GAP})\(?0{_MORE}{{9,11}})"
    rf"|(?P<unsure>[+(]?\d{_MORE}{{6,12}})"
    r")(?![A-Za-wyz_\d]|x(?!\d)|[.:-]\d|-[A-Za-z])",
    re.A,
)
_NETWORK = re.compile(r"4|5[1-5]|2[2-7]|3[04-9]|6[0245]")
_DATE_OR_DECIMAL = re.compile(
    r"\+?(?:(?:19|20)\d\d[.-]\d\d[.-]\d\d|\d\d?[.-]\d\d?[.-](?:19|20)\d\d)\b|\+?\d+\.\d+$"
)
_SAYS_CARD = re.compile(r"card|visa|amex|karte|carte|tarjeta", re.I)
_SAYS_PHONE = re.compile(
    r"(?:phone|(?<![a-z])(?:tel|cell|fax|sms|handy)(?![a-z])|tel[eé]fon|mobil|móvil|whatsapp"
    r"|(?:call|text|reach|ring) (?:me|us|him|her|them)|my number|电话|電話|手机|전화|телефон)"
    r"[^\d\n,;]{0,20}\Z",
    re.I,
)
_CONTEXT = 40


def replace_numbers(text: str, swap: Callable[[str, str, str], str], label: str = "") -> str:
    """Put `swap(number, its lookalike, its kind)` in place of each. `label` names the text."""

    def replace(match: re.Match[str]) -> str:
        number = match[0]
        before = label + text[max(0, match.start() - _CONTEXT) : match.start()]
        if match["card"]:
            valid = _NETWORK.match(number) and passes_luhn(digits_of(number))
            # One that is mistyped gives most of the real one away.
            if valid or (number[0] != "0" and _SAYS_CARD.search(before)):
                return swap(number, card_like(number), "card number")
        elif not _DATE_OR_DECIMAL.match(number) and (match["phone"] or _SAYS_PHONE.search(before)):
            return swap(number, phone_like(number), "phone number")
        return number

    return _NUMBER.sub(replace, text) if _ANY.search(text) else text
