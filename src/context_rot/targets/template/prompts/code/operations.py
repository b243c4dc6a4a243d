"""The operators, functions and methods whose results can be worked out without running code."""

import ast
import inspect
import json
import operator
import re
import textwrap
from collections.abc import Callable
from typing import Any

from context_rot.targets.template.prompts.limits import check_size
from context_rot.targets.template.prompts.values import javascript_text

Function = Callable[..., Any]


class Tuple(list[Any]):
    """A Python tuple. It is read as a list is, but prints and fills `%` fields as a tuple does."""

    def __repr__(self) -> str:
        return repr(tuple(self))


def _multiply(left: Any, right: Any) -> Any:
    times, what = (left, right) if isinstance(left, int) else (right, left)
    check_size(times * len(what) if isinstance(what, str | list) else int(abs(left * right)) >> 64)
    return left * right


def add(left: Any, right: Any) -> Any:
    if isinstance(left, str | list) and isinstance(right, str | list):
        check_size(len(left) + len(right))
    return Tuple(left + right) if isinstance(left, Tuple) else left + right


def join(separator: str, texts: list[str]) -> str:
    check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    check_size(len(text) + text.count(old) * len(new))
    return text.replace(old, new, count)


def _json(value: Any, _: Any = None, indent: Any = None, **options: Any) -> str:
    indent = indent and min(indent, 10)
    return json.dumps(value, indent=indent, default=str, **options)


def _stringify(value: Any, _: Any = None, indent: Any = None) -> str:
    separators = (",", ": " if indent else ":")
    return _json(value, indent=indent, ensure_ascii=False, separators=separators)


def _dedent_template(text: str) -> str:
    """As npm's `dedent`, where a line with no margin does not count."""
    margin = min(map(len, re.findall(r"^[ \t]+(?=\S)", text, re.M)), default=0)
    return re.sub(rf"^[ \t]{{0,{margin}}}", "", text, flags=re.M).strip()


def _replace_javascript(text: str, old: str, new: str, count: int = -1) -> str:
    new = re.sub(r"\$([$&])", lambda sign: old if sign[1] == "&" else "$", new)
    return _replace(text, old, new, count)


CONVERSIONS: dict[int, Function] = {ord("r"): repr, ord("a"): ascii, ord("s"): str}
OPERATORS: dict[type[ast.AST], Function] = {
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    **dict.fromkeys((ast.Eq, ast.Is), operator.eq),
    **dict.fromkeys((ast.NotEq, ast.IsNot), operator.ne),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}

# These keep a text's slots as they are, so the text around them stays a template.
PYTHON_LAYOUT: dict[str, Function] = {
    **{name: getattr(str, name) for name in ("strip", "lstrip", "rstrip", "split", "splitlines")},
    "replace": _replace,
    "dedent": textwrap.dedent,
    "cleandoc": inspect.cleandoc,
}
JAVASCRIPT_LAYOUT: dict[str, Function] = {
    "trim": str.strip,
    "trimStart": str.lstrip,
    "trimEnd": str.rstrip,
    "split": lambda text, separator: text.split(separator),
    "replace": lambda text, old, new: _replace_javascript(text, old, new, 1),
    "replaceAll": _replace_javascript,
    "concat": lambda *texts: join("", list(texts)),
    **dict.fromkeys(("dedent", "outdent", "endent"), _dedent_template),
    "stripIndent": lambda text: textwrap.dedent(text).strip(),
    "stripIndents": lambda text: "\n".join(map(str.lstrip, text.split("\n"))).strip(),
    "oneLine": lambda text: re.sub(r"\n\s*", " ", text).strip(),
}

# A method gets its subject as the first argument.
FUNCTIONS: dict[str, Function] = {
    **dict.fromkeys(("upper", "toUpperCase"), lambda text: str(text).upper()),
    **dict.fromkeys(("lower", "toLowerCase"), lambda text: str(text).lower()),
    **dict.fromkeys(("startswith", "startsWith"), lambda text, start: str(text).startswith(start)),
    **dict.fromkeys(("endswith", "endsWith"), lambda text, end: str(text).endswith(end)),
    "title": lambda text: str(text).title(),
    "capitalize": lambda text: str(text).capitalize(),
    "includes": lambda items, item: item in (items if isinstance(items, list) else str(items)),
    "repeat": _multiply,
    "<align>": lambda text, start: _replace(text, "\n", start) if isinstance(text, str) else text,
    "items": lambda record: list(map(Tuple, record.items())),
    "keys": lambda record: list(record.keys()),
    **dict.fromkeys(("values", "Object.values"), lambda record: list(record.values())),
    "enumerate": lambda items, start=0: list(map(Tuple, enumerate(items, start))),
    "len": len,
    "list": list,
    "sorted": sorted,
    "Boolean": bool,
    "bool": bool,
    "str": str,
    "String": javascript_text,
    "json.dumps": _json,
    "JSON.stringify": _stringify,
    "Object.keys": list,
    "Object.entries": lambda record: [list(pair) for pair in record.items()],
}

# Frameworks' wrappers that hold their text or their messages unchanged.
WRAPPERS = frozenset(
    {
        *("PromptTemplate", "ChatPromptTemplate", "RichPromptTemplate", "Template"),
        *("from_template", "fromTemplate", "from_messages", "fromMessages", "from_string"),
        *("Field", "field", "Object.freeze", "String.raw"),
    }
)
WRAPPED_KEYS = ("template", "messages", "content", "default", "variable_name", "variableName")
MESSAGE_ROLES = {
    **dict.fromkeys(("SystemMessage", "SystemMessagePromptTemplate"), "system"),
    **dict.fromkeys(("HumanMessage", "HumanMessagePromptTemplate", "UserMessage"), "user"),
    **dict.fromkeys(("AIMessage", "AIMessagePromptTemplate", "AssistantMessage"), "assistant"),
    "MessagesPlaceholder": "placeholder",
}
