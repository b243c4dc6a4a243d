"""Mustache templates, rendered by pystache."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pystache import parser
from pystache.renderengine import RenderEngine

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.formats import logicless
from context_rot.targets.template.prompts.limits import step
from context_rot.targets.template.prompts.template import (
    EACH,
    FLAG,
    Source,
    Template,
    ValuePath,
    undefined,
)
from context_rot.targets.template.prompts.values import TextRecord, as_data

# pystache's pattern takes quadratic time on a long run of blanks.
_BLANKS = re.compile(r"(?<!\s)\s{1000}")
# The specification drops the line of such a tag; pystache does so only if no blank follows it.
_STANDALONE = re.compile(r"^([ \t]*+\{\{[#^/!>][^{}\n]*+\}\})[ \t]+$", re.M)
_LITERAL = "If the braces are meant as they stand, set `format: plain`."
_MISSING = object()


def read(tree: Tree, source: Source) -> Template:
    try:
        files = _Files(tree, source)
        uses = list(files.uses(files.top, (), frozenset()))
    except RecursionError:
        raise logicless.endless(source) from None
    names = frozenset(use.name for use in uses)
    required = {use.name for use in uses if use.printed and not use.section}
    flags = {use.name for use in uses if not use.printed and not use.section} - required
    paths = frozenset(use.path for use in uses)
    notes = logicless.optional_note(source, flags)
    return Template(files.render, names, names - required, notes, paths)


@dataclass(frozen=True)
class _Use:
    key: str
    section: ValuePath
    """The section around it, whose items may hold it."""
    printed: bool

    @property
    def name(self) -> str:
        return self.key.partition(".")[0]

    @property
    def path(self) -> ValuePath:
        # `{{#note}}{{note}}{{/note}}` prints an optional text.
        own = tuple(self.key.split("."))
        same = self.section[-len(own) - 1 : -1] == own
        return (self.section[:-1] if same else self.section + own) + (FLAG,) * (not self.printed)


@dataclass(frozen=True)
class _Text:
    """A node for literal text, so that it counts towards the limits."""

    text: str

    def render(self, engine: "_Engine", _: object) -> str:
        return engine.output.literal(self.text)


def _nodes(parsed: Any) -> list[Any]:
    # pystache has no public way to walk a template, which is why its version is pinned.
    nodes: list[Any] = parsed._parse_tree
    return nodes


def _body(node: Any) -> Any:
    return getattr(node, "parsed", None) or getattr(node, "parsed_section", None)


class _Files:
    """One template and its partials."""

    def __init__(self, tree: Tree, source: Source) -> None:
        self._tree, self._source = tree, source
        self.partials: dict[str, Source] = {}
        self._parsed: dict[str, Any] = {}
        self.top = self.parse(source.text, source)

    def parse(self, text: str, source: Source) -> Any:
        if text not in self._parsed:
            parsed = self._parsed[text] = _parse(text, source)
            self._prepare(parsed)
        return self._parsed[text]

    def _prepare(self, parsed: Any) -> None:
        nodes = _nodes(parsed)
        nodes[:] = [_Text(node) if isinstance(node, str) else node for node in nodes]
        for node in nodes:
            if body := _body(node):
                self._prepare(body)
            elif isinstance(node, parser._PartialNode) and node.key not in self.partials:
                where = self.where(node.key)
                partial = logicless.find_partial(self._tree, node.key, self._source, where)
                if partial is None:
                    raise logicless.no_partial(node.key, where)
                self.partials[node.key] = partial
                self.parse(partial.text, partial)

    def uses(self, parsed: Any, section: ValuePath, seen: frozenset[str]) -> Iterator[_Use]:
        for node in _nodes(parsed):
            if isinstance(node, parser._PartialNode):
                if node.key not in seen:
                    seen |= {node.key}
                    yield from self.uses(self._parsed[self.partials[node.key].text], section, seen)
            elif key := getattr(node, "key", ""):
                body = _body(node)
                if key != ".":
                    yield _Use(key, section, printed=body is None)
                if body:
                    yield from self.uses(body, (*section, *key.split("."), EACH), seen)

    def where(self, key: str) -> Where:
        tag = re.compile(rf"[{{#^&>] *{re.escape(key)} *\}}")
        for source in (self._source, *self.partials.values()):
            if found := tag.search(source.text):
                return source.at(found.start())
        return self._source.where()

    def render(self, values: Mapping[str, Any]) -> list[str]:
        engine = _Engine(self, self._source)
        return engine.output.segments(
            self._source, lambda: self.top.render(engine, _Stack([as_data(values)]))
        )


def _parse(text: str, source: Source) -> Any:
    if blanks := _BLANKS.search(text):
        cause = "there are more than 1,000 blank characters in a row"
        raise InputError(source.at(blanks.start()), cause, "Remove them.")
    unclosed = text.find("{{", text.rfind("}}") + 1)
    if unclosed >= 0 and "{{=" not in text:
        raise InputError(source.at(unclosed), "this Mustache tag is never closed", _LITERAL)
    source = replace(source, text=_STANDALONE.sub(r"\1", text))
    try:
        return parser.parse(source.text, raise_on_mismatch=True)
    except parser.ParsingError as error:
        cause = f"the Mustache section `{error.info.tag_key}` is not opened and closed in order"
        raise InputError(source.at(error.info.position - 1), cause, _LITERAL) from None
    except IndexError:
        raise InputError(source.where(), "a change of delimiters needs two", _LITERAL) from None


class _Stack(list[Any]):
    """The values in scope. pystache's own would read and call the attributes of Python objects."""

    def push(self, value: Any) -> None:
        step()
        self.append(value)

    def find(self, key: str) -> Any:
        if key == ".":
            return self[-1]
        first, *rest = key.split(".")
        scopes = [scope for scope in reversed(self) if isinstance(scope, dict)]
        # A document that is only text has every field, so it must not hide the variables.
        scopes.sort(key=lambda scope: isinstance(scope, TextRecord))
        value = next((scope[first] for scope in scopes if first in scope), _MISSING)
        for part in rest:
            if isinstance(value, list):
                value = {"length": len(value), **{str(n): item for n, item in enumerate(value)}}
            value = value[part] if isinstance(value, dict) and part in value else _MISSING
        return value


class _Engine(RenderEngine):  # type: ignore[misc]
    def __init__(self, files: _Files, source: Source) -> None:
        self.output = logicless.Output()
        self._files, self._source = files, source
        super().__init__(
            literal=self.output.data,
            escape=self.output.data,
            resolve_context=self._condition,
            resolve_partial=lambda name: files.partials[name].text,
        )

    def _condition(self, stack: _Stack, key: str) -> Any:
        step()
        value = stack.find(key)
        return None if value is _MISSING else value

    def fetch_string(self, stack: _Stack, key: str) -> Any:
        value = stack.find(key)
        # One item of a list may well lack a field that the others have.
        if value is _MISSING and not any(isinstance(scope, dict) for scope in stack[1:]):
            raise undefined(key, self._files.where(key))
        return None if value is _MISSING else value

    def render(self, template: str, stack: _Stack) -> Any:
        step()
        return self._files.parse(template, self._source).render(self, stack)
