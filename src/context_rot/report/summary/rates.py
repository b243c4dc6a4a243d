"""Rates and means over rows, for both sides at once."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from context_rot.gate.pairs import Side
from context_rot.gate.results import Result, Row
from context_rot.gate.stats import Sample, interval
from context_rot.report.model import Amounts, Rates

Measure = Callable[[Result], float | None]
SIDES: tuple[Side, Side] = ("base", "head")


def recall(result: Result) -> bool | None:
    return result.outcome.recall


def adherence(result: Result) -> bool | None:
    return result.outcome.adherence


def success(result: Result) -> bool | None:
    return result.success


def results(rows: Iterable[Row], side: Side) -> list[Result]:
    return [result for row in rows if (result := row.side(side))]


def sample(found: Iterable[Result], measure: Measure) -> Sample:
    # A slot is one cluster at all lengths: they ask the same probes.
    values = ((result.case.context.slot.seed, measure(result)) for result in found)
    return Sample.of((cluster, value) for cluster, value in values if value is not None)


def rates(rows: Sequence[Row], measure: Measure) -> Rates:
    base, head = (sample(results(rows, side), measure) for side in SIDES)
    return Rates(
        base.mean if base.count else None,
        head.mean if head.count else None,
        _interval(base),
        _interval(head),
        base.count,
        head.count,
    )


def _interval(found: Sample) -> tuple[float, float] | None:
    return interval(found) if found.count else None


def amounts(rows: Sequence[Row], figure: Callable[[list[Result]], float | None]) -> Amounts:
    """`figure` of each side's results, for the sides that have any."""
    sides = (results(rows, side) for side in SIDES)
    return Amounts(*(figure(found) if found else None for found in sides))


def counts(rows: Sequence[Row], test: Callable[[Result], bool]) -> Amounts:
    return amounts(rows, lambda found: sum(map(test, found)))


def means(rows: Sequence[Row], measure: Callable[[Result], float]) -> Amounts:
    """Means over the requests that were answered: a rejected one has no usage."""

    def mean(found: list[Result]) -> float | None:
        answered = [measure(result) for result in found if result.reply.stop != "overflow"]
        return fmean(answered) if answered else None

    return amounts(rows, mean)
