"""Works out calls: of pure built-in functions, and of the source's own simple ones."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from context_rot.files.tree import Tree
from context_rot.targets.template.prompts.code import operations
from context_rot.targets.template.prompts.code.expressions import Expressions
from context_rot.targets.template.prompts.code.formatting import fill_braces, fill_dollars
from context_rot.targets.template.prompts.code.pending import OPEN, UNSET, Values, Variable
from context_rot.targets.template.prompts.code.scope import (
    RECORD,
    Function,
    Namespace,
    Scope,
    dotted,
)
from context_rot.targets.template.prompts.values import javascript_text


class Evaluator(Expressions):
    """Gives the value of any expression."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.formatted = False
        """Whether the code has filled a template itself, so that braces left over are literal."""
        self.dollar_template = False
        """Whether it has met Python's `string.Template`."""

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        name = dotted(node.func)
        method = node.func.attr if isinstance(node.func, ast.Attribute) else name
        parts = name.split(".")
        role = next(filter(None, map(operations.MESSAGE_ROLES.get, parts)), None)
        is_method = isinstance(node.func, ast.Attribute) and name not in operations.FUNCTIONS
        # The arguments of a call that cannot be worked out are never read, nor their imports.
        args = partial(self._list, ast.List(node.args), scope)
        keywords = partial(self._keywords, node, scope)
        if role or {name, method} & operations.WRAPPERS:
            self.dollar_template |= name in ("Template", "string.Template")
            held = _wrapped(args(), keywords())
            return {"role": role, "content": held} if role and held is not UNSET else held
        if name == "require":
            module = self.namespace(args()[0], 0, scope)
            exported = module.scope and module.scope.find("module.exports")
            return exported() if exported else module
        if name in ("os.getenv", "os.environ.get"):
            return Variable(args()[0], scope.where(node), (), [*args(), UNSET][1])
        owner = self.value(node.func.value, scope) if is_method else Namespace()  # type: ignore[attr-defined]
        if not isinstance(owner, Namespace):
            return self._method(owner, method, args, keywords, node, scope)
        if isinstance(function := self.value(node.func, scope), Function):
            return self.call(function, args(), keywords(), self.unknown(node, scope))
        known = name if name in operations.FUNCTIONS else method
        return self._operation(known, args, keywords, scope)

    def _keywords(self, node: ast.Call, scope: Scope) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value, scope)
            spread = value if isinstance(value, dict) else {}
            given.update({keyword.arg: value} if keyword.arg else spread)
        return given

    def _method(
        self,
        owner: Any,
        name: str,
        args: Callable[[], Any],
        keywords: Callable[[], dict[str, Any]],
        node: ast.Call,
        scope: Scope,
    ) -> Any:
        if isinstance(owner, Variable) and owner.nameless:
            return UNSET
        if name in ("format", "substitute", "safe_substitute") and isinstance(owner, str):
            given = {**{str(n): arg for n, arg in enumerate(args())}, **keywords()}
            self.formatted = True
            fill = partial(fill_braces, slots=self.slots) if name == "format" else fill_dollars
            where = scope.where(node)
            return fill(
                owner, lambda key: given.get(key, Variable(key, where)), self.printer(scope)
            )
        if name == "join":
            separator, items = (owner, *args()) if scope.is_python else ([*args(), ","][0], owner)
            return self._join(separator, items, scope)
        if name in ("map", "filter"):
            return self._loop(owner, partial(self._callback, name, node, scope), node, scope)
        if name == "get":
            found, fallback = self.member(owner, args()[0], node, scope), [*args(), None][1]
            if isinstance(found, Variable):
                return replace(found, default=fallback)
            return fallback if found is UNSET else found
        return self._operation(name, lambda: [owner, *args()], keywords, scope)

    def _callback(
        self, name: str, node: ast.Call, scope: Scope, item: Any, index: Any
    ) -> list[Any]:
        if dotted(node.args[0]) == "Boolean":
            return [item, item]
        function = self.value(node.args[0], scope)
        result = self.call(function, [item, index], {}, self.unknown(node, scope))
        return [True, result] if name == "map" else [result, item]

    def _join(self, separator: Any, items: Any, scope: Scope) -> Any:
        if isinstance(separator, str) and isinstance(items, list):
            texts = ["" if item is None else self.text(item, scope) for item in items]
            return operations.join(separator, texts)
        return self.slots.apply(
            lambda between, all_: operations.join(between, list(map(javascript_text, all_))),
            separator,
            items,
        )

    def _operation(
        self, name: str, args: Callable[[], Any], keywords: Callable[[], Any], scope: Scope
    ) -> Any:
        layout = operations.PYTHON_LAYOUT if scope.is_python else operations.JAVASCRIPT_LAYOUT
        if name in layout and not keywords():
            subject, *rest = args()
            if name.startswith("replace"):
                rest[1] = self.text(rest[1], scope)
            if isinstance(subject, str) and not any(isinstance(arg, OPEN) for arg in rest):
                return layout[name](subject, *rest)
            return self.slots.apply(lambda text, *r: layout[name](str(text), *r), subject, *rest)
        if function := operations.FUNCTIONS.get(name):
            return self.slots.apply(lambda a, k: function(*a, **k), args(), keywords())
        return UNSET

    def call(self, function: Function, args: list[Any], named: Values, unknown: Variable) -> Any:
        return self.returned(function.body, self.enter(function, args, named), unknown)

    def enter(self, function: Function, args: list[Any] | None, named: Values) -> Scope:
        """The scope of a function's body. With no `args`, its parameters are variables."""
        signature, scope = function.node.args, function.scope.inner()
        positional = [arg.arg for arg in (*signature.posonlyargs, *signature.args)]
        keyword_only = [arg.arg for arg in signature.kwonlyargs]
        defaults = {
            **dict(zip(reversed(positional), reversed(signature.defaults), strict=False)),
            **dict(zip(keyword_only, signature.kw_defaults, strict=True)),
        }
        positional = [name for name in positional if name not in ("self", "cls")]
        given = {**dict(zip(positional, args or (), strict=False)), **named}

        def argument(name: str) -> Any:
            if name in given:
                return given[name]
            node = defaults.get(name)
            default = self.value(node, function.scope) if node else UNSET
            if args is not None:
                return None if default is UNSET else default
            if name.startswith(RECORD):
                return Namespace()
            known = default is UNSET or not any(self.slots.pending_in(default))
            return Variable(name, scope.where(function.node), (), default if known else UNSET)

        inner = scope
        for name in (*positional, *keyword_only):
            inner = inner.bind(name, partial(argument, name))
        return inner


def _wrapped(args: list[Any], keywords: Mapping[str, Any]) -> Any:
    if args and not isinstance(args[0], dict):
        return args[0]
    named = args[0] if args else keywords
    return next((named[key] for key in operations.WRAPPED_KEYS if key in named), UNSET)
