"""Loads a prompt, choosing its format from the config, the file's name and its content."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from types import MappingProxyType

from context_rot.config.setup import PromptSource
from context_rot.core.errors import InputError, suggest
from context_rot.core.untyped_json import as_dict
from context_rot.files.tree import RecordingTree, Tree
from context_rot.files.yamlfile import Keys, YamlFile
from context_rot.targets.template.prompts import python
from context_rot.targets.template.prompts.code import CODE_SUFFIXES
from context_rot.targets.template.prompts.formats import agent, chat, data, markdown, prompty, text
from context_rot.targets.template.prompts.prompt import ParsedPrompt, Prompt
from context_rot.targets.template.prompts.syntax import SYNTAXES, Compiler
from context_rot.targets.template.prompts.template import Source

FORMATS = (*SYNTAXES, "markdown", "dotprompt", "prompty", "chat")

_SYNTAX_SUFFIXES = {
    **dict.fromkeys((".j2", ".jinja", ".jinja2", ".njk"), "jinja"),
    **dict.fromkeys((".hbs", ".handlebars"), "handlebars"),
    ".mustache": "mustache",
}
_LAYOUTS = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdc", ".prompt"), "markdown"),
    **dict.fromkeys((".json", ".yaml", ".yml", ".toml"), "data"),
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
    files = RecordingTree(tree)
    parsed = python.read(tree, source, bind) if source.python else _read_file(files, source, bind)
    unused = tuple(
        f"{source.where}: the prompt has no `{name}` to bind, so `{part}` is sent as messages."
        for part, name in bind.items()
        if name not in parsed.names
    )
    return Prompt(replace(parsed, notes=parsed.notes + unused), bind, files.sources)


def _read_file(tree: Tree, source: PromptSource, bind: Mapping[str, str]) -> ParsedPrompt:
    path = source.path or ""
    if not tree.exists(path):
        remedy = "Check the path; it is relative to the config."
        raise InputError(source.where, f"there is no prompt file `{path}`", remedy)
    whole = Source(tree.text(path), path)
    if "\0" in whole.text:
        raise InputError(path, "this is not a text file", "Save the prompt as UTF-8 text.")
    stem, suffix = posixpath.splitext(path.lower())
    syntax = source.format if source.format in SYNTAXES else None
    if suffix in _SYNTAX_SUFFIXES:
        syntax, suffix = syntax or _SYNTAX_SUFFIXES[suffix], posixpath.splitext(stem)[1]
    compiler = Compiler(tree, bind, "handlebars" if source.format == "dotprompt" else syntax)
    if suffix in CODE_SUFFIXES and (source.key or not source.format):
        from context_rot.targets.template.prompts.code import reader

        return reader.read(compiler, whole, source)
    layout = _LAYOUTS.get(suffix) if source.format in (None, *SYNTAXES) else source.format
    if source.key or layout in ("data", "chat"):
        return _read_data(compiler, whole, source)
    if layout == "prompty":
        return prompty.read(compiler, whole)
    return markdown.read(compiler, whole, expected=layout in ("markdown", "dotprompt"))


def _read_data(compiler: Compiler, whole: Source, source: PromptSource) -> ParsedPrompt:
    templated = not source.key and compiler.syntax in (None, "jinja") and _TAG.search(whole.text)
    as_text = not source.key and source.format in SYNTAXES
    try:
        file = data.parse_data(whole.text, whole.path)
    except InputError:
        if templated and _ROLE_KEY.search(whole.text):
            return chat.read_unparsed(compiler, whole)
        if as_text:
            return text.read(compiler, whole)
        raise
    keys, value = data.find(file, source.key or "", source.where)
    if chat.holds_messages(value):
        parsed = chat.read(compiler, file, whole.text, keys, value)
    elif as_text:
        return text.read(compiler, whole)
    else:
        keys, parsed = _read_text_at(compiler, file, whole, keys, source.format == "prompty")
    return replace(parsed, spans=(data.span_of(file, whole.text, keys),))


def _read_text_at(
    compiler: Compiler, file: YamlFile, whole: Source, keys: Keys, roles: bool
) -> tuple[Keys, ParsedPrompt]:
    """Read the text at `keys`, or the prompt of the one agent there. Also gives its own keys."""
    value = reduce(getitem, keys, file.data)
    around = reduce(getitem, keys[:-1], file.data)
    if not isinstance(value, str):
        agents = list(agent.agents_in(value, keys))
        around = reduce(getitem, agents[0], file.data) if len(agents) == 1 else None
        if not (found := agent.prompt_of(around)):
            raise _no_prompt(file, keys, value, agents)
        keys, value = agents[0] + found[0], found[1]
    around = as_dict(around)
    compiler = replace(compiler, syntax=compiler.syntax or agent.declared_syntax(around))
    parsed = text.read(compiler, data.source_at(file, whole.text, keys, value), roles=roles)
    return keys, parsed.with_defaults(agent.defaults(around))


def _no_prompt(file: YamlFile, keys: Keys, value: object, agents: list[Keys]) -> InputError:
    if agents:
        names = [".".join(map(str, at)) for at in agents[:8]]
        remedy = (
            f"Name one, as in `prompt: {{file: {file.path}, key: {names[0]}}}`. Their keys are"
            f" {', '.join(f'`{name}`' for name in names)}."
        )
        return InputError(file.where(*keys), f"this defines {len(agents)} agents", remedy)
    likely = [f"`{'.'.join([*map(str, keys), key])}`" for key in data.longest_texts(value)]
    hint = f" Its longest texts are under {', '.join(likely)}." if likely else ""
    return InputError(
        file.where(*keys),
        "this is neither a text nor a list of messages",
        f"Say where the prompt is, as in `prompt: {{file: {file.path}, key: a.b}}`, or set "
        f"`format: plain` to send the whole file.{hint}",
    )
