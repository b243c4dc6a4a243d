"""Figures by kind of probe, the rows for single cases, and broken probes."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from context_rot.cases.standing_instruction import STANDING_INSTRUCTION
from context_rot.core.golden import Probe
from context_rot.core.redact import redact_secrets
from context_rot.gate.diagnosis import DiagnosedCase
from context_rot.gate.results import Result, Row
from context_rot.report.model import Amounts, Answer, CaseRow, CompactionRow, KindRow, Miss
from context_rot.report.summary.rates import SIDES, amounts, rates, recall, results, success

_LONGEST_TEXT = 2_000


def kind_rows(full: Sequence[Row], focused: Sequence[Row]) -> tuple[KindRow, ...]:
    def of(rows: Sequence[Row], kind: str) -> list[Row]:
        return [row for row in rows if row.case.probe.kind == kind]

    return tuple(
        KindRow(kind, rates(of(focused, kind), success), rates(of(full, kind), success))
        for kind in sorted({row.case.probe.kind for row in full})
    )


def failure_reasons(full: Sequence[Row]) -> dict[str, Amounts]:
    base, head = (Counter(r.outcome.reason for r in results(full, side)) for side in SIDES)
    return {
        reason: Amounts(base[reason] if base else None, head[reason])
        for reason, _ in sorted((base + head).items(), key=lambda item: (-item[1], item[0]))
        if reason != "right"
    }


def compaction_rows(full: Sequence[Row]) -> tuple[CompactionRow, ...]:
    """Recall by head's number of compactions, with the base's on the same cases."""
    numbers = sorted({row.head.compactions for row in full})
    groups = {n: [row for row in full if row.head.compactions == n] for n in numbers}
    missed = any(result.miss for side in SIDES for result in results(full, side))
    return tuple(
        CompactionRow(
            number,
            rates(rows, recall),
            deleted=_misses(rows, "never_sent", "lost_in_summary"),
            missed=_misses(rows, "not_used"),
            lost_in_summary=_misses(rows, "lost_in_summary"),
        )
        for number, rows in groups.items()
        if any(numbers) or missed
    )


def _misses(rows: Sequence[Row], *kinds: Miss) -> Amounts:
    """Count each side's misses of these kinds.

    A reply from the baseline has no key, and what its request held is unknown.
    """

    def count(found: list[Result]) -> int | None:
        missed = (result for result in found if result.outcome.recall is False)
        return sum(r.miss in kinds for r in missed) if any(r.key for r in found) else None

    return amounts(rows, count)


def name_probes(found: Sequence[Result], wanted: bool) -> tuple[str, ...]:
    """The probes whose success is `wanted`: written ones by name, canaries counted by kind."""
    picked = [result for result in found if result.success is wanted]
    written = sorted({r.case.probe_name for r in picked if r.case.probe.kind == "written"})
    asked = Counter(result.case.probe.kind for result in found)
    kinds = Counter(r.case.probe.kind for r in picked if r.case.probe.kind != "written")
    return (*written, *(f"{k} canaries ({kinds[k]} of {asked[k]})" for k in sorted(kinds)))


def observations(full: Iterable[Result], focused: Iterable[Result]) -> list[DiagnosedCase]:
    """The cases to diagnose: those whose probe passes in the focused control."""
    full, focused = list(full), list(focused)
    return [*_of_probes(full, focused), *_of_standing_instructions(full, focused)]


def _of_standing_instructions(full: list[Result], focused: list[Result]) -> list[DiagnosedCase]:
    broken = {_identity(r) for r in focused if r.outcome.rules.get(STANDING_INSTRUCTION) is False}
    graded = ((r.case, r.outcome.rules.get(STANDING_INSTRUCTION)) for r in full)
    return [
        DiagnosedCase(
            case.length, case.context.slot.seed, "start", not kept, "", is_instruction=True
        )
        for case, kept in graded
        if kept is not None and id(case.probe) not in broken
    ]


def _of_probes(full: list[Result], focused: list[Result]) -> list[DiagnosedCase]:
    broken = {_identity(result) for result in focused if result.success is False}
    return [
        DiagnosedCase(
            result.case.length,
            result.case.context.slot.seed,
            result.case.band,
            not result.success,
            result.outcome.reason,
            has_distractor=bool(result.case.probe.reject),
            has_stale=bool(result.case.probe.stale),
            is_instruction=result.case.probe.expect is None,
            deleted=result.deleted,
        )
        for result in full
        if result.success is not None
        and result.outcome.reason != "overflow"
        and _identity(result) not in broken
    ]


def _identity(result: Result) -> int:
    return id(result.case.probe)


def case_row(suite: str, row: Row) -> CaseRow:
    case = row.case
    return CaseRow(
        f"{suite}/{case.id}",
        case.context.slot.session.name,
        case.probe.id,
        case.probe.kind,
        case.length,
        case.band,
        _clip(case.probe.ask),
        _clip(expected(case.probe)),
        _answer(row.base) if row.base else None,
        _answer(row.head),
        case.probe.critical,
    )


def expected(probe: Probe) -> str:
    """What a right reply does, in a few words."""
    parts = [f"{check.name}: {check.value}" for check in probe.checks]
    if expect := probe.expect:
        arguments = json.dumps(expect.args, ensure_ascii=False) if expect.args else ""
        parts[:0] = (
            " or ".join(expect.any),
            " and ".join(expect.all),
            f"matches {expect.matches}" if expect.matches else "",
            f"calls {expect.tool} {arguments}".strip() if expect.tool else "",
            expect.verbatim or "",
            "that it was never said" if expect.absent else "",
            expect.judge or "",
        )
    return "; ".join(filter(None, parts))


def _answer(result: Result) -> Answer:
    outcome = result.outcome
    broken = tuple(rule for rule, kept in outcome.rules.items() if not kept)
    reply = _clip(result.reply.message.content)
    return Answer(reply, outcome.reason, outcome.recall, broken, outcome.why, result.miss)


def _clip(text: str) -> str:
    # Redacted first: half of a key is no longer recognised as one.
    return text if len(text) <= _LONGEST_TEXT else redact_secrets(text)[: _LONGEST_TEXT - 1] + "…"
