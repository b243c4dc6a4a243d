"""Python's three ways to fill a template, for texts and values that may be partly pending."""

import re
import string
from collections.abc import Callable
from itertools import count
from typing import Any

from context_rot.targets.template.prompts.code.operations import CONVERSIONS, Tuple, join
from context_rot.targets.template.prompts.code.pending import Slots, item_of
from context_rot.targets.template.prompts.limits import check_size

PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?(\.[0-9]f|[sd%])")

Given = Callable[[str], Any]
"""From a field's name to its value."""
Show = Callable[[Any, str], str]
"""From a value and a format specification to a text."""


def fill_braces(template: str, given: Given, show: Show, slots: Slots) -> str:
    """`template.format(...)`."""
    parts, numbers = [], count()
    for literal, field, spec, conversion in string.Formatter().parse(template):
        parts.append(literal)
        if field is None:
            continue
        name, *keys = re.findall(r"\w+", field) or [str(next(numbers))]
        value = given(name)
        for key in keys:
            value = slots.apply(item_of, value, int(key) if key.isdigit() else key)
        if conversion:
            value = slots.apply(CONVERSIONS[ord(conversion)], value)
        parts.append(show(value, spec or ""))
    return join("", parts)


def fill_dollars(template: str, given: Given, show: Show) -> str:
    """`string.Template(template).substitute(...)`."""
    parsed = string.Template(template)
    texts = {name: show(given(name), "") for name in parsed.get_identifiers()}
    check_size(template.count("$") * max(map(len, texts.values()), default=0))
    return parsed.safe_substitute(texts)


def fill_percent(template: str, given: Any, show: Show) -> str:
    """`template % given`."""
    in_order = list(given) if isinstance(given, Tuple) else [given]
    if "%" in PERCENT_FIELD.sub("", template):
        raise ValueError("a field of another kind")
    pieces = [*PERCENT_FIELD.split(template), None, None]
    parts = []
    for literal, name, kind in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        parts.append(str(literal) + "%" * (kind == "%"))
        if kind and kind != "%":
            parts.append(show(given[name] if name else in_order.pop(0), kind.strip("s")))
    return join("", parts)
