"""Identifies the language of a text, with py3langid."""

import re
from functools import cache, lru_cache
from typing import Any

from context_rot.core.errors import suggest

_CODES = (
    "ar bg bn cs da de el en es fa fi fr gu he hi hu id it ja kn ko ml mr ne nl no pa pl pt ro ru "
    "sv sw ta te th tr uk ur vi zh"
)
CODES = tuple(_CODES.split())
"""Each further language that the model may choose makes it less sure of a short text."""

_NOT_PROSE = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+|(?a:\b[\w-]{0,40}[0-9][\w-]*)", re.DOTALL
)
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ][a-zß-ž]+")
_LATIN_WORD = re.compile(r"[a-z\u00c0-\u024f\u1e00-\u1eff]+")
_CLEARLY_ENGLISH = re.compile(
    r"\b(?:the|your?|what|which|and|with|it's|that|how|it|not|know|have|don't|are|this|my)\b",
    re.IGNORECASE,
)
_LONGEST_SAMPLE = 4000
_MIN_BYTES = 15
_LIKELY = 0.3
_MARGIN = 10


def find_language(name: str) -> str | None:
    """The code of the language with this code or English name. A region (`pt-BR`) is ignored."""
    key = re.split("[-_]", name.strip().lower())[0]
    return key if key in CODES else _by_name().get(key)


def language_name(code: str) -> str:
    from babel import Locale

    return str(Locale("en").languages[code])


def language_problem(name: str) -> str | None:
    if find_language(name):
        return None
    hint = suggest(name, [*CODES, *_by_name()])
    return f"`{name}` is not a language that this check can tell. {hint}"


def is_written_in(text: str, code: str) -> bool | None:
    """Whether `text` is in this language; None when it is too short or too mixed to tell."""
    prose = _prose(text)
    if not prose:
        # Code is no evidence against a language, but its comments and strings can be for one.
        return _verdict(_prose(text.replace("`", " ")), code) or None
    # Names are in no language, but German nouns look like names: read it with and without them.
    nameless = _prose(_CAPITALISED.sub(" ", text))
    verdicts = {_verdict(prose, code), _verdict(nameless, code)}
    if True in verdicts:
        return True
    return False if False in verdicts and len(nameless.encode()) >= _MIN_BYTES / 2 else None


def _verdict(prose: str, code: str) -> bool | None:
    if len(prose.encode()) < _MIN_BYTES:
        return None
    odds = _probabilities(prose)
    rival = max(chance for other, chance in odds.items() if other != code)
    if odds[code] >= max(rival, _LIKELY):
        return True
    return False if rival >= _LIKELY and odds[code] < rival / _MARGIN else None


def likeliest_language(text: str) -> str:
    """The best guess, however weak. Plain English is told without loading the model."""
    if _CLEARLY_ENGLISH.search(text) and len(_LATIN_WORD.sub("", text).encode()) < len(text):
        return "en"
    odds = _probabilities(_prose(text))
    return max(odds, key=odds.__getitem__)


def _prose(text: str) -> str:
    prose = _NOT_PROSE.sub(" ", text)[:_LONGEST_SAMPLE].lower()
    # Names and technical terms stay in Latin letters whatever the script around them.
    others = _LATIN_WORD.sub(" ", prose)
    in_other_scripts = len("".join(filter(str.isalpha, others)).encode())
    in_latin = sum(map(len, _LATIN_WORD.findall(prose)))
    kept = others if in_other_scripts > in_latin / 2 else prose
    return " ".join(word for word in kept.split() if any(map(str.isalpha, word)))


@lru_cache(maxsize=64)
def _probabilities(prose: str) -> dict[str, float]:
    return dict(_identifier().rank(prose))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(CODES)
    return identifier


@cache
def _by_name() -> dict[str, str]:
    return {language_name(code).lower(): code for code in CODES} | {"bengali": "bn"}
