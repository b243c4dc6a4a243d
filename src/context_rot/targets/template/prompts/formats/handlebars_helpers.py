"""The helpers that a Handlebars prompt may call: Dotprompt's, and the usual comparisons."""

import json
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from dotpromptz_handlebars import HelperFn, HelperOptions

from context_rot.targets.template.prompts.formats.logicless import Output
from context_rot.targets.template.prompts.limits import check_size, step
from context_rot.targets.template.prompts.template import RoleMarker
from context_rot.targets.template.prompts.turns import ROLES
from context_rot.targets.template.prompts.values import HistoryItem, javascript_text


def _lookup(values: Any, key: Any) -> Any:
    if isinstance(values, list):
        values, key = dict(enumerate(values)), int(key)
    return values.get(key) if isinstance(values, dict) else None


def _join(items: Any, separator: str = ", ") -> str:
    check_size(len(separator) * len(items or ()))
    return separator.join(map(javascript_text, items or ()))


def _compare(holds: Callable[[float, float], bool], left: Any, right: Any) -> bool:
    """As in JavaScript, what is no number is neither greater nor less."""
    try:
        return holds(float(left), float(right))
    except (TypeError, ValueError):
        return False


_TESTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("ifEquals", "eq", "equals"), operator.eq),
    **dict.fromkeys(("unlessEquals", "ne"), operator.ne),
    "gt": partial(_compare, operator.gt),
    "gte": partial(_compare, operator.ge),
    "lt": partial(_compare, operator.lt),
    "lte": partial(_compare, operator.le),
    "and": lambda *values: all(values),
    "or": lambda *values: any(values),
    "not": operator.not_,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "lookup": _lookup,
    "join": _join,
    "add": lambda *numbers: sum(map(float, numbers)),
    "uppercase": lambda value: javascript_text(value).upper(),
    "lowercase": lambda value: javascript_text(value).lower(),
    # These add nothing to a request's text.
    **dict.fromkeys(("log", "section", "media"), lambda *_: ""),
}
HELPERS = (*_TESTS, *_FUNCTIONS, "json", "role", "message")


def _test(function: Callable[..., Any], args: list[Any], options: HelperOptions) -> Any:
    passed = function(*args)
    return (options.fn() if passed else options.inverse()) if options.is_block else passed


def _function(function: Callable[..., Any], args: list[Any], _: HelperOptions) -> Any:
    return function(*args)


def _json(args: list[Any], options: HelperOptions) -> str:
    indent = min(int(options.hash.get("indent") or 0), 10) or None
    separators = (",", ": " if indent else ":")
    return json.dumps(args[0], ensure_ascii=False, indent=indent, separators=separators)


def _length(args: list[Any], _: HelperOptions) -> Any:
    return len(args[0]) if isinstance(args[0], list | str) else _lookup(args[0], "length")


class Rendering:
    """The helpers of one rendering. Those that begin with `_` are put in by the reader."""

    def __init__(self, texts: Sequence[str], history: Any) -> None:
        self.output = Output()
        self._texts, self._history = texts, history
        self._open_role = ""

    def helpers(self) -> dict[str, HelperFn]:
        return {
            **{name: partial(_test, function) for name, function in _TESTS.items()},
            **{name: partial(_function, function) for name, function in _FUNCTIONS.items()},
            "json": _json,
            "role": self._role,
            "message": self._role,
            "_length": _length,
            "_step": lambda *_: step(),
            "_literal": lambda args, _: self.output.literal(self._texts[args[0]]),
            "_print": lambda args, _: self.output.data(args[0]),
            "_history": self._turns,
        }

    def _role(self, args: list[Any], options: HelperOptions) -> str:
        role = args[0] if args else options.hash.get("role")
        if not isinstance(role, str) or role.lower() not in ROLES:
            raise ValueError(f"`{str(role)[:40]}` is not a role")
        self._open_role = role
        marker = RoleMarker(role)
        return self.output.data(marker) + options.fn() if options.is_block else marker

    def _turns(self, *_: object) -> str:
        items = [item for item in self._history if isinstance(item, HistoryItem)]
        parts = [part for item in items for part in (RoleMarker(item.role), item.content)]
        # Dotprompt gives what follows the history to the model, but no vendor lets a request end
        # on the model's turn, so a user's turn that was open goes on.
        after = RoleMarker("user" if self._open_role == "user" else "assistant")
        return "".join(map(self.output.data, [*parts, after]))
