"""The tables that the comment, the page and the terminal all draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from context_rot.core.units import (
    FOCUSED,
    format_percent,
    format_seconds,
    format_tokens,
    format_usd,
)
from context_rot.inspection.findings import RequestFinding
from context_rot.report import misses, requests, wording
from context_rot.report.model import Amounts, Depth, Interval, LengthRow, Rates, Report, SuiteReport
from context_rot.report.ranking import is_confirmed, rules_lost, worst_suites
from context_rot.report.text import ticked

DEPTHS: tuple[Depth, ...] = ("start", "middle", "end")
_RULE_COLUMNS = 2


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
    """A table without its empty columns and rows."""
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    used = [i for i in range(len(header)) if i == 0 or any(row[i].text for row in cells)]
    kept = (tuple(row[i] for i in used) for row in cells if any(cell.text for cell in row[1:]))
    return Table(title, tuple(header[i] for i in used), tuple(kept), note)


def _pair(sides: Rates | Amounts, show: Callable[[float], str] = format_percent) -> str:
    if sides.base is None:
        return "" if sides.head is None else show(sides.head)
    return f"{show(sides.base)} → {'n/a' if sides.head is None else show(sides.head)}"


def _marked(text: str, sides: Rates | Amounts, confirmed: bool, *, rise: bool = False) -> Cell:
    """A cell, marked if the loss is confirmed and these figures show it too."""
    if not confirmed or sides.head is None:
        return Cell(text)
    worse = sides.base is None or (sides.head > sides.base if rise else sides.head < sides.base)
    return Cell(f"{text} {'▲' if rise else '▼'}", marked=True) if worse else Cell(text)


def _count(amount: float) -> str:
    return f"{amount:,.0f}"


def _counts(sides: Amounts) -> str:
    return _pair(sides, _count) if sides.base or sides.head else ""


def cost_format(unit: str) -> Callable[[float], str]:
    return format_usd if unit == "usd" else format_tokens


def cost_name(unit: str) -> str:
    return "Cost" if unit == "usd" else "Tokens"


def has_base(suite: SuiteReport) -> bool:
    return any(side.base is not None for side in (suite.recall, suite.adherence, suite.cost))


def _scores(suite: SuiteReport, row: LengthRow | None) -> list[Cell]:
    """Recall, adherence and cost at one length, or over all of them."""
    of, length = (suite, None) if row is None else (row, row.length)
    cost = _pair(of.cost, cost_format(suite.cost_unit))
    return [
        _marked(_pair(of.recall), of.recall, is_confirmed(suite, "recall", length)),
        _marked(_pair(of.adherence), of.adherence, is_confirmed(suite, "adherence", length)),
        _marked(cost, of.cost, is_confirmed(suite, "cost", length), rise=True),
    ]


def _legend(rows: Iterable[Sequence[Cell | str]], *, paired: bool) -> str:
    marks = {
        cell.text[-1] for row in rows for cell in row if isinstance(cell, Cell) and cell.marked
    }
    if not marks:
        return "Base → head. No difference here is confirmed." if paired else ""
    key = f"{' or '.join(sorted(marks, reverse=True))} marks a confirmed loss"
    return (
        f"Base → head, in the initial run. {key}; other differences may be noise."
        if paired
        else f"{key}."
    )


def _effective(suite: SuiteReport) -> Cell:
    context, change = suite.effective_context, wording.effective_change(suite)
    base, head = (
        wording.format_effective(suite, context.base),
        wording.format_effective(suite, context.head),
    )
    if change == "fell":
        return Cell(f"{base} → {head} ▼", marked=True)
    if context.base is None or context.head is None or base == head:
        return Cell(head)
    return Cell(f"{base} → {head}" if change else f"{head} (base {base}; may be noise)")


def key_figures(suite: SuiteReport) -> list[tuple[str, Cell, str]]:
    """Each figure over all lengths that was measured: its name, value and small print."""
    context = suite.effective_context
    _, detail = wording.effective_context(suite)
    unsure = context.base not in (None, context.head) and not wording.effective_change(suite)
    value = Cell(wording.format_effective(suite, context.head)) if unsure else _effective(suite)
    figures = [("Effective context", value, f"no confirmed change; {detail}" if unsure else detail)]
    scope = "base → head, all lengths" if has_base(suite) else "all lengths"
    for name, cell in zip(_score_names(suite), _scores(suite, None), strict=True):
        figures += [(name, cell, scope)] if cell.text else []
    return figures


def _score_names(suite: SuiteReport) -> tuple[str, ...]:
    return "Recall", "Adherence", f"{cost_name(suite.cost_unit)} per request"


def overview(report: Report) -> Table:
    rows: list[list[Cell | str]] = [
        [ticked(name), suite.verdict, _effective(suite), *_scores(suite, None)[:2]]
        for name, suite in worst_suites(report)
    ]
    header = ("Suite", "Verdict", "Effective context", "Recall", "Adherence")
    paired = any(map(has_base, report.suites.values()))
    return table_of("Suites", header, rows, _legend(rows, paired=paired))


def _retention(suite: SuiteReport, shares: Amounts, new_session: bool = False) -> Cell:
    lost = (f for f in suite.request_findings if (f.kind, f.status) == ("fact_lost", "new"))
    blocks = any(requests.in_new_session(found) == new_session for found in lost)
    return _marked(_pair(shares), shares, blocks)


def _requests_by_length(suite: SuiteReport) -> Table:
    dearer = any(f.subject == "cost" for f in suite.findings)

    def cost(amounts: Amounts) -> Cell:
        return _marked(_pair(amounts, cost_format(suite.cost_unit)), amounts, dearer, rise=True)

    rows: list[list[Cell | str]] = [
        [format_tokens(row.length), _retention(suite, row.retention), cost(row.cost)]
        for row in suite.lengths
    ]
    if suite.app and ((later := suite.app.new_session_retention).base or later.head):
        rows.append(["New session", _retention(suite, later, new_session=True), ""])
    header = ("History", "Retention", f"{cost_name(suite.cost_unit)} per turn")
    return table_of(
        "By length", header, rows, "Base → head. " * has_base(suite) + requests.RETENTION
    )


def by_length(suite: SuiteReport) -> Table:
    if requests.only_requests(suite):
        return _requests_by_length(suite)
    rows: list[list[Cell | str]] = []
    rules = rules_lost(suite)[:_RULE_COLUMNS]
    for row in suite.lengths:
        confirmed = is_confirmed(suite, "overflow", row.length)
        overflows = _marked(_counts(row.overflows), row.overflows, confirmed, rise=True)
        errors = _count(row.errors) if row.errors else ""
        recall, adherence, cost = _scores(suite, row)
        own = (_rule_cell(suite, row, rule) for rule in rules)
        kept = _retention(suite, row.retention) if requests.shows_retention(suite) else ""
        figures = (
            recall,
            adherence,
            *own,
            cost,
            _pair(row.latency, format_seconds),
            kept,
            overflows,
            errors,
        )
        rows.append([format_tokens(row.length), *figures])
    if len(rows) > 1:
        recall, adherence, cost = _scores(suite, None)
        rows.append(["All", recall, adherence, *[""] * len(rules), cost, *[""] * 4])
    if any(FOCUSED in f.lengths and f.status == "confirmed" for f in suite.findings):
        focused = suite.focused_recall
        cell = _marked(_pair(focused), focused, is_confirmed(suite, "recall", FOCUSED))
        rows.insert(0, ["Evidence alone", cell, *[""] * (len(rules) + 6)])
    priced = suite.cost_unit == "usd" or suite.cost.head is None
    note = _legend(rows, paired=has_base(suite)) + ("" if priced else " The price is unknown.")
    *scores, costs = _score_names(suite)
    last = (costs, "Latency", "Retention", "Overflows", "Errors")
    header = ("History", *scores, *map(ticked, rules), *last)
    return table_of("By length", header, rows, note.strip())


def outline(found: RequestFinding) -> Table:
    """The messages of a faulty request."""
    rows = [
        (Cell(row.role, row.role == "missing"), row.note, f"{row.tokens:,}" if row.tokens else "")
        for row in found.outline
    ]
    title = f"The request of turn {found.turn}" + " of a new session" * requests.in_new_session(
        found
    )
    return table_of(title, ("Message", "What it holds", "Tokens"), rows)


def _rule_cell(suite: SuiteReport, row: LengthRow, rule: str) -> Cell:
    kept = row.rules.get(rule, Rates())
    confirmed = any(
        (finding.status, finding.subject) == ("confirmed", rule) and row.length in finding.lengths
        for finding in suite.findings
    )
    return _marked(_pair(kept), kept, confirmed)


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
        (str(row.compactions), _pair(row.recall), *map(_counts, misses.by_fate([row]).values()))
        for row in suite.compactions
        if any(other.compactions for other in suite.compactions)
    )
    header = ("Compactions", "Recall", *(words.capitalize() for words in misses.FATES.values()))
    return table_of("Recall by number of compactions", header, rows)


def costs(suite: SuiteReport) -> Table:
    show = cost_format(suite.cost_unit)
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
            point.commit and ticked(point.commit[:10]),
            _pair(Amounts(head=point.effective_context), format_tokens),
            _pair(Rates(head=point.recall)),
            _pair(Rates(head=point.adherence)),
            _pair(Rates(head=point.retention)),
        )
        for point in suite.trend
    )
    return table_of(
        "Baselines",
        ("Date", "Commit", "Effective context", "Recall", "Adherence", "Retention"),
        rows,
    )


def breakdowns(suite: SuiteReport) -> list[Table]:
    """Every table after the one by length that has something to show."""
    makers = (by_depth, by_kind, by_reason, by_rule, by_compactions, costs, precision)
    if requests.only_requests(suite):
        return []
    return [table for make in makers if (table := make(suite)).rows]
