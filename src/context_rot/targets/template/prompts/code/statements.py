"""Follows what statements do to names: assignments, imports, branches and returns."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.code import modules
from context_rot.targets.template.prompts.code.effects import (
    Aliases,
    assignment,
    changed_names,
    functions_in,
    mutated_names,
    own_nodes,
    returns,
)
from context_rot.targets.template.prompts.code.pending import OPEN, Slots, Variable
from context_rot.targets.template.prompts.code.scope import (
    EnumMember,
    Function,
    Namespace,
    Scope,
    Thunk,
    dotted,
)
from context_rot.targets.template.prompts.limits import step


class Statements(ABC):
    def __init__(self, tree: Tree) -> None:
        self.slots = Slots()
        self._tree = tree
        self._modules: dict[str, Scope] = {}
        self._aliases: dict[str, Aliases] = {}
        self._functions: dict[str, dict[str, list[ast.FunctionDef | ast.Lambda]]] = {}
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
            self._aliases[path] = Aliases(body)
            self._functions[path] = functions_in(body)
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
            return self._forget_aliases(node, scope, self._assign(*assigned, scope))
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
        changed = [*changed_names(node), *self._changed_by_calls(node, scope)]
        return self._forget_aliases(node, scope, self._forget(changed, node, scope))

    def _forget_aliases(self, node: ast.stmt, before: Scope, scope: Scope) -> Scope:
        """A list or record that is changed under one name has changed under its others too."""

        def is_text(name: str) -> bool:
            return bool((was := before.find(name)) and isinstance(was(), str))

        def unless_mutable(name: str, was: Thunk, through: list[str]) -> Any:
            # `+=` makes a new text, so the list or record that held the old one stays as it was.
            is_changed = isinstance(was(), list | dict) and not all(map(is_text, through))
            return Variable(name, scope.where(node)) if is_changed else was()

        for name, through in self._aliases[scope.path].changed_by(node, scope.is_python).items():
            if was := scope.find(name):
                scope = scope.bind(name, partial(unless_mutable, name, was, through))
        return scope

    def _changed_by_calls(self, node: ast.stmt, scope: Scope) -> Iterator[str]:
        """The names that a statement may change by calling functions of its own file."""
        calls = {dotted(n.func): n for n in own_nodes(node) if isinstance(n, ast.Call)}
        for name, call in calls.items():
            for made in self._functions[scope.path].get(name, ()):
                pairs = zip(made.args.args, call.args, strict=False)
                given = {own.arg: dotted(passed) for own, passed in pairs}
                yield from (given.get(changed, changed) for changed in mutated_names(made))

    def inside(self, node: ast.ClassDef, scope: Scope) -> Scope:
        """The members of a class. Its methods know it as `self`."""
        start = scope.inner().bind("self", lambda: Namespace(members))
        members: Scope = self.run(node.body, start.bind("cls", start.value))
        if [dotted(base).removeprefix("enum.") for base in node.bases] == ["Enum"]:
            for each in list(members.bindings(start)):
                member = self.start(scope.path).bind("value", each.value)
                members = members.bind(each.name, partial(EnumMember, member))
        return members

    def returned(self, body: Sequence[ast.stmt], scope: Scope, unknown: Variable) -> Any:
        """What a function with this body returns."""
        for index, node in enumerate(body):
            if isinstance(node, ast.Return):
                return node.value and self.value(node.value, scope)
            if not returns(node):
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
