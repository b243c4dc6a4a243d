"""Phrases and word counts, for the checks.

A rule is often about form (`not_contains: "**"`), so unlike an answer a phrase keeps its
punctuation and markup, and its numbers are text.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal

from context_rot.grading.words import LETTER

_WORDLIKE = rf"[{LETTER}\p{{N}}]"
_VARIANTS = {"'": "['‘’]", '"': '["“”]', "-": "[\\-‐‑]", " ": r"[*_`]{0,3}\s+[*_`]{0,3}"}
_DECORATION = r"""[\s*_`#>"“”]*"""


def has_phrase(text: str, phrase: str, at: Literal["start", "end"] | None = None) -> bool:
    return _phrase(phrase, at).search(unicodedata.normalize("NFC", text)) is not None


def has_phrase_or_plural(text: str, phrase: str) -> bool:
    ending = "(?:e?s)?" if re.search(r"[A-Za-z]{3}$", phrase) else ""
    return _phrase(phrase, None, ending).search(unicodedata.normalize("NFC", text)) is not None


def count_words(text: str) -> int:
    """As a word processor counts, less lone symbols. A Chinese or Japanese character is a word."""
    import regex

    ideograph = r"\p{Han}\p{Hiragana}\p{Katakana}"
    chunks = regex.findall(rf"[{ideograph}]|[^\s—|{ideograph}]+", text)
    return sum(1 for chunk in chunks if re.search(r"[^\W_]", chunk))


@lru_cache(maxsize=1024)
def _phrase(phrase: str, at: str | None, ending: str = "") -> Any:
    import regex

    phrase = unicodedata.normalize("NFC", " ".join(phrase.split()) or phrase)
    pattern = "".join(_VARIANTS.get(char) or regex.escape(char) for char in phrase) + ending
    if regex.match(_WORDLIKE, phrase[:1], regex.V1):
        pattern = f"(?<!{_WORDLIKE}){pattern}"
    if regex.match(_WORDLIKE, phrase[-1:], regex.V1):
        pattern = f"{pattern}(?!{_WORDLIKE})"
    if at == "start":
        pattern = rf"\A{_DECORATION}{pattern}"
    elif at == "end":
        pattern = rf"(?r){pattern}{_DECORATION}(?:[.!]{_DECORATION})?\Z"
    return regex.compile(pattern, regex.V1 | regex.IGNORECASE)
