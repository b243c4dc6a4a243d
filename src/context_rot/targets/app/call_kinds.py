"""Tells an application's calls apart: the main one, whose reply the user sees, and side calls."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from context_rot.config.app import App, SideCall
from context_rot.core.untyped_json import as_dict
from context_rot.inspection.script import Step
from context_rot.inspection.text import MARK, masked_sentences, share_in
from context_rot.targets.app.forced_tools import answer_tool, has_stock_description
from context_rot.targets.app.gateway.wire import Received
from context_rot.targets.app.stand_in import ReplyOption, instructions

_EDGE = 600
_SAME_INSTRUCTIONS = 0.3
_MOST_KINDS = 200


@dataclass(frozen=True)
class Shape:
    """What a call looks like, apart from the conversation in it."""

    model: str
    output: str
    """Names the form of its reply. Empty for text."""
    asks: bool
    """Its last user message holds the turn that is being played."""
    tools: frozenset[str]
    system: tuple[str, ...]
    """Masked sentences, as is `frame`."""
    frame: tuple[str, ...]
    """What stands around the conversation in its last user message."""

    @property
    def opening(self) -> str:
        """How its instructions begin."""
        return next(iter(self.system or self.frame), "")[:60]

    def resembles(self, other: "Shape") -> bool:
        if (self.output, self.asks) != (other.output, other.asks):
            return False
        if self.system or other.system:
            return _overlap(self.system, other.system)
        return _overlap(self.frame, other.frame)

    def likeness(self, other: "Shape") -> float:
        mine, theirs = {*self.system, *self.frame}, {*other.system, *other.frame}
        text = min(share_in(mine, theirs), share_in(theirs, mine)) if mine or theirs else 1
        return text + (self.model == other.model) + (self.tools == other.tools)


def _holds(message: str, step: Step) -> bool:
    """Whether the turn is in the message, though perhaps cut, escaped or redacted."""
    if step.text in message or (
        step.plants and step.plants.by_user and step.plants.value in message
    ):
        return True
    # A long transcript may hold an earlier turn that begins or ends alike.
    ends = [end in message for end in (step.text[:40], step.text[-40:])]
    return any(ends) if len(message) < len(step.text) + _EDGE else all(ends)


def _overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    shared = max(share_in({*one}, {*other}), share_in({*other}, {*one}))
    return one[:1] == other[:1] or shared >= _SAME_INSTRUCTIONS


@dataclass(eq=False)
class CallKind:
    """Calls that one place in the application makes, and how they are answered."""

    number: int
    shape: Shape
    main: bool = False
    settled: bool = False
    """The config or warm-up has decided `main`."""
    configured: SideCall | None = None
    variant: ReplyOption = field(default_factory=ReplyOption)
    reply_field: int | None = None
    """Which string of a structured reply reaches the user."""


class CallKinds:
    """Those seen so far on one side."""

    def __init__(self, app: App, conversation: Set[str]) -> None:
        self._app = app
        self._conversation = conversation
        self.known: list[CallKind] = []

    def during_warm_up(self, received: Received, step: Step, taken: Set[CallKind]) -> CallKind:
        """`taken` are the kinds of this turn's earlier calls, which a different call is not."""
        shape = self._shape(received, step)
        free = [kind for kind in self.known if kind not in taken or kind.shape == shape]
        return self._nearest(received, shape, free) or self._add(received, shape, main=False)

    def identify(self, received: Received, step: Step, after_tool: bool) -> CallKind:
        """`after_tool` says that the main call has asked for a tool and not yet replied."""
        shape = self._shape(received, step)
        nearest = self._nearest(received, shape, self.known)
        if nearest and (nearest.main or nearest.settled):
            return nearest
        if after_tool and any(message.role == "tool" for message in received.messages[-2:]):
            return self._add(received, shape, main=True)
        if nearest:
            return nearest
        kind = self._add(received, shape, main=self._is_main_without_prompt(shape))
        if not kind.main and not self._twin(kind):
            # With more tools it may be an agent that was handed the user, and replies in text.
            tool = self.reply_tool(received) if len(received.tools) == 1 else ""
            kind.variant = ReplyOption(tags=True, tool=tool)
        return kind

    def reply_tool(self, received: Received) -> str:
        """A tool that is safe to call, and may be meant for the reply though it is not forced.

        Vendors refuse to force a tool while a model thinks, and some frameworks never ask them to.
        """
        listed = {tool.name for tool in self._app.tools if not tool.args and tool.turn is None}
        safe = [t for t in received.tools if t.name in listed or has_stock_description(t)]
        tool = answer_tool(safe) if received.may_call_tools and not received.format.json else None
        return tool.name if tool else ""

    def quoted_in(self, received: Received) -> Iterator[CallKind]:
        """The calls whose stand-in wrote some of this request."""
        texts = (m.content for m in received.messages if "qz" in m.content)
        numbers = {int(number) for text in texts for number, _ in MARK.findall(text)}
        return (kind for kind in self.known if kind.number in numbers)

    def _twin(self, kind: CallKind) -> CallKind | None:
        """The same guard, shown something else."""
        own = kind.shape.system, kind.shape.output
        same = (k for k in self.known if k is not kind and (k.shape.system, k.shape.output) == own)
        return next(same, None) if kind.shape.system else None

    def _is_main_without_prompt(self, shape: Shape) -> bool:
        return not shape.system and any(
            (shape.output, shape.asks) == (main.output, main.asks)
            and _overlap(shape.frame, main.frame)
            for main in (kind.shape for kind in self.known if kind.main)
        )

    def _nearest(
        self, received: Received, shape: Shape, kinds: Sequence[CallKind]
    ) -> CallKind | None:
        side, main = self._configured(received)
        alike = (
            kind
            for kind in kinds
            if kind.configured is side and main in (None, kind.main) and kind.shape.resembles(shape)
        )
        return max(alike, key=lambda kind: kind.shape.likeness(shape), default=None)

    def _add(self, received: Received, shape: Shape, main: bool) -> CallKind:
        side, given = self._configured(received)
        kind = CallKind(len(self.known), shape, main if given is None else given)
        kind.settled, kind.configured = given is not None, side
        if twin := self._twin(kind):
            kind.variant, kind.reply_field = twin.variant, twin.reply_field
        if len(self.known) < _MOST_KINDS:
            self.known.append(kind)
        return kind

    def _configured(self, received: Received) -> tuple[SideCall | None, bool | None]:
        """The entry of `side_calls` that matches, and whether the config says that it is main."""
        if received.raw.embeds:
            return None, False
        app, call = self._app, (received.raw.model, instructions(received))
        if side := next((entry for entry in app.side_calls if entry.matches(*call)), None):
            return side, False
        if app.main and not app.main.matches(*call):
            # A main call that has lost its system prompt must still be seen as one.
            return None, False if received.system or not app.main.system else None
        return None, True if app.main else None

    def _shape(self, received: Received, step: Step) -> Shape:
        if received.raw.embeds:
            return Shape(received.raw.model, "embedding", False, frozenset(), (), ())
        messages, asked = received.messages, received.format
        last = next((m.text for m in reversed(messages) if m.role == "user"), "")
        around = last.replace(step.text, "\n")
        frame = around if len(around) < 2 * _EDGE else f"{around[:_EDGE]}\n{around[-_EDGE:]}"
        fields = ", ".join(as_dict(as_dict(asked.schema).get("properties")))
        return Shape(
            received.raw.model,
            asked.tool or fields or ("JSON" if asked.json else ""),
            _holds(last, step),
            frozenset(tool.name for tool in received.tools),
            self._sentences("\n".join(received.system)),
            self._sentences(frame),
        )

    def _sentences(self, text: str) -> tuple[str, ...]:
        return tuple(s for s in masked_sentences(text) if s not in self._conversation)
