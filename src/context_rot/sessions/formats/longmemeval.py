"""LongMemEval: each question's haystack of dated sessions is one conversation with one probe."""

from collections.abc import Iterable, Iterator
from typing import Any

from context_rot.core.golden import Expect, Probe
from context_rot.core.untyped_json import as_dict, as_list, as_str, as_text, dig, storable
from context_rot.sessions.answers import expect_answer
from context_rot.sessions.messages import read_messages
from context_rot.sessions.model import Diagnostics, Format, Json, Record, Transcript, Turn


def matches(value: Any) -> bool:
    return {"haystack_sessions", "question"} <= as_dict(value).keys()


def read(records: Iterable[Record], notes: Diagnostics) -> Iterator[Transcript]:
    for value, line in notes.each(records, matches):
        turns: list[Turn] = []
        flagged: list[int] = []
        in_answer_session: list[int] = []
        for date, holds_answer, session in _sessions(value):
            for raw in session:
                start = len(turns)
                turns += [_dated(turn, date) for turn in read_messages([raw], line, notes)]
                flagged += range(start, len(turns)) if dig(raw, "has_answer") else ()
                in_answer_session += range(start, len(turns)) if holds_answer else ()
        probe = _probe(value, flagged or in_answer_session)
        yield Transcript(turns, line, probes=(probe,), title=probe.id)


def _sessions(record: Json) -> list[tuple[str, bool, list[Any]]]:
    """The haystack's sessions, sorted by date: the evidence-only files do not sort them."""
    dates = dict(enumerate(map(as_str, as_list(record.get("haystack_dates")))))
    ids = dict(enumerate(as_list(record.get("haystack_session_ids"))))
    answering = as_list(record.get("answer_session_ids"))
    sessions = [
        (dates.get(index, ""), ids.get(index) in answering, as_list(session))
        for index, session in enumerate(as_list(record["haystack_sessions"]))
    ]
    return sorted(sessions, key=lambda session: session[0])


def _dated(turn: Turn, date: str) -> Turn:
    """A user turn with its date in front, since a context may keep any single exchange."""
    is_dated = date and turn.role == "user" and not turn.empty
    return turn._replace(text=f"[{date}] {turn.text}") if is_dated else turn


def _probe(record: Json, evidence: list[int]) -> Probe:
    name = storable(as_str(record.get("question_id"))) or "question"
    question = Turn("user", as_text(record["question"]))
    ask = storable(_dated(question, as_str(record.get("question_date"))).text)
    expect = Expect(absent=True) if name.endswith("_abs") else expect_answer(record.get("answer"))
    return Probe(name, ask, expect, tuple(evidence))


FORMAT = Format("LongMemEval", matches, read)
