"""A loaded prompt, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from context_rot.core.chat import Message
from context_rot.prompts.turns import Turn, assemble, tidy, turn
from context_rot.prompts.values import documents_value, history_value, inlined

PARTS = ("history", "question", "documents")
_MAX_RENDERINGS = 256


@dataclass(frozen=True)
class Body:
    """What a format's reader makes of a file."""

    render: Callable[[Mapping[str, Any]], str | list[Turn]]
    """Gives a text when the prompt names no roles."""
    names: frozenset[str]
    optional: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    sample: Callable[[], Mapping[str, Any]] = dict
    """Read on demand, since a file of samples is no source of the setup."""


def bound_names(bind: Mapping[str, str]) -> dict[str, str]:
    return {part: bind.get(part, part) for part in PARTS}


class Prompt:
    places: frozenset[str]
    """Which of `history`, `question` and `documents` it places itself."""
    variables: frozenset[str]
    """The names that it needs from `vars`."""
    notes: tuple[str, ...]
    """What the file says that is not applied."""

    def __init__(self, body: Body, bind: Mapping[str, str]) -> None:
        self._body = body
        self._names = bound_names(bind)
        self._renderings: dict[object, list[Turn]] = {}
        self.places = frozenset(part for part in PARTS if self._names[part] in body.names)
        self.variables = body.names - body.optional - set(self._names.values())
        self.notes = body.notes

    @cached_property
    def sample(self) -> Mapping[str, Any]:
        """Values that the file offers as examples. They are never used in rendering."""
        offered = self._body.sample()
        return {name: offered[name] for name in offered if name not in self._names.values()}

    def render(
        self, history: Sequence[Message], question: Message, variables: Mapping[str, Any]
    ) -> tuple[Message, ...]:
        """All the messages of one request."""
        history = inlined(history)
        values = self._values(question, variables)
        if "history" in self.places:
            turns = self._turns({**values, self._names["history"]: history_value(history)})
        else:
            key = _frozen(values)
            if (kept := self._renderings.get(key)) is None:
                if len(self._renderings) >= _MAX_RENDERINGS:
                    self._renderings.clear()
                kept = self._renderings[key] = self._turns(values)
            turns = kept
        return assemble(turns, self.places, history, question)

    def text(self, variables: Mapping[str, Any]) -> str:
        """The prompt as one text. Messages given as `history` are shown as `render` shows them."""
        values = dict(variables)
        history = values.get("history")
        if isinstance(history, list | tuple) and all(isinstance(m, Message) for m in history):
            values[self._names["history"]] = history_value(inlined(values.pop("history")))
        made = self._body.render(values)
        if isinstance(made, str):
            return str.__str__(made)
        return "\n\n".join(t.message.content for t in tidy(made))

    def _values(self, question: Message, variables: Mapping[str, Any]) -> dict[str, Any]:
        values = dict(variables)
        if "question" in self.places:
            values[self._names["question"]] = question.text
        name = self._names["documents"]
        # Documents under `vars` serve the questions that bring none.
        if "documents" in self.places and (question.documents or name not in values):
            values[name] = documents_value(question.documents)
        return values

    def _turns(self, values: Mapping[str, Any]) -> list[Turn]:
        made = self._body.render(values)
        if isinstance(made, str):
            made = [turn("user" if "question" in self.places else "system", made)]
        return tidy(made)


def _frozen(value: Any) -> object:
    """A key that tells apart all that prints differently: `1`, `1.0`, `True` and `01`."""
    if isinstance(value, Mapping):
        return type(value), tuple([(key, _frozen(item)) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return type(value), tuple([_frozen(item) for item in value])
    return type(value), str(value)
