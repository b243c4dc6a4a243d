"""The golden set: sessions, the probes asked of them, and the rules that replies must keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from context_rot.core.chat import Document, Exchange, Message, Tool, ToolCall, digest_messages

Part = Literal["evidence", "distractor", "stale"]


@dataclass(frozen=True)
class Expect:
    """The right answer. Every part that is set must hold."""

    any: tuple[str, ...] = ()
    all: tuple[str, ...] = ()
    matches: str | None = None
    tool: str | None = None
    args: Mapping[str, Any] = field(default_factory=dict)
    verbatim: str | None = None
    """A passage to be copied word for word."""
    absent: bool = False
    """The right answer is "you never said"."""
    judge: str | None = None
    """A reference answer that a model compares the reply with."""

    @property
    def literals(self) -> tuple[str, ...]:
        """Texts that would give the answer away if filler held them."""
        values = [str(value) for value in self.args.values() if isinstance(value, str | int)]
        return (*self.any, *self.all, *values, *([self.verbatim] if self.verbatim else []))


@dataclass(frozen=True)
class Check:
    """One test of a reply, as written in a file: `max_words: 120`."""

    name: str
    value: Any


@dataclass(frozen=True)
class Rule:
    """Checks that a reply must all keep. A probe's own `checks` are a rule named after it."""

    id: str
    checks: tuple[Check, ...]
    when: Mapping[str, Any] = field(default_factory=dict)
    critical: bool = False


@dataclass(frozen=True)
class Plant:
    """Messages to put into a history together."""

    messages: Exchange
    part: Part = "evidence"

    @classmethod
    def said(cls, user: str, assistant: str = "Got it.", part: Part = "evidence") -> "Plant":
        return cls((Message("user", user), Message("assistant", assistant)), part)

    @classmethod
    def fetched(
        cls, user: str, tool: str, arguments: str, result: str, part: Part = "evidence"
    ) -> "Plant":
        """A fact that only a tool's result holds."""
        turns = (
            Message("user", user),
            Message("assistant", calls=(ToolCall("planted", tool, arguments),)),
            Message("tool", result, call_id="planted"),
            Message("assistant", "I have looked it up."),
        )
        return cls(turns, part)

    @classmethod
    def retrieved(cls, document: Document, part: Part = "evidence") -> "Plant":
        """A fact that only an earlier turn's document holds."""
        user = Message("user", "Keep this at hand for later.", documents=(document,))
        return cls((user, Message("assistant", "I will.")), part)


@dataclass(frozen=True)
class Probe:
    id: str
    ask: str
    expect: Expect | None = None
    evidence: tuple[int, ...] = ()
    """Indexes into the session's messages."""
    plants: tuple[Plant, ...] = ()
    """Stale values and evidence keep this order in a history; distractors go anywhere."""
    reject: tuple[str, ...] = ()
    """Answers that mean a distractor was taken."""
    stale: tuple[str, ...] = ()
    """Answers that were right before an update."""
    checks: tuple[Check, ...] = ()
    critical: bool = False
    kind: str = "written"
    """`written`, or the kind of canary."""
    vars: Mapping[str, Any] = field(default_factory=dict)
    documents: tuple[Document, ...] = ()

    @cached_property
    def question(self) -> Message:
        return Message("user", self.ask, documents=self.documents)


@dataclass(frozen=True)
class Session:
    """A recorded conversation, without its system prompt and with every tool call answered."""

    name: str
    """For people: the file, then `#` and the conversation's number if it holds several."""
    messages: tuple[Message, ...]
    probes: tuple[Probe, ...] = ()
    vars: Mapping[str, Any] = field(default_factory=dict)
    tools: tuple[Tool, ...] = ()
    """As declared in the log, when it declares them."""

    @cached_property
    def key(self) -> str:
        """Seeds all choices about this session, so renaming its file changes no case."""
        return digest_messages(self.messages)
