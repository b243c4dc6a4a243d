"""Repairs a logged transcript into messages that every provider accepts."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace
from itertools import pairwise

from context_rot.core.chat import Message, ToolCall
from context_rot.core.untyped_json import as_text, map_text, storable, unpacked
from context_rot.sessions.blocks import MEDIA
from context_rot.sessions.grouping import how_to_name
from context_rot.sessions.model import Conversation, Diagnostics, Transcript, Turn

NO_RESULT = "(no result was recorded)"
NO_OUTPUT = "(no output)"
UNKNOWN_TOOL = "tool"

_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


@dataclass
class _PendingCall:
    """A call, and the turn that answers it."""

    call: ToolCall
    result: Turn | None = None
    source: int | None = None


@dataclass
class _Group:
    """The turns that make one message."""

    turns: dict[int, Turn]
    slots: list[_PendingCall] = field(default_factory=list)


class _OpenCalls:
    """Finds the call that a result answers: by id, or in the latest turn by name or order."""

    def __init__(self, turns: list[Turn]) -> None:
        self._answered = {turn.call_id for turn in turns} - {""}
        self._to_come = Counter(call.id for turn in turns for call in turn.calls)
        self._early: dict[str, tuple[Turn, int]] = {}
        self._by_id: dict[str, tuple[_Group, deque[_PendingCall]]] = {}
        self._latest: _Group | None = None
        self._by_name: defaultdict[tuple[str, bool], deque[_PendingCall]] = defaultdict(deque)

    def add(self, group: _Group, call: ToolCall) -> None:
        slot = _PendingCall(call, *self._early.pop(call.id, (None, None)))
        group.slots.append(slot)
        self._to_come[call.id] -= 1
        if group is not self._latest:
            self._latest = group
            self._by_name.clear()
        if call.id not in self._by_id or self._by_id[call.id][0] is not group:
            self._by_id[call.id] = (group, deque())
        self._by_id[call.id][1].append(slot)
        for name in (call.name, ""):
            self._by_name[name, False].append(slot)
            if call.id not in self._answered:
                self._by_name[name, True].append(slot)

    def answer(self, result: Turn, index: int, follows: _Group | None) -> bool:
        """Give the result to its call, and say whether there is one."""
        key = result.call_id
        if key and key in self._by_id:
            queues = [self._by_id[key][1]]
        elif key and self._to_come[key] and key not in self._early:
            self._early[key] = (result, index)
            return True
        else:
            # A trace may give the two different ids, but no call takes a second result.
            # With neither an id nor a name to go by, it must come straight after the call.
            names = [result.name] * bool(result.name) + [""] * (not key or follows is self._latest)
            queues = [self._by_name[name, bool(key)] for name in names]
        for queue in queues:
            while queue:
                if (slot := queue.popleft()).result is None:
                    slot.result, slot.source = result, index
                    return True
        return False


class _CallIds:
    """Makes call ids unique. A logged id is kept the first time that it is used."""

    def __init__(self, groups: list[_Group], notes: Diagnostics) -> None:
        self._logged = {storable(slot.call.id) for group in groups for slot in group.slots}
        self._uses: Counter[str] = Counter()
        self._notes = notes

    def unique(self, logged: str) -> str:
        stem = storable(logged)
        self._uses[stem] += 1
        if stem and self._uses[stem] == 1:
            return stem
        if stem:
            self._notes.note("renamed {}", "reused call id")
        while (made := f"{stem or 'call'}_{self._uses[stem]}") in self._logged:
            self._uses[stem] += 1
        self._logged.add(made)
        return made


def repair(transcript: Transcript, notes: Diagnostics) -> tuple[Conversation, dict[int, int]]:
    """The conversation, and where each of the transcript's turns ended up in it."""
    system, groups = _grouped(transcript.turns, notes)
    ids = _CallIds(groups, notes)
    messages: list[Message] = []
    places: dict[int, int] = {}
    for group in groups:
        places.update(dict.fromkeys(group.turns, len(messages)))
        messages.append(message := _message(group, ids))
        apart = dict(pair for turn in group.turns.values() for pair in turn.results)
        for slot, call in zip(group.slots, message.calls, strict=True):
            slot.result = slot.result or apart.get(slot.call)
            if slot.source is not None:
                places[slot.source] = len(messages)
            messages.append(Message("tool", _result_text(slot, notes), call_id=call.id))
    if _replies_as_system(transcript.turns):
        cause = "the only replies have the role `system`, and are left out"
        notes.warn(transcript.line, f"{cause}; for rows, try {how_to_name('assistant_role')}")
    probes = tuple(
        replace(probe, evidence=tuple(sorted({places[i] for i in probe.evidence if i in places})))
        for probe in transcript.probes
    )
    title = " ".join(storable(transcript.title).split())
    return Conversation(
        tuple(messages), system, transcript.tools, probes, title, transcript.line
    ), places


def _replies_as_system(turns: list[Turn]) -> bool:
    """Some products call their bot `system`."""
    speakers = [turn.role for turn in turns if turn.text and turn.role != "tool"]
    return "assistant" not in speakers and ("user", "system") in pairwise(speakers)


def _grouped(turns: list[Turn], notes: Diagnostics) -> tuple[str, list[_Group]]:
    system: list[str] = []
    groups: list[_Group] = []
    open_calls = _OpenCalls(turns)
    previous_role = ""
    for index, logged in enumerate(turns):
        turn = _without_media(logged, notes)
        if turn.empty:
            notes.left_out("empty message", turn.role != "system" and not turn.left_out)
            continue
        if turn.role == "system":
            if groups:
                notes.left_out("mid-conversation system message")
            else:
                system.append(turn.text)
            continue
        if turn.role == "tool":
            if not open_calls.answer(turn, index, groups[-1] if groups else None):
                notes.note("added a call for {} with none", "tool result")
                call = ToolCall(turn.call_id, turn.name or UNKNOWN_TOOL, turn.arguments or "{}")
                groups.append(_Group({index: Turn("assistant")}, [_PendingCall(call, turn, index)]))
        elif turn.joins and turn.role == previous_role == "assistant":
            groups[-1].turns[index] = turn
        else:
            groups.append(_Group({index: turn}))
        for call in turn.calls:
            open_calls.add(groups[-1], call)
        previous_role = turn.role
    return storable("\n\n".join(system)), groups


def _without_media(turn: Turn, notes: Diagnostics) -> Turn:
    """Count the parts left out. A turn of media alone reads `[image]`, so it keeps its reply."""
    for noun in turn.left_out:
        notes.left_out(noun)
    media = [f"[{noun}]" for noun in turn.left_out if noun in MEDIA]
    return turn._replace(text=" ".join(media)) if media and not turn.text.strip() else turn


def _message(group: _Group, ids: _CallIds) -> Message:
    turns = list(group.turns.values())
    calls = tuple(
        ToolCall(ids.unique(slot.call.id), storable(slot.call.name), _arguments(slot.call))
        for slot in group.slots
    )
    text = storable("\n\n".join(turn.text for turn in turns if turn.text.strip()))
    documents = tuple(map_text(document, storable) for document in turns[0].documents)
    return Message(turns[0].role, text, calls, documents=documents)


def _arguments(call: ToolCall) -> str:
    """The call's arguments, with no escape that would later parse to an unstorable character."""
    if _RISKY_ESCAPE.search(call.arguments):
        parsed = unpacked(call.arguments)
        if (cleaned := map_text(parsed, storable)) != parsed:
            return as_text(cleaned)
    return storable(call.arguments)


def _result_text(slot: _PendingCall, notes: Diagnostics) -> str:
    if slot.result is None:
        notes.note("gave {} a placeholder result", "unanswered call")
        return NO_RESULT
    if not slot.result.text.strip():
        notes.note("found no text in {}", "tool result")
        return NO_OUTPUT
    return storable(slot.result.text)
