"""Normalizes text for matching: case, accents, typography and markup."""

import html
import re
import unicodedata

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ′", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("—―", " - ")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff", "")
)
# NFKC would run these into the number before them: 4821¹ is not 48211.
_RAISED = re.compile(r"(?<=\d)(?=[²³¹¼-¾⁰-⁹⅐-⅞])")
_THIN_SEPARATOR = re.compile(r"(?<=\d)[\u2009\u202f](?=\d{3}(?!\d))")
_ACCENTS = re.compile("[\u0300-\u036f]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#[0-9]{1,6}|#x[0-9a-fA-F]{1,5});")
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|code|kbd|mark|span)>", re.IGNORECASE)
_BLOCK_TAG = re.compile(r"</?(?:br|p|li|ul|ol|pre|blockquote) ?/?>", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_)|\\(?:text|textbf|mathbf|boxed)(?=\{)")
_PRODUCT = re.compile(r"\*(?<=[0-9]\*)(?=[0-9])")
_UNDERSCORES = re.compile(r"_(?<!\w_)_*|_(?<!__)_*+(?!\w)")
_ITEM_NUMBER = re.compile(r"^[ \t]*([0-9]{1,2})[.)][ \t]+(?=\S)", re.MULTILINE)


def fold(text: str) -> str:
    """`text` without case, accents, typography, markup or runs of whitespace."""
    return " ".join(fold_lines(text).split())


def fold_lines(text: str) -> str:
    """As `fold`, but lines stay lines, since a line ends a clause."""
    text = plain(text).casefold()
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), without_accents(text))
    return _without_item_numbers(text)


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def plain(text: str) -> str:
    """`text` without markup or typography. Case and accents stay."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _THIN_SEPARATOR.sub(",", _RAISED.sub(" ", text))
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = _BLOCK_TAG.sub("\n", _INLINE_TAG.sub("", text))
    if "\\" in text:
        text = _ESCAPE.sub("", text)
    text = _PRODUCT.sub(" × ", text).replace("*", "").replace("`", "").replace("~~", "")
    return _UNDERSCORES.sub("", text)


def _without_item_numbers(text: str) -> str:
    """Replace a numbered list's numbers with dashes, so that item 3 is not the answer 3."""
    if "1." not in text and "1)" not in text:
        return text
    is_list = {"1", "2"} <= set(_ITEM_NUMBER.findall(text))
    return _ITEM_NUMBER.sub("- ", text) if is_list else text
