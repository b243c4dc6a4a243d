"""The tables that the comment, the page and the terminal all draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from context_rot.core.units import format_percent, format_tokens, format_usd
from context_rot.report import wording
from context_rot.report.model import Amounts, Depth, Interval, LengthRow, Rates, Report, SuiteReport
from context_rot.report.ranking import is_confirmed, worst_suites
from context_rot.report.text import ticked

DEPTHS: tuple[Depth, ...] = ("start", "middle", "end")


@dataclass(frozen=True)
class Cell:
    text: str
    marked: bool = False
    """A loss that the gate confirmed."""


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""


def table_of(
    title: str, header: Sequence[str], rows: Iterable[Sequence[Cell | str]], note: str = ""
) -> Table:
    """Columns and rows with nothing in them are left out."""
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    used = [i for i in range(len(header)) if i == 0 or any(row[i].text for row in cells)]
    kept = (tuple(row[i] for i in used) for row in cells if any(cell.text for cell in row[1:]))
    return Table(title, tuple(header[i] for i in used), tuple(kept), note)


def _pair(sides: Rates | Amounts, show: Callable[[float], str] = format_percent) -> str:
    if sides.base is None:
        return "" if sides.head is None else show(sides.head)
    return f"{show(sides.base)} → {'n/a' if sides.head is None else show(sides.head)}"


def _judged(text: str, sides: Rates | Amounts, confirmed: bool, *, rise: bool = False) -> Cell:
    """The table shows the first look, which may point the other way: that is not marked."""
    if not confirmed or sides.head is None:
        return Cell(text)
    worse = sides.base is None or (sides.head > sides.base if rise else sides.head < sides.base)
    return Cell(f"{text} {'▲' if rise else '▼'}", marked=True) if worse else Cell(text)


def _count(amount: float) -> str:
    return f"{amount:,.0f}"


def _counts(sides: Amounts) -> str:
    return _pair(sides, _count) if sides.base or sides.head else ""


def cost_format(suite: SuiteReport) -> Callable[[float], str]:
    return format_usd if suite.cost_unit == "usd" else format_tokens


def has_base(suite: SuiteReport) -> bool:
    return any(side.base is not None for side in (suite.recall, suite.adherence, suite.cost))


def _scores(suite: SuiteReport, row: LengthRow | None) -> list[Cell]:
    """Recall, adherence and cost at one length, or over all of them."""
    of, length = (suite, None) if row is None else (row, row.length)
    cost = _pair(of.cost, cost_format(suite))
    return [
        _judged(_pair(of.recall), of.recall, is_confirmed(suite, "recall", length)),
        _judged(_pair(of.adherence), of.adherence, is_confirmed(suite, "adherence", length)),
        _judged(cost, of.cost, is_confirmed(suite, "cost", length), rise=True),
    ]


def _key(rows: Iterable[Sequence[Cell | str]], *, paired: bool) -> str:
    marks = {
        cell.text[-1] for row in rows for cell in row if isinstance(cell, Cell) and cell.marked
    }
    if not marks:
        return "Base → head. No difference here is confirmed." if paired else ""
    key = f"{' or '.join(sorted(marks, reverse=True))} marks a confirmed loss"
    return (
        f"Base → head, at first look. {key}; other differences may be noise."
        if paired
        else f"{key}."
    )


def _reach(suite: SuiteReport) -> Cell:
    context, change = suite.effective_context, wording.reach_change(suite)
    base, head = wording.reach(suite, context.base), wording.reach(suite, context.head)
    if change == "fell":
        return Cell(f"{base} → {head} ▼", marked=True)
    if context.base is None or context.head is None or base == head:
        return Cell(head)
    return Cell(f"{base} → {head}" if change else f"{head} (base {base}; may be noise)")


def key_figures(suite: SuiteReport) -> list[tuple[str, Cell, str]]:
    """Each figure over all lengths that was measured: its name, value and small print."""
    context = suite.effective_context
    _, detail = wording.effective_context(suite)
    unsure = context.base not in (None, context.head) and not wording.reach_change(suite)
    reach = Cell(wording.reach(suite, context.head)) if unsure else _reach(suite)
    figures = [("Effective context", reach, f"no confirmed change; {detail}" if unsure else detail)]
    scope = "base → head, all lengths" if has_base(suite) else "all lengths"
    for name, cell in zip(_score_names(suite), _scores(suite, None), strict=True):
        figures += [(name, cell, scope)] if cell.text else []
    return figures


def _score_names(suite: SuiteReport) -> tuple[str, ...]:
    return "Recall", "Adherence", f"{'Cost' if suite.cost_unit == 'usd' else 'Tokens'} per request"


def overview(report: Report) -> Table:
    rows: list[list[Cell | str]] = [
        [ticked(name), suite.verdict, _reach(suite), *_scores(suite, None)[:2]]
        for name, suite in worst_suites(report)
    ]
    header = ("Suite", "Verdict", "Effective context", "Recall", "Adherence")
    paired = any(map(has_base, report.suites.values()))
    return table_of("Suites", header, rows, _key(rows, paired=paired))


def by_length(suite: SuiteReport) -> Table:
    rows: list[list[Cell | str]] = []
    for row in suite.lengths:
        confirmed = is_confirmed(suite, "overflow", row.length)
        overflows = _judged(_counts(row.overflows), row.overflows, confirmed, rise=True)
        errors = _count(row.errors) if row.errors else ""
        rows.append([format_tokens(row.length), *_scores(suite, row), overflows, errors])
    if len(rows) > 1:
        rows.append(["All", *_scores(suite, None), "", ""])
    priced = suite.cost_unit == "usd"
    note = _key(rows, paired=has_base(suite)) + ("" if priced else " The price is unknown.")
    header = ("History", *_score_names(suite), "Overflows", "Errors")
    return table_of("By length", header, rows, note.strip())


def _across_lengths(
    title: str, corner: str, suite: SuiteReport, rates: Callable[[LengthRow], Mapping[str, Rates]]
) -> Table:
    columns = [rates(row) for row in suite.lengths]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(_pair(column.get(name, Rates())) for column in columns)] for name in names)
    return table_of(title, (corner, *(format_tokens(row.length) for row in suite.lengths)), rows)


def by_depth(suite: SuiteReport) -> Table:
    def rates(row: LengthRow) -> dict[str, Rates]:
        found = {depth.depth: depth.recall for depth in row.depths}
        return {f"The {at}": found.get(at, Rates()) for at in DEPTHS}

    return _across_lengths("Recall by length and depth", "Evidence at", suite, rates)


def by_rule(suite: SuiteReport) -> Table:
    def rates(row: LengthRow) -> dict[str, Rates]:
        return {ticked(rule): kept for rule, kept in row.rules.items()}

    return _across_lengths("Rules kept, by length", "Rule", suite, rates)


def kinds_by_length(suite: SuiteReport) -> Table:
    def rates(row: LengthRow) -> dict[str, Rates]:
        return {ticked(kind): success for kind, success in row.kinds.items()}

    return _across_lengths("Kinds of probe, by length", "Kind", suite, rates)


def by_kind(suite: SuiteReport) -> Table:
    def gap(focused: float | None, full: float | None) -> float | None:
        return None if focused is None or full is None else round((focused - full) * 100)

    rows = (
        (
            ticked(row.kind),
            _pair(row.focused),
            _pair(row.full),
            _pair(
                Amounts(gap(row.focused.base, row.full.base), gap(row.focused.head, row.full.head)),
                _count,
            ),
        )
        for row in suite.kinds
    )
    header = ("Kind", "Evidence alone", "Full history", "Gap in points")
    return table_of("Kinds of probe", header, rows, "The gap is what the history costs.")


def by_reason(suite: SuiteReport) -> Table:
    ranked = sorted(suite.failure_reasons.items(), key=lambda item: -(item[1].head or 0))
    rows = ((wording.in_words(reason), _counts(counts)) for reason, counts in ranked)
    return table_of("Why answers were wrong", ("Reason", "Cases"), rows)


def by_compactions(suite: SuiteReport) -> Table:
    rows = (
        (str(row.compactions), _pair(row.recall), _counts(row.deleted), _counts(row.missed))
        for row in suite.compactions
    )
    header = ("Compactions", "Recall", "Answer deleted", "Present but missed")
    return table_of("Recall by number of compactions", header, rows)


def costs(suite: SuiteReport) -> Table:
    show = cost_format(suite)
    rows = (
        (
            format_tokens(row.length),
            _pair(row.input_tokens, format_tokens),
            _pair(row.cost_per_right_answer, show),
            _pair(row.session_cost, show),
        )
        for row in suite.lengths
    )
    header = ("History", "Input tokens", "Per right answer", "Whole session")
    priced = suite.cost_unit == "usd"
    note = (
        "At list price, with no cache discount." if priced else "In tokens: the price is unknown."
    )
    return table_of("Cost", header, rows, note)


def precision(suite: SuiteReport) -> Table:
    def span(interval: Interval | None) -> str:
        return "" if interval is None else f"{interval[0] * 100:.0f}–{interval[1]:.0%}"

    def spans(rates: Rates) -> str:
        return " → ".join(filter(None, (span(rates.base_interval), span(rates.head_interval))))

    rows = (
        (
            format_tokens(row.length),
            _count(max(row.recall.head_cases, row.adherence.head_cases)),
            spans(row.recall),
            spans(row.adherence),
            format_percent(row.foreign_share),
            format_percent(row.repeated_share),
        )
        for row in suite.lengths
    )
    header = ("History", "Cases", "Recall", "Adherence", "Filler", "Repeated")
    note = "Filler and repeated text are shares of the history."
    return table_of("95% intervals", header, rows, note)


def trend(suite: SuiteReport) -> Table:
    rows = (
        (
            point.date[:10],
            ticked(point.commit[:10]),
            _pair(Amounts(head=point.effective_context), format_tokens),
            _pair(Rates(head=point.recall)),
            _pair(Rates(head=point.adherence)),
        )
        for point in suite.trend
    )
    return table_of(
        "Baselines", ("Date", "Commit", "Effective context", "Recall", "Adherence"), rows
    )


def breakdowns(suite: SuiteReport) -> list[Table]:
    """Every table after the one by length that has something to show."""
    makers = (by_depth, by_kind, by_reason, by_rule, by_compactions, costs, precision)
    return [table for make in makers if (table := make(suite)).rows]
