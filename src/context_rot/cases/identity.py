"""Who the user of a session is, and how another user's session is made to read as theirs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from context_rot.cases.fields import json_values, label_of, labelled_values
from context_rot.core.chat import Exchange, Message

Identity = dict[str, str]
"""From a detail, such as `email`, to its value."""

_DETAILS = {
    "ID": r"(?:user|customer|client|member|patient|employee|guest) (?:ID|number)|username",
    "account": r"account (?:ID|number)",
    "name": r"(?:user|customer|client|patient|guest|full) name",
    "first name": r"(?:first|given) name",
    "last name": r"(?:last|family) name|surname",
    "email": r"(?:\w+ )?email(?: address)?",
    "phone": r"(?:\w+ )?phone(?: number)?",
    "birth date": r"dob|date of birth|birth ?date",
    "street": r"address ?1?|street(?: address)?",
    "suite": r"address ?2",
    "postcode": r"zip(?: ?code)?|post(?:al)? ?code",
}
_UNIQUE = ("ID", "email", "phone")
_DETAIL = re.compile("|".join(f"({pattern})" for pattern in _DETAILS.values()))
_NAME = r"[A-ZÀ-Þ][a-zß-ÿ]+"
_INTRODUCTION = re.compile(
    rf"\b(?:[Mm]y name is|[Mm]y name's|(?:I'm|I am|[Tt]his is)(?= {_NAME} {_NAME}[,.!]))"
    rf" ({_NAME}(?: {_NAME})?)"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_NAME_IN_ID = re.compile(r"([a-z]{2,})[._]([a-z]{2,})[._]?\d+")
_PLACE = re.compile(r'"(city|state|province)": ?"[^"]+"')
_MESSAGES_READ = 60
_SHORTEST_DETAIL = 4


def find_identity(messages: Sequence[Message]) -> Identity:
    """The first value of each detail. Further ids, emails and phones get a number: `email#9`."""
    identity: Identity = {}
    for message in messages[:_MESSAGES_READ]:
        for detail, value in _details(message):
            if detail == "ID" and (named := _NAME_IN_ID.fullmatch(value)):
                _add_name(identity, f"{named[1]} {named[2]}".title())
            if detail == "name":
                _add_name(identity, value)
            elif len(value) >= (2 if detail.endswith("name") else _SHORTEST_DETAIL):
                first = identity.setdefault(detail, value)
                if first != value and detail in _UNIQUE and value not in identity.values():
                    identity[f"{detail}#{len(identity)}"] = value
    return identity


class User:
    """The one user of a history. A detail that their session lacks comes from the filler."""

    def __init__(self, identity: Identity) -> None:
        self._identity = dict(identity)

    def replacements(self, other: Identity) -> dict[str, str]:
        """What to replace in the session of `other`."""
        known = self._identity
        names = {
            other[part].lower(): known[part].lower()
            for part in ("first name", "last name")
            if part in other and part in known
        }
        swaps = {}
        for detail, value in other.items():
            # An address or an id often spells out the name.
            renamed = re.sub(r"[a-z]+", lambda word: names.get(word[0], word[0]), value)
            swaps[value] = known.setdefault(detail.partition("#")[0], renamed)
        return {old: new for old, new in swaps.items() if old != new}


def rewrite(exchange: Exchange, replacements: Mapping[str, str]) -> Exchange:
    """`exchange` with whole words replaced. An unchanged message stays the same object."""

    def swap(text: str) -> str:
        found = sorted((old for old in replacements if old in text), key=len, reverse=True)
        if not found:
            return text
        pattern = rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, found))})(?![A-Za-z0-9])"
        return re.sub(pattern, lambda match: replacements[match[0]], text)

    def rewritten(message: Message) -> Message:
        if not any(old in message.content for old in replacements):
            return message
        calls = tuple(replace(call, arguments=swap(call.arguments)) for call in message.calls)
        return replace(message, text=swap(message.text), calls=calls)

    return tuple(map(rewritten, exchange)) if replacements else exchange


def _details(message: Message) -> Iterator[tuple[str, str]]:
    pairs = list(json_values(message))
    if message.role == "user":
        yield from (("name", name) for name in _INTRODUCTION.findall(message.text))
        yield from (("email", address) for address in _EMAIL.findall(message.text))
        pairs += (pair for pair in labelled_values(message.text) if re.search(r"\d", pair[1]))
    for key, value in pairs:
        # A quote or a backslash would break the JSON that the value is put into.
        if (match := _DETAIL.fullmatch(label_of(key))) and not re.search(r'["\\\n]', value):
            detail = list(_DETAILS)[(match.lastindex or 1) - 1]
            yield detail, value
            if detail == "street":
                # With their keys, since elsewhere the same city is no home address.
                yield from ((place[1], place[0]) for place in _PLACE.finditer(message.text))


def _add_name(identity: Identity, name: str) -> None:
    words = [word for word in name.split() if len(word) > 1]
    for part, word in zip(("first name", "last name"), words[:1] + words[1:][-1:], strict=False):
        identity.setdefault(part, word)
