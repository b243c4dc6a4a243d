"""Groups a log's rows into conversations, and orders each."""

import pickle
import re
import sqlite3
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from typing import Any

from context_rot.config.columns import USUAL_COLUMNS, Columns
from context_rot.core.errors import InputError, Where, suggest
from context_rot.core.untyped_json import as_dict, as_str, dig, first, unpacked
from context_rot.sessions.columns import METADATA, NO_VALUE, Layout, layout_of, missing_columns
from context_rot.sessions.messages import is_message, read_messages
from context_rot.sessions.model import Diagnostics, Json, TableRow, Transcript
from context_rot.sessions.ordering import Entry, entry_of, in_order, is_tree, live_branch
from context_rot.sessions.rows import row_messages
from context_rot.sessions.stored import KEY_COLUMN

_HOW_TO_NAME = "`columns: {{{0}: {1}}}` in the suite, or `--column {0}={1}` for `import`"
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")


def how_to_name(purpose: str, value: str = "NAME") -> str:
    return _HOW_TO_NAME.format(purpose, value)


class RowGroups:
    """Collects rows. They wait in a temporary database, so a large log need not fit in memory."""

    def __init__(self, named: Columns, notes: Diagnostics) -> None:
        self._named = named
        self._notes = notes
        self._store: sqlite3.Connection | None = None
        self._groups: dict[tuple[str, str, str], int] = {}
        self._titles: dict[int, str] = {}
        self._checked: set[tuple[tuple[str, ...], tuple[str, ...]]] = set()
        self._exchange: tuple[str, ...] = ()
        """The text columns of the latest exchange."""
        self._people: set[str] = set()
        self._person = self._session = ""
        self._is_flat = False
        """Whether any row is not a message as an API would take it."""
        self._is_keyed = False
        self._askers: dict[str, str] = {}
        """The user who first spoke in each conversation."""
        self._dates: set[str] = set()
        self._latest = (0.0, 0.0, 0)
        self._steps_forward = [0, 0]
        """How time runs from row to row: between conversations, and within them."""
        self._ids_repeat = False
        self._filled_down = 0
        self._layout = layout_of((), named)

    def add(
        self, row: Json, line: int, scope: str = "", session: str = "", title: str = ""
    ) -> None:
        """Add a row. `scope` and `session` are those of the list that held it, if any."""
        layout = layout_of(tuple(row), self._named)
        messages, purposes = row_messages(row, layout, self._named)
        if not messages and row.keys() & self._exchange:
            # JSON may omit the key of an answer that never came.
            row = {**dict.fromkeys(self._exchange), **row}
            layout = layout_of(tuple(row), self._named)
            messages, purposes = row_messages(row, layout, self._named)
        if "user" in purposes:
            self._exchange = tuple(map(layout.first, purposes))
            if isinstance(dig(messages[0], "content"), dict):
                column = self._exchange[0]
                self._notes.warn(line, f"found no text in `{column}`, so its JSON is sent")
        if not messages:
            self._notes.warn(line, _why_unread(layout))
            return
        self._check(row, layout, purposes, line)
        entry = entry_of(row, layout, read_messages(messages, line, self._notes), line, self._notes)
        session = conversation_in(row, layout) or session_of(messages[0], self._named) or session
        self._ids_repeat |= bool(session) and ("", session, "") in self._groups
        if not session and layout.columns["conversation"]:
            session = self._session_above(row, layout, entry)
        self._session = session
        if _ROUNDED.fullmatch(session):
            cause = "a spreadsheet rounded this conversation id, so several may be read as one"
            self._notes.warn(line, f"{cause}; export that column as text")
        if session and entry.role == "user" and (by := as_str(row.get(layout.first("person")))):
            is_other = self._askers.setdefault(session, by) != by
            self._notes.note("read {} into a conversation that another user began", "row", is_other)
        person = "" if session or scope else self._person_in(row, layout, entry)
        group = self._groups.setdefault(
            ("" if session else scope, session, person), len(self._groups)
        )
        if entry.time:
            self._dates.add(entry.time.shows)
            before, self._latest = self._latest, (*entry.time[:2], group)
            steps = (entry.time[0] - before[0], entry.time[1] - before[1])  # On both readings.
            if before[0]:
                self._steps_forward[group == before[2]] += (min(steps) > 0) - (max(steps) < 0)
        if title := as_str(row.get(layout.first("title"))) * bool(session) or title:
            self._titles.setdefault(group, title)
        if self._store is None:
            self._store = sqlite3.connect("")
            self._store.execute("CREATE TABLE rows (conversation INTEGER, entry BLOB, name TEXT)")
        # A reply's name is the assistant's, or that of a user whose question is further down.
        name = None if session or scope else ascii(as_str(row.get(layout.first("person"))))
        self._store.execute("INSERT INTO rows VALUES (?, ?, ?)", (group, pickle.dumps(entry), name))

    def transcripts(self) -> Iterator[Transcript]:
        if self._store is None:
            return
        if self._filled_down and self._ids_repeat:
            self._notes.warn(self._filled_down, "a row with no conversation id took the one above")
        try:
            if self._people:
                by_name = {ascii(key[2]): n for key, n in self._groups.items() if key[2]}
                self._store.create_function("group_of", 2, by_name.get)
                self._store.execute("UPDATE rows SET conversation = group_of(name, conversation)")
            self._store.execute("CREATE INDEX by_conversation ON rows (conversation)")
            stored = self._store.execute("SELECT * FROM rows ORDER BY conversation, rowid")
            keys = list(self._groups)
            for group, rows in groupby(stored, lambda row: row[0]):
                key = keys[group]
                entries = self._distinct([pickle.loads(entry) for _, entry, _ in rows])
                # The rows of a file's only object may be keyed by their conversations.
                is_labelled = key[1] or (key[0] and (len(self._groups) > 1 or not self._is_keyed))
                for part in [entries] if is_labelled else self._unlabelled(entries, key[2]):
                    turns = [turn for entry in self._arranged(part) for turn in entry.turns]
                    yield Transcript(turns, part[0].line, title=self._titles.get(group, ""))
        finally:
            self._store.close()

    def _check(self, row: Json, layout: Layout, purposes: tuple[str, ...], line: int) -> None:
        """Refuse a row whose columns are ambiguous, or lack one that was named."""
        names = tuple(row)
        if (names, purposes) in self._checked:
            return
        is_first = not self._checked
        self._checked.add((names, purposes))
        where = Where(self._notes.name, line)
        is_flat = isinstance(row, TableRow) or not is_message(row)
        self._is_flat |= is_flat
        self._is_keyed |= KEY_COLUMN in row
        self._layout = layout if is_first else self._layout
        if is_flat and is_first:
            _check_named(names, layout, self._named, where)
        for purpose in purposes:
            if rivals := layout.rivals.get(purpose):
                listed = " and ".join(f"`{name.strip()}`" for name in rivals)
                text = "message's" if purpose == "content" else f"{purpose}'s"
                remedy = f"Name one with {how_to_name(purpose, rivals[0])}."
                raise InputError(where, f"{listed} could each hold the {text} text", remedy)

    def _session_above(self, row: Json, layout: Layout, entry: Entry) -> str:
        """The id for a row with none. A sheet may give it only once, or beside each question."""
        if entry.role == "user" and self._session:
            by = as_str(row.get(layout.first("person")))
            is_other = by and self._askers.get(self._session, by) != by
            if self._ids_repeat or is_other or not isinstance(row, TableRow):
                return ""
            self._notes.note("gave {} the conversation id above, as in merged cells", "question")
            self._filled_down = self._filled_down or entry.line
        return self._session

    def _person_in(self, row: Json, layout: Layout, entry: Entry) -> str:
        """The user whom the row belongs to. A reply that names none follows the row above."""
        person = as_str(row.get(layout.first("person")))
        if person and (entry.role == "user" or person in self._people):
            self._people.add(person)
            self._person = person
        return self._person

    def _distinct(self, entries: list[Entry]) -> list[Entry]:
        """Without the rows that overlapping exports hold twice."""
        seen: dict[object, Entry] = {}
        for number, entry in enumerate(entries):
            said = tuple((turn.role, turn.text, turn.calls) for turn in entry.turns)
            seen.setdefault(
                (entry.id, entry.time, said) if entry.id and entry.time else number, entry
            )
        self._notes.left_out("repeated row", len(entries) - len(seen))
        return list(seen.values())

    def _unlabelled(self, entries: list[Entry], person: str) -> list[list[Entry]]:
        """The conversations among rows that have no conversation column."""
        keys = list(accumulate([e.interaction for e in entries], lambda a, b: str(b or a)))
        asked = [key for key, entry in zip(keys, entries, strict=True) if entry.role == "user"]
        is_spanned = all(asked) and len(set(asked)) < len(asked)
        if asked[1:] and all(asked) and not is_spanned:
            doubt = f"`{self._layout.first('interaction')}` may name conversations or exchanges"
            self._notes.warn(entries[0].line, f"{doubt}; try {how_to_name('conversation')}")
        by_id: dict[str, list[Entry]] = {}
        for key, entry in zip(keys, entries, strict=True):
            by_id.setdefault(key if is_spanned else entry.id, []).append(entry)
        # So few ids name conversations, and not messages.
        if "" not in by_id and (is_spanned or len(by_id) <= len(entries) * 2 // 3):
            self._notes.note("grouped {} by an id that they repeat", "row", len(entries))
            return list(by_id.values())
        if person:
            self._notes.note(
                "grouped {} by user, for want of a conversation id", "row", len(entries)
            )
        elif len(self._groups) > 1:
            self._notes.warn(entries[0].line, "rows with no conversation id were read as one more")
        elif self._is_flat:
            sentence = "read {} as one conversation, since no column names one (see `columns`)"
            sentence += f"; each row's key is the column `{KEY_COLUMN}`" * self._is_keyed
            self._notes.note(sentence, "row", len(entries))
        return [entries]

    def _arranged(self, entries: list[Entry]) -> list[Entry]:
        backwards = (self._steps_forward[1] or self._steps_forward[0]) < 0
        ordered = in_order(entries, self._day_first(entries), backwards)
        if self._layout.time_is_of_edit and entries[0].time and ordered != entries:
            doubt = f"rows were reordered by `{self._layout.first('time')}`, which an edit changes"
            self._notes.warn(entries[0].line, f"{doubt}; confirm it with {how_to_name('time')}")
        unordered = len({(entry.time, entry.position or 0) for entry in entries}) == 1
        if unordered and (ordered[0].role, ordered[-1].role) == ("assistant", "user"):
            times = "only one time" if entries[0].time else "no times"
            doubt = f"a conversation with {times} begins with a reply and ends without one"
            self._notes.warn(
                entries[0].line, f"{doubt}; if it is reversed, try {how_to_name('time')}"
            )
        return live_branch(ordered, "", self._notes) if is_tree(ordered) else ordered

    def _day_first(self, entries: list[Entry]) -> bool:
        """How to read a date such as 03/04/2031. It matters only if it changes the order."""
        shown = {self._named.dates} if self._named.dates else self._dates - {""}
        if len(shown) == 1:
            return "day-first" in shown
        times = [entry.time for entry in entries if entry.time]
        by_month = sorted(times, key=lambda time: time.month_first)
        if all(a.day_first <= b.day_first for a, b in pairwise(by_month)):
            return False
        by_day = sorted(times, key=lambda time: time.day_first)
        fits = [order in (times, times[::-1]) for order in (by_month, by_day)]
        if fits[0] != fits[1]:
            return fits[1]
        raise InputError(
            Where(self._notes.name, entries[0].line),
            "the order of the rows depends on whether dates begin with the day or the month",
            f"Say which with {how_to_name('dates', 'day-first')}; or `month-first`.",
        )


def conversation_in(row: Json, layout: Layout) -> str:
    """The conversation's id, from the row or from its metadata."""
    for column in layout.columns["conversation"]:
        if key := _identifier(row[column]):
            return key
    inner = as_dict(unpacked(first(row, *METADATA)))
    return session_of(inner, USUAL_COLUMNS) if inner else ""


def session_of(value: Any, named: Columns) -> str:
    row = as_dict(value)
    return conversation_in(row, layout_of(tuple(row), named))


def _check_named(names: tuple[str, ...], layout: Layout, named: Columns, where: Where) -> None:
    """Refuse a name that matches no column, unless the file has a usual one in its place."""
    for purpose, name in missing_columns(names, named).items():
        if not layout.columns[purpose]:
            raise InputError(where, f"there is no column `{name}`", suggest(name, names))


def _identifier(value: Any) -> str:
    """An id as text. A spreadsheet may have written 41 as 41.0, and MongoDB wraps its own."""
    value = first(value, "$oid", "$numberLong", "id") or value
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return "" if text.startswith(("[", "{")) or text in NO_VALUE else text.removesuffix(".0")


def _why_unread(layout: Layout) -> str:
    if layout.has_message and not layout.has_exchange:
        remedy = how_to_name("assistant_role")
        return f"skipped a row whose `{layout.first('role')}` is not a known role; try {remedy}"
    return "skipped a record that holds no messages"
