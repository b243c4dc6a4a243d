"""Markdown prompts and Dotprompt files. The front matter is not sent to the model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.errors import InputError
from context_rot.core.untyped_json import as_dict, dig
from context_rot.files.yamlfile import parse_yaml
from context_rot.targets.template.prompts.formats import imports, text
from context_rot.targets.template.prompts.formats.settings import ignored_settings
from context_rot.targets.template.prompts.prompt import ParsedPrompt
from context_rot.targets.template.prompts.syntax import Compiler
from context_rot.targets.template.prompts.template import Source

# Dotprompt allows a licence header above it.
_FRONT_MATTER = r"(?:{}\s)*+(?<![^\n])---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
_FIRST_KEY = re.compile(r"(?:\s|#.*)*+(?:[a-z_$][\w.-]*:(?:\s|\Z)|\Z)")
_METADATA_KEY = re.compile(r"^(name|title|description|model):\s", re.M | re.I)


def read(compiler: Compiler, source: Source, *, expected: bool) -> ParsedPrompt:
    """Read Markdown. Unless front matter is `expected`, it needs a key such as `model`."""
    header, rest = split(source, expected=expected)
    if expected and compiler.syntax != "plain" and "@" in rest.text:
        rest, inserts = imports.follow(compiler.tree, rest)
        compiler = replace(compiler, inserts=inserts)
    parsed = text.read(replace(compiler, literal=imports.is_agent_file(source.path)), rest)
    try:
        settings = parse(header)
    except InputError:
        # Agent files often have a description with a bare colon, and their tools accept it.
        settings = {}
    parsed = replace(parsed, notes=parsed.notes + ignored_settings(settings, source.path))
    return parsed.with_defaults(_input_defaults(settings.get("input")))


def _input_defaults(declared: Any) -> dict[str, Any]:
    """Dotprompt's defaults, and an empty text for each field that its schema marks with `?`."""
    schema, default = (as_dict(dig(declared, key)) for key in ("schema", "default"))
    return {**{key.partition("?")[0]: "" for key in schema if "?" in key}, **default}


def split(source: Source, *, expected: bool = True) -> tuple[Source, Source]:
    """The front matter, which may be empty, and the rest. Prose between two rules is not one."""
    comments = "#.*|" if source.path.endswith(".prompt") else ""
    found = re.match(_FRONT_MATTER.format(comments), source.text)
    if found and (_METADATA_KEY.search(found[1]) or (expected and _FIRST_KEY.match(found[1]))):
        header = replace(source, text=found[1], line=source.at(found.start(1)).line)
        rest = replace(source, text=source.text[found.end() :], line=source.at(found.end()).line)
        return header, rest
    return replace(source, text=""), source


def parse(header: Source) -> Mapping[str, Any]:
    data = parse_yaml(header.text, header.path, header.line or 1).data if header.text else None
    return as_dict(data)
