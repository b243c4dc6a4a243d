"""Detects a text's template syntax, and refuses the dialects that cannot be rendered.

Only prose decides: code that a prompt shows to the model is full of other people's braces.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from context_rot.core.errors import InputError
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.code import JAVASCRIPT_SUFFIXES
from context_rot.targets.template.prompts.formats import fields
from context_rot.targets.template.prompts.prompt import PARTS, bound_names
from context_rot.targets.template.prompts.template import Inserts, LiteralText, Source, Template

SYNTAXES = ("plain", "jinja", "python-format", "handlebars", "mustache", "semantic-kernel")

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})\s*(\S*)")
_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`).{1,500}?(?<!`)\1(?!`)")
_TAGS_ALONE = re.compile(r"\s*(\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{[\w.]+\})\s*")
_PROSE_FENCES = ("", "text", "txt", "plaintext", "markdown", "md")
# Opens an object, as in JSX or in escaped JSON. No template language reads it as a tag.
_OBJECT = re.compile(r"""\{\{(?=\s*+(?:["'][^"'\n]{0,200}["']|\w+)\s*:)""")
_HIDDEN_BRACES = "\ufdd4"
_RAW = re.compile(r"\{%-?\s*raw\s*-?%\}")

_STATEMENT = re.compile(
    r"\{%[-+]?\s*(if|for|set|include|extends|import|from|macro|block|raw|with|filter|end\w+)\b"
    r"|\{#[-\s][^{}]{0,2000}[-\s]#\}"
)
# Not a GitHub Actions expression.
_EXPRESSION = re.compile(
    r"\{\{-?\s*+"
    r"(?!(?<=\$\{\{ )(secrets|github|env|matrix|steps|needs|inputs|vars|runner)\.)"
    r"""[\w"'(\[]"""
)
_SIGNS = {
    "handlebars": r"\{\{~?\s*(#(if|each|unless|with|role|message|ifEquals|unlessEquals)\s|"
    r"""(role|media|section|json) ["'\w]|else\s*~?\}\}|this\b|@\w|!--"""
    r"|#[>*]|> *[^\s}]+ +[^\s}])",
    "mustache": r"\{\{(\s*[#^/>&]\s*[\w.]|!|=\S+ \S+=\}\}|\{\s*[\w.]+\s*\}\}\})",
    "semantic-kernel": r"\{\{\s*\$\w+\s*\}\}",
}
_DOTPROMPT = re.compile(r"\{\{history\}\}|\{\{~|\{\{\w+ [\w.]+\}\}")
_DIALECTS = {
    "Go template": r"\{\{-?\s*(\.\w+[\s.|}]|\$\w+ :?=|/\*"
    r"|(range|if|with|define|template) [^{}]{0,80}[.$\"])",
    "Liquid": r"\{%-?\s*(assign|unless|capture|case|render|elsif|comment|chat)\b"
    r"|\{\{[^{}|\"']{1,80}\|\s*\w+:\s",
}
# These are also ordinary text, so they count only where no known placeholder is in sight.
_AMBIGUOUS_DIALECTS = {
    "ERB or EJS": r"<%[=-]\s*[@\w]",
    "Python `%` formatting": r"%\(\w+\)[sdr]",
    "`${name}` (string.Template, JavaScript)": r"\$\{[a-z][\w.]*\}",
    "VS Code prompt variable": r"\$\{input:\w",
    "positional `str.format`": r"(?<!\S)\{0\}",
}


@dataclass(frozen=True)
class Compiler:
    """Compiles the texts of one prompt."""

    tree: Tree
    bind: Mapping[str, str]
    syntax: str | None = None
    """One of `SYNTAXES`, where the config or the file's name settles it."""
    inserts: Inserts | None = None
    literal: bool = False
    """Whether the text is sent as written as a rule, so that no placeholder need be set."""

    def compile(self, source: Source, *, in_yaml: bool = False) -> Template:
        template = self._compile(source, in_yaml)
        return self.inserts.into(template) if self.inserts else template

    def _compile(self, source: Source, in_yaml: bool) -> Template:
        if self.syntax == "plain":
            return Template(lambda _: [LiteralText(source.text)])
        if self.literal and not self.syntax and not _STATEMENT.search(prose(source.text)):
            return fields.shown_in_code(source, self._ignored)
        syntax = self.syntax or detect(source)
        sure = None if self.syntax else prose(source.text)
        if syntax == "jinja":
            return self._jinja(source, sure, in_yaml)
        if syntax == "python-format":
            return fields.format_string(source, sure, self._ignored)
        if syntax == "semantic-kernel":
            return fields.kernel_template(source, sure or source.text)
        if syntax in ("mustache", "handlebars"):
            return self._logicless(source, syntax)
        return fields.shown_in_code(source, self._ignored)

    def _logicless(self, source: Source, syntax: str) -> Template:
        from context_rot.targets.template.prompts.formats import handlebars, mustache

        source = replace(source, text=_OBJECT.sub(_HIDDEN_BRACES, source.text))
        if syntax == "mustache":
            template = mustache.read(self.tree, source)
        else:
            template = handlebars.read(self.tree, source, bound_names(self.bind)["history"])

        def render(values: Mapping[str, Any]) -> list[str]:
            return [
                LiteralText(s.replace(_HIDDEN_BRACES, "{{")) if isinstance(s, LiteralText) else s
                for s in template.render(values)
            ]

        return replace(template, render=render)

    @property
    def _ignored(self) -> set[str]:
        """Names that always have a value, so that having one is no sign of a placeholder."""
        return set(PARTS) - set(self.bind.values())

    def _jinja(self, source: Source, sure: str | None, in_yaml: bool) -> Template:
        from context_rot.targets.template.prompts.formats import jinja

        try:
            if sure is None:
                return jinja.read(self.tree, source, in_yaml=in_yaml)
            template = jinja.read_beside_code(self.tree, source, sure)
        except InputError as error:
            text = prose(source.text)
            _refuse(source, text, _DIALECTS)
            if other := _other_syntax(text):
                remedy = f"It looks like {other.title()}; if so, set `format: {other}`."
                raise InputError(error.where, error.cause, remedy) from None
            raise
        stray = fields.UNAMBIGUOUS.search(sure)
        if stray is None:
            return template
        note = f"{source.at(stray.start())}: read as Jinja, so `{stray[0]}` is sent as written."
        return replace(template, notes=(note, *template.notes))


def detect(source: Source) -> str:
    """One of `SYNTAXES`."""
    if "{" not in source.text and "%" not in source.text:
        return "plain"
    text = prose(source.text)
    if _RAW.search(text):
        return "jinja"
    other = _other_syntax(text)
    if other not in ("handlebars", "mustache"):
        _refuse(source, text, _DIALECTS)
    is_dotprompt = source.path.endswith(".prompt")
    if other:
        return "handlebars" if is_dotprompt else other
    if is_dotprompt and _DOTPROMPT.search(text) and not _STATEMENT.search(text):
        return "handlebars"
    # In Python source, `{{word}}` beside `{word}` is how `str.format` writes a brace.
    escapes = source.path.endswith(".py") and fields.UNAMBIGUOUS.search(text)
    if _STATEMENT.search(text) or (_EXPRESSION.search(text) and not escapes):
        return "jinja"
    if fields.UNAMBIGUOUS.search(text):
        return "python-format"
    # JavaScript has filled its own `${name}` already, so any that is left was escaped.
    if not source.path.endswith(JAVASCRIPT_SUFFIXES):
        _refuse(source, text, _AMBIGUOUS_DIALECTS)
    return "plain"


def _other_syntax(text: str) -> str | None:
    return next((syntax for syntax, sign in _SIGNS.items() if re.search(sign, text)), None)


def _refuse(source: Source, text: str, dialects: Mapping[str, str]) -> None:
    for name, pattern in dialects.items():
        if found := re.search(pattern, text):
            shown = source.text[found.start() : found.start() + 30].partition("\n")[0]
            raise InputError(
                source.at(found.start()),
                f"`{shown}` is {name} syntax, which context-rot cannot render",
                "Test the application itself with `app`, render it with your own code (`prompt: "
                "{python: module:function}`), or set `format: plain` if it is meant as it stands.",
            ) from None


def prose(text: str, *, keep_spans: bool = False) -> str:
    """`text` with its code blanked out, every other character staying where it was.

    A placeholder on a line of its own, in a fence that names no language, is being quoted rather
    than shown, and so is one that is all its fence holds. Those stay, as does inline code with
    `keep_spans`.
    """
    lines = text.split("\n")
    kept = []
    fence, language, opened = "", "", 0
    for index, line in enumerate(lines):
        mark = _FENCE.match(line)
        if not fence and not mark:
            kept.append(line if keep_spans else _SPAN.sub(lambda span: " " * len(span[0]), line))
            continue
        if mark and not fence:
            fence, language, opened = mark[1], mark[2].lower(), index
        elif mark and mark[1].startswith(fence) and not mark[2]:
            fence = ""
        following = lines[index + 1] if index + 1 < len(lines) else ""
        alone = index == opened + 1 and following.strip() == fence
        quoted = (alone or language in _PROSE_FENCES) and _TAGS_ALONE.fullmatch(line)
        kept.append(line if quoted else " " * len(line))
    return _OBJECT.sub("  ", "\n".join(kept))
