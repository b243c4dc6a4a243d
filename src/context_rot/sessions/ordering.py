"""Puts one conversation's messages in order, and keeps the live branch of a tree of them."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from context_rot.config.columns import USUAL_COLUMNS
from context_rot.core.untyped_json import as_dict, as_str, first, unpacked
from context_rot.sessions.columns import METADATA, Layout, layout_of
from context_rot.sessions.model import Diagnostics, Json, Turn
from context_rot.sessions.roles import folded
from context_rot.sessions.times import Time, read_time

_LONGEST_DURATION = 1e6
_LEAST_ORDER_NUMBER = 1_000


class Entry(NamedTuple):
    """A logged message or exchange, with whatever tells its place."""

    turns: list[Turn]
    line: int
    time: Time | None = None
    position: int | None = None
    id: str = ""
    parent: str = ""
    interaction: str = ""
    turn_number: int | None = None

    @property
    def role(self) -> str:
        return self.turns[0].role if self.turns else ""


def entry_of(row: Json, layout: Layout, turns: list[Turn], line: int, notes: Diagnostics) -> Entry:
    position = _number(row.get(layout.first("position")))
    if (position or 0) >= _LEAST_ORDER_NUMBER and folded(layout.first("position")) == "order":
        position = None  # A shop's order, and not the messages'.
    numbered = position is not None
    return Entry(
        turns,
        line,
        None if numbered and layout.time_is_of_edit else _time_in(row, layout, line, notes),
        position,
        as_str(row.get(layout.first("id"))),
        as_str(row.get(layout.first("parent"))),
        as_str(row.get(layout.first("interaction"))),
        _number(row.get(layout.first("turn"))),
    )


def _number(cell: object) -> int | None:
    text = str(cell).removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 20 else None


def _time_in(row: Json, layout: Layout, line: int, notes: Diagnostics) -> Time | None:
    if not (column := layout.first("time")):
        inner = as_dict(unpacked(first(row, *METADATA)))
        return (
            _time_in(inner, layout_of(tuple(inner), USUAL_COLUMNS), line, notes) if inner else None
        )
    if (value := row.get(column)) in (None, ""):
        return None
    with_clock = f"{value} {row[layout.clock]}" if ":" in str(row.get(layout.clock)) else value
    if (time := read_time(with_clock)) is None:
        notes.warn(line, f"`{column}` is not a time, so the message keeps its place in the file")
    elif (
        folded(column) in ("time", "requesttime", "querytime")
        and time.month_first < _LONGEST_DURATION
        and not layout.time_is_named
    ):
        return None  # How long the reply took.
    return time


def in_order(entries: Sequence[Entry], day_first: bool, newest_first: bool) -> list[Entry]:
    """Sorted by time, then by position. `newest_first` is how the rest of the file runs."""
    entries = _counted_across_turns(entries)
    known = [_seconds(entry.time, day_first) for entry in entries if entry.time]
    numbered = all(entry.position is not None for entry in entries)
    rise = (entries[-1].position or 0) - (entries[0].position or 0) if numbered and entries else 0
    if known and known[0] != known[-1]:
        newest_first = known[0] > known[-1]
        # Numbers that rise as the times fall only count the file's rows.
        numbered &= not (rise > 0 and known == sorted(known, reverse=True))
    elif rise:
        newest_first = rise < 0
    keyed = []
    seconds = min(known, default=0.0)
    for entry in reversed(entries) if newest_first else entries:
        # An entry with no time stays behind the one before it.
        seconds = _seconds(entry.time, day_first) if entry.time else seconds
        keyed.append(((seconds, entry.position if numbered else 0), entry))
    keyed.sort(key=lambda pair: pair[0])
    ties = [[entry for _, entry in pairs] for _, pairs in groupby(keyed, key=lambda pair: pair[0])]
    # A question and its answer that are saved in one transaction get the same time.
    paired = (sorted(entry.role for entry in tied) == ["assistant", "user"] for tied in ties[1:])
    in_doubt = newest_first or (len(ties) > 1 and all(paired))
    by_id = len({entry.id for entry in entries}) == len(entries)  # Else they are not messages'.
    ordered: list[Entry] = []
    for tied in ties:
        if tied[1:] and _run_backwards(tied, ordered[-1].role if ordered else "", in_doubt, by_id):
            tied.reverse()
        ordered += tied
    return ordered


def _counted_across_turns(entries: Sequence[Entry]) -> Sequence[Entry]:
    """With positions that run through the conversation, if they start again in each turn."""
    places = {(entry.turn_number, entry.position) for entry in entries}
    if any(None in place for place in places) or len(places) == len({n for _, n in places}):
        return entries
    ranks = {place: rank for rank, place in enumerate(sorted(places))}
    return [entry._replace(position=ranks[entry.turn_number, entry.position]) for entry in entries]


def _seconds(time: Time, day_first: bool) -> float:
    return time.day_first if day_first else time.month_first


def _run_backwards(tied: list[Entry], previous_role: str, in_doubt: bool, by_id: bool) -> bool:
    """Whether entries of the same time are reversed. A database may give them either way."""
    if by_id and all(entry.id.isdecimal() and len(entry.id) < 20 for entry in tied):
        steps = {int(a.id) > int(b.id) for a, b in pairwise(tied)}
        if len(steps) == 1:
            return steps.pop()
    answer_first = (tied[0].role, tied[-1].role) == ("assistant", "user")
    return in_doubt and answer_first and previous_role != "user"


def is_tree(entries: Sequence[Entry]) -> bool:
    """Whether each message names the one before it, and not just each reply its question."""
    roles = {entry.id: entry.role for entry in entries if entry.id}
    return len(roles) == len(entries) and any(
        entry.role == "user" and roles.get(entry.parent) == "assistant" for entry in entries
    )


def live_branch(entries: Sequence[Entry], current: str, notes: Diagnostics) -> list[Entry]:
    """Without edited prompts and regenerated replies. The branch ends at `current`, or the last."""
    by_id = {entry.id: entry for entry in entries}
    parents = {entry.id: entry.parent for entry in entries}
    for before, entry in pairwise(entries):
        if entry.parent not in by_id and entry.parent != entries[0].parent:
            parents[entry.id] = before.id  # Its parent was deleted.
    if current not in by_id:
        inner = set(parents.values())
        current = next((e.id for e in reversed(entries) if e.id not in inner), entries[-1].id)
    path: dict[str, None] = {}
    while current in by_id and current not in path:
        path[current] = None
        current = parents[current]
    taken = {(parents[key], by_id[key].role) for key in path}
    # The results of parallel calls are siblings, and none replaces another.
    beside: dict[str, list[Entry]] = {}
    for entry in entries:
        replaced = entry.role != "tool" and (parents[entry.id], entry.role) in taken
        if entry.id not in path and not replaced:
            beside.setdefault(parents[entry.id], []).append(entry)
    live = [e for key in reversed(path) for e in (by_id[key], *beside.get(key, ()))]
    notes.note("left out {} on abandoned branches", "message", len(entries) - len(live))
    return live
