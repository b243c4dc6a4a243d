"""Markdown, whose front matter is for tools and not for the model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.errors import InputError
from context_rot.files.yamlfile import parse_yaml
from context_rot.prompts.formats import text
from context_rot.prompts.formats.settings import unapplied
from context_rot.prompts.prompt import Body
from context_rot.prompts.syntax import Reader
from context_rot.prompts.template import Source

# Dotprompt allows a licence header above it.
_FRONT_MATTER = r"(?:{}\s)*+(?<![^\n])---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
_FIRST_KEY = re.compile(r"(?:\s|#.*)*+(?:[a-z_$][\w.-]*:(?:\s|\Z)|\Z)")
_TELLING_KEY = re.compile(r"^(name|title|description|model):\s", re.M | re.I)


def read(reader: Reader, source: Source, *, expected: bool) -> Body:
    """Where front matter is not `expected`, it takes a key such as `model` to be seen as that."""
    header, rest = split(source, expected=expected)
    body = text.read(reader, rest)
    try:
        settings = parse(header)
    except InputError:
        # Agent files often have a description with a bare colon, and their tools accept it.
        settings = {}
    return replace(body, notes=body.notes + unapplied(settings, source.path))


def split(source: Source, *, expected: bool = True) -> tuple[Source, Source]:
    """The front matter, which may be empty, and the rest. Prose between two rules is not one."""
    comments = "#.*|" if source.path.endswith(".prompt") else ""
    found = re.match(_FRONT_MATTER.format(comments), source.text)
    if found and (_TELLING_KEY.search(found[1]) or (expected and _FIRST_KEY.match(found[1]))):
        header = replace(source, text=found[1], line=source.at(found.start(1)).line)
        rest = replace(source, text=source.text[found.end() :], line=source.at(found.end()).line)
        return header, rest
    return replace(source, text=""), source


def parse(header: Source) -> Mapping[str, Any]:
    data = parse_yaml(header.text, header.path, header.line or 1).data if header.text else None
    return data if isinstance(data, dict) else {}
