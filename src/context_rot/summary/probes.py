"""What the results say about kinds of probe, single cases and the probes themselves."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from context_rot.core.golden import Probe
from context_rot.core.redact import redact_secrets
from context_rot.report.model import Amounts, Answer, CaseRow, CompactionRow, KindRow
from context_rot.summary.rates import SIDES, counts, rates, recall, results, success
from context_rot.summary.results import Result, Row
from context_rot.verdict.diagnosis import Symptom

_LONGEST_TEXT = 2_000


def kind_rows(ladder: Sequence[Row], focused: Sequence[Row]) -> tuple[KindRow, ...]:
    def of(rows: Sequence[Row], kind: str) -> list[Row]:
        return [row for row in rows if row.case.probe.kind == kind]

    return tuple(
        KindRow(kind, rates(of(focused, kind), success), rates(of(ladder, kind), success))
        for kind in sorted({row.case.probe.kind for row in ladder})
    )


def failure_reasons(ladder: Sequence[Row]) -> dict[str, Amounts]:
    base, head = (Counter(r.outcome.reason for r in results(ladder, side)) for side in SIDES)
    return {
        reason: Amounts(base[reason] if base else None, head[reason])
        for reason, _ in sorted((base + head).items(), key=lambda item: (-item[1], item[0]))
        if reason != "right"
    }


def compaction_rows(ladder: Sequence[Row]) -> tuple[CompactionRow, ...]:
    """By head's number of compactions; the base's results are for those same cases."""
    numbers = sorted({row.head.compactions for row in ladder})
    groups = {n: [row for row in ladder if row.head.compactions == n] for n in numbers}
    return tuple(
        CompactionRow(
            number,
            rates(rows, recall),
            deleted=counts(rows, lambda r: r.outcome.recall is False and r.deleted),
            missed=counts(rows, lambda r: r.outcome.recall is False and not r.deleted),
        )
        for number, rows in groups.items()
        if any(numbers)
    )


def name_probes(found: Sequence[Result], wanted: bool) -> tuple[str, ...]:
    """The probes whose success is `wanted`: written ones by name, canaries counted by kind."""
    picked = [result for result in found if result.success is wanted]
    written = sorted({r.case.probe_name for r in picked if r.case.probe.kind == "written"})
    asked = Counter(result.case.probe.kind for result in found)
    kinds = Counter(r.case.probe.kind for r in picked if r.case.probe.kind != "written")
    return (*written, *(f"{k} canaries ({kinds[k]} of {asked[k]})" for k in sorted(kinds)))


def symptoms(ladder: Iterable[Result], focused: Iterable[Result]) -> list[Symptom]:
    """A probe that fails even when focused says nothing about long contexts."""
    broken = {_identity(result) for result in focused if result.success is False}
    return [
        Symptom(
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
        for result in ladder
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
    return Answer(reply, outcome.reason, outcome.recall, broken, outcome.why)


def _clip(text: str) -> str:
    # Redacted first: half of a key is no longer recognised as one.
    return text if len(text) <= _LONGEST_TEXT else redact_secrets(text)[: _LONGEST_TEXT - 1] + "…"
