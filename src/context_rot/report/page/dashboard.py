"""`report.html`."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from context_rot.core.units import format_tokens
from context_rot.report import ranking, tables, wording
from context_rot.report.model import Amounts, Rates, Report, SuiteReport
from context_rot.report.page.chart import Series, line_chart
from context_rot.report.page.shell import render_page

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
        tables=tables,
        ranking=ranking,
        changes=_CHANGES,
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
            Series("Base", [r.base for r in rates], [r.base_interval for r in rates], look=0),
            Series("Head", [r.head for r in rates], [r.head_interval for r in rates]),
        )
        level = None if bar is None else ("Bar for effective context", bar)
        return line_chart(title, _lengths(suite), series, axis=_AXIS, bar=level)

    recall = chart("Recall", [row.recall for row in suite.lengths], suite.effective_context.bar)
    return recall + chart("Adherence", [row.adherence for row in suite.lengths], None)


def _cost_charts(suite: SuiteReport) -> Markup:
    def chart(per: str, amounts: Sequence[Amounts]) -> Markup:
        series = (
            Series("Base", [amount.base for amount in amounts], look=0),
            Series("Head", [amount.head for amount in amounts]),
        )
        title = f"{'Cost' if suite.cost_unit == 'usd' else 'Tokens'} per {per}"
        show = tables.cost_format(suite)
        return line_chart(title, _lengths(suite), series, axis=_AXIS, show=show)

    return (
        chart("request", [row.cost for row in suite.lengths])
        + chart("right answer", [row.cost_per_right_answer for row in suite.lengths])
        + chart("whole session", [row.session_cost for row in suite.lengths])
    )


def _trend_charts(suite: SuiteReport) -> Markup:
    """The committed baselines, then this run."""
    if not suite.trend:
        return Markup()

    def chart(title: str, *series: Series, show: Callable[[float], str] | None = None) -> Markup:
        labels = [*(point.date[:10] for point in suite.trend), "Head"]
        return line_chart(title, labels, series, axis="Baselines, oldest first", show=show)

    reach = [*(point.effective_context for point in suite.trend), suite.effective_context.head]
    recall = [*(point.recall for point in suite.trend), suite.recall.head]
    adherence = [*(point.adherence for point in suite.trend), suite.adherence.head]
    return chart(
        "Effective context", Series("Tokens of history", reach), show=format_tokens
    ) + chart("Over all lengths", Series("Recall", recall), Series("Adherence", adherence, look=2))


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
