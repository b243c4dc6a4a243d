"""Finds the names, dates of birth and postal addresses that a text itself labels as such.

Only a street address is told by its shape. Names that nothing labels are left to `prose_names`.
"""

import re
from collections.abc import Iterator
from typing import Literal

Kind = Literal["name", "birth date", "postal address", "postcode"]
Detail = tuple[Kind, str]

STREET_KINDS = (
    "Street St Avenue Ave Road Rd Boulevard Blvd Lane Ln Drive Dr Court Ct Way Place Terrace"
    " Parkway Pkwy Circle Crescent Close Square Highway Hwy Trail Gardens"
)
_PERSON = (
    "customer|passenger|patient|guest|travell?er|employee|recipient|contact|holder|member|person"
    "|applicant|beneficiary|driver(?![_ -]?name)|student|tenant(?![_ -]?name)"
)
_SET = r"""(?:\\{0,7}["'])?\*{0,2} ?(?:[:=]| is\b:?)\*{0,2} {0,4}"""
_QUOTE = r"""\\{0,7}["']"""
# Keys are matched in lowered text.
_NAME_KEY = re.compile(
    rf"(?:(?:first|last|given|family|middle|maiden|full|legal|{_PERSON})[_ -]?|sur|fore|\bmy )\Z"
)
_OF_A_PERSON = re.compile(rf"(?:{_PERSON}|user)s?{_SET}\[?\s*\{{[^{{}}]*\Z")
_BESIDE_A_PERSON = re.compile(rf"""["'](?:dob|e-?mail|date_?of_?birth|birth_?date){_QUOTE} ?:""")
_KEYS: dict[str, tuple[Kind, re.Pattern[str]]] = {
    "name": ("name", re.compile(rf"name{_SET}")),
    "dob": ("birth date", re.compile(rf"(?<![a-z])dob{_SET}")),
    "birth": ("birth date", re.compile(rf"birth(?:[_ -]?da(?:te|y))?{_SET}")),
    "born on": ("birth date", re.compile(r"(?<=i was )born on ")),
    "address": ("postal address", re.compile(rf"address(?:[_ -]?line)?[_ -]?[12]?{_SET}")),
    "street": ("postal address", re.compile(rf"street(?:[_ -]?(?:[12]|name))?{_SET}")),
    "zip": ("postcode", re.compile(rf"(?<![a-z])zip(?:[_ -]?code)?{_SET}")),
    "post": ("postcode", re.compile(rf"post(?:al)?[_ -]?code{_SET}")),
}
_QUOTED = re.compile(r"""\\{0,7}(["'])((?:(?!\1)[^\\\n]|\\+u[0-9a-fA-F]{4}){1,200})\\*\1""")
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
_CAPITALISED = r"[A-ZÀ-ÞĀ-ŽА-Я][^\W\d_]+(?:['’-][^\W\d_]{2,})*|[OD]['’][A-Z][a-z]+"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_MONTH} {_DAY},? \d{{4}}"
    rf"|{_DAY} (?:of )?{_MONTH},? \d{{4}}"
)
_POSTCODE = r"(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{3,5}-\d{3,4}|\d{4,6})"
_VALUES: dict[Kind, re.Pattern[str]] = {
    "name": re.compile(rf"{_WORD}\.?(?:,? {_WORD}\.?){{0,5}}\Z"),
    "birth date": re.compile(rf"(?:{_DATE})(?!\d)"),
    # An address with no number or no word is a town's, a mailbox's or a machine's.
    "postal address": re.compile(r"(?=.*\b\d)(?=.*\b[^\W\d_]{3})(?=.* )[\w ,.#'’/-]+\Z"),
    "postcode": re.compile(rf"{_POSTCODE}(?!\w)"),
}
_STREET_ALONE = re.compile(rf"(?=[A-ZÀ-Þ]){_WORD}(?: {_WORD}){{1,3}}\.?\Z")
_BARE_NAME = re.compile(
    rf"(?:(?:Mrs?|Ms|Dr)\.? )?(?:{_CAPITALISED})(?: (?:{_CAPITALISED})){{0,2}}"
    r"(?![\w(\[<]|\.\w| ?[=|])"
)
_NO_NAME = re.compile(
    r"(?i:str(?:ing)?|text|any|none|null|nil|undefined|unknown|optional|required|test|value|true"
    r"|false|redacted|(?:\w+ )?name|anonymous|user|customer|guest|admin|not \w+|the|please)\Z"
)
_STREET = re.compile(
    r"(?<![\w.,:/$#-])(?<!\d )\d{1,5}[A-Za-z]? (?:[NSEW]{1,2}\.? )?"
    r"(?!(?:Google|Hard|Flash|Disk|Test|Supreme|Wall|Sesame|Milky|One|Two|The|In|On|To)\b)"
    rf"(?:(?:[A-Z][a-z']+|\d{{1,3}}(?:st|nd|rd|th)) ){{1,3}}(?:{'|'.join(STREET_KINDS.split())})\b"
    r"(?!\.? [A-Z][a-z]+ [a-z])"
    r"|\b[A-ZÄÖÜ][a-zäöüß]+(?:straße|strasse|str\.|gasse|allee) \d{1,4}[a-z]?\b"
    r"|\b\d{1,4},? (?:rue|boulevard|avenue) (?:(?:de la|des?|du) )?[A-ZÉ][\w-]+"
    r"|\b(?:Calle|Avenida|Rua) (?:(?:de la|del?|d[ao]) )?[A-ZÁ]\w+,? \d{1,4}\b"
)
_STREET_SIGN = re.compile(r"[0-9][A-Za-z]?,? (?:[A-Z\d][\w.']* +[A-Z\d]|rue |boulevard |avenue )")
_STREET_WORDS = ("straße ", "strasse ", "str. ", "gasse ", "allee ", "calle ", "avenida ", "rua ")
_AFTER_STREET = re.compile(
    r"\.?(?:,? (?P<unit>(?:Suite|Apt\.?|Apartment|Unit|Flat) #?\d{1,5}[A-Z]?))?"
    rf"(?:,(?: [A-Z][A-Za-z.]+,?){{0,5}} (?P<code>(?!\d{{4}}\b){_POSTCODE})\b)?"
)
_NEAR = 200


def find_details(text: str) -> Iterator[Detail]:
    # Searching for a word is many times faster than running a pattern on all of the text.
    lowered = text.replace("İ", "I").lower()  # the one letter whose length would change
    for word, (kind, key) in _KEYS.items():
        at = lowered.find(word)
        while at >= 0:
            if (label := key.match(lowered, at)) and (value := _value(kind, text, label)):
                yield kind, value
            at = lowered.find(word, at + 1)
    starts = [max(0, sign.start() - 4) for sign in _STREET_SIGN.finditer(text)]
    if any(map(lowered.__contains__, _STREET_WORDS)):
        streets = list(_STREET.finditer(text))
    else:
        streets = [s for start in starts if (s := _STREET.search(text, start, start + _NEAR))]
    for street in streets:
        yield "postal address", street[0]
        rest = _AFTER_STREET.match(text, street.end())
        if rest and rest["unit"]:
            yield "postal address", rest["unit"]
        if rest and rest["code"]:
            yield "postcode", rest["code"]


def _value(kind: Kind, text: str, label: re.Match[str]) -> str | None:
    quoted = _QUOTED.match(text, label.end())
    value = _unescaped(quoted[2]) if quoted else text[label.end() : label.end() + _NEAR]
    if kind == "name":
        return _name(value, label, bool(quoted))
    if kind == "postal address":
        if not quoted:  # where it ends is unknown, so it is left to its shape
            return None
        if label[0].startswith("street") and _STREET_ALONE.match(value):
            return value
    found = _VALUES[kind].match(value)
    return found[0] if found else None


def _name(value: str, label: re.Match[str], quoted: bool) -> str | None:
    lowered, at = label.string, label.start()
    if _NAME_KEY.search(lowered, max(0, at - 16), at):
        found = (_VALUES["name"] if quoted else _BARE_NAME).match(value)
        return found[0] if found and not _NO_NAME.match(found[0]) else None
    # Tools and products have a `name` too, so the object must show that it is a person.
    is_full_name = quoted and " " in value and _BARE_NAME.fullmatch(value)
    if not is_full_name or lowered[at - 1 : at] not in ("'", '"') or _NO_NAME.match(value):
        return None
    before = lowered[max(0, at - _NEAR) : at]
    own = re.split("[{}]", before)[-1] + re.split("[{}]", lowered[at : at + _NEAR])[0]
    return value if _OF_A_PERSON.search(before) or _BESIDE_A_PERSON.search(own) else None


def _unescaped(value: str) -> str:
    return re.sub(r"\\+u(\w{4})", lambda escape: chr(int(escape[1], 16)), value).strip()
