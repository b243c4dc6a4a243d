"""History and documents as a template sees them, and as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from context_rot.core.chat import Document, Message, document_text
from context_rot.prompts.template import Piece

T = TypeVar("T")

_REMEMBERED = 50_000
# Fields that describe a document rather than hold it. A planted document has none of them.
_LABELS = frozenset(
    {"id", "title", "name", "source", "url", "link", "path", "filename", "page", "score", "date"}
)


def per_message(make: Callable[[Message], T]) -> Callable[[Message], T]:
    """Remember `make` by identity: the same messages recur in hundreds of requests."""
    made: dict[int, tuple[Message, T]] = {}

    def remembered(message: Message) -> T:
        entry = made.get(id(message))
        if entry is None:
            if len(made) >= _REMEMBERED:
                made.clear()
            # Holding the message keeps its id from being reused.
            entry = made[id(message)] = (message, make(message))
        return entry[1]

    return remembered


def with_documents(text: str, documents: Sequence[Document]) -> str:
    blocks = [f"<document>\n{document_text(document)}\n</document>" for document in documents]
    return "\n\n".join([*blocks, text] if text else blocks)


@per_message
def _inlined(message: Message) -> Message:
    return replace(message, text=with_documents(message.text, message.documents), documents=())


def inlined(messages: Iterable[Message]) -> list[Message]:
    """The messages with their documents written into their text; the others are not copied."""
    return [_inlined(message) if message.documents else message for message in messages]


def readable(message: Message) -> str:
    """The message's text, with its tool calls spelt out."""
    calls = [f"[tool call: {call.name} {call.arguments}]" for call in message.calls]
    return "\n".join([message.text, *calls] if message.text else calls)


class HistoryRole(Piece):
    """A role that remembers its message, so that a turn opened with it can be that message."""

    _message: Message

    @staticmethod
    def origin(role: object) -> Message | None:
        return role._message if isinstance(role, HistoryRole) else None


class Item:
    """One earlier message."""

    def __init__(self, message: Message) -> None:
        self.role = HistoryRole(message.role)
        self.role._message = message
        self.content = readable(message)
        self.tool_call_id = message.call_id
        self._calls = message.calls

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in self._calls
        ]

    def get(self, name: str, default: Any = None) -> Any:
        known = name in ("role", "content", "tool_calls", "tool_call_id")
        return getattr(self, name) if known else default

    def __contains__(self, name: str) -> bool:
        return name == "content" or bool(self.get(name))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """One pair, for promptfoo's `{% for role, content in message %}`."""
        yield self.role, self.content

    def __repr__(self) -> str:
        return f"{self.role}: {self.content}"


_item = per_message(Item)


class Listing(list[Any]):
    """A list that prints as paragraphs, as do its slices."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Listing(found) if isinstance(index, slice) else found

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))


class _TextDocument(str):
    """A bare text under a template written for records: any field but a label is the text."""

    title = ""  # type: ignore[assignment]

    def __getattr__(self, name: str) -> str:
        if name.startswith("_"):
            raise AttributeError(name)
        return "" if name in _LABELS else str(self)


class _RecordDocument(dict[str, Any]):
    def __missing__(self, name: str) -> str:
        if name not in _LABELS:
            raise KeyError(name)
        return ""

    def __str__(self) -> str:
        return document_text(self)


def history_value(history: Iterable[Message]) -> Listing:
    return Listing(map(_item, history))


def documents_value(documents: Iterable[Document]) -> Listing:
    return Listing(
        _TextDocument(document) if isinstance(document, str) else _RecordDocument(document)
        for document in documents
    )
