"""Handlebars templates with Dotprompt's helpers, rendered by Dotprompt's own library."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import dotpromptz_handlebars as hbs

# The public class hides the parsed template, which is why the version is pinned.
from dotpromptz_handlebars._render import compile_template, render_program

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.formats import logicless
from context_rot.targets.template.prompts.formats.handlebars_helpers import HELPERS, Rendering
from context_rot.targets.template.prompts.limits import LimitError
from context_rot.targets.template.prompts.template import (
    EACH,
    FLAG,
    Source,
    Template,
    ValuePath,
    undefined,
)
from context_rot.targets.template.prompts.values import as_data

_BLOCKS = ("if", "unless", "each", "with")
_QUOTED = r""""[^"]*"|'[^']*'"""
_LENGTH = re.compile(rf"{_QUOTED}|(?<![^\s()=])([^\s()=]+)\.length(?![^\s)])")
_WORD = re.compile(rf"{_QUOTED}|(\(\s*)?([^\s()=]+)(=)?")
_CONSTANT = re.compile(r"true|false|null|undefined|-?[0-9.]*[0-9]")
_LITERAL = "If the braces are meant as they stand, write `\\{{` or set `format: plain`."

_Scopes = tuple[ValuePath, ...]


def read(tree: Tree, source: Source, history: str) -> Template:
    """Compile a template. In a Dotprompt, `{{history}}` lays out the variable `history`."""
    try:
        files = _Files(tree, source, history)
    except RecursionError:
        raise logicless.endless(source) from None
    names = frozenset(path[0] for path in files.paths)
    notes = logicless.optional_note(source, names - files.required - {history})
    return Template(files.render, names, names - files.required, notes, frozenset(files.paths))


def _call(name: str, *args: str) -> dict[str, Any]:
    return {"name": name, "args": list(args), "hash": {}, "params": [], "literal": False}


def _with_lengths(token: str) -> str:
    """The library lacks JavaScript's `.length`."""
    return _LENGTH.sub(lambda found: f"(_length {found[1]})" if found[1] else found[0], token)


class _Files:
    """One template and its partials, rewritten so that all output goes through helpers."""

    def __init__(self, tree: Tree, source: Source, history: str) -> None:
        self._tree, self._source, self._history = tree, source, history
        self._texts: list[str] = []
        self._sources = [source]
        self._parsed: dict[str, hbs.Program] = {}
        self._inline: set[str] = set()
        self._visited: set[str] = set()
        self.paths: set[ValuePath] = set()
        self.required: set[str] = set()
        parsed = _parse(source)
        self._scan(parsed, ((),), {}, frozenset())
        self._top = self._rewrite(parsed)
        self._partials = {name: self._rewrite(nodes) for name, nodes in self._parsed.items()}

    def render(self, values: Mapping[str, Any]) -> list[str]:
        for name in sorted(self.required.difference(values)):
            raise undefined(name, self._where(name))
        rendering = Rendering(self._texts, values.get(self._history, ()))

        def run() -> str:
            return render_program(
                self._top,
                as_data(values),
                data=None,
                helpers=rendering.helpers(),
                partials=self._partials,
                escape_html=False,
                strict=False,
            )

        try:
            return rendering.output.segments(self._source, run)
        except (ValueError, TypeError, LookupError, ArithmeticError, LimitError) as error:
            remedy = "Check the helpers' arguments, and the values under `vars`."
            raise InputError(self._where(""), f"the template failed ({error})", remedy) from None

    def _where(self, word: str) -> Where:
        tag = re.compile(rf"\{{\{{[^{{}}]{{0,200}}?(?<!\w){re.escape(word)}(?!\w)")
        for source in self._sources:
            if word and (found := tag.search(source.text)):
                return source.at(found.start())
        return self._source.where()

    def _scan(
        self,
        nodes: hbs.Program,
        scopes: _Scopes,
        aliases: Mapping[str, ValuePath],
        guarded: frozenset[str],
    ) -> None:
        """Note the values that `nodes` use, and load their partials."""
        for node in nodes:
            if isinstance(node, hbs.Mustache):
                self._use(self._tokens(node.call), scopes, aliases, guarded)
            elif isinstance(node, hbs.Block):
                self._scan_block(node, scopes, aliases, guarded)
            elif isinstance(node, hbs.InlinePartial):
                self._inline.add(node.name)
                self._scan(node.body, scopes, aliases, guarded | {"*"})
            elif isinstance(node, hbs.Partial | hbs.PartialBlock):
                given = self._use([node.context_path or "this"], scopes, aliases, guarded)
                self._use(list(node.hash.values()), scopes, aliases, guarded)
                self._scan(getattr(node, "body", []), scopes, aliases, guarded)
                inner = (given[0] if given else ("@",),)
                self._scan(self._partial(node), inner, dict.fromkeys(node.hash, ("@",)), guarded)

    def _scan_block(
        self,
        node: hbs.Block,
        scopes: _Scopes,
        aliases: Mapping[str, ValuePath],
        guarded: frozenset[str],
    ) -> None:
        name, tokens = node.call["name"], self._tokens(node.call)
        is_section = name not in (*_BLOCKS, *HELPERS)
        tests = name in ("if", "unless", "with") or is_section or bool(node.inverse)
        used = self._use(tokens, scopes, aliases, guarded | {"*"} if tests else guarded, tests)
        inside = guarded | {path[0] for path in used if path}
        self._scan(node.inverse, scopes, aliases, guarded | {"*"})
        if name in ("each", "with") or is_section:
            item = (*(used[0] if used else ("@",)), *[EACH] * (name != "with"))
            named = dict(zip(node.call["params"], (item, ("@",)), strict=False))
            self._scan(node.body, (*scopes, item), {**aliases, **named}, inside)
        else:
            self._scan(node.body, scopes, aliases, inside | {"*"} if tests else inside)

    def _tokens(self, call: Mapping[str, Any]) -> list[str]:
        """A tag's arguments, or its name if it is a value."""
        arguments = [*call["args"], *call["hash"].values()]
        if self._is_history(call):
            self.paths.add((self._history,))
            return []
        if not arguments:
            return [call["name"]]
        self._check_helper(call["name"])
        return [] if call["name"] == "media" else arguments

    def _is_history(self, call: Mapping[str, Any]) -> bool:
        has_roles = self._source.path.endswith(".prompt") or "{{role " in self._source.text
        return has_roles and call["name"] == "history"

    def _check_helper(self, name: str) -> None:
        if name not in (*_BLOCKS, *HELPERS):
            raise InputError(
                self._where(name),
                f"the helper `{name}` is not built in, so only your application knows its result",
                "Test the application itself with `app`, or use a variable in its place.",
            )

    def _use(
        self,
        tokens: list[str],
        scopes: _Scopes,
        aliases: Mapping[str, ValuePath],
        guarded: frozenset[str],
        tested: bool = False,
    ) -> list[ValuePath]:
        """Note the values in `tokens`. `guarded` names those that may be unset; `*` is all."""
        paths = [_resolve(word, scopes, aliases) for word in self._words(tokens)]
        for path in paths:
            if path and not path[0].startswith("@"):
                counted = (*path[:-1], EACH) if path[1:] and path[-1] == "length" else None
                self.paths.add(counted or (*path, *[FLAG] * tested))
                if not guarded & {"*", path[0]}:
                    self.required.add(path[0])
        return paths

    def _words(self, tokens: list[str]) -> Iterator[str]:
        for opens, word, is_key in _WORD.findall(" ".join(tokens)):
            if opens:
                self._check_helper(word)
            elif word and not is_key and not _CONSTANT.fullmatch(word):
                yield word

    def _partial(self, node: hbs.Partial | hbs.PartialBlock) -> hbs.Program:
        """The nodes of a partial that has not been scanned yet."""
        name = node.name
        if name in (*self._inline, *self._visited, "@partial-block"):
            return []
        self._visited.add(name)
        source = logicless.find_partial(self._tree, name, self._source, self._where(name))
        if source is None:
            if isinstance(node, hbs.PartialBlock):
                return []
            raise logicless.no_partial(name, self._where(name))
        self._sources.append(source)
        self._parsed[name] = _parse(source)
        return self._parsed[name]

    def _rewrite(self, nodes: hbs.Program) -> hbs.Program:
        # Even an empty body takes a step, or a loop over nothing would escape the limits.
        return [hbs.Mustache(_call("_step")), *map(self._rewritten, nodes)]

    def _rewritten(self, node: hbs.Node) -> hbs.Node:
        if isinstance(node, hbs.Text):
            self._texts.append(node.value)
            return hbs.Mustache(_call("_literal", str(len(self._texts) - 1)))
        if isinstance(node, hbs.Mustache):
            if self._is_history(node.call):
                return hbs.Mustache(_call("_history"))
            call = node.call
            pairs = [f"{key}={value}" for key, value in call["hash"].items()]
            value = " ".join([call["name"], *call["args"], *pairs])
            value = f"({value})" if call["args"] or pairs else value
            return hbs.Mustache(_call("_print", _with_lengths(value)))
        if isinstance(node, hbs.Block):
            call = {**node.call, "args": list(map(_with_lengths, node.call["args"]))}
            if not call["args"] and not call["hash"]:
                # The library's own section would call a helper that has the value's name.
                call = {**call, "name": f"./{call['name']}"} if call["name"] in HELPERS else call
            return hbs.Block(call, self._rewrite(node.body), self._rewrite(node.inverse))
        if isinstance(node, hbs.InlinePartial | hbs.PartialBlock):
            return replace(node, body=self._rewrite(node.body))
        return node


def _resolve(word: str, scopes: _Scopes, aliases: Mapping[str, ValuePath]) -> ValuePath:
    """The path from the top to the value `word`. It starts with `@` if that is no variable."""
    ups = word.count("../")
    parts = [part.strip("[]") for part in re.split(r"[./]", word) if part not in ("", "this")]
    if parts[:1] == ["@root"]:
        return tuple(parts[1:])
    if word.startswith("@") or ups >= len(scopes):
        return ("@",)
    if parts and not ups and parts[0] in aliases:
        return (*aliases[parts[0]], *parts[1:])
    return (*scopes[-1 - ups], *parts)


def _parse(source: Source) -> hbs.Program:
    try:
        return compile_template(source.text.replace("{{^}}", "{{else}}"))
    except hbs.TemplateRecursionError:
        raise logicless.endless(source) from None
    except (ValueError, IndexError) as error:
        cause = f"this is not valid Handlebars ({error})"
        raise InputError(_first_fault(source, str(error)), cause, _LITERAL) from None


def _first_fault(source: Source, message: str) -> Where:
    """The library's errors have no position, but most end or begin with the word at fault."""
    word = message.removeprefix("unexpected closing tag ").removesuffix(" is not valid")
    found = re.search(rf"\{{\{{[^{{}}]{{0,200}}?{re.escape(word)}", source.text)
    return source.at(found.start()) if found else source.where()
