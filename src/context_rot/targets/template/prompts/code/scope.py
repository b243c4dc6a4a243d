"""Names and what they are bound to. A value is worked out only if the prompt needs it."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from context_rot.core.errors import Where

UNKNOWN = "<unknown>"
"""The function that stands for an expression that has no translation."""
RECORD = "{}"
"""Begins the name of a parameter that is taken apart, as in `({a, b}) => ...`."""

Thunk = Callable[[], Any]


class Coalesce(ast.Or):
    """JavaScript's `??`, and a default: unlike `||`, it keeps `0`, `false` and an empty text."""


@dataclass(frozen=True, eq=False)
class Scope:
    """The names in force at one point of a file: one binding, and the scope before it."""

    path: str
    module: Callable[[], "Scope"]
    """The scope at the end of the file, which is what a function sees when it is called."""
    is_top: bool = True
    name: str = ""
    value: Thunk = lambda: None
    before: "Scope | None" = None

    @property
    def is_python(self) -> bool:
        return self.path.lower().endswith(".py")

    def bind(self, name: str, value: Thunk) -> "Scope":
        return replace(self, name=name, value=cache(value), before=self)

    def bindings(self, since: "Scope | None" = None) -> Iterator["Scope"]:
        """The latest first."""
        scope: Scope | None = self
        while scope is not None and scope is not since:
            yield scope
            scope = scope.before

    def find(self, name: str) -> Thunk | None:
        return next((scope.value for scope in self.bindings() if scope.name == name), None)

    def inner(self) -> "Scope":
        """Where the body of a function that is defined here starts."""
        return replace(self.module() if self.is_top else self, is_top=False)

    def where(self, node: ast.AST) -> Where:
        return Where(self.path, getattr(node, "lineno", None))


@dataclass(frozen=True)
class Namespace:
    """A module, a class or an instance. A member that it lacks is a variable of that name."""

    scope: Scope | None = None


class EnumMember(Namespace):
    """It is no text, but holds one as its `value`."""


@dataclass(frozen=True)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: Scope

    @property
    def body(self) -> list[ast.stmt]:
        body = self.node.body
        return body if isinstance(body, list) else [ast.copy_location(ast.Return(body), body)]


def dotted(node: ast.AST) -> str:
    """`a.b.c` for such a name, and nothing for any other expression."""
    if isinstance(node, ast.Attribute):
        return f"{owner}.{node.attr}" if (owner := dotted(node.value)) else ""
    return node.id if isinstance(node, ast.Name) else ""


def code_of(node: ast.AST) -> str:
    """The expression as its author wrote it, on one line and cut short."""
    original = getattr(node, "original", None)
    text = " ".join((original.text.decode() if original else ast.unparse(node)).split())
    return text if len(text) <= 80 else f"{text[:77]}..."
