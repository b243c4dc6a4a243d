"""Renders `report.html`."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from context_rot.core.units import format_seconds, format_tokens
from context_rot.report import changes, ranking, requests, tables, wording
from context_rot.report.headline import headline
from context_rot.report.html.chart import Series, line_chart
from context_rot.report.html.shell import render_page
from context_rot.report.model import Amounts, LengthRow, Rates, Report, SuiteReport

_AXIS = "Tokens of history"
_CHANGES = {
    "worse": "▼ Worse",
    "failing": "✗ Failing",
    "error": "? No reply",
    "better": "▲ Better",
    "passing": "✓ Passing",
}


def render(report: Report) -> str:
    return render_page(
        "report.html",
        title=f"context-rot: {report.verdict}",
        script="cases.js",
        report=report,
        suites=ranking.worst_suites(report),
        wording=wording,
        headline=headline,
        tables=tables,
        ranking=ranking,
        requests=requests,
        changes=_CHANGES,
        request_changes=changes,
        score_charts=_score_charts,
        cost_charts=_cost_charts,
        trend_charts=_trend_charts,
        heat_maps=_heat_maps,
    )


def _lengths(suite: SuiteReport) -> list[str]:
    return [format_tokens(row.length) for row in suite.lengths]


def _score_charts(suite: SuiteReport) -> Markup:
    def chart(title: str, rates: Sequence[Rates], bar: float | None) -> Markup:
        series = (
            Series("Base", [r.base for r in rates], [r.base_interval for r in rates], style=0),
            Series("Head", [r.head for r in rates], [r.head_interval for r in rates]),
        )
        level = None if bar is None else ("Bar for effective context", bar)
        return line_chart(title, _lengths(suite), series, axis=_AXIS, bar=level)

    recall = chart("Recall", [row.recall for row in suite.lengths], suite.effective_context.bar)
    adherence = chart("Adherence", [row.adherence for row in suite.lengths], None)
    return recall + adherence + _chart(suite, "Retention", lambda row: row.retention)


def _cost_charts(suite: SuiteReport) -> Markup:
    name, show = tables.cost_name(suite.cost_unit), tables.cost_format(suite.cost_unit)
    return (
        _chart(suite, f"{name} per request", lambda row: row.cost, show)
        + _chart(suite, f"{name} per right answer", lambda row: row.cost_per_right_answer, show)
        + _chart(suite, f"{name} per whole session", lambda row: row.session_cost, show)
        + _chart(suite, "Latency", lambda row: row.latency, format_seconds)
    )


def _chart(
    suite: SuiteReport,
    title: str,
    figure: Callable[[LengthRow], Amounts],
    show: Callable[[float], str] | None = None,
) -> Markup:
    series = (
        Series("Base", [figure(row).base for row in suite.lengths], style=0),
        Series("Head", [figure(row).head for row in suite.lengths]),
    )
    return line_chart(title, _lengths(suite), series, axis=_AXIS, show=show)


def _trend_charts(suite: SuiteReport) -> Markup:
    """The committed baselines, then this run."""
    if not suite.trend:
        return Markup()

    def chart(title: str, *series: Series, show: Callable[[float], str] | None = None) -> Markup:
        labels = [*(point.date[:10] or "Baseline" for point in suite.trend), "Head"]
        return line_chart(title, labels, series, axis="Baselines, oldest first", show=show)

    if requests.only_requests(suite):
        now = suite.lengths[-1].retention.head if suite.lengths else None
        retention = [*(point.retention for point in suite.trend), now]
        return chart("At the longest length", Series("Retention", retention))
    effective = [*(point.effective_context for point in suite.trend), suite.effective_context.head]
    recall = [*(point.recall for point in suite.trend), suite.recall.head]
    adherence = [*(point.adherence for point in suite.trend), suite.adherence.head]
    return chart(
        "Effective context", Series("Tokens of history", effective), show=format_tokens
    ) + chart("Over all lengths", Series("Recall", recall), Series("Adherence", adherence, style=2))


def _heat_maps(suite: SuiteReport) -> dict[str, dict[str, list[float | None]]]:
    """For each side that has any, recall by depth and then by length."""
    columns = [{d.depth: d.recall for d in row.depths} for row in suite.lengths]
    maps = {
        side: {
            str(depth): [getattr(column.get(depth, Rates()), side) for column in columns]
            for depth in tables.DEPTHS
        }
        for side in ("base", "head")
    }
    return {
        side: rows
        for side, rows in maps.items()
        if any(rate is not None for row in rows.values() for rate in row)
    }
