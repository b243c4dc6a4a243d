"""A JSON, YAML or TOML file that holds a prompt, whole or under a key."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from context_rot.core.errors import InputError, Where, suggest
from context_rot.core.untyped_json import children
from context_rot.files.yamlfile import Key, Keys, YamlFile, parse_yaml
from context_rot.targets.template.prompts.origin import Span
from context_rot.targets.template.prompts.template import Source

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


def find(file: YamlFile, dotted: str, where: Where) -> tuple[Keys, Any]:
    """The path of keys that `dotted` names, and their value. A key may itself hold dots."""
    keys: list[Key] = []
    value, rest = file.data, dotted
    while rest:
        inner = dict(children(value))
        fits = [key for key in inner if f"{rest}.".startswith(f"{key}.")]
        if not fits:
            wanted = rest.partition(".")[0]
            known = [str(key) for key in inner]
            remedy = suggest(wanted, known) if known else "Shorten the key."
            raise InputError(where, f"{file.path} has no `{wanted}` for the key `{dotted}`", remedy)
        keys.append(max(fits, key=lambda key: len(str(key))))
        value, rest = inner[keys[-1]], rest[len(str(keys[-1])) + 1 :]
    return tuple(keys), value


def longest_texts(value: Any) -> list[str]:
    """The dotted keys most likely to hold a prompt."""
    found = []
    waiting = [(str(key), item) for key, item in children(value)]
    while waiting:
        dotted, value = waiting.pop()
        if isinstance(value, str):
            found.append((-len(value), dotted))
        waiting += [(f"{dotted}.{key}", item) for key, item in children(value)]
    return [dotted for _, dotted in sorted(found)[:3]]


def span_of(file: YamlFile, text: str, keys: Keys) -> Span:
    """The lines of the value at `keys`."""
    first = file.where(*keys).line or 1
    after = (n for at, n in file.lines.items() if n > first and at[: len(keys)] != keys)
    return Span(file.path, first, min(after, default=text.count("\n") + 2) - 1)


def source_at(file: YamlFile, text: str, keys: Keys, value: str) -> Source:
    """The string `value`, found at `keys` in a file whose whole text is `text`."""
    line = file.where(*keys).line
    if (
        line
        and file.path.lower().endswith((".yml", ".yaml"))
        and _BLOCK.search(text.split("\n", line)[line - 1])
    ):
        return Source(value, file.path, line + 1)
    return Source(value, file.path, line, verbatim=False)
