"""Floors and `max_request_tokens`, which block when head misses them and base does not."""

from context_rot.core.units import count_of, format_tokens
from context_rot.gate.candidate import (
    EPSILON,
    ROUND_SIZE,
    Candidate,
    InitialRun,
    NewResults,
    status_note,
)
from context_rot.gate.findings import Finding, Status
from context_rot.gate.pairs import RateName, Round, Source, at, losses, rate
from context_rot.gate.stats import Sample, e_value, interval

_CONFIDENT = 0.0005
_CLEARLY_WORSE = 100.0


def floor_candidates(initial: InitialRun) -> list["Floor"]:
    budget = initial.budget
    floors: list[tuple[str, RateName, float | None, list[int]]] = [
        ("min_recall", "recall", budget.min_recall, initial.lengths),
        ("min_adherence", "adherence", budget.min_adherence, initial.lengths),
    ]
    if budget.min_effective_context:
        # Reaching a length means holding the bar at it and at every shorter one.
        shorter = sum(length < budget.min_effective_context for length in initial.lengths)
        floors.append(
            ("min_effective_context", "recall", initial.bar, initial.lengths[: shorter + 1])
        )
    return [
        Floor(initial, key, name, floor, length)
        for key, name, floor, lengths in floors
        for length in lengths
        if floor and _under(rate(at(initial.pairs, length), "head", name), floor)
    ]


def _under(sample: Sample, floor: float) -> bool:
    return bool(sample.count) and sample.mean < floor - EPSILON


class Floor(Candidate):
    def __init__(
        self, initial: InitialRun, key: str, name: RateName, floor: float, length: int
    ) -> None:
        self._initial = initial
        self._key = key
        self._name: RateName = name
        self._floor = floor
        self._length = length

    @property
    def shares(self) -> int:
        return 0

    def _rates(self, new: NewResults) -> tuple[Sample, Sample]:
        """Each side's new results where it has any."""
        first, again = at(self._initial.pairs, self._length), new.at(self._length)
        base, head = rate(again, "base", self._name), rate(again, "head", self._name)
        return (
            base if base.count else rate(first, "base", self._name),
            head if head.count else rate(first, "head", self._name),
        )

    def wants(self, new: NewResults) -> Round:
        return Round({Source(self._length): ROUND_SIZE}, frozenset({(self._name, "")}))

    def review(self, new: NewResults, threshold: float) -> None:
        base, head = self._rates(new)
        again = new.at(self._length)
        base_under = _under(base, self._floor)
        if not _under(head, self._floor):
            self.status = "cleared"
        elif base_under and (base.mean <= head.mean or interval(base)[1] < self._floor):
            self.status = "warning"
        elif interval(rate(again, "head", self._name), _CONFIDENT)[1] < self._floor:
            # With both sides just under the floor, noise alone often lifts base's interval over it.
            worse = e_value(total for total, _ in losses(again, self._name).clusters)
            if not base_under or worse >= _CLEARLY_WORSE:
                self.status = "confirmed"
        if not self.status and new.asked(self._length) >= self._initial.most_contexts // 2:
            self.status = "warning" if base_under else "inconclusive"

    def likely(self, new: NewResults) -> bool:
        pairs = [*self._initial.at(self._length), *new.at(self._length)]
        head_under = interval(rate(pairs, "head", self._name), 0.1)[1] < self._floor
        return head_under and not _under(rate(pairs, "base", self._name), self._floor)

    def finding(self, new: NewResults, status: Status) -> Finding:
        base, head = self._rates(new)
        message = (
            f"{self._name.capitalize()} at {format_tokens(self._length)} is {head.mean:.0%} on"
            f" {count_of(head.count, 'case')}, and `{self._key}` needs {self._floor:.0%}."
        )
        if base.count:
            too = "misses it too, at" if status == "warning" else "has"
            message += f" The base {too} {base.mean:.0%}."
        return Finding(
            "floor",
            status,
            message + status_note(status),
            (self._length,),
            self._key,
            base.mean if base.count else None,
            head.mean,
            head.count,
        )


def request_size(initial: InitialRun) -> list[Finding]:
    """Requests over `max_request_tokens`. Sizes are exact, so they need no confirmation."""
    limit = initial.budget.max_request_tokens
    over = [pair for pair in initial.pairs if limit and pair.head.request_tokens > limit]
    if not limit or not over:
        return []
    lengths = sorted({pair.length for pair in over})
    base_over = {p.length for p in initial.pairs if p.base and p.base.request_tokens > limit}
    new = [length for length in lengths if length not in base_over]
    shown = new or lengths
    largest = max(pair.head.request_tokens for pair in at(over, shown[0]))
    message = (
        f"A request at {format_tokens(shown[0])} holds {largest:,} tokens, over"
        f" `max_request_tokens` ({limit:,}).{'' if new else ' The base passes it too.'}"
    )
    status: Status = "confirmed" if new else "warning"
    return [Finding("request_size", status, message, tuple(shown), "max_request_tokens")]
