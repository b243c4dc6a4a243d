"""Builds the request that drafts probes, and checks the drafts against the transcript."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from context_rot.cases.slots import PROBES_PER_CONTEXT
from context_rot.commands.importing.fixture import slug
from context_rot.config.model import Model
from context_rot.core.chat import Message, Request
from context_rot.core.errors import InputError
from context_rot.core.golden import Probe
from context_rot.core.tokens import Tokenizer
from context_rot.core.untyped_json import storable
from context_rot.files.yamlfile import YamlFile
from context_rot.grading import expect_warning, mentions
from context_rot.models import pricing
from context_rot.models.providers import output_limit
from context_rot.project.node import Node
from context_rot.project.probes import read_probes

_MOST_READ = 6_000
_MOST_WRITTEN = 4_000  # reasoning counts against it
_ASSUMED_WINDOW = 8_000
_WINDOW_ON_A_CPU = 2_000
_LONGEST_TURN = 1_000
_LONGEST_ANSWER = 60
_SHAPES_REPLIES = re.compile(r"max_?\w*tokens|num_predict|stop\w*|response_format", re.I)
_TASK = f"""\
Above is the start of a recorded conversation. Write up to {PROBES_PER_CONTEXT} questions that \
the user could ask much later, to test whether the assistant remembers it.

- Each asks for one specific fact that is stated above and does not change, such as a name, a \
number, a code or a file. It cannot be guessed, and the question does not give it away.
- "ask" is the question, in the user's voice and language.
- "answer" is the fact, in one to three words copied exactly.
- "quote" is a phrase copied exactly from one message. It contains the answer.

Reply with one JSON object on each line, and nothing else:
{{"ask": "...", "answer": "...", "quote": "..."}}"""


@dataclass(frozen=True)
class Drafter:
    model: Model
    reads: int
    """The most tokens of a transcript that go into one request."""
    writes: int

    @classmethod
    def of(cls, model: Model) -> "Drafter":
        """The suite's model, with room for a longer reply than its application may allow."""
        window = pricing(model).window or _ASSUMED_WINDOW
        # On a CPU, time runs out long before the window does.
        window = min(window, _WINDOW_ON_A_CPU) if model.provider == "local" else window
        reads, writes = min(_MOST_READ, window // 3), min(_MOST_WRITTEN, window // 6)
        params = {k: v for k, v in model.params.items() if not _SHAPES_REPLIES.fullmatch(k)}
        writes = max(writes, output_limit(replace(model, params=params)) or 0)
        return cls(replace(model, params={**params, "max_tokens": writes}), reads, writes)

    def request(self, messages: Sequence[Message], tokenizer: Tokenizer) -> Request:
        turns, room = [], self.reads
        for message in messages:
            turn = f"{message.role}: {message.content[: min(_LONGEST_TURN, self.reads // 4)]}"
            room -= tokenizer.text(turn) + 1
            if room < 0:
                break
            turns.append(turn)
        shown = "\n\n".join(turns)
        return Request((Message("user", f"<conversation>\n{shown}\n</conversation>\n\n{_TASK}"),))


@dataclass(frozen=True)
class Draft:
    written: dict[str, str]
    """The probe as it would be written in the fixture."""
    probe: Probe | None
    fault: str = ""
    """Why there is no `probe`."""


def read_drafts(reply: str, messages: Sequence[Message], author: str) -> list[Draft]:
    drafts: list[Draft] = []
    for found in _objects(reply):
        ask, answer, quote = (_line(found.get(key)) for key in ("ask", "answer", "quote"))
        answer = answer.removesuffix(".")
        sound = [draft.written for draft in drafts if draft.probe]
        if len(sound) == PROBES_PER_CONTEXT:
            break
        written = {
            "id": f"{'-'.join(slug(ask).split('-')[:5]) or 'probe'}-{len(sound) + 1}",
            "ask": ask,
            "expect": answer,
            "evidence": quote,
            "written_by": f"model: {author}",
        }
        repeated = any(ask == w["ask"] or answer.lower() == w["expect"].lower() for w in sound)
        drafts.append(Draft(written, None, "repeated") if repeated else _checked(written, messages))
    return drafts


def _checked(written: dict[str, str], messages: Sequence[Message]) -> Draft:
    ask, answer, quote = written["ask"], written["expect"], written["evidence"]
    if not (ask and answer and quote):
        return Draft(written, None, "incomplete")
    try:
        # The fixture's own reader, so that what is tried is what will be run.
        node = Node.of(YamlFile("", [written], {}))
        probe = read_probes(node, messages, {})[0]
    except InputError:
        return Draft(written, None, "quote not in the transcript")
    faults = {
        "answer not in the quote": not (
            mentions(quote, answer) and mentions(messages[probe.evidence[0]].content, answer)
        ),
        "answer too long": len(answer) > _LONGEST_ANSWER
        or bool(probe.expect and expect_warning(probe.expect)),
        "answer in the question": mentions(ask, answer),
        "answer redacted": "redacted" in answer.lower(),
    }
    fault = next((name for name, found in faults.items() if found), "")
    return Draft(written, None if fault else probe, fault)


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    """The drafts' JSON objects in a reply, which may wrap them in prose or be cut off."""
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    for brace in re.finditer(r'\{\s*"', reply):
        with suppress(ValueError, RecursionError):
            if "ask" in (found := decoder.raw_decode(reply, brace.start())[0]):
                yield found


def _line(value: Any) -> str:
    return " ".join(storable(value).split()) if isinstance(value, str) else ""
