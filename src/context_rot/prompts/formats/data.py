"""A JSON, YAML or TOML file that holds a prompt, whole or under a key."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from context_rot.core.errors import InputError, Where, suggest
from context_rot.files.yamlfile import Key, YamlFile, parse_yaml
from context_rot.prompts.template import Source

_BLOCK = re.compile(r"(^|\s)[|>][-+0-9]*\s*(#.*)?$")


def parse_data(text: str, path: str) -> YamlFile:
    if path.lower().endswith(".toml"):
        try:
            return YamlFile(path, tomllib.loads(text), {})
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"this is not valid TOML ({error})", "Correct it.") from None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return parse_yaml(text, path)
    # YAML knows the lines, but misreads some valid JSON, such as an emoji written as two escapes.
    lines = {}
    with suppress(InputError):
        lines = parse_yaml(re.sub(r"\\u|\t", " ", text), path).lines
    return YamlFile(path, data, lines)


def find(file: YamlFile, dotted: str, where: Where) -> tuple[tuple[Key, ...], Any]:
    """The keys that `dotted` spells, and their value. A key may itself hold dots."""
    keys: list[Key] = []
    value, rest = file.data, dotted
    while rest:
        children = dict(_children(value))
        fits = [key for key in children if f"{rest}.".startswith(f"{key}.")]
        if not fits:
            wanted = rest.partition(".")[0]
            known = [str(key) for key in children]
            remedy = suggest(wanted, known) if known else "Shorten the key."
            raise InputError(where, f"{file.path} has no `{wanted}` for the key `{dotted}`", remedy)
        keys.append(max(fits, key=lambda key: len(str(key))))
        value, rest = children[keys[-1]], rest[len(str(keys[-1])) + 1 :]
    return tuple(keys), value


def _children(value: Any) -> Iterator[tuple[Key, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from enumerate(value)


def longest_texts(value: Any) -> list[str]:
    """The dotted keys most likely to hold a prompt."""
    found = []
    waiting = [(str(key), item) for key, item in _children(value)]
    while waiting:
        dotted, value = waiting.pop()
        if isinstance(value, str):
            found.append((-len(value), dotted))
        waiting += [(f"{dotted}.{key}", item) for key, item in _children(value)]
    return [dotted for _, dotted in sorted(found)[:3]]


def source_at(file: YamlFile, text: str, keys: tuple[Key, ...], value: str) -> Source:
    """The string `value`, found at `keys` in a file whose whole text is `text`."""
    line = file.where(*keys).line
    if line and _BLOCK.search(text.split("\n", line)[line - 1]):
        return Source(value, file.path, line + 1)
    return Source(value, file.path, line, verbatim=False)
