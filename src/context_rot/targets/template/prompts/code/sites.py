"""Lists the named places in a source file that may hold a prompt, and finds one by its key."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from context_rot.targets.template.prompts.code.effects import assignment
from context_rot.targets.template.prompts.code.evaluator import Evaluator
from context_rot.targets.template.prompts.code.scope import UNKNOWN, Function, Scope, dotted

Names = tuple[str, ...]


@dataclass(frozen=True)
class Site:
    """A variable, a function, a keyword argument or an object's property."""

    names: Names
    """Its own name, after those of the classes, functions, variables and calls around it."""
    node: ast.expr
    scope: Scope

    def fits(self, wanted: Names) -> bool:
        around = iter(self.names[:-1])
        return self.names[-1] == wanted[-1] and all(name in around for name in wanted[:-1])


def sites_in(evaluator: Evaluator, path: str) -> list[Site]:
    """Sites of the same name are told apart as `system`, `system#2` and so on."""
    end = evaluator.module(path)
    found = _Walker(evaluator).block(evaluator.bodies[path], evaluator.start(path), end, ())
    seen: Counter[Names] = Counter()
    sites = []
    for site in found:
        seen[site.names] += 1
        ending = f"#{seen[site.names]}" * (seen[site.names] > 1)
        sites.append(replace(site, names=(*site.names[:-1], site.names[-1] + ending)))
    return sites


def matching(sites: Sequence[Site], key: str) -> list[Site]:
    """The site that `key` names in full, or else all that it fits with some names left out."""
    wanted = tuple(key.split("."))
    return [s for s in sites if s.names == wanted] or [s for s in sites if s.fits(wanted)]


def key_for(site: Site, sites: Sequence[Site]) -> str:
    """A short key that names `site` alone."""
    *around, own = site.names
    keys = [own, *(f"{name}.{own}" for name in around)]
    # With a name such as `instructions`, a second agent would soon make the key ambiguous.
    keys = keys[1:] if around else keys
    return next((key for key in keys if matching(sites, key) == [site]), ".".join(site.names))


class _Walker:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._variables: set[Names] = set()

    def block(
        self, body: Sequence[ast.stmt], scope: Scope, end: Scope, around: Names
    ) -> Iterator[Site]:
        """The sites in a list of statements.

        `end` is the scope at the end of the function, where a variable has its last value.
        """
        for node in body:
            yield from self._statement(node, scope, end, around)
            scope = self._evaluator.after(node, scope)

    def _statement(self, node: ast.stmt, scope: Scope, end: Scope, around: Names) -> Iterator[Site]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from self._variable(node.name, node, end, around)
            yield from self._function(Function(node, scope), (*around, node.name))
        elif isinstance(node, ast.ClassDef):
            members = self._evaluator.inside(node, scope)
            yield from self.block(node.body, members, members, (*around, node.name))
        elif assigned := assignment(node):
            name = dotted(assigned[0][0])
            yield from self._variable(name, node, end, around)
            own = (name.rpartition(".")[2],) if name else ()
            yield from self._expression(assigned[1], scope, (*around, *own))
        else:
            for _, part in ast.iter_fields(node):
                if isinstance(part, ast.expr):
                    yield from self._expression(part, scope, around)
                elif isinstance(part, list) and part and isinstance(part[0], ast.stmt):
                    # Inside a loop, the names that it changes are as unknown as after it.
                    loops = isinstance(node, ast.For | ast.AsyncFor | ast.While)
                    start = self._evaluator.after(node, scope) if loops else scope
                    yield from self.block(part, start, end, around)

    def _variable(self, name: str, node: ast.stmt, end: Scope, around: Names) -> Iterator[Site]:
        names = (*around, name.rpartition(".")[2])
        if name and names not in self._variables:
            self._variables.add(names)
            yield Site(names, ast.copy_location(ast.Name(name), node), end)

    def _function(self, function: Function, around: Names) -> Iterator[Site]:
        start = self._evaluator.enter(function, None, {})
        yield from self.block(
            function.body, start, self._evaluator.run(function.body, start), around
        )

    def _expression(self, top: ast.expr, scope: Scope, around: Names) -> Iterator[Site]:
        waiting: list[tuple[ast.AST, Names]] = [(top, around)]
        while waiting:
            node, names = waiting.pop()
            if isinstance(node, ast.Lambda):
                yield from self._function(Function(node, scope), names)
                continue
            if isinstance(node, ast.Call) and (called := dotted(node.func)) not in ("", UNKNOWN):
                names = (*names, called.rpartition(".")[2])
            named = dict(_named_parts(node))
            yield from (Site((*names, name), part, scope) for part, name in named.items())
            parts = [*ast.iter_child_nodes(node)][::-1]
            parts = [part.value if isinstance(part, ast.keyword) else part for part in parts]
            waiting += [(p, (*names, named[p]) if p in named else names) for p in parts]


def _named_parts(node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(node, ast.Call):
        yield from ((keyword.value, keyword.arg) for keyword in node.keywords if keyword.arg)
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        parts = {str(key.value): part for key, part in pairs if isinstance(key, ast.Constant)}
        # A message is known by its role.
        role = getattr(parts.get("role"), "value", None)
        for name, part in parts.items():
            yield part, role if name == "content" and isinstance(role, str) else name
