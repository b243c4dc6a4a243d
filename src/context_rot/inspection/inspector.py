"""Looks at every request of one side as it is made, and keeps only what it found."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from context_rot.core.chat import Api, Message, Request
from context_rot.core.prefixes import PrefixFold
from context_rot.core.tokens import Tokenizer
from context_rot.core.units import format_tokens
from context_rot.inspection.findings import Kind, OutlineRow
from context_rot.inspection.observation import Checkpoint, Fault, Place
from context_rot.inspection.outline import describe_facts, outline
from context_rot.inspection.script import FactFinder, PlantedFact, Script, Step
from context_rot.inspection.system_prompts import SystemPrompts, is_repeated
from context_rot.inspection.text import MARK
from context_rot.inspection.tool_order import find_orphans, unsettled

# What an application may put around a turn, such as a name and a time.
_WRAPPING = 200


@dataclass(frozen=True)
class Sent:
    """A request, and the turn in which it was made."""

    script: Script
    step: Step
    place: Place
    request: Request
    main: bool
    system: tuple[str, ...]
    """The texts of its system messages."""
    window: int | None = None
    """That of the model which it names, if known."""


class Inspector:
    def __init__(
        self,
        finder: FactFinder,
        conversation: Set[str],
        tokenizer: Tokenizer,
        max_request_tokens: int | None,
    ) -> None:
        self._finder = finder
        self._conversation = conversation
        self._tokenizer = tokenizer
        self._most_tokens = max_request_tokens
        self._prompts: dict[str, SystemPrompts] = {}
        self._faults: dict[tuple[Kind, str], Fault] = {}
        self._faulty_turns: dict[tuple[Kind, str], set[Place]] = {}
        self._checkpoints: dict[tuple[int, int, bool], Checkpoint] = {}
        self._unsettled: dict[Api, PrefixFold[Message, tuple[Message, ...]]] = {}
        self._copies: dict[str, PlantedFact | None] = {}

    @property
    def faults(self) -> tuple[Fault, ...]:
        found = self._faults.items()
        return tuple(replace(fault, turns=len(self._faulty_turns[key])) for key, fault in found)

    @property
    def checkpoints(self) -> tuple[Checkpoint, ...]:
        return tuple(self._checkpoints.values())

    def report(
        self,
        kind: Kind,
        subject: str,
        place: Place,
        message: str,
        messages: Sequence[Message] = (),
        notes: Mapping[int, str] | None = None,
        missing: str = "",
    ) -> None:
        """Record a fault. Only the first of its sort is outlined."""
        self._faulty_turns.setdefault((kind, subject), set()).add(place)
        if (kind, subject) not in self._faults:
            rows = self._outline(messages, notes, missing)
            self._faults[kind, subject] = Fault(kind, subject, place, message, rows)

    def inspect(self, sent: Sent) -> None:
        raw = sent.request.raw
        assert raw
        if raw.embeds:
            return
        self._orphans(sent, raw.api)
        self._size(sent, raw.model)
        self._leak(sent)
        if sent.main:
            self._system(sent)
            self._repeated_turn(sent)

    def probe(self, sent: Sent, planted: Set[PlantedFact], new_session: bool) -> None:
        """`sent` is a probe's last main request, and `planted` the facts told before it."""
        asked, messages = sent.step.asks, sent.request.messages
        if asked is None or asked not in planted:
            return
        held = self._finder.in_messages(messages)
        key = (sent.script.number, sent.place.length, new_session)
        if (point := self._checkpoints.get(key)) is None:
            present = tuple(sorted(fact.turn for fact in planted & held))
            absent = tuple(sorted(fact.turn for fact in planted - held))
            rows = self._outline(messages, None, describe_facts(absent) if absent else "")
            point = Checkpoint(sent.place, present, absent, (), (), rows, new_session)
        elif asked not in held and not point.absent and point.found == point.asked:
            # The probes themselves pushed this fact out, so only this request shows the loss.
            rows = self._outline(messages, None, describe_facts([asked.turn]))
            point = replace(point, place=sent.place, outline=rows)
        found = (asked.turn,) if asked in held else ()
        self._checkpoints[key] = replace(
            point, asked=(*point.asked, asked.turn), found=point.found + found
        )

    def _outline(
        self, messages: Sequence[Message], notes: Mapping[int, str] | None, missing: str
    ) -> tuple[OutlineRow, ...]:
        return outline(messages, self._finder, self._tokenizer, notes, missing)

    def _orphans(self, sent: Sent, api: Api) -> None:
        messages = sent.request.messages
        if api not in self._unsettled:
            self._unsettled[api] = PrefixFold((), partial(unsettled, api))
        end = self._unsettled[api](messages)
        for position, subject in find_orphans(api, end):
            index = len(messages) - len(end) + position
            message = f"A request has {subject}, which the vendor rejects."
            self.report("orphan", subject, sent.place, message, messages, {index: subject})

    def _size(self, sent: Sent, model: str) -> None:
        tokens = self._tokenizer.request(sent.request)
        for subject, name, limit in (
            ("window", f"the window of `{model}`", sent.window),
            ("max_request_tokens", "`max_request_tokens`", self._most_tokens),
        ):
            if limit and tokens > limit:
                message = f"A request of {tokens:,} tokens passes {name}, {format_tokens(limit)}."
                self.report("overflow", subject, sent.place, message, sent.request.messages)

    def _leak(self, sent: Sent) -> None:
        messages, own = sent.request.messages, sent.script.number
        owners = self._finder.held(messages).sessions
        # A side call with only another user's facts is that user's, running late.
        if owners <= {own} or not (sent.main or own in owners):
            return
        notes = {
            index: "another user's"
            for index, message in enumerate(messages)
            if any(fact.session != own for fact in self._finder.in_message(message))
        }
        message = "One user's request holds facts from another user's conversation."
        self.report("leak", "", sent.place, message, messages, notes)

    def _system(self, sent: Sent) -> None:
        messages = sent.request.messages
        prompts = self._prompts.setdefault(sent.place.session, SystemPrompts(self._conversation))
        if prompts.is_lost(sent.request, sent.system):
            message = "The system prompt is missing from a later request of the same agent."
            self.report("system_lost", "", sent.place, message, messages, None, "the system prompt")
        if is_repeated(sent.system):
            notes = {n: "repeated" for n, m in enumerate(messages) if m.role == "system"}
            message = "The system prompt is sent twice."
            self.report("duplicate", "system", sent.place, message, messages, notes)

    def _repeated_turn(self, sent: Sent) -> None:
        repeats = self._finder.held(sent.request.messages).repeats
        twice = (self._whole_copies(sent) if repeats else []) or self._turn_within(sent, repeats)
        if twice:
            notes = dict.fromkeys(twice, "sent twice")
            message = "A turn is sent twice in one request."
            self.report("duplicate", "turn", sent.place, message, sent.request.messages, notes)

    def _whole_copies(self, sent: Sent) -> list[int]:
        """The messages that are copies of one turn."""
        copies = [self._copy_of(message, sent.script) for message in sent.request.messages]
        counts = Counter(fact.value for fact in copies if fact)
        return [n for n, fact in enumerate(copies) if fact and counts[fact.value] > 1]

    def _turn_within(self, sent: Sent, repeats: bool) -> list[int]:
        """The messages that hold this turn, if they hold it twice, as a whole transcript may."""
        messages, step = sent.request.messages, sent.step
        if not (step.plants and step.plants.by_user):
            return []
        newest_first = reversed(range(len(messages)))
        found = (n for n in newest_first if step.plants in self._finder.in_message(messages[n]))
        holders = list(islice(found, None if repeats else 1))
        texts = (messages[n].text for n in holders if messages[n].role == "user")
        return holders if sum(text.count(step.text) for text in texts) > 1 else []

    def _copy_of(self, message: Message, script: Script) -> PlantedFact | None:
        """The fact of the turn that this message is a whole copy of, if it is one."""
        if message.digest not in self._copies:
            facts = self._finder.in_message(message)
            fact = next(iter(facts)) if len(facts) == 1 else None
            if fact and fact.session != script.number:
                return None
            is_copy = fact and _is_copy(message, fact, script.steps[fact.turn - 1])
            self._copies[message.digest] = fact if is_copy else None
        return self._copies[message.digest]


def _is_copy(message: Message, fact: PlantedFact, step: Step) -> bool:
    role, text = ("user", step.text) if fact.by_user else ("assistant", step.reply)
    if message.role != role or len(message.text) > len(text) + _WRAPPING:
        return False
    return text in message.text and not MARK.search(message.text)
