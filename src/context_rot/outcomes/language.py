"""The `language` check: by script, then by common words. When in doubt it does not apply."""

import re
import unicodedata
from collections import Counter

from context_rot.core.errors import suggest
from context_rot.outcomes.languages import LANGUAGES, Language

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+", re.DOTALL)
_MIN_LETTERS = 12
_MIN_WORDS = 2
_MARGIN = 2
# So that a model stuck on one syllable does not seem to change language.
_MOST_REPEATS = 5
# One of these characters says about as much as this many letters of an alphabet.
_WEIGHTS = {"CJK": 3, "HIRAGANA": 2, "HANGUL": 2}
_BY_NAME = {key: one for one in LANGUAGES for key in (one.code, one.name.lower())}


def find_language(name: str) -> Language | None:
    """By code or English name. A region, as in `pt-BR`, is ignored."""
    return _BY_NAME.get(re.split("[-_]", name.strip().lower())[0])


def language_problem(name: str) -> str | None:
    if find_language(name):
        return None
    return f"`{name}` is not a language that this check can tell. {suggest(name, _BY_NAME)}"


def is_written_in(text: str, language: Language) -> bool | None:
    """None when the text is too short or too mixed to tell."""
    prose = unicodedata.normalize("NFKC", _NOT_PROSE.sub(" ", text)).lower()
    scripts = _scripts(prose)
    total = scripts.total()
    if total < _MIN_LETTERS:
        return None
    share = scripts[language.script] / total
    # Names, codes and technical terms stay in Latin letters in any language.
    if share < (0.5 if language.script == "LATIN" else 0.25):
        if scripts["LATIN"] < total / 2:
            return False
        return False if max(_word_counts(prose, "LATIN").values()) >= _MIN_WORDS else None
    if not language.words:
        return True
    counts = _word_counts(prose, language.script)
    own = counts.pop(language.code)
    other = max(counts.values())
    if other >= own + _MARGIN and other >= 1.25 * own:
        return False
    return True if own >= max(other, _MIN_WORDS) else None


def _scripts(prose: str) -> Counter[str]:
    scripts: Counter[str] = Counter()
    for char, count in Counter(prose).items():
        if unicodedata.category(char)[0] in "LM":
            script = re.split("[ -]", unicodedata.name(char, ""))[0].replace("KATAKANA", "HIRAGANA")
            scripts[script] += count * _WEIGHTS.get(script, 1)
    # Japanese mixes kana with Chinese characters.
    if scripts["HIRAGANA"] > scripts["CJK"] / 10:
        scripts["HIRAGANA"] += scripts.pop("CJK", 0)
    return scripts


def _word_counts(prose: str, script: str) -> dict[str, int]:
    import regex

    words = Counter(regex.findall(r"[\p{L}\p{M}]+", prose))
    return {
        language.code: sum(min(words[word], _MOST_REPEATS) for word in language.words)
        for language in LANGUAGES
        if language.script == script
    }
