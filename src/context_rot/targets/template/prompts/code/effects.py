"""What a statement may assign, change or return, as far as its syntax shows."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from context_rot.targets.template.prompts.code.scope import dotted

_APPENDS = ("append", "push")
_MUTATORS = (
    *("insert", "pop", "remove", "clear", "update", "setdefault", "sort", "reverse"),
    *("shift", "unshift", "splice", "extend", *_APPENDS),
)
_MUTATING_FUNCTIONS = ("Object.assign", "setattr", "random.shuffle")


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


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and all under it, less the bodies of functions."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)


def returns(node: ast.stmt) -> bool:
    return any(isinstance(inner, ast.Return) for inner in own_nodes(node))


def changed_names(node: ast.stmt) -> list[str]:
    """The names that a statement may change, also through a callback such as `forEach`'s."""
    stored = (n for n in own_nodes(node) if type(vars(n).get("ctx")) in (ast.Store, ast.Del))
    return [*mutated_names(node), *(name for target in stored for name in _holders(target))]


def mutated_names(node: ast.AST, adds_in_place: bool = True) -> Iterator[str]:
    for inner in ast.walk(node):
        match inner:
            case ast.AugAssign(ast.Name()) if not adds_in_place:
                continue
            case ast.Call(function, [first, *_]) if dotted(function) in _MUTATING_FUNCTIONS:
                yield from _holders(first)
            case ast.Call(ast.Attribute(owner, method)) if method in _MUTATORS:
                yield from _holders(owner)
            case ast.AugAssign(target) | ast.Assign([ast.Attribute() | ast.Subscript() as target]):
                yield from _holders(target)
            case ast.Global(names):
                yield from names


def functions_in(body: Sequence[ast.stmt]) -> dict[str, list[ast.FunctionDef | ast.Lambda]]:
    """Those at a file's top level, by name."""
    found: dict[str, list[ast.FunctionDef | ast.Lambda]] = {}
    for top in body:
        match top:
            case ast.FunctionDef():
                found.setdefault(top.name, []).append(top)
            case ast.Assign([target, *_], ast.Lambda() as made):
                found.setdefault(dotted(target), []).append(made)
    return found


def _holders(node: ast.AST) -> list[str]:
    """The names of a value and of the records around it, such as `a.b` and `a` for `a.b[0]`."""
    around = _holders(node.value) if isinstance(node, ast.Attribute | ast.Subscript) else []
    return [name for name in (dotted(node), *around) if name not in ("", "self", "cls")]


class Aliases:
    """The names in a file whose values may share an object, as after `a = b` or `a = [b]`."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self._changes_with: dict[str, set[str]] = defaultdict(set)
        for node in (node for top in body for node in ast.walk(top)):
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    self._changes_with[name].update(_holders(value) if value else ())
                    for held in _held_in(value):
                        self._changes_with[held].add(name)

    def changed_by(self, node: ast.stmt, is_python: bool) -> dict[str, list[str]]:
        """The names that a statement changes without naming them, and through which of its own."""
        named = set(mutated_names(node, adds_in_place=is_python))
        through: dict[str, list[str]] = defaultdict(list)
        for own in sorted(named):
            found, latest = {own}, {own}
            while latest := {far for name in latest for far in self._changes_with[name]} - found:
                found |= latest
            for other in sorted(found - named):
                through[other].append(own)
        return through


def _held_in(node: ast.expr | None) -> list[str]:
    parts = node.values if isinstance(node, ast.Dict) else getattr(node, "elts", ())
    own = _holders(node)[:1] if node else []
    return [*own, *(name for part in parts for name in _held_in(part))]
