"""Values that are known only once the variables are, and the texts that hold them."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from context_rot.core.errors import InputError, Where
from context_rot.targets.template.prompts.limits import check_size, step
from context_rot.targets.template.prompts.template import SLOT, slot
from context_rot.targets.template.prompts.values import as_data

Values = Mapping[str, Any]
UNSET: Any = object()


@dataclass(frozen=True, eq=False)
class Pending:
    get: Callable[[Values], Any]
    needs: Mapping[str, bool]
    """Each variable that it uses, and whether that must be set."""
    words: int = 0
    """About how many words of the source's own it is made from."""


@dataclass(frozen=True)
class Variable:
    """A value that comes from outside the source, or a field of one."""

    name: str
    where: Where
    path: tuple[Any, ...] = ()
    default: Any = UNSET
    nameless: bool = False
    """Whether `name` is the code that makes it. It takes the first name that it is given."""

    def get(self, values: Values) -> Any:
        value = values.get(self.name, UNSET)
        for key in self.path:
            value = field_of(value, key)
        value = values.get(self.dotted, UNSET) if value is UNSET else value
        if value is UNSET and self.default is UNSET:
            raise self.unknown()
        return self.default if value is UNSET else value

    @property
    def needs(self) -> Mapping[str, bool]:
        return {self.name: self.default is UNSET}

    @property
    def dotted(self) -> str:
        return ".".join(map(str, (self.name, *self.path)))

    def unknown(self) -> InputError:
        return InputError(
            self.where,
            f"`{self.dotted}` cannot be known without running the code",
            "Test the application itself with `app`, or give that name a value under `vars` (or"
            " `bind`, if it stands for the history, the question or the documents).",
        )


OPEN = (Pending, Variable)
"""The kinds of value that are not known yet."""


def field_of(value: Any, key: Any) -> Any:
    """An item of a list or a text, or a field of a record; `UNSET` if it has none."""
    if key == "length" and not isinstance(value, Mapping) and hasattr(value, "__len__"):
        return len(value)
    try:
        return value[key]
    except (LookupError, TypeError):
        # Messages and documents are not mappings, but can be read as such.
        record = value if isinstance(value, Mapping | list) else as_data(value)
        return record[key] if isinstance(record, dict) and key in record else UNSET


def item_of(value: Any, key: Any) -> Any:
    if (found := field_of(value, key)) is UNSET:
        raise LookupError(f"there is no `{key}`")
    return found


class Slots:
    """Lets a text that is partly pending be an ordinary string, with a slot for each such part."""

    def __init__(self) -> None:
        self._held: dict[str, Pending | Variable] = {}

    def hold(self, value: Pending | Variable) -> str:
        mark = slot(len(self._held))
        self._held[mark] = value
        return mark

    def pending_in(self, value: Any) -> Iterator[Pending | Variable]:
        step()
        if isinstance(value, Pending | Variable):
            yield value
        elif isinstance(value, str):
            yield from (self._held[mark] for mark in SLOT.findall(value) if mark in self._held)
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.pending_in(item)

    def needs(self, *values: Any) -> dict[str, bool]:
        needs: dict[str, bool] = {}
        for pending in self.pending_in(list(values)):
            for name, required in pending.needs.items():
                needs[name] = required or needs.get(name, False)
        return needs

    def words(self, value: Any) -> int:
        step()
        if isinstance(value, list | dict):
            return sum(map(self.words, value.values() if isinstance(value, dict) else value))
        own = len(re.findall(r"[^\W\d]+", value)) if isinstance(value, str) else 0
        return own + sum(getattr(pending, "words", 0) for pending in self.pending_in(value))

    def pending(self, get: Callable[[Values], Any], *parts: Any) -> Pending:
        return Pending(get, self.needs(*parts), self.words([*parts]))

    def resolve(self, value: Any, values: Values) -> Any:
        step()
        if isinstance(value, Pending | Variable):
            return value.get(values)
        if isinstance(value, str):
            parts, size = [], 0
            for part in SLOT.split(value):
                parts.append(self._held[part].get(values) if part in self._held else part)
                size += len(parts[-1])
                check_size(size)
            return "".join(parts)
        if isinstance(value, list):
            return type(value)(self.resolve(item, values) for item in value)
        if isinstance(value, dict):
            return {key: self.resolve(item, values) for key, item in value.items()}
        return value

    def apply(self, function: Callable[..., Any], *args: Any) -> Any:
        """`function` of `args`: at once if they are known, and otherwise when they are."""
        if not any(self.pending_in(list(args))):
            return function(*args)
        return self.pending(lambda values: function(*self.resolve([*args], values)), *args)

    def choose(self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        if not isinstance(test, Pending | Variable):
            return then() if test else otherwise()
        yes, no = then(), otherwise()
        return Pending(
            lambda values: self.resolve(yes if test.get(values) else no, values),
            self.needs(test, yes, no),
            max(self.words(yes), self.words(no)),
        )
