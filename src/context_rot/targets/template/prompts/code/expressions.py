"""Works out the value of any expression but a call, as far as the source alone decides it."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.code import operations
from context_rot.targets.template.prompts.code.formatting import fill_percent
from context_rot.targets.template.prompts.code.pending import (
    OPEN,
    UNSET,
    Pending,
    Values,
    Variable,
    field_of,
    item_of,
)
from context_rot.targets.template.prompts.code.scope import (
    Coalesce,
    Function,
    Namespace,
    Scope,
    code_of,
    dotted,
)
from context_rot.targets.template.prompts.code.statements import Statements
from context_rot.targets.template.prompts.limits import step
from context_rot.targets.template.prompts.origin import Span
from context_rot.targets.template.prompts.values import javascript_text

FAILURES = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
"""What an operation raises on values that it does not suit."""
_HUGE_WIDTH = re.compile(r"[0-9]{5}")


class Expressions(Statements):
    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.spans: set[Span] = set()
        """Where the strings that it has read lie."""
        self._items = count()

    def value(self, node: ast.expr, scope: Scope) -> Any:
        step()
        read = getattr(self, f"_{type(node).__name__.lower()}", None)
        try:
            value = read(node, scope) if read else UNSET
        except FAILURES:
            value = UNSET
        return self.unknown(node, scope) if value is UNSET else value

    def unknown(self, node: ast.AST, scope: Scope) -> Variable:
        return Variable(code_of(node), scope.where(node), nameless=True)

    def text(self, value: Any, scope: Scope, spec: str = "") -> str:
        """`value` as the language prints it, with a slot if it is pending."""
        if isinstance(value, str) and not spec:
            return value
        if isinstance(value, Function | Namespace) or _HUGE_WIDTH.search(spec):
            raise TypeError
        if value is None and not scope.is_python:
            raise TypeError  # `null` and `undefined` print differently, and are one value here
        show = (lambda v: format(v, spec)) if scope.is_python else javascript_text
        shown = self.slots.apply(show, value)
        return self.slots.hold(shown) if isinstance(shown, Pending) else str(shown)

    def printer(self, scope: Scope) -> Callable[[Any, str], str]:
        return lambda value, spec: self.text(value, scope, spec)

    def _constant(self, node: ast.Constant, scope: Scope) -> Any:
        if isinstance(node.value, str) and hasattr(node, "lineno"):
            self.spans.add(Span(scope.path, node.lineno, node.end_lineno or node.lineno))
        return node.value if isinstance(node.value, str | int | float | None) else UNSET

    def _joinedstr(self, node: ast.JoinedStr, scope: Scope) -> str:
        parts = [self.text(self.value(part, scope), scope) for part in node.values]
        return operations.join("", parts)

    def _formattedvalue(self, node: ast.FormattedValue, scope: Scope) -> str:
        value = self.value(node.value, scope)
        if node.conversion in operations.CONVERSIONS:
            value = self.slots.apply(operations.CONVERSIONS[node.conversion], value)
        spec = self.value(node.format_spec, scope) if node.format_spec else ""
        return self.text(value, scope, spec)

    def _name(self, node: ast.Name, scope: Scope) -> Any:
        found = self.lookup(node.id, scope)
        return found() if found else Variable(node.id, scope.where(node))

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        if found := (name := dotted(node)) and scope.find(name):
            return found()
        return self.member(self.value(node.value, scope), node.attr, node, scope)

    def _subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        return self.member(
            self.value(node.value, scope), self.value(node.slice, scope), node, scope
        )

    def _slice(self, node: ast.Slice, scope: Scope) -> Any:
        bounds = (part and self.value(part, scope) for part in (node.lower, node.upper, node.step))
        return self.slots.apply(slice, *bounds)

    def member(self, owner: Any, key: Any, node: ast.AST, scope: Scope) -> Any:
        if isinstance(owner, Namespace):
            found = owner.scope and self.lookup(key, owner.scope)
            # `os.environ` is better known by its whole name than as `environ`.
            is_library = owner.scope is None and dotted(node).partition(".")[0] in ("os", "sys")
            return found() if found else UNSET if is_library else Variable(key, scope.where(node))
        if isinstance(owner, Variable) and isinstance(key, str | int):
            return UNSET if owner.nameless else replace(owner, path=(*owner.path, key))
        if isinstance(owner, dict | list) and not isinstance(key, OPEN):
            return field_of(owner, key)
        # The value of a member of a Python enum.
        if isinstance(owner, str) and key == "value":
            return owner
        return self.slots.apply(item_of, owner, key)

    def _list(self, node: ast.List | ast.Tuple, scope: Scope) -> Any:
        items = []
        for part in node.elts:
            value = self.value(part.value if isinstance(part, ast.Starred) else part, scope)
            if not isinstance(part, ast.Starred):
                items.append(value)
            elif isinstance(value, list):
                items = operations.add(items, value)
            elif isinstance(value, Variable) and any(isinstance(item, dict) for item in items):
                items.append({"role": "placeholder", "content": value.name})
            else:
                return UNSET
        return items

    def _tuple(self, node: ast.Tuple, scope: Scope) -> Any:
        items = self._list(node, scope)
        return items if items is UNSET else operations.Tuple(items)

    def _dict(self, node: ast.Dict, scope: Scope) -> Any:
        record: dict[Any, Any] = {}
        for key, part in zip(node.keys, node.values, strict=True):
            value = self.value(part, scope)
            record.update(value if key is None else {self.value(key, scope): value})
        return record

    def _lambda(self, node: ast.Lambda, scope: Scope) -> Function:
        return Function(node, scope)

    def _await(self, node: ast.Await, scope: Scope) -> Any:
        return self.value(node.value, scope)

    def _ifexp(self, node: ast.IfExp, scope: Scope) -> Any:
        then, otherwise = (partial(self.value, part, scope) for part in (node.body, node.orelse))
        return self.slots.choose(self.truth(self.value(node.test, scope), scope), then, otherwise)

    def _boolop(self, node: ast.BoolOp, scope: Scope) -> Any:
        first, *others = node.values
        left = self.value(first, scope)
        rest = ast.copy_location(ast.BoolOp(node.op, others), node) if others[1:] else others[0]
        if isinstance(node.op, ast.And):
            return self.slots.choose(
                self.truth(left, scope), lambda: self.value(rest, scope), lambda: left
            )
        if isinstance(left, Variable):  # it has a fallback, so it need not be set
            left = replace(left, default=None)
        kept = left is not None if isinstance(node.op, Coalesce) else self.truth(left, scope)
        if isinstance(node.op, Coalesce) and isinstance(left, OPEN):
            kept = self.slots.apply(lambda known: known is not None, left)
        return self.slots.choose(kept, lambda: left, lambda: self.value(rest, scope))

    def _unaryop(self, node: ast.UnaryOp, scope: Scope) -> Any:
        operand = self.value(node.operand, scope)
        operand = self.truth(operand, scope) if isinstance(node.op, ast.Not) else operand
        return self.slots.apply(operations.OPERATORS[type(node.op)], operand)

    def _compare(self, node: ast.Compare, scope: Scope) -> Any:
        (operator,), (right,) = node.ops, node.comparators
        sides = self.value(node.left, scope), self.value(right, scope)
        return self.slots.apply(operations.OPERATORS[type(operator)], *sides)

    def _binop(self, node: ast.BinOp, scope: Scope) -> Any:
        # A long prompt may be hundreds of lines joined by `+`, too many for recursion.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        value = self.value(chain[-1].left, scope)
        for link in reversed(chain):
            value = self._combine(value, link.op, self.value(link.right, scope), scope)
        return value

    def _combine(self, left: Any, operator: ast.operator, right: Any, scope: Scope) -> Any:
        if isinstance(operator, ast.Mod) and isinstance(left, str):
            return fill_percent(left, right, self.printer(scope))
        if not isinstance(operator, ast.Add):
            return self.slots.apply(operations.OPERATORS[type(operator)], left, right)
        if isinstance(left, str) or isinstance(right, str):
            return operations.add(self.text(left, scope), self.text(right, scope))
        if isinstance(left, list) and isinstance(right, list):
            return operations.add(left, right)
        return self.slots.apply(operations.add, left, right)

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp, scope: Scope) -> Any:
        (loop,) = node.generators

        def each(item: Any, _: Any) -> list[Any]:
            bound = ast.copy_location(ast.Assign([loop.target], ast.Name("#item")), node)
            inner = self.after(bound, replace(scope, is_top=False).bind("#item", lambda: item))
            kept = self.slots.apply(all, [self.value(test, inner) for test in loop.ifs])
            return [kept, self.value(node.elt, inner)]

        return self._loop(self.value(loop.iter, scope), each, node, scope)

    _generatorexp = _listcomp

    def _loop(
        self, items: Any, each: Callable[[Any, Any], list[Any]], node: ast.AST, scope: Scope
    ) -> Any:
        """A new list. `each` says of an item and its index whether to keep it, and as what."""
        if not isinstance(items, OPEN):
            pairs = [each(item, index) for index, item in enumerate(items)]
            if any(isinstance(kept, OPEN) for kept, _ in pairs):
                return self.slots.apply(_kept, pairs)
            return _kept(pairs)
        names = [f"#{next(self._items)}" for _ in range(2)]
        pair = each(*(Variable(name, scope.where(node)) for name in names))

        def get(values: Values) -> list[Any]:
            given = ({**values, names[0]: x, names[1]: n} for n, x in enumerate(items.get(values)))
            return _kept([self.slots.resolve(pair, own) for own in given])

        needs = self.slots.needs(items, pair)
        own = {name: needs[name] for name in needs if name not in names}
        return Pending(get, own, self.slots.words([items, pair]))


def _kept(pairs: list[list[Any]]) -> list[Any]:
    return [item for keep, item in pairs if keep]
