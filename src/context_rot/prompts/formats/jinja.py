"""Jinja templates, with their includes read through the repository's tree."""

import copy
import posixpath
import traceback
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

import jinja2
from jinja2 import meta, nodes

from context_rot.core.errors import InputError, Where
from context_rot.files.tree import Tree, join
from context_rot.prompts.formats.sandbox import LimitError, Sandbox, UnsetError, run, step
from context_rot.prompts.template import Source, Template, undefined
from context_rot.prompts.values import Listing

_TOP = "<prompt>"
_REFERENCES = (nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
_GUARDS = ("defined", "undefined", "default", "d")
_LITERAL = "If the braces are meant as they stand, put them in `{% raw %}` or set `format: plain`."
_INCLUDE = "Name it from the folder of the file that includes it, or of the prompt."


def read(tree: Tree, source: Source, *, in_yaml: bool = False) -> Template:
    files = _Files(tree, source, in_yaml)
    names, optional = files.variables(_TOP, set())
    return Template(files.render, frozenset(names), frozenset(optional))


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
        own = {k: v if isinstance(v, Listing) else copy.deepcopy(v) for k, v in values.items()}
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
            for wanted in _spelt_out(node.template):
                if path := self._find(wanted, name, where):
                    yield path
                elif certain and not getattr(node, "ignore_missing", False):
                    raise InputError(where, f"there is no file `{wanted}` to include", _INCLUDE)

    def _find(self, wanted: str, parent: str, where: Where) -> str | None:
        if (wanted, parent) not in self._found:
            folders = [posixpath.dirname(self._sources[name].path) for name in (parent, _TOP)]
            paths = (join(folder, wanted, where) for folder in folders)
            path = next((path for path in paths if self._tree.exists(path)), None)
            if path and posixpath.basename(path).startswith("."):
                raise InputError(
                    where, f"`{wanted}` is a hidden file, and may hold secrets", "Rename it."
                )
            self._found[wanted, parent] = path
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
            return InputError(where, f"the template {error}", "Look for a runaway loop or repeat.")
        return InputError(
            where,
            f"the template failed ({type(error).__name__}: {error})",
            "Check this line and the values that it uses.",
        )


def _spelt_out(node: nodes.Node | None) -> Iterator[str]:
    """The file names that an include may choose from, as far as they are written in it."""
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, nodes.List | nodes.Tuple):
        for item in node.items:
            yield from _spelt_out(item)
    elif isinstance(node, nodes.CondExpr):
        yield from _spelt_out(node.expr1)
        yield from _spelt_out(node.expr2)


def _guarded(tree: nodes.Template) -> Iterator[str]:
    for node in tree.find_all((nodes.Test, nodes.Filter)):
        assert isinstance(node, nodes.Test | nodes.Filter)
        if node.name in _GUARDS and isinstance(node.node, nodes.Name):
            yield node.node.name


def _assigned(tree: nodes.Template) -> Iterator[str]:
    yield from (node.name for node in tree.find_all(nodes.Name) if node.ctx != "load")
    yield from (node.name for node in tree.find_all(nodes.Macro))
    yield from (node.target for node in tree.find_all(nodes.Import))
