"""Floors and the soft limit: they block when head misses them and base does not."""

from context_rot.core.units import count_of, format_tokens
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.pairs import RateName, Round, at, losses, rate
from context_rot.verdict.stats import Sample, evidence, interval
from context_rot.verdict.suspect import ROUND, SLACK, FirstLook, Fresh, Suspect, ending

_CONFIDENT = 0.0005
_CLEARLY_WORSE = 100.0


def suspect_floors(look: FirstLook) -> list["Floor"]:
    budget = look.budget
    floors: list[tuple[str, RateName, float | None, list[int]]] = [
        ("min_recall", "recall", budget.min_recall, look.lengths),
        ("min_adherence", "adherence", budget.min_adherence, look.lengths),
    ]
    if budget.min_effective_context:
        # Reaching a length means holding the bar at it and at every shorter one.
        shorter = sum(length < budget.min_effective_context for length in look.lengths)
        floors.append(("min_effective_context", "recall", look.bar, look.lengths[: shorter + 1]))
    return [
        Floor(look, key, name, floor, length)
        for key, name, floor, lengths in floors
        for length in lengths
        if floor and _under(rate(at(look.pairs, length), "head", name), floor)
    ]


def _under(sample: Sample, floor: float) -> bool:
    return bool(sample.count) and sample.mean < floor - SLACK


class Floor(Suspect):
    def __init__(
        self, look: FirstLook, key: str, name: RateName, floor: float, length: int
    ) -> None:
        self._look = look
        self._key = key
        self._name: RateName = name
        self._floor = floor
        self._length = length

    @property
    def shares(self) -> int:
        return 0

    def _rates(self, fresh: Fresh) -> tuple[Sample, Sample]:
        """Each side's fresh results where it has any."""
        first, again = at(self._look.pairs, self._length), at(fresh.pairs, self._length)
        base, head = rate(again, "base", self._name), rate(again, "head", self._name)
        return (
            base if base.count else rate(first, "base", self._name),
            head if head.count else rate(first, "head", self._name),
        )

    def wants(self, fresh: Fresh) -> Round:
        return Round({self._length: ROUND}, frozenset({self._name}))

    def review(self, fresh: Fresh, threshold: float) -> None:
        base, head = self._rates(fresh)
        again = at(fresh.pairs, self._length)
        base_under = _under(base, self._floor)
        if not _under(head, self._floor):
            self.status = "cleared"
        elif base_under and (base.mean <= head.mean or interval(base)[1] < self._floor):
            self.status = "warning"
        elif interval(rate(again, "head", self._name), _CONFIDENT)[1] < self._floor:
            # With both sides just under the floor, noise alone often lifts base's interval over it.
            worse = evidence(total for total, _ in losses(again, self._name).clusters)
            if not base_under or worse >= _CLEARLY_WORSE:
                self.status = "confirmed"
        if not self.status and fresh.contexts.get(self._length, 0) >= self._look.most_contexts // 2:
            self.status = "warning" if base_under else "inconclusive"

    def likely(self, fresh: Fresh) -> bool:
        pairs = at([*self._look.pairs, *fresh.pairs], self._length)
        head_under = interval(rate(pairs, "head", self._name), 0.1)[1] < self._floor
        return head_under and not _under(rate(pairs, "base", self._name), self._floor)

    def finding(self, fresh: Fresh, status: Status) -> Finding:
        base, head = self._rates(fresh)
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
            message + ending(status),
            (self._length,),
            self._key,
            base.mean if base.count else None,
            head.mean,
            head.count,
        )


def request_size(look: FirstLook) -> list[Finding]:
    """Sizes are counted, not sampled, so they need no confirmation."""
    limit = look.budget.max_request_tokens
    over = [pair for pair in look.pairs if limit and pair.head.request_tokens > limit]
    if not limit or not over:
        return []
    lengths = sorted({pair.length for pair in over})
    base_over = {p.length for p in look.pairs if p.base and p.base.request_tokens > limit}
    new = [length for length in lengths if length not in base_over]
    shown = new or lengths
    largest = max(pair.head.request_tokens for pair in at(over, shown[0]))
    message = (
        f"A request at {format_tokens(shown[0])} holds {largest:,} tokens, over"
        f" `max_request_tokens` ({limit:,}).{'' if new else ' The base passes it too.'}"
    )
    status: Status = "confirmed" if new else "warning"
    return [Finding("request_size", status, message, tuple(shown), "max_request_tokens")]
