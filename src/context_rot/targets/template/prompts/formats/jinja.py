"""Jinja templates, with their includes read through the repository's tree."""

import copy
import posixpath
import re
import traceback
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import jinja2
from jinja2 import meta, nodes

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.formats.fields import code_notes
from context_rot.targets.template.prompts.formats.sandbox import Sandbox, UnsetError, run
from context_rot.targets.template.prompts.limits import LimitError, step
from context_rot.targets.template.prompts.template import Source, Template, find_include, undefined
from context_rot.targets.template.prompts.values import PrintableList

_TOP = "<prompt>"
_REFERENCES = (nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
_GUARDS = ("defined", "undefined", "default", "d")
_OPENING = re.compile(r"\{\{(?!-)(?:(?!\{\{).){0,300}?\}\}|\{[{%#]", re.S)
_LITERAL = "If the braces are meant as they stand, put them in `{% raw %}` or set `format: plain`."
_INCLUDE = "Name it from the folder of the file that includes it, or of the prompt."


def read(tree: Tree, source: Source, *, in_yaml: bool = False) -> Template:
    files = _Files(tree, source, in_yaml)
    names, optional = files.variables(_TOP, set())
    return Template(files.render, frozenset(names), frozenset(optional))


def read_beside_code(tree: Tree, source: Source, prose: str) -> Template:
    """Read a text in which only `prose` is sure to be Jinja. The rest is code, shown to the model.

    An expression in code is rendered if its variables are set. Any other tag in code is literal
    if the text is not valid Jinja with it.
    """
    tags = [t for t in _OPENING.finditer(source.text) if prose[t.start()] != "{"]
    names = {tag.start(): _plain_names(tag[0]) for tag in tags}
    if not tags or re.search(r"\{%[-+]?\s*raw", source.text):
        return read(tree, source)

    def protected(literal: tuple[str, ...]) -> Source:
        def protect(tag: re.Match[str]) -> str:
            raw = f"{{% raw %}}{tag[0]}{{% endraw %}}"
            if used := names.get(tag.start()):
                are_set = " and ".join(f"{name} is defined" for name in sorted(used))
                return f"{{% if {are_set} %}}{tag[0]}{{% else %}}{raw}{{% endif %}}"
            return (
                raw if tag.start() in names and used is None and tag[0][:2] in literal else tag[0]
            )

        return replace(source, text=_OPENING.sub(protect, source.text))

    for literal in ((), ("{{", "{#")):
        with suppress(InputError):
            template = read(tree, protected(literal))
            break
    else:
        template = read(tree, protected(("{{", "{#", "{%")))
    in_prose = set(re.findall(r"\{\{-?\s*(\w+)", prose))
    in_code = set().union(*filter(None, names.values()))
    optional = template.optional - (in_prose & in_code)
    unsure = [tag for tag in tags if optional & (names[tag.start()] or set())]
    return replace(template, optional=optional, notes=code_notes(source, unsure))


def _plain_names(tag: str) -> set[str] | None:
    """The variables that an expression needs; `None` if `tag` is no expression."""
    if not tag.endswith("}}"):
        return None
    try:
        tree = jinja2.Environment().parse(tag)
        return meta.find_undeclared_variables(tree) - set(_guarded(tree))
    except (jinja2.TemplateSyntaxError, RecursionError):
        return None


class _Files(Sandbox):
    """One template and all that it includes, each known by its path."""

    def __init__(self, tree: Tree, top: Source, in_yaml: bool) -> None:
        super().__init__(in_yaml=in_yaml)
        self.loader = jinja2.BaseLoader()
        self.loader.load = self._load  # type: ignore[assignment]
        self._tree = tree
        self._sources = {_TOP: top}
        self._compiled: dict[str, tuple[jinja2.Template, nodes.Template, set[str]]] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def render(self, values: Mapping[str, Any]) -> list[str]:
        # A template may append to a list, and the next request must not see that.
        own = {
            k: v if isinstance(v, PrintableList) else copy.deepcopy(v) for k, v in values.items()
        }
        try:
            return run(self._compiled[_TOP][0].generate, own)
        except InputError:
            raise
        except Exception as error:
            raise self._explain(error) from None

    def variables(self, name: str, seen: set[str]) -> tuple[set[str], set[str]]:
        """The names that a file and its includes use, and those that they check for first."""
        seen.add(name)
        _, tree, undeclared = self._file(name)
        names, optional = set(undeclared), set(_guarded(tree))
        for path in self._includes(name, tree):
            if path not in seen:
                used, guarded = self.variables(path, seen)
                names |= used - set(_assigned(tree))
                optional |= guarded
        return names, optional & names

    def _includes(self, name: str, tree: nodes.Template) -> Iterator[str]:
        for node in tree.find_all(_REFERENCES):
            assert isinstance(node, _REFERENCES)
            where = self._sources[name].where(node.lineno)
            certain = isinstance(node.template, nodes.Const)
            for wanted in _literal_names(node.template):
                if path := self._find(wanted, name, where):
                    yield path
                elif certain and not getattr(node, "ignore_missing", False):
                    raise InputError(where, f"there is no file `{wanted}` to include", _INCLUDE)

    def _find(self, wanted: str, parent: str, where: Where) -> str | None:
        if (wanted, parent) not in self._found:
            folders = [posixpath.dirname(self._sources[name].path) for name in (parent, _TOP)]
            self._found[wanted, parent] = find_include(self._tree, wanted, folders, where)
        return self._found[wanted, parent]

    def join_path(self, template: str, parent: str) -> str:
        step()
        path = self._find(str(template), parent, Where(self._sources[parent].path))
        if path is None:
            raise jinja2.TemplateNotFound(template)
        return path

    def select_template(self, names: Any, parent: Any = None, globals: Any = None) -> Any:
        """Jinja's own expects `join_path` to accept a name that is missing."""
        where = Where(self._sources[parent].path)
        first = next((name for name in names if self._find(name, parent, where)), None)
        return self.get_template(first or ", ".join(names), parent, globals)

    def _load(self, _: Any, name: str, __: MutableMapping[str, Any]) -> jinja2.Template:
        return self._file(name)[0]

    def _file(self, name: str) -> tuple[jinja2.Template, nodes.Template, set[str]]:
        if name not in self._compiled:
            if name not in self._sources:
                self._sources[name] = Source(self._tree.text(name), name)
            source = self._sources[name]
            try:
                tree = self.instrumented(self.parse(source.text, name, name))
                code = self.compile(tree, name, name)
                undeclared = meta.find_undeclared_variables(tree)
            except jinja2.TemplateSyntaxError as error:
                cause = f"this is not valid Jinja ({str(error.message).rstrip('.')})"
                raise InputError(source.where(error.lineno), cause, _LITERAL) from None
            except (RecursionError, SyntaxError):
                raise InputError(source.path, "its tags nest too deeply", "Flatten them.") from None
            template = self.template_class.from_code(self, code, self.make_globals(None))
            self._compiled[name] = (template, tree, undeclared)
        return self._compiled[name]

    def _explain(self, error: Exception) -> InputError:
        where = Where(self._sources[_TOP].path)
        for frame, line in traceback.walk_tb(error.__traceback__):
            if source := self._sources.get(frame.f_code.co_filename):
                where = source.where(line)
        if isinstance(error, UnsetError):
            return undefined(str(error), where)
        if isinstance(error, jinja2.UndefinedError):
            remedy = "Add that field under `vars`, or give it a `default` in the template."
            return InputError(where, f"a field is not set ({error})", remedy)
        if isinstance(error, jinja2.TemplateNotFound):
            return InputError(where, f"there is no file `{error.name}` to include", _INCLUDE)
        if isinstance(error, RecursionError):
            return InputError(where, "includes or macros call one another without end", "Cut one.")
        if isinstance(error, LimitError):
            return error.at(where)
        return InputError(
            where,
            f"the template failed ({type(error).__name__}: {error})",
            "Check this line and the values that it uses.",
        )


def _literal_names(node: nodes.Node | None) -> Iterator[str]:
    """The file names that an include may choose from, as far as they are written in it."""
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, nodes.List | nodes.Tuple):
        for item in node.items:
            yield from _literal_names(item)
    elif isinstance(node, nodes.CondExpr):
        yield from _literal_names(node.expr1)
        yield from _literal_names(node.expr2)


def _guarded(tree: nodes.Template) -> Iterator[str]:
    for node in tree.find_all((nodes.Test, nodes.Filter)):
        assert isinstance(node, nodes.Test | nodes.Filter)
        if node.name in _GUARDS and isinstance(node.node, nodes.Name):
            yield node.node.name


def _assigned(tree: nodes.Template) -> Iterator[str]:
    yield from (node.name for node in tree.find_all(nodes.Name) if node.ctx != "load")
    yield from (node.name for node in tree.find_all(nodes.Macro))
    yield from (node.target for node in tree.find_all(nodes.Import))
