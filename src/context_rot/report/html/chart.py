"""A line chart as inline SVG. Series differ in dash and marker as well as in colour."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup, escape

from context_rot.core.units import format_percent
from context_rot.report.model import Interval

_WIDTH, _HEIGHT = 420, 236
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 412, 12, 194
_INSET = 22
_MOST_LABELS = 7
_MARKERS = (
    "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0z",
    "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-5l5 9h-10z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l5-9h-10z",
    "m-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
)


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    """One for each label. `None` leaves a gap."""
    intervals: Sequence[Interval | None] = ()
    style: int = 1
    """0 is grey and dashed, for a reference. 1 to 5 are the others; then they repeat."""


@dataclass(frozen=True)
class _Scale:
    count: int
    top: float

    def x(self, index: int) -> str:
        share = index / (self.count - 1) if self.count > 1 else 0.5
        return f"{_LEFT + _INSET + share * (_RIGHT - _LEFT - 2 * _INSET):.1f}"

    def y(self, value: float) -> str:
        return f"{_BOTTOM - min(max(value / self.top, 0), 1) * (_BOTTOM - _TOP):.1f}"


def line_chart(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    axis: str,
    show: Callable[[float], str] | None = None,
    bar: tuple[str, float] | None = None,
) -> Markup:
    """A figure with its legend, or nothing if there is no value to draw.

    Values are rates unless `show` formats them as something else. `bar` is a named level.
    """
    series = [one for one in series if any(value is not None for value in one.values)]
    if not series:
        return Markup()
    highest = max(value for one in series for value in one.values if value is not None)
    ticks = _ticks(highest if show else 1.0)
    scale, show = _Scale(len(labels), ticks[-1]), show or format_percent
    parts = list(_axes(scale, ticks, labels, axis, show))
    parts += [_band(scale, one) for one in series]
    keys = [_key(one) for one in series]
    if bar:
        parts.append(f'<path class="bar" d="M{_LEFT} {scale.y(bar[1])}H{_RIGHT}"/>')
        keys.append(_swatch('<path class="bar" d="M0 7H28"/>', f"{bar[0]}, {show(bar[1])}"))
    parts += [_line(scale, one, labels, show) for one in series]
    return Markup(
        f'<figure class="chart"><figcaption>{escape(title)}</figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f'{"".join(parts)}</svg><ul class="legend">{"".join(keys)}</ul></figure>'
    )


def _ticks(highest: float) -> list[float]:
    """From zero to `highest` or just past it, in round steps."""
    rough = max(highest, 1e-9) / 4 if highest > 0 else 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if power * factor >= rough)
    return [step * index for index in range(max(math.ceil(highest / step - 1e-9), 1) + 1)]


def _axes(
    scale: _Scale,
    ticks: Sequence[float],
    labels: Sequence[str],
    axis: str,
    show: Callable[[float], str],
) -> Iterator[str]:
    for tick in ticks:
        yield f'<path class="grid" d="M{_LEFT} {scale.y(tick)}H{_RIGHT}"/>'
        yield f'<text class="y" x="{_LEFT - 6}" y="{scale.y(tick)}">{escape(show(tick))}</text>'
    room = min(_MOST_LABELS, max(40 // (max(map(len, labels)) or 1), 1))
    # Counted from the right, so that the last label always shows.
    for index in range(len(labels) - 1, -1, -math.ceil(len(labels) / room)):
        yield f'<text x="{scale.x(index)}" y="{_BOTTOM + 18}">{escape(labels[index])}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) // 2}" y="{_HEIGHT - 4}">{escape(axis)}</text>'


def _band(scale: _Scale, series: Series) -> str:
    shapes = []
    for _, run in groupby(enumerate(series.intervals), key=lambda item: item[1] is None):
        spans = [(scale.x(index), interval) for index, interval in run if interval]
        upper = [f"{x} {scale.y(high)}" for x, (_, high) in spans]
        lower = [f"{x} {scale.y(low)}" for x, (low, _) in reversed(spans)]
        if spans:
            shapes.append(f"M{'L'.join(upper + lower)}z")
    return f'<path class="band s{_style(series)}" d="{"".join(shapes)}"/>' if shapes else ""


def _line(
    scale: _Scale, series: Series, labels: Sequence[str], show: Callable[[float], str]
) -> str:
    path, markers, pen = "", "", "M"
    intervals = dict(enumerate(series.intervals))
    for index, value in enumerate(series.values):
        if value is None:
            pen = "M"
            continue
        point = f"{scale.x(index)} {scale.y(value)}"
        path, pen = f"{path}{pen}{point}", "L"
        hint = f"{series.name} at {labels[index]}: {show(value)}"
        if interval := intervals.get(index):
            hint += f" ({show(interval[0])} to {show(interval[1])})"
        shape = f"M{point}{_MARKERS[_style(series)]}"
        markers += f'<path class="dot" d="{shape}"><title>{escape(hint)}</title></path>'
    return f'<g class="s{_style(series)}"><path class="line" d="{path}"/>{markers}</g>'


def _style(series: Series) -> int:
    return series.style and (series.style - 1) % (len(_MARKERS) - 1) + 1


def _key(series: Series) -> str:
    style = _style(series)
    drawing = f'<path class="line" d="M0 7H28"/><path class="dot" d="M14 7{_MARKERS[style]}"/>'
    return _swatch(f'<g class="s{style}">{drawing}</g>', series.name)


def _swatch(drawing: str, name: str) -> str:
    return f'<li><svg viewBox="0 0 28 14" aria-hidden="true">{drawing}</svg>{escape(name)}</li>'
