"""Follows what statements do to names: assignments, imports, branches and returns."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.code import modules
from context_rot.targets.template.prompts.code.pending import OPEN, Slots, Variable
from context_rot.targets.template.prompts.code.scope import Function, Namespace, Scope, dotted
from context_rot.targets.template.prompts.limits import step

_APPENDS = ("append", "push")
_MUTATORS = (
    *("insert", "pop", "remove", "clear", "update", "setdefault", "sort", "reverse"),
    *("shift", "unshift", "splice", "extend", *_APPENDS),
)
_MUTATING_FUNCTIONS = ("Object.assign", "setattr", "random.shuffle")


class Statements(ABC):
    def __init__(self, tree: Tree) -> None:
        self.slots = Slots()
        self._tree = tree
        self._modules: dict[str, Scope] = {}
        self.bodies: dict[str, list[ast.stmt]] = {}

    @abstractmethod
    def value(self, node: ast.expr, scope: Scope) -> Any: ...

    def truth(self, value: Any, scope: Scope) -> Any:
        """`value` as a condition. In JavaScript an empty array or object is true."""
        if isinstance(value, OPEN) and not scope.is_python:
            return self.slots.apply(lambda known: self.truth(known, scope), value)
        return True if isinstance(value, list | dict) and not scope.is_python else value

    def module(self, path: str) -> Scope:
        """The names of a file, once all its statements have taken effect."""
        if path not in self._modules:
            body = self.bodies[path] = modules.parse(path, self._tree.text(path))
            scope = self.run(body, self.start(path))
            for node in (node for top in body for node in ast.walk(top)):
                if isinstance(node, ast.Global):  # a function may change these at any time
                    scope = self._forget(node.names, node, scope)
            self._modules[path] = scope
        return self._modules[path]

    def start(self, path: str) -> Scope:
        return Scope(path, partial(self.module, path))

    def lookup(self, name: str, scope: Scope) -> Any | None:
        """A thunk for `name`, looking last among the names that `import *` brings."""
        step()
        # JavaScript may call a function above its definition.
        found = scope.find(name) or (None if scope.is_python else scope.module().find(name))
        stars = (binding.value() for binding in scope.bindings() if binding.name == "*")
        return found or next(
            filter(None, (self.lookup(name, star.scope) for star in stars if star.scope)), None
        )

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> Scope:
        for statement in body:
            scope = self.after(statement, scope)
        return scope

    def after(self, node: ast.stmt, scope: Scope) -> Scope:
        """The scope once `node` has taken effect."""
        step()
        if assigned := assignment(node):
            return self._assign(*assigned, scope)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return scope.bind(node.name, lambda: Function(node, scope))
            case ast.ClassDef():
                return scope.bind(node.name, lambda: Namespace(self.inside(node, scope)))
            case ast.Import() | ast.ImportFrom():
                return self._import(node, scope)
            case ast.If():
                return self._branch(node, scope)
            case ast.Try() | ast.With():
                return self.run(node.body, scope)
        return self._forget([*_changed(node), *self._changed_by_calls(node, scope)], node, scope)

    def _changed_by_calls(self, node: ast.stmt, scope: Scope) -> Iterator[str]:
        """The names that a statement may change by calling functions of its own file."""
        calls = {dotted(n.func): n for n in _own_nodes(node) if isinstance(n, ast.Call)}
        for top in self.bodies[scope.path] if calls else ():
            made = top.value if isinstance(top, ast.Assign) else top
            name = dotted(top.targets[0]) if isinstance(top, ast.Assign) else vars(top).get("name")
            if isinstance(made, ast.FunctionDef | ast.Lambda) and name in calls:
                pairs = zip(made.args.args, calls[name].args, strict=False)
                given = {own.arg: dotted(passed) for own, passed in pairs}
                yield from (given.get(changed, changed) for changed in _mutated(made))

    def inside(self, node: ast.ClassDef, scope: Scope) -> Scope:
        """The members of a class. Its methods know it as `self`."""
        start = scope.inner().bind("self", lambda: Namespace(members))
        members: Scope = self.run(node.body, start.bind("cls", start.value))
        if [dotted(base).removeprefix("enum.") for base in node.bases] == ["Enum"]:
            for each in list(members.bindings(start)):  # a member is no text, but holds one
                member = self.start(scope.path).bind("value", each.value)
                members = members.bind(each.name, partial(Namespace, member))
        return members

    def returned(self, body: Sequence[ast.stmt], scope: Scope, unknown: Variable) -> Any:
        """What a function with this body returns."""
        for index, node in enumerate(body):
            if isinstance(node, ast.Return):
                return node.value and self.value(node.value, scope)
            if not _returns(node):
                scope = self.after(node, scope)
                continue
            rest = partial(self.returned, scope=scope, unknown=unknown)
            if isinstance(node, ast.Try | ast.With):
                return rest([*node.body, *body[index + 1 :]])
            if not isinstance(node, ast.If):
                return unknown
            then, otherwise = ([*part, *body[index + 1 :]] for part in (node.body, node.orelse))
            test = self.truth(self.value(node.test, scope), scope)
            return self.slots.choose(test, partial(rest, then), partial(rest, otherwise))
        return unknown

    def _assign(self, targets: Sequence[ast.expr], value: ast.expr, scope: Scope) -> Scope:
        after = scope
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                for index, part in enumerate(target.elts):
                    item = ast.copy_location(ast.Subscript(value, ast.Constant(index)), value)
                    after = after.bind(dotted(part), partial(self._named, part, item, scope))
            else:
                named = partial(self._named, target, value, scope)
                after = self._store(target, named, scope, after)
        return after

    def _store(self, target: Any, value: Callable[[], Any], scope: Scope, after: Scope) -> Scope:
        """Bind `target`, and each record around it to a copy that holds the new value."""
        if isinstance(target, ast.Attribute | ast.Subscript) and dotted(target.value) != "self":
            key = target.slice if isinstance(target, ast.Subscript) else ast.Constant(target.attr)

            def changed() -> Any:
                owner, name = self.value(target.value, scope), self.value(key, scope)
                if isinstance(owner, dict) and isinstance(name, str | int):
                    return {**owner, name: value()}
                keeps = isinstance(target, ast.Attribute) and not isinstance(owner, list)
                return owner if keeps else Variable(dotted(target.value), scope.where(target))

            after = self._store(target.value, changed, scope, after)
        return after.bind(dotted(target), value)

    def _named(self, target: ast.expr, node: ast.expr, scope: Scope) -> Any:
        value = self.value(node, scope)
        if isinstance(value, Variable) and (value.nameless or scope.is_top):
            name = dotted(target).rpartition(".")[2]
            return Variable(name, scope.where(node), default=value.default)
        return value

    def _branch(self, node: ast.If, scope: Scope) -> Scope:
        ends = self.run(node.body, scope), self.run(node.orelse, scope)

        def either(name: str) -> Any:
            read = ast.copy_location(ast.Name(name), node)
            then, otherwise = (partial(self.value, read, end) for end in ends)
            test = self.truth(self.value(node.test, scope), scope)
            return self.slots.choose(test, then, otherwise)

        # What runs only as a script is not part of the module that the application imports.
        if isinstance(node.test, ast.Compare) and dotted(node.test.left) == "__name__":
            return scope
        after = scope
        for name in sorted({binding.name for end in ends for binding in end.bindings(scope)}):
            after = after.bind(name, partial(either, name)) if name != "*" else after
        return after

    def _forget(self, names: Sequence[str], node: ast.AST, scope: Scope) -> Scope:
        for name in names:
            scope = scope.bind(name, partial(Variable, name, scope.where(node)))
        return scope

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> Scope:
        after = scope
        for alias in node.names:
            if isinstance(node, ast.Import):
                value = partial(self.namespace, alias.name, 0, scope)
            elif alias.name == "*":
                value = partial(self.namespace, node.module or "", node.level, scope)
            else:
                value = partial(self._member, node, alias, scope)
            after = after.bind(alias.asname or alias.name, value)
        return after

    def namespace(self, name: str, level: int, scope: Scope) -> Namespace:
        path = modules.find_module(self._tree, scope.path, name, level)
        return Namespace(self.module(path) if path and path != scope.path else None)

    def _member(self, node: ast.ImportFrom, alias: ast.alias, scope: Scope) -> Any:
        module = self.namespace(node.module or "", node.level, scope).scope
        if found := module and self.lookup(alias.name, module):
            value = found()
            unnamed = isinstance(value, Variable) and value.name == "default"
            return replace(value, name=alias.asname) if unnamed else value
        inner = self.namespace(f"{node.module or ''}.{alias.name}".lstrip("."), node.level, scope)
        return inner if inner.scope else Variable(alias.asname or alias.name, scope.where(node))


def assignment(node: ast.stmt) -> tuple[Sequence[ast.expr], ast.expr] | None:
    """The targets and the new value, also for `+=` and for appending to a list."""
    match node:
        case ast.Assign():
            return node.targets, node.value
        case ast.AnnAssign(value=ast.expr() as value):
            return [node.target], value
        case ast.AugAssign():
            return [node.target], ast.copy_location(
                ast.BinOp(node.target, node.op, node.value), node
            )
        case ast.Expr(ast.Call(ast.Attribute(owner, method), args)) if _holders(owner) and args:
            if method in (*_APPENDS, "extend"):
                more = ast.copy_location(ast.List(args), node) if method in _APPENDS else args[0]
                return [owner], ast.copy_location(ast.BinOp(owner, ast.Add(), more), node)
    return None


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and all under it, less the bodies of functions."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)


def _returns(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Return) for inner in _own_nodes(node))


def _changed(node: ast.stmt) -> list[str]:
    """The names that a statement may change, also through a callback such as `forEach`'s."""
    stored = (n for n in _own_nodes(node) if type(vars(n).get("ctx")) in (ast.Store, ast.Del))
    return [*_mutated(node), *(name for target in stored for name in _holders(target))]


def _mutated(node: ast.AST) -> Iterator[str]:
    for inner in ast.walk(node):
        match inner:
            case ast.Call(function, [first, *_]) if dotted(function) in _MUTATING_FUNCTIONS:
                yield from _holders(first)
            case ast.Call(ast.Attribute(owner, method)) if method in _MUTATORS:
                yield from _holders(owner)
            case ast.AugAssign(target) | ast.Assign([ast.Attribute() | ast.Subscript() as target]):
                yield from _holders(target)
            case ast.Global(names):
                yield from names


def _holders(node: ast.AST) -> list[str]:
    """The names of a value and of the records around it, such as `a.b` and `a` for `a.b[0]`."""
    around = _holders(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else []
    return [name for name in (dotted(node), *around) if name not in ("", "self", "cls")]
