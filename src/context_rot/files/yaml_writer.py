"""Writes YAML for people to read and edit.

ruamel.yaml's own emitter is too slow for a large log, and its C emitter turns any text with an
emoji, a tab or a trailing space into one line of escapes, which is most of what real logs hold.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_LONGEST_SIMPLE_KEY = 1_000  # YAML's limit is 1,024
# What YAML forbids, would take for a line break, or may drop.
_UNPRINTABLE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_NEEDS_ESCAPES = re.compile(f"[{_UNPRINTABLE}]")
_ESCAPED = re.compile(f'[{_UNPRINTABLE}\t\n"\\\\]')
_SHORT_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", '"': r"\"", "\\": r"\\"}
_NOT_TEXT = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})


class Commented(NamedTuple):
    """A value with a comment at the end of its first line."""

    value: Any
    comment: str


def dump(data: Mapping[str, Any], indent: int = 0) -> str:
    """The YAML text of `data`, in whole lines."""
    return "".join(_entries(data, " " * indent))


def _entries(data: Mapping[str, Any], pad: str) -> Iterator[str]:
    for key, value in data.items():
        name = key if _is_plain(key) else _quoted(key)
        lead = f"{name}:" if len(name) < _LONGEST_SIMPLE_KEY else f"? {name}\n{pad}:"
        yield f"{pad}{lead}{_after(value, pad + '  ')}"


def _items(items: list[Any], pad: str) -> Iterator[str]:
    inner = pad + "  "
    for item in items:
        if isinstance(item, Mapping) and item:
            yield f"{pad}- {''.join(_entries(item, inner))[len(inner) :]}"
        else:
            yield f"{pad}-{_after(item, inner)}"


def _after(value: Any, pad: str) -> str:
    """What follows a key's colon or an item's dash. Further lines are indented by `pad`."""
    if isinstance(value, str):
        return f" {_text(value, pad)}\n"
    if isinstance(value, Commented):
        first, _, rest = _after(value.value, pad).partition("\n")
        # Inside quotes that run over several lines, a comment would be part of the text.
        return f"{first}\n{rest}" if first.endswith("\\") else f"{first}  # {value.comment}\n{rest}"
    if isinstance(value, Mapping):
        return "\n" + "".join(_entries(value, pad)) if value else " {}\n"
    if isinstance(value, list | tuple):
        if all(type(item) is int for item in value):
            return f" {list(value)}\n"
        return "\n" + "".join(_items(list(value), pad))
    if value is None or isinstance(value, bool):
        return f" {'null' if value is None else str(value).lower()}\n"
    return f" {value}\n" if isinstance(value, int | float) else _after(str(value), pad)


def _text(text: str, pad: str) -> str:
    if _NEEDS_ESCAPES.search(text) or not text.strip():
        return _quoted_lines(text, pad)
    if "\n" in text:
        return _block(text, pad)
    if _is_plain(text):
        return text
    if '"' not in text and "\\" not in text:
        return _quoted(text)
    return _block(text, pad) if "'" in text else f"'{text}'"


def _is_plain(text: str) -> bool:
    return (
        text[:1].isalpha()
        and text.isprintable()
        and not text.endswith((" ", ":"))
        and ": " not in text
        and " #" not in text
        and (len(text) > 5 or text.lower() not in _NOT_TEXT)
    )


def _block(text: str, pad: str) -> str:
    body = text.removesuffix("\n")
    indentation = "2" if text[0] in " \t\n" else ""
    ending = "-" if body == text else "+" if body.endswith("\n") else ""
    lines = (line and pad + line for line in body.split("\n"))
    return "\n".join([f"|{indentation}{ending}", *lines])


def _quoted_lines(text: str, pad: str) -> str:
    """A double-quoted scalar that keeps one line of the file for each line of the text."""
    first, *others = [_escaped(line) for line in re.findall(r"[^\n]*\n|[^\n]+", text)] or [""]
    # A line that continues another loses its leading spaces, unless the first is escaped.
    kept = (f"\\{line}" if line.startswith(" ") else line for line in others)
    return '"' + f"\\\n{pad}".join([first, *kept]) + '"'


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return _ESCAPED.sub(lambda m: _SHORT_ESCAPES.get(m[0]) or f"\\u{ord(m[0]):04x}", text)
