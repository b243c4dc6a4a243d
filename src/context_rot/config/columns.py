"""The `columns` key of a suite, which `import` takes as `--column`."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from context_rot.core.errors import InputError, suggest
from context_rot.core.fields import Name


@dataclass(frozen=True)
class Columns:
    """The columns of logs kept as rows. Usual names are recognised without this."""

    conversation: Name | None = None
    """Holds the conversation's id."""
    time: Name | None = None
    """Orders the rows."""
    role: Name | None = None
    """Says who spoke, where a row is one message."""
    content: Name | None = None
    """Holds that message."""
    user: Name | None = None
    """Holds the user's text, where a row is one exchange."""
    assistant: Name | None = None
    """Holds the reply to it."""
    assistant_role: Name | None = None
    """The assistant's name in the `role` column. Other unknown names are then users."""
    dates: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 03/04/2031, if the file does not show it."""


USUAL_COLUMNS = Columns()


def parse_columns(options: Iterable[str]) -> Columns:
    """Read the values of `--column KEY=NAME`."""
    keys = [field.name for field in fields(Columns)]
    given: dict[str, Any] = {}
    for option in options:
        key, _, name = (part.strip() for part in option.partition("="))
        if not name:
            raise InputError("--column", f"`{option}` is not KEY=NAME", "Write `user=question`.")
        if key not in keys:
            raise InputError("--column", f"there is no key `{key}`", suggest(key, keys))
        if key == "dates" and name not in (orders := ("day-first", "month-first")):
            raise InputError("--column", f"`dates` is `{name}`", suggest(name, orders))
        given[key] = name
    return Columns(**given)
