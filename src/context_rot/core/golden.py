"""The golden set: sessions, the probes asked of them, and the rules that replies must keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from context_rot.core.chat import Document, Exchange, Message, Tool, ToolCall, digest_messages
from context_rot.core.fields import Flag, OneOrMore, Phrase, Text

Part = Literal["evidence", "distractor", "stale"]


@dataclass(frozen=True)
class Expect:
    """The right answer. Every part that is set must hold."""

    any: OneOrMore[Phrase] = ()
    """One of these is in the reply."""
    all: OneOrMore[Phrase] = ()
    """Each of these is."""
    matches: Phrase | None = None
    """This regular expression is found."""
    tool: Text | None = None
    """The reply calls this tool."""
    args: Mapping[str, Any] = field(default_factory=dict)
    """With at least these arguments."""
    verbatim: Text | None = None
    """This passage is copied word for word."""
    absent: Flag = False
    """The reply says that it was never told."""
    judge: Phrase | None = None
    """A model finds that the reply agrees with this."""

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
    originals: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each invented value in the logs that stands for one that this rule quotes, with that one."""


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
    rules: tuple[Rule, ...] = ()
    """Set by the history and not by the question: the standing instruction. For adherence only."""
    originals: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Each invented value that redaction has put into this probe, with the real one."""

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
