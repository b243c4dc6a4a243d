"""Python's `{name}` placeholders, also beside JSON braces that `str.format` would choke on."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.errors import InputError
from context_rot.prompts.template import (
    MAX_CHARACTERS,
    Source,
    Template,
    Written,
    too_long,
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
SURE = re.compile(r"(?<![\w$/^{}\\])" + _FIELD)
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
            return Written(self.match[0])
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
    """Fields in `prose` must be set, or all fields without it. The rest are filled if set."""
    rest = _FIELDS_AND_ESCAPES.sub("", source.text)
    # Doubled braces are escapes only in a text that `str.format` accepts.
    strict = "{" not in rest and "}" not in rest
    matches = list((_FIELDS_AND_ESCAPES if strict else _FIELDS).finditer(source.text))
    sure = matches if prose is None else SURE.finditer(prose)
    required = {match["name"] for match in sure if match["name"]}
    return _template(source, matches, required, () if strict else ignored)


def shown_in_code(source: Source, ignored: Collection[str]) -> Template:
    """A text whose only `{name}` or `{{ name }}` are in code: each is filled if it is set."""
    return _template(source, list(_EITHER_BRACES.finditer(source.text)), set(), ignored)


def _template(
    source: Source, matches: list[re.Match[str]], required: set[str], ignored: Collection[str]
) -> Template:
    parts: list[Written | _Field] = []
    end = 0
    for match in matches:
        name = match["name"]
        if name in ignored and name not in required:
            continue
        parts.append(Written(source.text[end : match.start()]))
        parts.append(_Field(source, match, name in required) if name else Written(match[0][0]))
        end = match.end()
    parts.append(Written(source.text[end:]))

    def render(values: Mapping[str, Any]) -> list[str]:
        pieces, size = [], 0
        for part in parts:
            pieces.append(part.text(values) if isinstance(part, _Field) else part)
            size += len(pieces[-1])
            if size > MAX_CHARACTERS:
                raise too_long(source.where())
        return pieces

    names = frozenset(part.match["name"] for part in parts if isinstance(part, _Field))
    doubtful = [match for match in matches if match["name"] and match["name"] not in required]
    return Template(render, names, names - required, _notes(source, doubtful))


def _notes(source: Source, doubtful: list[re.Match[str]]) -> tuple[str, ...]:
    if not doubtful:
        return ()
    shown = list(dict.fromkeys(f"`{match[0]}`" for match in doubtful))
    listed = ", ".join(shown[:5]) + (" and more" if len(shown) > 5 else "")
    where = source.at(doubtful[0].start())
    return (f"{where}: taken for code, and filled only if set under `vars` or `bind`: {listed}.",)
