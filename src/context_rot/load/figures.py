"""Computes a load test's figures and outcome from the steps that were played."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from statistics import fmean

from context_rot.config.model import Model
from context_rot.core.chat import Reply
from context_rot.core.units import count_of, format_tokens
from context_rot.gate.candidate import EPSILON
from context_rot.gate.results import Unit
from context_rot.gate.stats import Sample, interval
from context_rot.load.model import Bucket, Latency, LoadVerdict, Overflow, Recall
from context_rot.load.player import Step
from context_rot.models import pricing
from context_rot.report.summary.suite import MOST_ERRORS

_MOST_ROWS = 10
_SMALLEST_BUCKET = 1_000


def answered_turns(steps: Iterable[Step]) -> list[Step]:
    return [step for step in steps if not (step.outcome or step.error or step.overflow)]


def recall(steps: Iterable[Step]) -> Recall:
    graded = ((step.session, step.outcome.recall) for step in steps if step.outcome)
    sample = Sample.of((session, right) for session, right in graded if right is not None)
    return Recall(sample.count, sample.mean, interval(sample)) if sample.count else Recall()


def failure_reasons(steps: Iterable[Step]) -> dict[str, int]:
    outcomes = (step.outcome for step in steps if step.outcome)
    return dict(Counter(str(o.reason) for o in outcomes if o.recall is False).most_common())


def overflows(steps: Iterable[Step]) -> tuple[Overflow, ...]:
    found = (Overflow(s.session, s.turn, s.history_tokens) for s in steps if s.overflow)
    return tuple(sorted(found, key=lambda overflow: overflow.session))


def latency(seconds: Iterable[float]) -> Latency | None:
    """Nearest-rank percentiles, so that each is a time that was seen."""
    ordered = sorted(seconds)
    ranks = (math.ceil(len(ordered) * percent / 100) - 1 for percent in (50, 90, 99, 100))
    return Latency(len(ordered), *(ordered[rank] for rank in ranks)) if ordered else None


def request_latency(steps: Iterable[Step]) -> Latency | None:
    return latency(reply.seconds for reply in _answers(steps))


def _answers(steps: Iterable[Step]) -> list[Reply]:
    replies = (reply for step in steps for _, reply in step.calls)
    return [reply for reply in replies if reply.stop not in ("error", "overflow")]


def cost_unit(models: Iterable[Model]) -> Unit:
    prices = [pricing(model).price for model in models]
    return "usd" if all(prices) and any(p and p.input + p.output for p in prices) else "tokens"


def _turn_cost(steps: Sequence[Step], unit: Unit) -> float | None:
    """A turn's mean cost, including any summary that a probe was first to need."""
    turns = answered_turns(steps)
    calls = [call for step in turns for call in step.calls]
    calls += [call for step in steps for call in step.summaries]
    if unit == "usd":
        total = sum(pricing(model).list_usd(reply.usage) or 0.0 for model, reply in calls)
    else:
        total = sum(reply.usage.input + reply.usage.output for _, reply in calls)
    return total / len(turns) if turns else None


def session_cost(steps: Sequence[Step], unit: Unit) -> tuple[float, ...]:
    turns = _grouped(steps, lambda step: (step.turn, step.turn))
    last = max((step.turn for step in answered_turns(steps)), default=0)
    costs = (_turn_cost(turns.get((n, n), ()), unit) or 0.0 for n in range(1, last + 1))
    return tuple(accumulate(costs))


def by_turn(steps: Sequence[Step], probe_every: int, unit: Unit) -> tuple[Bucket, ...]:
    """The figures for each range of turns. A range ends on a probed turn."""
    last = max((step.turn for step in steps), default=1)
    width = probe_every * math.ceil(last / probe_every / _MOST_ROWS)

    def span(step: Step) -> tuple[int, int]:
        before = (step.turn - 1) // width * width
        return before + 1, min(before + width, last)

    return _buckets(steps, span, unit)


def by_tokens(steps: Sequence[Step], unit: Unit) -> tuple[Bucket, ...]:
    """Up to 1k, to 2k, to 4k and so on."""

    def span(step: Step) -> tuple[int, int]:
        doublings = (max(step.history_tokens - 1, 0) // _SMALLEST_BUCKET).bit_length()
        last = _SMALLEST_BUCKET << doublings
        return last // 2 + 1 if doublings else 0, last

    return _buckets(steps, span, unit)


def _grouped(
    steps: Iterable[Step], span: Callable[[Step], tuple[int, int]]
) -> dict[tuple[int, int], list[Step]]:
    groups = defaultdict(list)
    for step in steps:
        groups[span(step)].append(step)
    return dict(sorted(groups.items()))


def _buckets(
    steps: Sequence[Step], span: Callable[[Step], tuple[int, int]], unit: Unit
) -> tuple[Bucket, ...]:
    return tuple(
        Bucket(
            first,
            last,
            len(answered_turns(group)),
            recall(group),
            sum(step.overflow for step in group),
            fmean(r.usage.input for r in answers) if (answers := _answers(group)) else None,
            request_latency(group),
            _turn_cost(group, unit),
        )
        for (first, last), group in _grouped(steps, span).items()
    )


def verdict(
    steps: Sequence[Step], floor: float, stopped: str | None
) -> tuple[LoadVerdict, tuple[str, ...]]:
    """Decide whether a load test passed, and say why.

    An overflow is certain however little ran. Recall counts only from a whole, sound run.
    """
    found, rejected = recall(steps), overflows(steps)
    problems = [problem for problem in (stopped, _too_many_errors(steps)) if problem]
    if not (problems or found.probes or rejected):
        problems.append("No probe was graded. Use more `--turns`, or a lower `--probe-every`.")
    faults = [_overflowed(rejected)] if rejected else []
    under = found.rate is not None and found.rate < floor - EPSILON
    if under and not problems:
        faults.append(_against_floor(found, floor, "under"))
    if faults:
        return "failed", (*faults, *problems)
    if problems:
        return "error", tuple(problems)
    return "pass", (_against_floor(found, floor, "which meets"),)


def _overflowed(rejected: Sequence[Overflow]) -> str:
    first = min(rejected, key=lambda overflow: overflow.turn)
    return (
        f"{count_of(len(rejected), 'session')} overflowed the model's window, the earliest at turn"
        f" {first.turn} with {format_tokens(first.history_tokens)} tokens of history."
    )


def _against_floor(found: Recall, floor: float, relation: str) -> str:
    low, high = found.interval or (0.0, 1.0)
    # Rounded down, so that a rate under the floor never reads as the floor itself.
    rate = math.floor((found.rate or 0.0) * 1_000 + EPSILON) / 10
    close = " The floor is within its 95% interval: more sessions would tell more surely."
    return (
        f"Recall is {rate:g}% over {count_of(found.probes, 'probe')}, {relation} the floor of"
        f" {floor * 100:g}%.{close if low < floor < high else ''}"
    )


def _too_many_errors(steps: Sequence[Step]) -> str | None:
    errors = Counter(step.error for step in steps if step.error)
    if errors.total() <= MOST_ERRORS * len(steps):
        return None
    why = errors.most_common(1)[0][0]
    return f"{errors.total():,} of {len(steps):,} turns and probes got no usable reply. {why}"
