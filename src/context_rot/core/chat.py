"""Messages, requests and replies, in one shape that belongs to no vendor."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Annotated, Any, Literal, get_args

from context_rot.core.hashing import digest

Role = Literal["system", "user", "assistant", "tool"]
EmbeddingApi = Literal["embeddings", "gemini_embed", "gemini_batch_embed"]
Api = Literal["chat", "responses", "anthropic", "gemini", EmbeddingApi]
Document = str | Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, so not always valid."""

    @property
    def args(self) -> dict[str, Any]:
        """The arguments as an object; anything else is kept under `input`."""
        try:
            value = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            value = self.arguments
        return value if isinstance(value, dict) else {"input": value}

    def as_chat_json(self) -> dict[str, Any]:
        """The call as Chat Completions writes it, which fixtures and templates follow."""
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )


@dataclass(frozen=True)
class Message:
    """One turn.

    An assistant's `calls` are followed at once by one `tool` message each, in the same order.
    A call's id is unique only within its own turn: a grown history may repeat an exchange.
    """

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    documents: tuple[Document, ...] = ()
    """Retrieved for a user turn. The prompt places them, so a request holds none."""

    @cached_property
    def digest(self) -> str:
        calls = [(call.name, call.arguments) for call in self.calls]
        return digest(self.role, self.text, calls, self.documents)

    @cached_property
    def content(self) -> str:
        """All that a model would read in this turn, as one text."""
        calls = [f"{call.name} {call.arguments}" for call in self.calls]
        documents = [document_text(document) for document in self.documents]
        return "\n".join(part for part in (*documents, self.text, *calls) if part)


Exchange = tuple[Message, ...]


def document_text(document: Document) -> str:
    if isinstance(document, str):
        return document
    return "\n".join(f"{key}: {value}" for key, value in document.items())


def digest_messages(messages: Iterable[Message]) -> str:
    return digest("".join([message.digest for message in messages]))


def split_exchanges(messages: Sequence[Message]) -> list[Exchange]:
    """Cut after each text reply and each completed set of tool results.

    Turns after the last such point, like a goodbye that got no answer, are left out.
    """
    exchanges: list[Exchange] = []
    start = unanswered = 0
    for index, message in enumerate(messages):
        if message.role == "assistant":
            unanswered = len(message.calls)
        elif message.role == "tool":
            unanswered -= 1
        else:
            continue
        if unanswered <= 0:
            exchanges.append(tuple(messages[start : index + 1]))
            start = index + 1
    return exchanges


@dataclass(frozen=True)
class RawRequest:
    """A request as an application wrote it, in its vendor's format."""

    api: Api
    model: str
    """The name in the body or the URL."""
    body: Mapping[str, Any] = field(repr=False)
    digest: str
    """Identifies the body, apart from clocks and ids that change on every run."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def embeds(self) -> bool:
        return self.api in get_args(EmbeddingApi)


@dataclass(frozen=True)
class RawReply:
    """A vendor's response to a `RawRequest`, to hand to the application."""

    status: int
    body: Any = field(repr=False)


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    shared: int = 0
    """How many leading messages other requests will repeat: the cache mark goes after them."""
    output_limit: int | None = None
    """Set by the spending cap, when an unlimited reply could pass it."""
    raw: RawRequest | None = None
    """What to send, if an application wrote it. `messages` and `tools` then describe it."""

    @cached_property
    def digest(self) -> str:
        """Identifies what the model reads; cache marks and limits are no part of it."""
        if self.raw:
            return digest(self.raw.api, self.raw.model, self.raw.digest)
        tools = [(tool.name, tool.description, tool.parameters) for tool in self.tools]
        return digest(digest_messages(self.messages), tools)


@dataclass(frozen=True)
class Usage:
    """Tokens by the provider's count. `input` includes both cache figures, `output` reasoning."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
            self.reasoning + other.reasoning,
        )


Stop = Literal["done", "cut_off", "refused", "overflow", "error"]


@dataclass(frozen=True)
class Reply:
    """What came of one request.

    `cut_off` is a reply that reached the output limit after saying something. `overflow` is the
    provider rejecting the length. `error` is a fault of the infrastructure, explained in
    `detail`: it is never graded, cached or recorded.
    """

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Stop = "done"
    usage: Usage = Usage()
    model_version: str = ""
    detail: str = ""
    seconds: float = field(default=0.0, compare=False)
    """How long the attempt that succeeded took; 0 if that is not known."""
    stated_usd: float | None = field(default=None, compare=False)
    """What the vendor says that it charged. Not stored."""
    raw: RawReply | None = field(default=None, compare=False)
    """Set when a `RawRequest` was sent untranslated. The cache keeps it; a baseline does not."""

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls)

    @property
    def rounded_seconds(self) -> float:
        """As they are stored, so that a report is the same from a stored reply."""
        return max(round(self.seconds, 3), 0.001) if self.seconds else 0.0

    def to_json(self) -> dict[str, Any]:
        """The stored form, shared by the baseline and the reply cache. Defaults are left out."""
        data = {
            "text": self.text,
            "calls": [[call.id, call.name, call.arguments] for call in self.calls],
            "stop": "" if self.stop == "done" else self.stop,
            "usage": {name: count for name, count in vars(self.usage).items() if count},
            "model_version": self.model_version,
            "detail": self.detail,
            "seconds": self.rounded_seconds,
        }
        return {key: value for key, value in data.items() if value}

    @classmethod
    def from_json(cls, data: Any) -> "Reply":
        """Read `to_json`'s form; anything else raises `ValueError`."""
        stored = _stored_reply_reader()(data)
        return cls(**{**vars(stored), "calls": tuple(ToolCall(*call) for call in stored.calls)})


@cache
def _stored_reply_reader() -> Callable[[Any], Any]:
    from pydantic import BaseModel, Field

    class StoredReply(BaseModel):
        text: str = ""
        calls: tuple[tuple[str, str, str], ...] = ()
        stop: Literal["done", "cut_off", "refused", "overflow"] = "done"
        usage: Usage = Usage()
        model_version: str = ""
        detail: str = ""
        seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0

    return StoredReply.model_validate
