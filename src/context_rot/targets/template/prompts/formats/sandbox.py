"""A Jinja sandbox that limits time and size, and marks the template's literal text."""

import functools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

from jinja2 import StrictUndefined, Undefined, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from context_rot.targets.template.prompts.limits import LimitError, check_size, fresh_budget, step
from context_rot.targets.template.prompts.template import JsonText, LiteralText, Segment
from context_rot.targets.template.prompts.values import HistoryItem

_MAX_BITS = 10_000
# Their numeric argument is the size of what they make.
_PADDING = {"center", "ljust", "rjust", "zfill", "expandtabs", "batch", "slice", "to_bytes"}
_WIDTH = re.compile(r"[%:][^%{}\s]{0,4}?([0-9]{4,20})")


class UnsetError(Exception):
    """A variable that nobody set. Its argument is the name."""


class _Unset(StrictUndefined):
    __slots__ = ()

    def __init__(self, hint: Any = None, obj: Any = missing, name: Any = None, **more: Any) -> None:
        if hint is None and obj is missing:
            hint, more = name, {"exc": UnsetError}
        super().__init__(hint, obj, name, **more)


def _size(value: Any) -> int:
    """About how long `value` is as text, found without making that text."""
    # Measuring an unset value raises its error; inside a list it would print as `Undefined`.
    if isinstance(value, str | bytes | StrictUndefined):
        return len(value)
    if isinstance(value, HistoryItem):
        return len(value.content)
    if not isinstance(value, list | tuple | dict):
        return 1
    step()
    total = 0
    for item in (*value, *value.values()) if isinstance(value, dict) else value:
        total += _size(item) + 2
        check_size(total)
    return total


def _check_call(name: str, subject: Any, arguments: list[Any]) -> None:
    """Refuse a call of a filter or a method whose result would be too large."""
    step()
    number = max([a for a in arguments if isinstance(a, int)], default=0)
    text = max([len(a) for a in arguments if isinstance(a, str)], default=0)
    if name in _PADDING:
        check_size(number)
    elif name in ("string", "pprint", "tojson", "dump"):
        check_size(_size(subject) + number)
    elif name == "join":
        items, separator = (
            (arguments[0], len(subject)) if isinstance(subject, str) else (subject, text)
        )
        check_size(_size(items) + separator * (len(items) if isinstance(items, list | str) else 0))
    elif isinstance(subject, str):
        if name == "indent":
            check_size(max(number, text) * (subject.count("\n") + 1))
        elif name == "replace" and len(arguments) > 1:
            check_size(subject.count(str(arguments[0])) * _size(arguments[1]))
        elif name in ("format", "format_map"):
            check_size(_size(arguments) + sum(map(int, _WIDTH.findall(subject))))


def _limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    first = 1 if hasattr(function, "jinja_pass_arg") else 0

    @functools.wraps(function)
    def limited(*args: Any, **kwargs: Any) -> Any:
        subject, *rest = args[first:]
        if name == "join" and not isinstance(subject, list):
            subject = list(_counted(subject))
        _check_call(name, subject, [*rest, *kwargs.values()])
        return function(*args[:first], subject, *rest, **kwargs)

    return limited


class _Joined(Segment):
    """The output of a macro or a block, which still knows its segments."""

    _segments: list[str]


def _flat(segments: Iterable[str]) -> list[str]:
    flat: list[str] = []
    size = 0
    for segment in segments:
        size += len(segment)
        check_size(size)
        if isinstance(segment, _Joined):
            flat += segment._segments
        elif segment:
            flat.append(segment)
    return flat


def _concat(segments: Iterable[str]) -> str:
    flat = _flat(segments)
    joined = _Joined("".join(flat))
    joined._segments = flat
    return joined


def _counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        step()
        yield item


def _sized(value: Any) -> Any:
    check_size(_size(value))
    return value


def _as_json(value: Any) -> Any:
    if isinstance(value, HistoryItem):
        return {"role": value.role, "content": value.content}
    return str(value) if isinstance(value, Undefined) else list(value)


def _dump(value: Any, indent: int | None = None) -> JsonText:
    """Jinja's own `tojson` is for web pages: it would turn `<` and `'` into escapes."""
    value = list(value) if isinstance(value, Iterator) else value
    dumped = JsonText(json.dumps(value, ensure_ascii=False, indent=indent, default=_as_json))
    dumped.value = value
    return dumped


class _Instrument(NodeTransformer):
    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Node:  # noqa: N802
        return _filtered("_literal", nodes.Const(node.data, lineno=node.lineno))

    def visit_For(self, node: nodes.For) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.iter = _filtered("_counted", cast(nodes.Expr, node.iter))
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.nodes = [_filtered("_sized", part) for part in node.nodes]
        return _filtered("_sized", node)


def _filtered(name: str, node: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})
    concat = staticmethod(_concat)

    def __init__(self, *, in_yaml: bool) -> None:
        super().__init__(
            undefined=_Unset,
            finalize=_finalize,
            optimized=False,
            extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do"],
        )
        # The same inputs must give the same request.
        del self.filters["random"], self.globals["lipsum"]
        self.filters.update(tojson=_dump, dump=_dump)
        if in_yaml:
            # Data is put in after the YAML is parsed, which would have removed this indentation.
            self.filters["indent"] = lambda text, *_, **__: text
        self.filters = {name: _limited(name, f) for name, f in self.filters.items()}
        self.filters.update(_literal=LiteralText, _counted=_counted, _sized=_sized)

    def instrumented(self, tree: nodes.Template) -> nodes.Template:
        _Instrument().visit(tree).set_environment(self)
        return tree

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        step()
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length()
            if (bits * right if operator == "**" else bits + right.bit_length()) > _MAX_BITS:
                raise LimitError(f"makes a number of more than {_MAX_BITS:,} bits")
        elif operator == "*" and (isinstance(left, int) or isinstance(right, int)):
            times, what = (left, right) if isinstance(left, int) else (right, left)
            check_size(0 if isinstance(what, float) else times * _size(what))
        elif operator == "%":
            _check_call("format", left, [right])
        elif isinstance(left, str | list | tuple) and isinstance(right, str | list | tuple):
            check_size(len(left) + len(right))
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The sandbox hands out `str.format` wrapped.
        method = getattr(function, "__wrapped__", function)
        subject = getattr(method, "__self__", None)
        if isinstance(subject, str | bytes | int):
            _check_call(method.__name__, subject, [*args, *kwargs.values()])
        step()
        return super().call(context, function, *args, **kwargs)


# Asking for the context stops Jinja from evaluating expressions while it compiles.
@pass_context
def _finalize(_: Context, value: Any) -> Any:
    return value if isinstance(value, str) else _sized(value)


def run(
    generate: Callable[[Mapping[str, Any]], Iterator[str]], values: Mapping[str, Any]
) -> list[str]:
    """The segments of one rendering, made within a fresh budget."""
    with fresh_budget():
        return _flat(generate(values))
