"""A comparison's tables and charts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup
from rich.console import Console

from context_rot.compare.model import Comparison, Entry
from context_rot.core.units import format_percent, format_tokens
from context_rot.report import misses, tables, wording
from context_rot.report.html.chart import Series, line_chart
from context_rot.report.model import LengthRow, Rates, SuiteReport, Verdict
from context_rot.report.page import Page, Section, percent_range, print_page, write_page
from context_rot.report.tables import Cell, Table
from context_rot.report.text import ticked

_Shown = Sequence[tuple[Entry, SuiteReport]]
_AXIS = "Tokens of history"


def write_comparison(comparison: Comparison, folder: Path) -> None:
    """Write `compare.json`, `compare.md` and `compare.html`."""
    write_page(comparison, _lay_out, folder, "compare")


def print_comparison(comparison: Comparison, console: Console) -> None:
    print_page(comparison, _lay_out, console)


def _lay_out(comparison: Comparison) -> Page:
    entries, advice = (comparison.current, *comparison.variants), comparison.advice
    shown = [(entry, entry.measured) for entry in entries if entry.measured]
    unsure = not advice.winner and any(entry.status == "unclear" for entry in entries)
    tone: Verdict = "error" if comparison.exit_code else "inconclusive" if unsure else "pass"
    reasons = advice.reasons
    if comparison.cap_reached:
        reasons = ("The spending cap stopped some variants, so this is incomplete.", *reasons)
    sentences = [*map(_standing, comparison.variants), *_misses(shown), *comparison.notes]
    sections = (
        Section("Side by side", [_overview(entries, shown[0][1])], sentences=sentences),
        Section("As the history grows", [_by_length(shown)], list(_charts(shown))),
        Section("What summaries lose", list(_compactions(shown))),
        Section("Kinds of probe", [_by_kind(shown)], in_terminal=False),
    )
    title = f"Suite {ticked(comparison.suite)} on {ticked(shown[0][1].model.head or '')}"
    warnings, spend = comparison.warnings, comparison.spend
    return Page(title, tone, advice.headline, reasons, sections, warnings, spend, advice.snippet)


def _overview(entries: Sequence[Entry], current: SuiteReport) -> Table:
    # One word a heading, so that a row fits 80 columns.
    header = ("Setup", "Context", "Recall", "Adherence", "Session", "Answer", "Result")
    rows: list[list[Cell | str]] = [
        [entry.name, *_figures(entry), Cell(entry.status or "", entry.status == "worse")]
        for entry in entries
    ]
    longest = format_tokens(current.lengths[-1].length)
    priced = current.cost_unit == "usd"
    unit = "with the vendor's prefix cache" if priced else "in tokens, with no cache discount"
    note = (
        f"{wording.effective_context_meaning(current)} Recall, with its 95% interval, and"
        f" adherence are over all lengths. Costs are {unit}, summaries included: of a whole session"
        f" that grows to {longest}, and per right answer at {longest}."
    )
    return tables.table_of("Effective context, recall and cost", header, rows, note)


def _figures(entry: Entry) -> list[str]:
    suite = entry.measured
    if suite is None:
        return [""] * 5
    show, longest = tables.cost_format(suite.cost_unit), suite.lengths[-1]
    costs = (longest.session_cost.head, longest.cost_per_right_answer.head)
    return [
        wording.format_effective(suite, suite.effective_context.head),
        _with_range(suite.recall),
        _rate(suite.adherence),
        *("n/a" if cost is None else show(cost) for cost in costs),
    ]


def _rate(rates: Rates) -> str:
    return "" if rates.head is None else format_percent(rates.head)


def _with_range(rates: Rates) -> str:
    return percent_range(rates.head, rates.head_interval)


def _standing(entry: Entry) -> str:
    shown = {key: value for key, value in entry.changes.items() if key in ("history", "reminder")}
    changes = ", ".join(text.removeprefix(f"{entry.name} ") for text in _settings(shown))
    failed = "It failed to run. " if entry.status == "failed" else ""
    reason = entry.standing.reason if entry.standing else ""
    return f"{ticked(entry.name)}{f' ({ticked(changes)})' if changes else ''}: {failed}{reason}"


def _misses(shown: _Shown) -> Iterator[str]:
    for entry, suite in shown:
        if sentence := misses.sentence(suite):
            yield f"{ticked(entry.name)}: {sentence}"


def _settings(keys: Mapping[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, Mapping):
            lead = "" if key == "history" else f"{key} "
            yield from (lead + setting for setting in _settings(value))
        else:
            yield f"{key} {value}"


def _by_length(shown: _Shown) -> Table:
    header = ("Setup", *(format_tokens(row.length) for row in shown[0][1].lengths))
    cell = _with_range if len(header) <= 5 else _rate
    rows = ([entry.name, *(cell(row.recall) for row in suite.lengths)] for entry, suite in shown)
    return tables.table_of("Recall by length", header, rows)


def _by_kind(shown: _Shown) -> Table:
    columns = [{row.kind: row.full for row in suite.kinds} for _, suite in shown]
    rows = (
        [row.kind.replace("_", " "), _rate(row.focused)]
        + [_rate(column.get(row.kind, Rates())) for column in columns]
        for row in shown[0][1].kinds
    )
    header = ("Kind", "Evidence alone", *(entry.name for entry, _ in shown))
    return tables.table_of("Success by kind, over all lengths", header, rows)


def _compactions(shown: _Shown) -> Iterator[Table]:
    for entry, suite in shown:
        table = tables.by_compactions(suite)
        yield replace(table, title=f"{entry.name}: {table.title.lower()}")


def _charts(shown: _Shown) -> Iterator[Markup]:
    current = shown[0][1]
    labels = [format_tokens(row.length) for row in current.lengths]

    def series(value: Callable[[LengthRow], float | None]) -> list[Series]:
        return [
            Series(entry.name, [value(row) for row in suite.lengths], style=index)
            for index, (entry, suite) in enumerate(shown)
        ]

    # One band is a guide to the noise; six would hide the lines.
    first, *others = series(lambda row: row.recall.head)
    first = replace(first, intervals=[row.recall.head_interval for row in current.lengths])
    bar = current.effective_context.bar
    level = None if bar is None else ("Bar for effective context", bar)
    yield line_chart("Recall", labels, [first, *others], axis=_AXIS, bar=level)
    yield line_chart("Adherence", labels, series(lambda row: row.adherence.head), axis=_AXIS)
    unit, show = tables.cost_name(current.cost_unit), tables.cost_format(current.cost_unit)
    sessions = series(lambda row: row.session_cost.head)
    yield line_chart(f"{unit} per session", labels, sessions, axis=_AXIS, show=show)
    answers = series(lambda row: row.cost_per_right_answer.head)
    yield line_chart(f"{unit} per right answer", labels, answers, axis=_AXIS, show=show)
