"""Prompty: front matter, then a Jinja template in which role markers open the turns."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from context_rot.core.errors import InputError
from context_rot.core.untyped_json import as_dict
from context_rot.files.tree import Tree, join
from context_rot.targets.template.prompts.formats import agent, markdown, text
from context_rot.targets.template.prompts.formats.data import parse_data
from context_rot.targets.template.prompts.formats.settings import ignored_settings
from context_rot.targets.template.prompts.prompt import ParsedPrompt
from context_rot.targets.template.prompts.syntax import Compiler
from context_rot.targets.template.prompts.template import Source


def read(compiler: Compiler, source: Source) -> ParsedPrompt:
    header, rest = markdown.split(source)
    settings = markdown.parse(header)
    syntax = compiler.syntax or agent.declared_syntax(settings) or "jinja"
    parsed = text.read(replace(compiler, syntax=syntax), rest, roles=True)
    if "base" in settings:
        raise InputError(
            source.path,
            "it inherits from another Prompty file through `base`, which is not supported",
            "Name the file that holds the template, or use `prompt: {python: module:function}`.",
        )
    return replace(
        parsed,
        notes=parsed.notes + ignored_settings(settings, source.path),
        sample=lambda: {**_defaults(settings), **_sample(compiler.tree, settings, source.path)},
    )


def _defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    inputs = settings.get("inputs")
    if isinstance(inputs, list):
        inputs = {item.get("name"): item for item in inputs if isinstance(item, dict)}
    return {
        name: about[key]
        for name, about in as_dict(inputs).items()
        for key in ("default", "sample", "example")
        if name and isinstance(about, dict) and key in about
    }


def _sample(tree: Tree, settings: Mapping[str, Any], path: str) -> Mapping[str, Any]:
    sample = settings.get("sample")
    if isinstance(sample, str):
        name = sample.removeprefix("${file:").removesuffix("}")
        try:
            file = join(posixpath.dirname(path), name, path)
            sample = parse_data(tree.text(file), file).data
        except InputError:
            # A sample is only a suggestion; the prompt works without it.
            return {}
    return as_dict(sample)
