"""Escapes and shortens untrusted text for a screen or a log."""

import re

# Controls but tab and line feed, line separators, marks that reorder text, halves of surrogate
# pairs, and the two non-characters that XML refuses.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# A runner may compare by the rules of a language, which skip invisible characters. So anything
# outside ASCII counts as nothing here, and what breaks a command up is a real space.
_SKIPPED = r"[^\x00-\x7f]*+"
_COLON_COMMAND = re.compile(rf"(?<![!-~]):(?:{_SKIPPED}:)++")
_BRACKET_COMMAND = re.compile(rf"#{_SKIPPED}#{_SKIPPED}[A-Za-z]*+(?=\[)")
_CODE = re.compile(r"`([^`\n]+)`")


def visible(text: str) -> str:
    """Control characters spelt out, as in `\\x1b`. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def log_text(text: str) -> str:
    """`text` with no control character and nothing that a CI runner would obey.

    `::` is broken up at the start of any word, so the result may be wrapped between words.
    """
    text = _COLON_COMMAND.sub(lambda match: " ".join(match[0]), visible(text))
    return _BRACKET_COMMAND.sub(r"\g<0> ", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(visible(text).split()), limit)


def ticked(name: str, limit: int = 80) -> str:
    """A name as code, for use inside a sentence."""
    # A look-alike and not a quote, which would undo the quoting of a command.
    return "`" + (one_line(name, limit).replace("`", "\u02cb") or "?") + "`"


def split_code(sentence: str) -> list[tuple[str, bool]]:
    """The runs of a sentence, each with whether it stood between backticks."""
    return [(run, i % 2 == 1) for i, run in enumerate(_CODE.split(sentence)) if run]
