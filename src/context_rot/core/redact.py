"""Replaces secrets and personal data in text.

`Redactor` is for logs, and puts in invented values of the same shape, so that a model and a grader
treat them as they would the real ones. `redact_secrets` is for whatever is written out.

No pattern takes in a quote or a backslash, except whole escapes inside a private key, so text that
was valid JSON stays so. Every pattern either starts only at the edge of a word or has bounded
repeats, which keeps the time linear.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from context_rot.core import keys
from context_rot.core.lookalikes import secret_like
from context_rot.core.numbers import replace_numbers

if TYPE_CHECKING:
    from context_rot.core.mentions import Mentions

_IN_URL = re.compile(
    r"://[^\s:/@\"'\\]{0,100}:(?P<value>[^\s/\"'\\,<>]{1,200})@(?=[\w\[])"
    r"|://(?P<token>(?=[\w-]{0,40}\d)[\w-]{20,200}+)@"
    r"|://hooks\.slack\.com/services/(?P<path>[\w/]{20,})"
)
_AUTHORIZATION = re.compile(
    r"(?:Bearer|bearer|(?i:authorization)[\\\"': =]{1,8}(?:Basic|[Tt]oken)) "
    r"(?P<value>[\w.~+/-]{12,}+=*+)(?!@)",
    re.A,
)
_SECRET_NAME = (
    r"(?i:(?P<password>pass(?:word|wd|phrase|code)|pwd)|(?:api|access|secret|private|account|auth)"
    r"[_ -]?key"
    r"|secret|token)"
)
_ASSIGNED = re.compile(
    rf"(?=[aApPsStT]){_SECRET_NAME}(?:\\{{0,7}}[\"'])?"
    r"(?:[ \t]{0,8}(?:=>|:=|=|:)[ \t]{0,8}|(?: for [\w .-]{1,30}?)? (?:is(?: now)?|was|to):? )"
    r"(?P<quote>\\{0,7}[\"'])?"
    r"(?P<value>(?(quote)[^\s\"'\\]{6,4000}+|"
    # A separator ends a bare value only before a space or another setting, as in a URL's query.
    r"(?:[^\s\"'\\`,;&()<>\[\]{}]|[,;&](?=[\w!#$%^*@])"
    r"(?![\w.-]{1,40}(?: \w{1,20})?[=:])){6,4000}+))(?!\()"
)
_JUDGED_CHARACTERS = 100
_NAMED = re.compile(rf"{_SECRET_NAME}\Z")
_PAGING = re.compile(r"(?i:page|next|continuation|sync|cursor)[_-]?\Z")
_EMAIL = re.compile(
    rf"(?:(?<![\w.%+\\-])|{keys.AFTER_ESCAPE})"
    r"(?P<value>[\w%+-][\w.%+-]{0,63}+@(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24})(?![\w-])"
)
_LOGIN = re.compile(r"://[^\s:/@\"'\\]*:[^\s/\"'\\,<>]*\Z")
_NOT_EMAIL = re.compile(r"git@.*|.*\.(?:png|jpe?g|gif|svg|webp|service|tgz)|.*@redacted\.example")
_REFERENCE = re.compile(
    r"[$%<{*\[/~]|\.\.?/|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|[A-Z]+(?:_[A-Z0-9]+)+\Z"
)
_SAMPLE = re.compile(r"(?i:redacted|your[_-]|example|placeholder|xxxx|\.\.\.|://)")
_IN_WORD = r"[^\s\"'\\`,;&()<>\[\]{}=]"
_TYPE = re.compile(r"(?:[Uu]?[Ii]nt|[Ff]loat|[Bb]ytes|[Bb]ase)\d+|[\d.eE+-]+")
_SECRET_VARIABLE = re.compile(
    r"KEY|SECRET|TOKEN|PASS(?:W|PHRASE|$|_)|_PWD|CREDENTIAL|AUTH(?!OR$|OR_)|DSN|COOKIE|WEBHOOK",
    re.I,
)


class Redactor:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        """How many replacements were made, by a singular noun such as `e-mail address`."""
        self.assigned: set[str] = set()
        """The values that only their surroundings showed to be secret."""
        self.replaced: dict[str, str] = {}
        """What was put in place of each value."""
        self._known: re.Pattern[str] | None = None
        self._people: Mentions | None = None

    def text(self, text: str, label: str = "") -> str:
        text = keys.replace_keys(text, self._key)
        if "://" in text:
            text = _IN_URL.sub(self._in_url, text)
        # Looking for a word first is many times faster than running each pattern on all text.
        lowered = text.lower()
        if "bearer" in lowered or "authorization" in lowered:
            text = _AUTHORIZATION.sub(self._authorization, text)
        if any(map(lowered.__contains__, ("pass", "pwd", "key", "secret", "token"))):
            text = self._assignments(text)
        if self._known:
            text = self._known.sub(lambda match: self._credential(match[0]), text)
        if "@" in text:
            text = _EMAIL.sub(self._email, text)
        text = replace_numbers(text, self._swap, label)
        return self._people.replace(text, self._swap) if self._people else text

    def entry(self, name: str, value: str) -> str:
        """Redact a mapping's value, which its key may show to be a secret."""
        named = _NAMED.search(name)
        plain = not keys.holds_key(value) and re.fullmatch(r"\S{6,}", value) if named else None
        if named and plain and _is_secret(value, named, quoted=True):
            return self._credential(value)
        return self.text(value, label=name)

    @contextmanager
    def also(self, secrets: Iterable[str], people: "Mentions | None") -> Iterator[None]:
        """Meanwhile, replace these wherever they stand alone, unless they could be plain words."""
        known = sorted((s for s in secrets if not s.isalpha() and not s.isdigit()), key=len)
        either = "|".join(map(re.escape, reversed(known)))
        alone = rf"(?:(?<!{_IN_WORD})|{keys.AFTER_ESCAPE})(?:{either})(?![.!?:]*+{_IN_WORD})"
        self._known, self._people = re.compile(alone) if known else None, people
        try:
            yield
        finally:
            self._known = self._people = None

    def _swap(self, value: str, lookalike: str, noun: str) -> str:
        if lookalike != value:
            self.counts[noun] += 1
            self.replaced[value] = lookalike
        return lookalike

    def _key(self, key: str) -> str:
        if key.startswith("-"):
            header, *footer = re.findall("-----[A-Z ]+-----", key)
            return self._swap(
                key, " ".join([header, keys.placeholder(key), *footer]), "private key"
            )
        prefix = keys.vendor_prefix(key)
        parts = key.removeprefix(prefix).split(".eyJ")  # a JWT's claims begin as its header does
        return self._swap(key, prefix + ".eyJ".join(map(secret_like, parts)), "key")

    def _credential_in(self, match: re.Match[str]) -> str:
        group = match.lastgroup or 0
        start, end = (edge - match.start() for edge in match.span(group))
        return match[0][:start] + self._credential(match[group]) + match[0][end:]

    def _in_url(self, match: re.Match[str]) -> str:
        value = match[match.lastgroup or 0]
        return (
            match[0] if value[0] in "$%{*" or "REDACTED_" in value else self._credential_in(match)
        )

    def _authorization(self, match: re.Match[str]) -> str:
        value = match["value"]
        encoded = "Basic" in match[0] or re.search(r"\d", value)
        return self._credential_in(match) if encoded and _is_literal(value) else match[0]

    def _assignments(self, text: str) -> str:
        pieces: list[str] = []
        copied = position = 0
        while match := _ASSIGNED.search(text, position):
            # A harmless value, such as a URL, may hold an assignment, so the search resumes in it.
            position = match.start("value")
            quoted = bool(match["quote"])
            if _is_secret(match["value"][:_JUDGED_CHARACTERS], match, quoted=quoted):
                # A full stop after a bare value ends the sentence.
                value = match["value"] if quoted else match["value"].removesuffix(".")
                pieces += [text[copied:position], self._credential(value)]
                copied = position = position + len(value)
        return "".join([*pieces, text[copied:]])

    def _credential(self, value: str) -> str:
        if keys.holds_key(value):  # replaced already, as a key
            return value
        self.assigned.add(value)
        return self._swap(value, secret_like(value), "credential")

    def _email(self, match: re.Match[str]) -> str:
        address, start = match["value"], match.start()
        is_login = _LOGIN.search(match.string, max(0, start - 300), start) or _IN_URL.match(
            match.string, max(0, start - 3)
        )
        if is_login or _NOT_EMAIL.fullmatch(address):
            return address
        lookalike = f"user-{keys.tag(address.lower())}@redacted.example"
        return self._swap(address, lookalike, "e-mail address")


def redact_secrets(text: str) -> str:
    """Hide only the unmistakable keys and tokens, leaving all else as it is."""
    return keys.replace_keys(text, keys.placeholder)


def redact_credentials(text: str) -> str:
    """Hide also what only its surroundings show to be secret, such as a password in a URL."""
    text, redactor = redact_secrets(text), Redactor()
    redactor.text(text)
    for value in sorted(redactor.assigned, key=len, reverse=True):
        text = text.replace(value, "REDACTED")
    return text


def holds_secret(name: str, value: str) -> bool:
    """Whether an environment variable's name or its value suggests a secret."""
    is_setting = value.isdigit() and "TOKENS" in name.upper()
    named = bool(_SECRET_VARIABLE.search(name)) and not is_setting
    return named or redact_credentials(value) != value


def _is_literal(value: str) -> bool:
    return not (_REFERENCE.match(value) or _SAMPLE.search(value))


def _is_secret(value: str, name: re.Match[str], *, quoted: bool) -> bool:
    """Tells `token = "f3a9..."` from code such as `token = next_token` or `password: string`."""
    if not _is_literal(value) or _PAGING.search(
        name.string[max(0, name.start() - 14) : name.start()]
    ):
        return False
    has_digit = any(map(str.isdigit, value))
    if not quoted and _TYPE.fullmatch(value) and not value.isdigit():
        return False
    if name["password"]:
        has_symbol = re.search(r"[!#$%^*@]\w", value)
        return has_digit or bool(has_symbol) or (quoted and "pass" not in value.lower())
    mixed = has_digit and any(map(str.isalpha, value))
    return mixed and len(value) >= (8 if quoted else 12)
