"""What became of the facts that were missed."""

from collections.abc import Sequence

from context_rot.report.model import Amounts, CompactionRow, Miss, SuiteReport

FATES: dict[Miss, str] = {
    "never_sent": "never reached the model",
    "lost_in_summary": "lost in a summary",
    "not_used": "there and not used",
}


def by_fate(rows: Sequence[CompactionRow]) -> dict[Miss, Amounts]:
    def total(figure: str, side: str) -> float | None:
        counts = [getattr(getattr(row, figure), side) for row in rows]
        return None if all(n is None for n in counts) else sum(n or 0 for n in counts)

    def counts(side: str) -> tuple[float | None, ...]:
        deleted, summarised = total("deleted", side), total("lost_in_summary", side)
        return deleted and deleted - (summarised or 0), summarised, total("missed", side)

    sides = zip(FATES, counts("base"), counts("head"), strict=True)
    return {fate: Amounts(base, head) for fate, base, head in sides}


def sentence(suite: SuiteReport) -> str:
    """A sentence on what became of the missed facts; empty if head missed none."""
    parts = [
        f"{count.head:,.0f} {FATES[fate]}"
        + ("" if count.base is None else f" (base {count.base:,.0f})")
        for fate, count in by_fate(suite.compactions).items()
        if count.head
    ]
    return f"Missed facts: {'; '.join(parts)}." if parts else ""
