"""Turns as logged, made into messages that every provider accepts."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, replace

from context_rot.core.chat import Message, ToolCall
from context_rot.core.loose import as_text, map_text, storable, unpacked
from context_rot.logs.blocks import MEDIA
from context_rot.logs.model import Conversation, Draft, Tally, Turn

NO_RESULT = "(no result was recorded)"
NO_OUTPUT = "(no output)"

_RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


@dataclass
class _Slot:
    """A call, and the turn that answers it."""

    call: ToolCall
    result: Turn | None = None
    source: int | None = None


@dataclass
class _Group:
    """The turns that make one message."""

    turns: dict[int, Turn]
    slots: list[_Slot] = field(default_factory=list)


class _OpenCalls:
    """Finds the call that a result answers: by id, or in the latest turn by name or order."""

    def __init__(self) -> None:
        self._by_id: dict[str, tuple[_Group, deque[_Slot]]] = {}
        self._latest: _Group | None = None
        self._by_name: defaultdict[tuple[str, bool], deque[_Slot]] = defaultdict(deque)

    def add(self, group: _Group, call: ToolCall) -> None:
        slot = _Slot(call)
        group.slots.append(slot)
        if group is not self._latest:
            self._latest = group
            self._by_name.clear()
        if call.id not in self._by_id or self._by_id[call.id][0] is not group:
            self._by_id[call.id] = (group, deque())
        self._by_id[call.id][1].append(slot)
        for name in (call.name, ""):
            self._by_name[name, False].append(slot)
            if not call.id:
                self._by_name[name, True].append(slot)

    def take(self, result: Turn) -> _Slot | None:
        if result.call_id and result.call_id in self._by_id:
            queues = [self._by_id[result.call_id][1]]
        else:
            # A result with an id of its own cannot belong to a call that has another.
            queues = [self._by_name[name, bool(result.call_id)] for name in (result.name, "")]
        for queue in queues:
            while queue:
                if (slot := queue.popleft()).result is None:
                    return slot
        return None


class _Ids:
    """Keeps each logged id the first time that it is used, and makes the others."""

    def __init__(self, groups: list[_Group], tally: Tally) -> None:
        self._logged = {storable(slot.call.id) for group in groups for slot in group.slots}
        self._uses: Counter[str] = Counter()
        self._tally = tally

    def unique(self, logged: str) -> str:
        stem = storable(logged)
        self._uses[stem] += 1
        if stem and self._uses[stem] == 1:
            return stem
        if stem:
            self._tally.note("renamed {}", "reused call id")
        while (made := f"{stem or 'call'}_{self._uses[stem]}") in self._logged:
            self._uses[stem] += 1
        self._logged.add(made)
        return made


def repair(draft: Draft, tally: Tally) -> tuple[Conversation, dict[int, int]]:
    """The conversation, and where each of the draft's turns ended up in it."""
    system, groups = _grouped(draft.turns, tally)
    ids = _Ids(groups, tally)
    messages: list[Message] = []
    places: dict[int, int] = {}
    for group in groups:
        places.update(dict.fromkeys(group.turns, len(messages)))
        messages.append(message := _message(group, ids))
        for slot, call in zip(group.slots, message.calls, strict=True):
            if slot.source is not None:
                places[slot.source] = len(messages)
            messages.append(Message("tool", _result_text(slot, tally), call_id=call.id))
    probes = tuple(
        replace(probe, evidence=tuple(sorted({places[i] for i in probe.evidence if i in places})))
        for probe in draft.probes
    )
    title = " ".join(storable(draft.title).split())
    return Conversation(tuple(messages), system, draft.tools, probes, title, draft.line), places


def _grouped(turns: list[Turn], tally: Tally) -> tuple[str, list[_Group]]:
    system: list[str] = []
    groups: list[_Group] = []
    open_calls = _OpenCalls()
    previous_role = ""
    for index, logged in enumerate(turns):
        turn = _without_media(logged, tally)
        if turn.empty:
            continue
        if turn.role == "system":
            if groups:
                tally.left_out("mid-conversation system message")
            else:
                system.append(turn.text)
            continue
        if turn.role == "tool" and (slot := open_calls.take(turn)):
            slot.result, slot.source = turn, index
        elif turn.role == "tool":
            tally.note("kept {} with no call as user text", "tool result")
            groups.append(_Group({index: Turn("user", f"Tool result: {turn.text or NO_OUTPUT}")}))
        elif turn.joins and turn.role == previous_role == "assistant":
            groups[-1].turns[index] = turn
        else:
            groups.append(_Group({index: turn}))
        for call in turn.calls:
            open_calls.add(groups[-1], call)
        previous_role = turn.role
    return storable("\n\n".join(system)), groups


def _without_media(turn: Turn, tally: Tally) -> Turn:
    """A turn that was only a picture keeps its place, or the reply to it would follow nothing."""
    for noun in turn.left_out:
        tally.left_out(noun)
    media = [f"[{noun}]" for noun in turn.left_out if noun in MEDIA]
    return turn._replace(text=" ".join(media)) if media and not turn.text.strip() else turn


def _message(group: _Group, ids: _Ids) -> Message:
    turns = list(group.turns.values())
    calls = tuple(
        ToolCall(ids.unique(slot.call.id), storable(slot.call.name), _arguments(slot.call))
        for slot in group.slots
    )
    text = storable("\n\n".join(turn.text for turn in turns if turn.text.strip()))
    documents = tuple(map_text(document, storable) for document in turns[0].documents)
    return Message(turns[0].role, text, calls, documents=documents)


def _arguments(call: ToolCall) -> str:
    """Arguments are parsed again later, so what their escapes stand for must be storable too."""
    if _RISKY_ESCAPE.search(call.arguments):
        parsed = unpacked(call.arguments)
        if (cleaned := map_text(parsed, storable)) != parsed:
            return as_text(cleaned)
    return storable(call.arguments)


def _result_text(slot: _Slot, tally: Tally) -> str:
    if slot.result is None:
        tally.note("gave {} a placeholder result", "unanswered call")
        return NO_RESULT
    return storable(slot.result.text) if slot.result.text.strip() else NO_OUTPUT
