"""What the vendor APIs share: a request as the gateway read it, and the parts of a response."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from context_rot.core.chat import Message, RawReply, RawRequest, Reply, Request, Tool
from context_rot.core.untyped_json import as_str
from context_rot.targets.app.forced_tools import answer_tool

Json = dict[str, Any]
Event = tuple[str | None, Json | str]
"""A server-sent event: its name, if the API names them, and its data."""


class HttpError(Exception):
    """Makes the gateway answer with this status, in the vendor's format for errors."""

    def __init__(self, status: int, message: str, raw: RawReply | None = None) -> None:
        """`raw` is a real vendor's own error, to pass on as it is."""
        super().__init__(message)
        self.status = raw.status if raw else status
        self.body = raw.body if raw else None


@dataclass(frozen=True)
class Format:
    """The form of reply that a request asks for. The default is plain text."""

    json: bool = False
    schema: Mapping[str, Any] | None = None
    tool: str = ""
    """The tool that the reply must call, which is how many frameworks get structured output."""


@dataclass(frozen=True)
class Received:
    """A request from the application."""

    raw: RawRequest
    messages: tuple[Message, ...]
    """In the order sent and not repaired. For embeddings, a user message for each text."""
    tools: tuple[Tool, ...] = ()
    format: Format = Format()
    may_call_tools: bool = True
    system: tuple[str, ...] = ()
    """The texts of its system messages."""

    @cached_property
    def request(self) -> Request:
        return Request(self.messages, self.tools, raw=self.raw)


Answer = Callable[[Received], Awaitable[Reply]]
"""Gives the reply to a request, or raises `HttpError`. Of an embedding, only `raw` is used."""


class ChatApi(Protocol):
    """One vendor's API for generating a reply."""

    def read(self, body: Json, model: str) -> Received: ...

    def write(self, received: Received, reply: Reply) -> Json:
        """The whole response."""

    def events(self, received: Received, response: Json) -> Iterable[Event]:
        """That response as a stream."""


def required_tool(tools: Sequence[Tool], names: Sequence[str] = ()) -> Format | None:
    """The format when the reply must call a tool: the only one allowed, or the one for answers."""
    allowed = [tool for tool in tools if not names or tool.name in names]
    tool = allowed[0] if len(allowed) == 1 else answer_tool(allowed)
    return Format(True, tool.parameters, tool.name) if tool else None


def stored(store: dict[str, Any], name: Any, noun: str) -> Any:
    if as_str(name) not in store:
        raise HttpError(404, f"No stored {noun} has the id '{name}'.")
    return store[as_str(name)]


def pieces(text: str) -> list[str]:
    """Text in two parts, so that an application that keeps only one chunk is found out."""
    middle = len(text) // 2
    return [part for part in (text[:middle], text[middle:]) if part]


NewId = Callable[[str], str]
"""Makes an id with the given prefix."""
