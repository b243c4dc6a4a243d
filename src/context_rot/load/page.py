"""A load test's tables and charts."""

from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from rich.console import Console

from context_rot.core.units import count_of, format_seconds, format_tokens
from context_rot.load.model import Bucket, Latency, LoadReport
from context_rot.report import tables, wording
from context_rot.report.html.chart import Series, line_chart
from context_rot.report.model import Verdict
from context_rot.report.page import Page, Section, percent_range, print_page, write_page
from context_rot.report.tables import Cell, Table
from context_rot.report.text import ticked

_CONCLUSIONS: dict[str, tuple[Verdict, str]] = {
    "pass": ("pass", "Passed: no session overflowed, and recall held."),
    "failed": ("regressed", "Failed under load."),
    "error": ("error", "The load test could not be completed."),
}
_PERCENTILES = ("p50", "p90", "p99")


def write_load(report: LoadReport, folder: Path) -> None:
    """Write `load.json`, `load.md` and `load.html`."""
    write_page(report, _lay_out, folder, "load")


def print_load(report: LoadReport, console: Console) -> None:
    print_page(report, _lay_out, console)


def _lay_out(report: LoadReport) -> Page:
    turns = [f"{b.first}–{b.last}" if b.first < b.last else str(b.last) for b in report.by_turn]
    tokens = [f"to {format_tokens(bucket.last)}" for bucket in report.by_tokens]
    recall_charts = (
        _recall_chart(report, report.by_turn, turns, "Turn"),
        _recall_chart(report, report.by_tokens, tokens, "Tokens of history"),
    )
    growth = (
        _growth(report, "By turn", "Turn", report.by_turn, turns),
        _growth(report, "By tokens of history", "History", report.by_tokens, tokens),
    )
    misses = ([wording.in_words(why), f"{n:,}"] for why, n in report.failure_reasons.items())
    sections = (
        Section("As sessions grow", growth, recall_charts),
        Section(
            "Misses", [tables.table_of("Why answers were wrong", ("Reason", "Probes"), misses)]
        ),
        Section(
            "Latency and cost",
            [_latencies(report)],
            (_latency_chart(report, tokens), _cost_chart(report)),
        ),
    )
    tone, headline = _CONCLUSIONS[report.verdict]
    title = f"Suite {ticked(report.suite)} on {ticked(report.model)}"
    reasons = (*report.reasons, _extent(report))
    return Page(title, tone, headline, reasons, sections, report.warnings, report.spend)


def _extent(report: LoadReport) -> str:
    workload = report.workload
    errors = f", with {count_of(report.errors, 'error')}" if report.errors else ""
    return (
        f"{report.completed_sessions:,} of {count_of(workload.sessions, 'session')} ran to the end,"
        f" up to {workload.concurrency:,} at once: {count_of(report.turns, 'turn')} in"
        f" {format_seconds(report.seconds)}{errors}."
    )


def _growth(
    report: LoadReport, title: str, corner: str, buckets: Sequence[Bucket], labels: Sequence[str]
) -> Table:
    rows: list[list[Cell | str]] = [
        [
            label,
            f"{bucket.recall.probes:,}",
            percent_range(bucket.recall.rate, bucket.recall.interval),
            Cell(f"{bucket.overflows:,}", marked=True) if bucket.overflows else "",
            "" if bucket.input_tokens is None else format_tokens(bucket.input_tokens),
            format_seconds(bucket.latency.p90) if bucket.latency else "",
            ""
            if bucket.turn_cost is None
            else tables.cost_format(report.cost_unit)(bucket.turn_cost),
        ]
        for label, bucket in zip(labels, buckets, strict=True)
    ]
    cost = f"{tables.cost_name(report.cost_unit)} a turn"
    header = (corner, "Probes", "Recall", "Overflows", "Tokens in", "p90", cost)
    return tables.table_of(title, header, rows)


def _latencies(report: LoadReport) -> Table:
    def row(name: str, found: Latency) -> list[str]:
        times = (found.p50, found.p90, found.p99, found.most)
        return [name, f"{found.count:,}", *map(format_seconds, times)]

    kinds = {"Request": report.request_latency, "Whole turn": report.turn_latency}
    rows = (row(name, found) for name, found in kinds.items() if found)
    note = "A whole turn includes queueing, retries, summaries and tool rounds."
    return tables.table_of("Latency", ("Of a", "Count", *_PERCENTILES, "Slowest"), rows, note)


def _recall_chart(
    report: LoadReport, buckets: Sequence[Bucket], labels: Sequence[str], axis: str
) -> Markup:
    rates = [bucket.recall for bucket in buckets]
    series = Series("Recall", [r.rate for r in rates], [r.interval for r in rates])
    floor = ("Floor over all probes", report.workload.min_recall)
    return line_chart(f"Recall by {axis.lower()}", labels, [series], axis=axis, bar=floor)


def _latency_chart(report: LoadReport, labels: Sequence[str]) -> Markup:
    found = [bucket.latency for bucket in report.by_tokens]
    series = [
        Series(name, [getattr(one, name) if one else None for one in found], style=style)
        for style, name in enumerate(_PERCENTILES, 1)
    ]
    title = "Latency of a request"
    return line_chart(title, labels, series, axis="Tokens of history", show=format_seconds)


def _cost_chart(report: LoadReport) -> Markup:
    labels = [str(turn) for turn in range(1, len(report.session_cost) + 1)]
    title = f"{tables.cost_name(report.cost_unit)} of a session so far"
    series = [Series("Mean", report.session_cost)]
    return line_chart(title, labels, series, axis="Turn", show=tables.cost_format(report.cost_unit))
