"""Placeholders that are only names: Python's `{name}` and Semantic Kernel's `{{$name}}`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.errors import InputError
from context_rot.targets.template.prompts.limits import MAX_CHARACTERS
from context_rot.targets.template.prompts.template import (
    LiteralText,
    Source,
    Template,
    undefined,
)

_NAME = r"(?P<name>[^\W\d]\w*)(?P<path>(?:\.\w+|\[\w+\])*)"
_SPEC = r"(?:.?[<>^])?[+]?[0-9]{0,4}[,_]?(?:\.[0-9]{1,2})?[dfs%]?"
_FIELD = rf"\{{{_NAME}(?:!(?P<conversion>[rs]))?(?::(?P<spec>{_SPEC}))?\}}"
_FIELDS = re.compile(_FIELD)
_FIELDS_AND_ESCAPES = re.compile(r"\{\{|\}\}|" + _FIELD)
_EITHER_BRACES = re.compile(
    rf"(?<![${{])(?P<double>\{{(?=\{{))?\{{(?(double) *){_NAME}(?(double) *\}})\}}"
)
# Not a shell variable, a route such as /users/{id}, or an argument in LaTeX.
UNAMBIGUOUS = re.compile(r"(?<![\w$/^{}\\])" + _FIELD)
_KERNEL = re.compile(rf"\{{\{{\s*\$?{_NAME}\s*\}}\}}")
_KERNEL_CALL = re.compile(r"""\{\{\s*([\w.]+)\s+(\w+=)?[$'"]""")
_LITERAL = "If the braces are meant as they stand, set `format: plain`."


@dataclass(frozen=True)
class _Field:
    source: Source
    match: re.Match[str]
    required: bool

    def text(self, values: Mapping[str, Any]) -> str:
        name, parts = self.match["name"], self.match.groupdict()
        if name not in values:
            if self.required:
                raise undefined(name, self.source.at(self.match.start()), _LITERAL)
            return LiteralText(self.match[0])
        try:
            value = values[name]
            for key in re.findall(r"\w+", parts["path"]):
                value = value[int(key) if isinstance(value, list) else key]
            value = {"r": repr, "s": str}[how](value) if (how := parts.get("conversion")) else value
            return format(value, parts["spec"]) if parts.get("spec") else str(value)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                self.source.at(self.match.start()),
                f"`{self.match[0]}` cannot be filled ({type(error).__name__}: {error})",
                f"Check the value of `{name}` under `vars`.",
            ) from None


def format_string(source: Source, prose: str | None, ignored: Collection[str]) -> Template:
    """Compile a format string. Given `prose`, fields outside it are optional."""
    rest = _FIELDS_AND_ESCAPES.sub("", source.text)
    # Doubled braces are escapes only in a text that `str.format` accepts.
    strict = "{" not in rest and "}" not in rest
    matches = list((_FIELDS_AND_ESCAPES if strict else _FIELDS).finditer(source.text))
    sure = matches if prose is None else UNAMBIGUOUS.finditer(prose)
    required = {match["name"] for match in sure if match["name"]}
    return _template(source, matches, required, () if strict else ignored)


def shown_in_code(source: Source, ignored: Collection[str]) -> Template:
    """A text whose only `{name}` or `{{ name }}` are in code: each is filled if it is set."""
    return _template(source, list(_EITHER_BRACES.finditer(source.text)), set(), ignored)


def kernel_template(source: Source, prose: str) -> Template:
    """Compile a Semantic Kernel template. A function without arguments is read as a variable."""
    if call := _KERNEL_CALL.search(prose):
        raise InputError(
            source.at(call.start()),
            f"it calls the function `{call[1]}`, so only your application knows its text",
            "Test the application itself with `app`, or use a variable in its place.",
        )
    required = {match["name"] for match in _KERNEL.finditer(prose)}
    return _template(source, list(_KERNEL.finditer(source.text)), required, ())


def _template(
    source: Source, matches: list[re.Match[str]], required: set[str], ignored: Collection[str]
) -> Template:
    parts: list[LiteralText | _Field] = []
    end = 0
    for match in matches:
        name = match["name"]
        if name in ignored and name not in required:
            continue
        parts.append(LiteralText(source.text[end : match.start()]))
        parts.append(_Field(source, match, name in required) if name else LiteralText(match[0][0]))
        end = match.end()
    parts.append(LiteralText(source.text[end:]))

    def render(values: Mapping[str, Any]) -> list[str]:
        segments, size = [], 0
        for part in parts:
            segments.append(part.text(values) if isinstance(part, _Field) else part)
            size += len(segments[-1])
            if size > MAX_CHARACTERS:
                cause = f"the template makes more than {MAX_CHARACTERS:,} characters"
                raise InputError(source.where(), cause, "Look for text repeated by mistake.")
        return segments

    names = frozenset(part.match["name"] for part in parts if isinstance(part, _Field))
    ambiguous = [match for match in matches if match["name"] and match["name"] not in required]
    return Template(render, names, names - required, code_notes(source, ambiguous))


def code_notes(source: Source, ambiguous: list[re.Match[str]]) -> tuple[str, ...]:
    if not ambiguous:
        return ()
    shown = list(dict.fromkeys(f"`{match[0]}`" for match in ambiguous))
    listed = ", ".join(shown[:5]) + (" and more" if len(shown) > 5 else "")
    where = source.at(ambiguous[0].start())
    return (f"{where}: taken for code, and filled only if set under `vars` or `bind`: {listed}.",)
