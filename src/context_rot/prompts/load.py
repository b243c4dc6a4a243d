"""Picks the reader for a prompt, by the config's word, the file's name and its content."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

from context_rot.core.errors import InputError, suggest
from context_rot.core.settings import PromptSource
from context_rot.files.tree import Tree
from context_rot.files.yamlfile import Key, YamlFile
from context_rot.prompts import python
from context_rot.prompts.formats import chat, data, markdown, prompty, text
from context_rot.prompts.prompt import Body, Prompt
from context_rot.prompts.syntax import SYNTAXES, Reader
from context_rot.prompts.template import Source

FORMATS = (*SYNTAXES, "markdown", "prompty", "chat")

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2", ".njk")
_LAYOUTS = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc", ".prompt"), "markdown"),
    **dict.fromkeys((".json", ".yaml", ".yml", ".toml"), "data"),
    **dict.fromkeys((".py", ".js", ".ts", ".mjs"), "code"),
    ".prompty": "prompty",
}
_TAG = re.compile(r"\{\{|\{%")
_ROLE_KEY = re.compile(r"""\brole["']?\s*:|\bmessages["']?\s*:""")


def load_prompt(
    tree: Tree, source: PromptSource, bind: Mapping[str, str] = MappingProxyType({})
) -> Prompt:
    """Read a prompt and all that it includes, through `tree` alone."""
    if source.format is not None and source.format not in FORMATS:
        cause = f"`{source.format}` is not a prompt format"
        raise InputError(source.where, cause, suggest(source.format, FORMATS))
    body = python.read(tree, source, bind) if source.python else _read_file(tree, source, bind)
    unused = tuple(
        f"{source.where}: the prompt has no `{name}` to bind, so `{part}` is sent as messages."
        for part, name in bind.items()
        if name not in body.names
    )
    return Prompt(replace(body, notes=body.notes + unused), bind)


def _read_file(tree: Tree, source: PromptSource, bind: Mapping[str, str]) -> Body:
    path = source.path or ""
    if not tree.exists(path):
        remedy = "Check the path; it is relative to the config."
        raise InputError(source.where, f"there is no prompt file `{path}`", remedy)
    whole = Source(tree.text(path), path)
    if "\0" in whole.text:
        raise InputError(path, "this is not a text file", "Save the prompt as UTF-8 text.")
    stem, suffix = posixpath.splitext(path.lower())
    syntax = source.format if source.format in SYNTAXES else None
    if suffix in _JINJA_SUFFIXES:
        syntax, suffix = syntax or "jinja", posixpath.splitext(stem)[1]
    reader = Reader(tree, bind, syntax)
    layout = _LAYOUTS.get(suffix) if source.format in (None, *SYNTAXES) else source.format
    if source.key or layout in ("data", "chat"):
        return _read_data(reader, whole, source)
    if layout == "prompty":
        return prompty.read(reader, whole)
    if layout == "code" and not source.format:
        remedy = "Name a function that returns the prompt: `prompt: {python: module:function}`."
        raise InputError(source.where, f"`{path}` is code, not a prompt", remedy)
    return markdown.read(reader, whole, expected=layout == "markdown")


def _read_data(reader: Reader, whole: Source, source: PromptSource) -> Body:
    templated = not source.key and reader.syntax in (None, "jinja") and _TAG.search(whole.text)
    as_text = not source.key and source.format in SYNTAXES
    try:
        file = data.parse_data(whole.text, whole.path)
    except InputError:
        if templated and _ROLE_KEY.search(whole.text):
            return chat.read_unparsed(reader, whole)
        if as_text:
            return text.read(reader, whole)
        raise
    keys, value = data.find(file, source.key or "", source.where)
    if chat.holds_messages(value):
        return chat.read(reader, file, whole.text, keys, value)
    if as_text:
        return text.read(reader, whole)
    if not isinstance(value, str):
        raise _no_prompt(file, keys, value)
    inner = data.source_at(file, whole.text, keys, value)
    return text.read(reader, inner, roles=source.format == "prompty")


def _no_prompt(file: YamlFile, keys: tuple[Key, ...], value: object) -> InputError:
    likely = [f"`{'.'.join([*map(str, keys), key])}`" for key in data.longest_texts(value)]
    hint = f" Its longest texts are under {', '.join(likely)}." if likely else ""
    return InputError(
        file.where(*keys),
        "this is neither a text nor a list of messages",
        f"Say where the prompt is, as in `prompt: {{file: {file.path}, key: a.b}}`, or set "
        f"`format: plain` to send the whole file.{hint}",
    )
