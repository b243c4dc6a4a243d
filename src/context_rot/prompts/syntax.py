"""Tells which placeholders a text uses, and refuses by name the dialects that cannot be rendered.

Only prose decides: code that a prompt shows to the model is full of other people's braces.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from context_rot.core.errors import InputError
from context_rot.files.tree import Tree
from context_rot.prompts.formats import fields
from context_rot.prompts.prompt import PARTS
from context_rot.prompts.template import Source, Template, Written

SYNTAXES = ("plain", "jinja", "python-format")

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})\s*(\S*)")
_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`).{1,500}?(?<!`)\1(?!`)")
_TAGS_ALONE = re.compile(r"\s*(\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{[\w.]+\})\s*")
_PROSE_FENCES = ("", "text", "txt", "plaintext", "markdown", "md")
_RAW = re.compile(r"\{%-?\s*raw\s*-?%\}")

_STATEMENT = re.compile(
    r"\{%[-+]?\s*(if|for|set|include|extends|import|from|macro|block|raw|with|filter|end\w+)\b"
    r"|\{#[-\s][^{}]{0,2000}[-\s]#\}"
)
# Not `{{"key": 1}}`, which is JSON escaped for `str.format`, nor a GitHub Actions expression.
_EXPRESSION = re.compile(
    r"""\{\{-?\s*+(?!["'][^"'\n]{0,200}["']\s*:|\w+\s*:)"""
    r"(?!(?<=\$\{\{ )(secrets|github|env|matrix|steps|needs|inputs|vars|runner)\.)"
    r"""[\w"'(\[]"""
)
_DIALECTS = {
    "Handlebars (Dotprompt)": r"\{\{~?\s*(#(if|each|unless|with|role|ifEquals)\s|"
    r"""(role|media|section|json) ["\w]|else\s*~?\}\}|this\b|@\w|!--)""",
    "Mustache or Handlebars": r"\{\{(\s*[#^/>&]\s*[\w.]|!|\{\s*[\w.]+\s*\}\}\})",
    "Go template": r"\{\{-?\s*(\.\w*[\s.|}]|/\*|(range|if|with|define|template) [^{}]{0,80}[.$\"])",
    "Semantic Kernel": r"\{\{\s*\$\w|<message\s+role=",
    "Liquid": r"\{%-?\s*(assign|unless|capture|case|render|elsif|comment|chat)\b"
    r"|\{\{[^{}|\"']{1,80}\|\s*\w+:\s",
}
# These are also ordinary text, so they count only where no known placeholder is in sight.
_FAINT_DIALECTS = {
    "ERB or EJS": r"<%[=-]\s*[@\w]",
    "Python `%` formatting": r"%\(\w+\)[sdr]",
    "`${name}` (string.Template, JavaScript)": r"\$\{[a-z][\w.]*\}",
    "VS Code prompt variable": r"\$\{input:\w",
    "positional `str.format`": r"(?<!\S)\{0\}",
}


@dataclass(frozen=True)
class Reader:
    """Compiles the texts of one prompt."""

    tree: Tree
    bind: Mapping[str, str]
    syntax: str | None = None
    """One of `SYNTAXES`, where the config or the file's name settles it."""

    def compile(self, source: Source, *, in_yaml: bool = False) -> Template:
        syntax = self.syntax or detect(source)
        if syntax == "jinja":
            return self._jinja(source, in_yaml)
        if syntax == "python-format":
            sure = None if self.syntax else prose(source.text)
            return fields.format_string(source, sure, self._ignored)
        if self.syntax:
            return Template(lambda _: [Written(source.text)])
        return fields.shown_in_code(source, self._ignored)

    @property
    def _ignored(self) -> set[str]:
        """Names that always have a value, so that having one is no sign of a placeholder."""
        return set(PARTS) - set(self.bind.values())

    def _jinja(self, source: Source, in_yaml: bool) -> Template:
        from context_rot.prompts.formats import jinja

        try:
            template = jinja.read(self.tree, source, in_yaml=in_yaml)
        except InputError:
            _refuse(source, prose(source.text), _DIALECTS)
            raise
        stray = None if self.syntax else fields.SURE.search(prose(source.text))
        if stray is None:
            return template
        note = f"{source.at(stray.start())}: read as Jinja, so `{stray[0]}` is sent as written."
        return replace(template, notes=(note,))


def detect(source: Source) -> str:
    """One of `SYNTAXES`."""
    if "{" not in source.text and "%" not in source.text:
        return "plain"
    text = prose(source.text)
    if _RAW.search(text):
        return "jinja"
    _refuse(source, text, _DIALECTS)
    if _STATEMENT.search(text) or _EXPRESSION.search(text):
        return "jinja"
    if fields.SURE.search(text):
        return "python-format"
    _refuse(source, text, _FAINT_DIALECTS)
    return "plain"


def _refuse(source: Source, text: str, dialects: Mapping[str, str]) -> None:
    for name, pattern in dialects.items():
        if found := re.search(pattern, text):
            shown = source.text[found.start() : found.start() + 30].partition("\n")[0]
            raise InputError(
                source.at(found.start()),
                f"`{shown}` is {name} syntax, which context-rot cannot render",
                "Render it with your own code (`prompt: {python: module:function}`), port it to "
                "Jinja, or set `format: plain` if the text is meant as it stands.",
            ) from None


def prose(text: str) -> str:
    """`text` with its code blanked out, every other character staying where it was.

    A placeholder on a line of its own, in a fence that names no language, is being quoted rather
    than shown, and so is one that is all its fence holds. Those stay.
    """
    lines = text.split("\n")
    kept = []
    fence, language, opened = "", "", 0
    for index, line in enumerate(lines):
        mark = _FENCE.match(line)
        if not fence and not mark:
            kept.append(_SPAN.sub(lambda span: " " * len(span[0]), line))
            continue
        if mark and not fence:
            fence, language, opened = mark[1], mark[2].lower(), index
        elif mark and mark[1].startswith(fence) and not mark[2]:
            fence = ""
        following = lines[index + 1] if index + 1 < len(lines) else ""
        alone = index == opened + 1 and following.strip() == fence
        quoted = (alone or language in _PROSE_FENCES) and _TAGS_ALONE.fullmatch(line)
        kept.append(line if quoted else " " * len(line))
    return "\n".join(kept)
