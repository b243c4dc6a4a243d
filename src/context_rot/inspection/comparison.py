"""Compares two sides' observations: which faults are new, standing or fixed, and retention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from context_rot.core.units import count_of, format_tokens
from context_rot.inspection.findings import (
    SIDE_CALL_FAILURES,
    Kind,
    OutlineRow,
    RequestFinding,
    Status,
)
from context_rot.inspection.observation import (
    Checkpoint,
    Fault,
    Observation,
    Place,
)


@dataclass(frozen=True)
class Retention:
    """The share of planted facts that reach the model at one length."""

    length: int
    new_session: bool
    base: float | None
    head: float
    facts: int
    """How many both sides were tested on."""
    lost: int
    """Of those, how many base kept and head lost."""
    worst: Checkpoint
    """Head's, in the session that lost most."""


def request_findings(
    base: Observation | None, head: Observation, recall_drop: float
) -> Iterator[RequestFinding]:
    """Every kind but `cost`, which needs prices."""
    before = {(f.kind, f.subject): f for f in base.faults} if base else {}
    faults: dict[Status, list[Fault]] = {"new": [], "standing": []}
    for fault in head.faults:
        old = before.pop((fault.kind, fault.subject), None)
        faults["new" if base and _is_new(old, fault) else "standing"].append(fault)
    faults["fixed"] = list(before.values())
    for status, alike in faults.items():
        yield from (finding(f, status) for f in _merge_side_calls(alike) if f.kind != "cost")
    if base and base.has_instructions and not head.has_instructions and head.checkpoints:
        point = head.checkpoints[0]
        message = "The base sends instructions with every request, and this change sends none."
        rows = (OutlineRow("missing", 0, "the system prompt"), *point.outline)
        place = Place(point.place.session, 1, point.place.length)
        yield _at(place, "system_lost", "new", message, rows)
    yield from _lost_facts(retention(base, head), recall_drop)


def _merge_side_calls(faults: Sequence[Fault]) -> Iterator[Fault]:
    """Ways of failing that lose the same facts become one fault, which names them all."""
    groups: dict[object, list[Fault]] = {}
    for fault in faults:
        how = SIDE_CALL_FAILURES.get(fault.subject) if fault.kind == "side_call" else None
        key = fault.message.replace(how, "") if how else (fault.kind, fault.subject)
        groups.setdefault(key, []).append(fault)
    for first, *others in groups.values():
        if others:
            *ways, last = (SIDE_CALL_FAILURES[fault.subject] for fault in (first, *others))
            message = first.message.replace(ways[0], f"{', '.join(ways)} or {last}")
            first = replace(first, message=message)
        yield first


def in_order(findings: Sequence[RequestFinding]) -> tuple[RequestFinding, ...]:
    """New ones first, and a cause such as a crash before the facts that it loses."""
    statuses, kinds = get_args(Status), get_args(Kind)
    return tuple(sorted(findings, key=lambda f: (statuses.index(f.status), kinds.index(f.kind))))


def finding(fault: Fault, status: Status) -> RequestFinding:
    often = (
        f" Seen on {count_of(fault.turns, 'turn')}."
        if fault.turns > 1 and fault.kind != "side_call"
        else ""
    )
    return _at(fault.place, fault.kind, status, fault.message + often, fault.outline)


def _at(
    place: Place, kind: Kind, status: Status, message: str, rows: tuple[OutlineRow, ...]
) -> RequestFinding:
    return RequestFinding(kind, status, place.turn, place.length, message, place.session, rows)


def _is_new(old: Fault | None, fault: Fault) -> bool:
    """A base that fails only on long histories does not excuse failing on shorter ones."""
    by_length = fault.kind in ("crash", "overflow")
    return old is None or (by_length and fault.place.length < old.place.length)


def retention(base: Observation | None, head: Observation) -> list[Retention]:
    """At each length that head reached, and last in a new session.

    Where a request holds the same facts whatever is asked, one request shows the fate of them
    all. Where the application retrieves by the question, only the facts asked for count.
    """
    earlier = base.checkpoints if base else ()
    only_asked = any(c.retrieves for c in (*earlier, *head.checkpoints) if not c.new_session)
    before = {_key(point): point for point in earlier}
    groups: dict[tuple[bool, int], list[tuple[Checkpoint | None, Checkpoint]]] = {}
    for point in head.checkpoints:
        group = groups.setdefault((point.new_session, point.place.length), [])
        group.append((before.get(_key(point)), point))
    return [_compare(groups[key], only_asked or key[0]) for key in sorted(groups)]


def _key(point: Checkpoint) -> tuple[str, int, bool]:
    return point.place.session.partition(".")[0], point.place.length, point.new_session


def _compare(pairs: Sequence[tuple[Checkpoint | None, Checkpoint]], only_asked: bool) -> Retention:
    old: list[bool] = []
    new: list[bool] = []
    losses = []
    for base, head in pairs:
        was, now = base.kept(only_asked) if base else {}, head.kept(only_asked)
        old += (was[turn] for turn in now if turn in was)
        new += now.values()
        lost = sum(was.get(turn, False) and not kept for turn, kept in now.items())
        losses.append((lost, -sum(now.values()) / len(now)))
    worst = pairs[losses.index(max(losses))][1]
    return Retention(
        worst.place.length,
        worst.new_session,
        sum(old) / len(old) if old else None,
        sum(new) / len(new),
        len(old),
        sum(lost for lost, _ in losses),
        worst,
    )


def _lost_facts(rows: Sequence[Retention], recall_drop: float) -> Iterator[RequestFinding]:
    def found(row: Retention, status: Status, message: str) -> RequestFinding:
        return _at(row.worst.place, "fact_lost", status, message, row.worst.outline)

    within = [row for row in rows if not row.new_session]
    for group in (within, [row for row in rows if row.new_session]):
        if row := next((r for r in group if r.lost > recall_drop * r.facts), None):
            where = "In a new session of the same user" if row.new_session else f"At {_tokens(row)}"
            message = (
                f"{where}, {row.lost:,} of {count_of(row.facts, 'planted fact')} reached the model"
                " on the base and no longer do."
            )
            if (most := max(group, key=lambda r: r.lost / (r.facts or 1))).lost > row.lost:
                message += f" At {_tokens(most)} it is {most.lost:,} of {most.facts:,}."
            yield found(row, "new", message)
        elif group is not within:
            continue  # most applications keep nothing between sessions, and need not
        elif row := next((r for r in group if r.head < 1), None):
            yield found(row, "standing", f"At {_tokens(row)}, {_reach(row.head)}.")
        elif row := next((r for r in group if r.base is not None and r.base < 1), None):
            yield found(row, "fixed", f"At {_tokens(row)} on the base, {_reach(row.base or 0)}.")


def _tokens(row: Retention) -> str:
    return f"{format_tokens(row.length)} tokens"


def _reach(share: float) -> str:
    return f"{min(share, 0.99):.0%} of the planted facts reach the model"
