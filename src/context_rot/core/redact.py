"""Replaces secrets and e-mail addresses with placeholders, in text that is about to be committed.

A placeholder holds a short digest of the value, so the same value reads the same in every file
and run. No pattern takes in a quote or a backslash, except whole escapes inside a private key,
so text that was valid JSON stays so. Every pattern either starts only at the edge of a word or
has bounded repeats, which keeps the time linear.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# In JSON text a word may follow an escape such as `\n`, whose letter is no part of the word.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})"
_EDGE = rf"(?:(?<![\w\\-])|{_AFTER_ESCAPE})"
# Tells a key from words such as `sk-learn-is-a-python-library`.
_NOT_WORDS = r"(?=[a-z_-]{0,60}[A-Z0-9])(?=[\w-]{0,60}[A-Za-z0-9]{16}|(?:ant|proj|or|lf|svcacct)-)"

# What a key starts with, and the pattern of the rest.
_KEY_SHAPES = {
    "sk-": rf"{_NOT_WORDS}[\w-]{{20,}}",
    "sk_live_ sk_test_ rk_live_ rk_test_": r"[A-Za-z0-9]{16,}",
    "ghp_ gho_ ghu_ ghs_ ghr_ hf_ gsk_ npm_ r8_ whsec_ shpat_ dop_v1_": r"[A-Za-z0-9]{30,}",
    "xai- pplx- tvly-": r"[A-Za-z0-9]{30,}",
    "github_pat_ lsv2_pt_ lsv2_sk_": r"\w{30,}",
    "glpat- ya29. GOCSPX- pypi-AgE": r"[\w-]{20,}",
    "xox xapp": r"[abeprs]?-\d[A-Za-z0-9-]{10,}",
    "AKIA ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "ABSK": r"[A-Za-z0-9+/]{60,}={0,2}",
    "AIza": r"[\w-]{35,}",
    "SG.": r"[\w-]{16,}+\.[\w-]{30,}",
    "eyJ": r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}
_KEY_STARTS = " ".join(_KEY_SHAPES).split()
_ANY_KEY = "|".join(
    f"(?:{'|'.join(map(re.escape, starts.split()))}){rest}" for starts, rest in _KEY_SHAPES.items()
)
_KEY = re.compile(f"{_EDGE}(?P<value>{_ANY_KEY})", re.A)

# The END line is optional: tool output is often clipped in the middle of a key.
_BREAK = r"(?:\s|\\{1,4}[nr])"
_GUTTER = r"(?:\d{1,6}(?:→|\t|\\{1,4}t|:) ?)?"
_PRIVATE_KEY = re.compile(
    r"(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_BREAK}*+{_GUTTER}(?:(?:[A-Za-z0-9+/=]|\\/){{16,}}+"
    r"|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]++))++"
    rf"(?:(?:{_BREAK}*+{_GUTTER}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_BREAK}*+{_GUTTER}"
    r"[+-]?-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?)"
)
_IN_URL = re.compile(
    r"://[^\s:/@\"'\\]{0,100}:(?P<value>[^\s/\"'\\,<>]{1,200})@(?=[\w\[])"
    r"|://hooks\.slack\.com/services/(?P<path>[\w/]{20,})"
)
_AUTHORIZATION = re.compile(
    r"(?:Bearer|bearer|(?i:authorization)[\\\"': =]{1,8}(?:Basic|[Tt]oken)) "
    r"(?P<value>[\w.~+/-]{12,}+=*+)(?!@)",
    re.A,
)
_SECRET_NAME = (
    r"(?i:(?P<password>pass(?:word|wd|phrase))|(?:api|access|secret|private|account|auth)[_-]?key"
    r"|secret|token)"
)
_ASSIGNED = re.compile(
    rf"(?=[aApPsStT]){_SECRET_NAME}(?:\\{{0,7}}[\"'])?[ \t]{{0,8}}(?:=>|:=|=|:)[ \t]{{0,8}}"
    r"(?P<quote>\\{0,7}[\"'])?"
    r"(?P<value>(?(quote)[^\s\"'\\]{6,4000}+|[^\s\"'\\`,;&()<>\[\]{}]{6,4000}+))(?!\()"
)
_JUDGED_CHARACTERS = 100
_NAMED = re.compile(rf"{_SECRET_NAME}\Z")
_PAGING = re.compile(r"(?i:page|next|continuation|sync|cursor)[_-]?\Z")
_EMAIL = re.compile(
    rf"(?:(?<![\w.%+\\-])|{_AFTER_ESCAPE})"
    r"(?P<value>[\w%+-][\w.%+-]{0,63}+@(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24})(?![\w-])"
)
_NOT_EMAIL = re.compile(r"git@.*|.*\.(?:png|jpe?g|gif|svg|webp|service|tgz)|.*@redacted\.example")
_REFERENCE = re.compile(
    r"[$%<{*\[/~]|\.\.?/|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|[A-Z]+(?:_[A-Z0-9]+)+\Z"
)
_SAMPLE = re.compile(r"(?i:redacted|your[_-]|example|placeholder|xxxx|\.\.\.|://)")
_WORD = re.compile(r"\\[nrt]|[^\s\"'\\`,;()<>\[\]{}=]+")
_TYPE = re.compile(r"(?:[Uu]?[Ii]nt|[Ff]loat|[Bb]ytes|[Bb]ase)\d+|[\d.eE+-]+")


class Redactor:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        """How many replacements were made, by a singular noun such as `e-mail address`."""
        self.assigned: set[str] = set()
        """The values that only their surroundings showed to be secret."""
        self._known: frozenset[str] = frozenset()

    def text(self, text: str) -> str:
        text = self.keys(text)
        if "://" in text:
            text = _IN_URL.sub(self._in_url, text)
        # Looking for a word first is many times faster than running each pattern on all text.
        lowered = text.lower()
        if "bearer" in lowered or "authorization" in lowered:
            text = _AUTHORIZATION.sub(self._authorization, text)
        if any(map(lowered.__contains__, ("pass", "key", "secret", "token"))):
            text = self._assignments(text)
        if self._known:
            text = _WORD.sub(self._repeated, text)
        return _EMAIL.sub(self._email, text) if "@" in text else text

    def keys(self, text: str) -> str:
        """Replace only what its shape alone shows to be a key or a token."""
        text = _PRIVATE_KEY.sub(lambda match: self._swap(match, "private key"), text)
        if not any(map(text.__contains__, _KEY_STARTS)):
            return text
        return _KEY.sub(lambda match: self._swap(match, "key"), text)

    def entry(self, name: str, value: str) -> str:
        """Redact a mapping's value, which its key may show to be a secret."""
        named = _NAMED.search(name)
        plain = named and not _KEY.match(value) and re.fullmatch(r"\S{6,}", value)
        if named and plain and _is_secret(value, named, quoted=True):
            return self._credential(value)
        return self.text(value)

    @contextmanager
    def also(self, secrets: Iterable[str]) -> Iterator[None]:
        """Meanwhile, replace these wherever they stand alone, unless they could be plain words."""
        self._known = frozenset(s for s in secrets if not s.isalpha() and not s.isdigit())
        try:
            yield
        finally:
            self._known = frozenset()

    def _swap(self, match: re.Match[str], noun: str, group: str = "value") -> str:
        value = match[group]
        self.counts[noun] += 1
        if noun == "credential":
            self.assigned.add(value)
        elif noun == "private key":
            value = re.sub(_BREAK, "", value)
        start, end = (edge - match.start() for edge in match.span(group))
        return match[0][:start] + _placeholder(value) + match[0][end:]

    def _in_url(self, match: re.Match[str]) -> str:
        group = "value" if match["value"] else "path"
        if match[group][0] in "$%{*" or "REDACTED_" in match[group]:
            return match[0]
        return self._swap(match, "credential", group)

    def _authorization(self, match: re.Match[str]) -> str:
        value = match["value"]
        encoded = "Basic" in match[0] or re.search(r"\d", value)
        return self._swap(match, "credential") if encoded and _is_literal(value) else match[0]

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
        self.assigned.add(value)
        self.counts["credential"] += 1
        return _placeholder(value)

    def _repeated(self, match: re.Match[str]) -> str:
        for word in (match[0], match[0].rstrip(".!?:")):
            if word in self._known:
                return self._credential(word) + match[0][len(word) :]
        return match[0]

    def _email(self, match: re.Match[str]) -> str:
        in_url = match["value"].startswith("REDACTED_")
        if in_url or _NOT_EMAIL.fullmatch(match["value"]):
            return match[0]
        self.counts["e-mail address"] += 1
        return f"user-{_tag(match['value'].lower())}@redacted.example"


def redact_secrets(text: str) -> str:
    """Replace only the unmistakable keys and tokens, leaving all else as it is."""
    return Redactor().keys(text)


def _is_literal(value: str) -> bool:
    return not (_REFERENCE.match(value) or _SAMPLE.search(value))


def _is_secret(value: str, name: re.Match[str], *, quoted: bool) -> bool:
    """Tells `token = "f3a9..."` from code such as `token = next_token` or `password: string`."""
    if not _is_literal(value) or _PAGING.search(
        name.string[max(0, name.start() - 14) : name.start()]
    ):
        return False
    has_digit = any(map(str.isdigit, value))
    if not quoted and _TYPE.fullmatch(value):
        return False
    if name["password"]:
        return has_digit or (quoted and "pass" not in value.lower())
    mixed = has_digit and any(map(str.isalpha, value))
    return mixed and len(value) >= (8 if quoted else 12)


def _placeholder(value: str) -> str:
    return f"REDACTED_{_tag(value)}"


def _tag(value: str) -> str:
    return hashlib.sha256(f"context-rot:{value}".encode(errors="replace")).hexdigest()[:10]
