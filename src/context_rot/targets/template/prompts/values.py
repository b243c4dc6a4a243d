"""The history and the documents as template variables, and as text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from context_rot.core.chat import Document, Message, document_text
from context_rot.targets.template.prompts.template import Segment

T = TypeVar("T")

_CACHE_SIZE = 50_000
# Fields that describe a document rather than hold it. A planted document has none of them.
_LABELS = frozenset(
    {"id", "title", "name", "source", "url", "link", "path", "filename", "page", "score", "date"}
)


def _cached_by_identity(make: Callable[[Message], T]) -> Callable[[Message], T]:
    """Cache `make` by object identity: the same messages recur in hundreds of requests."""
    cache: dict[int, tuple[Message, T]] = {}

    def cached(message: Message) -> T:
        entry = cache.get(id(message))
        if entry is None:
            if len(cache) >= _CACHE_SIZE:
                cache.clear()
            # Holding the message keeps its id from being reused.
            entry = cache[id(message)] = (message, make(message))
        return entry[1]

    return cached


def with_documents(text: str, documents: Sequence[Document]) -> str:
    blocks = [f"<document>\n{document_text(document)}\n</document>" for document in documents]
    return "\n\n".join([*blocks, text] if text else blocks)


@_cached_by_identity
def _inlined(message: Message) -> Message:
    return replace(message, text=with_documents(message.text, message.documents), documents=())


def inlined(messages: Iterable[Message]) -> list[Message]:
    """The messages with their documents written into their text; the others are not copied."""
    return [_inlined(message) if message.documents else message for message in messages]


def text_with_calls(message: Message) -> str:
    """The message's text, with its tool calls written out."""
    calls = [f"[tool call: {call.name} {call.arguments}]" for call in message.calls]
    return "\n".join([message.text, *calls] if message.text else calls)


class HistoryRole(Segment):
    """A role that remembers its message, so that a turn opened with it can be that message."""

    _message: Message

    @staticmethod
    def origin(role: object) -> Message | None:
        return role._message if isinstance(role, HistoryRole) else None


class HistoryItem:
    """One message of the history, as a template sees it."""

    def __init__(self, message: Message) -> None:
        self.role = HistoryRole(message.role)
        self.role._message = message
        self.content = text_with_calls(message)
        self.tool_call_id = message.call_id
        self._calls = message.calls

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [call.as_chat_json() for call in self._calls]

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


_item = _cached_by_identity(HistoryItem)


class PrintableList(list[Any]):
    """A list that prints as paragraphs, as do its slices."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return PrintableList(found) if isinstance(index, slice) else found

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))


class _TextDocument(str):
    """A text that can stand in for a record: every field but a label is the text."""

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


def history_value(history: Iterable[Message]) -> PrintableList:
    return PrintableList(map(_item, history))


def documents_value(documents: Iterable[Document]) -> PrintableList:
    return PrintableList(
        _TextDocument(document) if isinstance(document, str) else _RecordDocument(document)
        for document in documents
    )


class TextRecord(dict[str, Any]):
    """A document that is only text, for the languages that read fields from mappings alone."""

    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, name: str) -> str:
        return "" if name in _LABELS else str(self)

    def __str__(self) -> str:
        return str(self["content"])


class _MessageRecord(dict[str, Any]):
    def __str__(self) -> str:
        return f"{self['role']}: {self['content']}"


def as_data(value: Any) -> Any:
    """`value` with mappings for its messages and documents."""
    if isinstance(value, HistoryItem):
        return _MessageRecord(role=value.role, content=value.content)
    if isinstance(value, _TextDocument):
        return TextRecord(content=str(value))
    if isinstance(value, PrintableList):
        return PrintableList(map(as_data, value))
    if isinstance(value, Mapping) and not isinstance(value, _RecordDocument):
        return {key: as_data(item) for key, item in value.items()}
    return value


def javascript_text(value: Any) -> str:
    """`value` as JavaScript prints it. Messages and documents print as they do in Jinja."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return {None: "", True: "true", False: "false"}[value]
    if type(value) is float and value.is_integer():
        return str(int(value))
    return ",".join(map(javascript_text, value)) if type(value) is list else str(value)
