"""Finds what differs between two sides' requests, apart from the conversation in them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from context_rot.core.chat import Message, Tool
from context_rot.inspection.findings import RequestChange
from context_rot.inspection.text import MARK, split_sentences

_LONGEST_LINE = 200
"""A longer one is compared by its sentences, so that an edit at its end can be seen."""
_MOST_LINES = 100
_PHRASE = 4
_WORD = re.compile(r"\w+")
_SPEAKER = re.compile(r"^(?:user|assistant|tool|human|ai):\s*", re.I)
_GAP = "…"


@dataclass(frozen=True)
class SentCall:
    """One sort of call, as a side sent it."""

    main: bool
    model: str
    parameters: Mapping[str, Any]
    tools: Sequence[Tool]
    messages: Sequence[Message]
    mask: Callable[[str], str]
    """Hides secrets, and the clocks and ids that differ on every run."""

    @cached_property
    def lines(self) -> dict[str, None]:
        """In order, and each once."""
        texts = dict.fromkeys(m.text for m in self.messages if m.role != "tool")
        lines = (line.strip() for text in texts for line in text.splitlines())
        parts = (split_sentences(line) if len(line) > _LONGEST_LINE else [line] for line in lines)
        return dict.fromkeys(part for found in parts for part in found if part)


class ConversationText:
    """Recognises a conversation's sentences, also where they are quoted, cut or escaped."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = texts

    @cached_property
    def _phrases(self) -> set[int]:
        sentences = {sentence for text in self._texts for sentence in split_sentences(text)}
        return {phrase for sentence in sentences for phrase in _phrases(sentence)}

    def removed_from(self, line: str) -> str:
        """The line with an ellipsis for what is the conversation's; empty if all of it is."""
        kept = [_GAP if self._holds(part) else part for part in split_sentences(line)]
        return " ".join(dict.fromkeys(kept)) if set(kept) - {_GAP} else ""

    def _holds(self, sentence: str) -> bool:
        if MARK.search(sentence) or _SPEAKER.fullmatch(sentence):
            return True
        phrases = _phrases(_SPEAKER.sub("", sentence))
        return 2 * sum(phrase in self._phrases for phrase in phrases) >= len(phrases)


def _phrases(sentence: str) -> list[int]:
    words = _WORD.findall(sentence.lower()) or [sentence]
    return [hash(tuple(words[n : n + _PHRASE])) for n in range(max(len(words) - _PHRASE + 1, 1))]


def request_changes(
    base: Sequence[SentCall], head: Sequence[SentCall], conversation: ConversationText
) -> Iterator[RequestChange]:
    """All but the main call's model and the size, which every report has by itself."""
    for main in (True, False):
        old, new = ([call for call in side if call.main == main] for side in (base, head))
        for before, after in _paired(old, new):
            if before and after:
                yield from _differences(before, after, conversation)
            elif not main:
                was, now = (_describe(c, conversation) if c else None for c in (before, after))
                yield RequestChange("side", "call", "", was, now)


def _paired(
    base: Sequence[SentCall], head: Sequence[SentCall]
) -> Iterator[tuple[SentCall | None, SentCall | None]]:
    """The calls with the most alike opening lines are taken for the same call."""

    def likeness(pair: tuple[int, int]) -> float:
        one, other = (
            set(_WORD.findall(" ".join(list(call.lines)[:3])))
            for call in (base[pair[0]], head[pair[1]])
        )
        return len(one & other) / (len(one | other) or 1)

    old, new = dict(enumerate(base)), dict(enumerate(head))
    for one, other in sorted(((o, n) for o in old for n in new), key=likeness, reverse=True):
        if one in old and other in new:
            yield old.pop(one), new.pop(other)
    yield from ((call, None) for call in old.values())
    yield from ((None, call) for call in new.values())


def _describe(call: SentCall, conversation: ConversationText) -> str:
    opening = next(iter(_masked_lines(call, conversation)), "")
    return f"{call.model}: {opening}" if opening else call.model


def _differences(
    base: SentCall, head: SentCall, conversation: ConversationText
) -> Iterator[RequestChange]:
    call: Literal["main", "side"] = "main" if head.main else "side"
    if base.model != head.model and not head.main:
        yield RequestChange(call, "model", "", base.model, head.model)
    for name, old, new in _differing(*(_parameters(side) for side in (base, head))):
        yield RequestChange(call, "parameter", name, old, new)
    for name, old, new in _differing(*(_tools(side) for side in (base, head))):
        yield RequestChange(call, "tool", name, old, new)
    if base.lines.keys() == head.lines.keys():
        return
    removed, added = (dict.fromkeys(_masked_lines(side, conversation)) for side in (base, head))
    for line in [line for line in removed if line not in added][:_MOST_LINES]:
        yield RequestChange(call, "prompt", "", line, None)
    for line in [line for line in added if line not in removed][:_MOST_LINES]:
        yield RequestChange(call, "prompt", "", None, line)


def _masked_lines(call: SentCall, conversation: ConversationText) -> list[str]:
    """The lines of its prompt, masked as one text, since a private key runs over several lines."""
    lines = filter(None, map(conversation.removed_from, call.lines))
    return call.mask("\n".join(lines)).splitlines()


def _differing(
    base: Mapping[str, str], head: Mapping[str, str]
) -> Iterator[tuple[str, str | None, str | None]]:
    names = sorted({*base, *head})
    return ((n, base.get(n), head.get(n)) for n in names if base.get(n) != head.get(n))


def _parameters(call: SentCall) -> dict[str, str]:
    """Nested ones by their path, as in `generationConfig.temperature`."""

    def flat(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in values.items():
            if isinstance(value, Mapping) and value:
                yield from flat(value, f"{prefix}{key}.")
            elif value is not None:
                # With its name, which may be what shows it to be a secret.
                named = call.mask(f"{key}: {_as_json(value)}")
                yield f"{prefix}{key}", named.removeprefix(f"{key}: ")

    return dict(flat(call.parameters, ""))


def _tools(call: SentCall) -> dict[str, str]:
    return {t.name: call.mask(f"{t.description} {_as_json(t.parameters)}") for t in call.tools}


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
