"""A loaded prompt, whatever its format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from context_rot.core.chat import Message
from context_rot.core.errors import Where
from context_rot.targets.template.prompts.origin import Span, locate
from context_rot.targets.template.prompts.template import ValuePath
from context_rot.targets.template.prompts.turns import Turn, assemble, normalized, turn
from context_rot.targets.template.prompts.values import documents_value, history_value, inlined

PARTS = ("history", "question", "documents")
_MAX_RENDERINGS = 256


@dataclass(frozen=True)
class ParsedPrompt:
    """A prompt as its format's reader returns it."""

    render: Callable[[Mapping[str, Any]], str | list[Turn]]
    """Returns a text when the prompt names no roles."""
    names: frozenset[str]
    optional: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    sample: Callable[[], Mapping[str, Any]] = dict
    """Read on demand, since a file of samples is no source of the setup."""
    paths: frozenset[ValuePath] = frozenset()
    spans: tuple[Span, ...] = ()
    """Where its text lies, in the files that hold more than the prompt."""

    def with_defaults(self, defaults: Mapping[str, Any]) -> "ParsedPrompt":
        render = self.render
        optional = self.optional | self.names.intersection(defaults)
        return replace(
            self, render=lambda values: render({**defaults, **values}), optional=optional
        )


def bound_names(bind: Mapping[str, str]) -> dict[str, str]:
    return {part: bind.get(part, part) for part in PARTS}


class Prompt:
    places: frozenset[str]
    """Which of `history`, `question` and `documents` it places itself."""
    variables: frozenset[str]
    """The names that it needs from `vars`."""
    notes: tuple[str, ...]
    """Warnings, such as settings in the file that are ignored."""
    paths: frozenset[ValuePath]
    """How a Mustache or Handlebars prompt uses its variables, the optional ones included."""

    def __init__(
        self, parsed: ParsedPrompt, bind: Mapping[str, str], files: Mapping[str, str]
    ) -> None:
        self._files = files
        self._parsed = parsed
        self._names = bound_names(bind)
        self._renderings: dict[object, list[Turn]] = {}
        self.places = frozenset(part for part in PARTS if self._names[part] in parsed.names)
        self.variables = parsed.names - parsed.optional - set(self._names.values())
        self.notes = parsed.notes
        self.paths = frozenset(p for p in parsed.paths if p[0] not in self._names.values())

    def locate(self, text: str) -> Where | None:
        """The file and line that `text`, a line or a sentence of the rendered prompt, came from."""
        return locate(text, self._files, self._parsed.spans)

    @cached_property
    def sample(self) -> Mapping[str, Any]:
        """Values that the file offers as examples. They are never used in rendering."""
        offered = self._parsed.sample()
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
            key = _cache_key(values)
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
        result = self._parsed.render(values)
        if isinstance(result, str):
            return str.__str__(result)
        return "\n\n".join(t.message.content for t in normalized(result))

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
        result = self._parsed.render(values)
        if isinstance(result, str):
            result = [turn("user" if "question" in self.places else "system", result)]
        return normalized(result)


def _cache_key(value: Any) -> object:
    """A key that differs for values that print differently, such as `1`, `1.0` and `True`."""
    if isinstance(value, Mapping):
        return type(value), tuple([(key, _cache_key(item)) for key, item in value.items()])
    if isinstance(value, list | tuple):
        return type(value), tuple([_cache_key(item) for item in value])
    return type(value), str(value)
