"""A session as the miners search it, and what they find."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from context_rot.cases.model import Cut
from context_rot.core.chat import Document, Message, ToolCall
from context_rot.core.golden import Expect, Probe
from context_rot.core.hashing import SeededRandom

# Each use is compared with all before it, so only the start of a very long session is searched.
_MESSAGES_READ = 300
_QUIET_MESSAGES = 3


@dataclass(frozen=True)
class Mined:
    ask: str
    answer: str
    evidence: tuple[int, ...]
    cut: Cut
    documents: tuple[Document, ...] = ()

    @property
    def probe(self) -> Probe:
        expect = Expect(any=(self.answer,))
        return Probe(
            "mined", self.ask, expect, self.evidence, kind="mined", documents=self.documents
        )


class Transcript:
    def __init__(self, messages: Sequence[Message], dice: SeededRandom) -> None:
        self.messages = messages[:_MESSAGES_READ]
        self.replies = dice.shuffled(
            [index for index, message in enumerate(self.messages) if message.role == "assistant"]
        )
        """The indexes of the assistant's messages, in a random order."""

    def calls(self) -> Iterator[tuple[int, ToolCall, Message]]:
        """Each call with the index of its message, and its result."""
        for index in self.replies:
            for call, result in zip(
                self.messages[index].calls, self.messages[index + 1 :], strict=False
            ):
                yield index, call, result

    def holders(self, value: str, end: int) -> list[int]:
        """The messages before `end` that hold `value`."""
        return [n for n, message in enumerate(self.messages[:end]) if value in message.content]

    def source(self, value: str, use: int) -> int | None:
        """Where the user or a tool first gave `value`, if it had not come up just before `use`."""
        holders = self.holders(value, use)
        if not holders or use - holders[-1] <= _QUIET_MESSAGES:
            return None
        return None if self.messages[holders[0]].role == "assistant" else holders[0]

    def matches(self, pattern: str, end: int, role: str = "") -> set[str]:
        """The distinct matches before `end`, in all messages or in those of one role."""
        return {
            match[0]
            for message in self.messages[:end]
            if role in ("", message.role)
            for match in re.finditer(pattern, message.content)
        }
