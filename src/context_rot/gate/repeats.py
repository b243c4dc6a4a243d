"""Retests single cases that failed: critical checks and overflows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice

from context_rot.core.units import count_of, format_tokens
from context_rot.gate.candidate import Candidate, InitialRun, NewResults, name_lengths, status_note
from context_rot.gate.findings import Finding, Status
from context_rot.gate.pairs import Pair, Repeat, Round
from context_rot.gate.stats import Sample, e_value

MOST_REPEATS = 40
_AT_A_TIME = 4
_LEAST_LOSS_RATE = 0.25
_TRIES = 3


def critical_candidates(initial: InitialRun) -> list["Critical"]:
    lost: dict[tuple[str, int], list[str]] = defaultdict(list)
    won: dict[tuple[str, int], int] = defaultdict(int)
    for pair in initial.pairs:
        for subject in pair.head.critical:
            loss = _loss(pair, subject)
            if loss > 0:
                lost[subject, pair.length].append(pair.case)
            won[subject, pair.length] += loss < 0
    unmeasured: dict[tuple[str, int], list[Pair]] = defaultdict(list)
    for pair in (*initial.pairs, *initial.failed):
        for subject in _unmeasured(pair):
            unmeasured[subject, pair.length].append(pair)
    return [
        *(Critical(initial, *key, cases) for key, cases in lost.items() if len(cases) > won[key]),
        *(Unmeasured(initial, *key, pairs) for key, pairs in unmeasured.items()),
    ]


def _unmeasured(pair: Pair) -> list[str]:
    """The critical checks that head may have newly broken in this case, for all that is known."""
    base, head = pair.base, pair.head
    if base is None or not (head.ungraded or base.error):
        return []
    # A rule that one reply gives no way to grade still has its other cases.
    unknown = [s for s in head.ungraded if head.error or s.startswith("probe ")]
    if base.error:
        return sorted([*unknown, *(s for s, kept in head.critical.items() if not kept)])
    return sorted(subject for subject in unknown if base.critical.get(subject))


def _loss(pair: Pair, subject: str) -> int:
    """1 if only head broke it, -1 if only base did. One that did not apply was not broken."""
    if pair.base is None:
        return 0
    return pair.base.critical.get(subject, True) - pair.head.critical.get(subject, True)


class Critical(Candidate):
    """A critical probe or rule that head broke and the base kept."""

    def __init__(
        self, initial: InitialRun, subject: str, length: int, cases: Sequence[str]
    ) -> None:
        self._base_runs = initial.base_runs
        self._subject = subject
        self._length = length
        self._lost = len(cases)
        turns = islice(cycle(cases), MOST_REPEATS)
        self._repeats = [Repeat(case, number) for number, case in enumerate(turns)]

    def _pairs(self, new: NewResults) -> list[Pair]:
        """The repeats on which head could be graded."""
        found = filter(None, map(new.repeats.get, self._repeats))
        return [pair for pair in found if self._subject not in pair.head.ungraded]

    def wants(self, new: NewResults) -> Round:
        left = [repeat for repeat in self._repeats if repeat not in new.repeats]
        return Round(repeats=tuple(left[:_AT_A_TIME]))

    def review(self, new: NewResults, threshold: float) -> None:
        pairs = self._pairs(new)
        lost = Sample.of((pair.cluster, self._loss(pair)) for pair in pairs)
        tried = sum(repeat in new.repeats for repeat in self._repeats)
        # A repeat with no grade may hide a loss, so it cannot help to clear one.
        doubtful = lost.total + tried - len(pairs)
        if e_value(total for total, _ in lost.clusters) >= threshold:
            self.status = "confirmed"
        # With only a stored pass to stand for the base, nothing short of always is telling.
        elif pairs and doubtful / tried < (_LEAST_LOSS_RATE if self._base_runs else 1):
            self.status = "cleared"
        elif not self.wants(new).repeats or (tried >= _AT_A_TIME and not pairs):
            self.status = "inconclusive"

    def _loss(self, pair: Pair) -> int:
        if self._base_runs:
            return _loss(pair, self._subject)
        return not pair.head.critical.get(self._subject, True)

    def likely(self, new: NewResults) -> bool:
        return True

    def finding(self, new: NewResults, status: Status) -> Finding:
        pairs = self._pairs(new)
        head = sum(not pair.head.critical.get(self._subject, True) for pair in pairs)
        base = head - sum(map(self._loss, pairs))
        what = f"The critical {self._subject} failed at {format_tokens(self._length)}"
        if not pairs:
            message = f"{what} in {count_of(self._lost, 'case')} that the base passed."
            return Finding(
                "critical", status, message + status_note(status), (self._length,), self._subject
            )
        other = f"on the base, in {base}" if self._base_runs else "the base's stored reply passed"
        message = f"{what} in {head} of {len(pairs)} repeats; {other}."
        return Finding(
            "critical",
            status,
            message + status_note(status),
            (self._length,),
            self._subject,
            1 - base / len(pairs),
            1 - head / len(pairs),
            len(pairs),
        )


class Unmeasured(Critical):
    """A critical probe or rule with no grade in some case, as after an error."""

    def __init__(
        self, initial: InitialRun, subject: str, length: int, pairs: Sequence[Pair]
    ) -> None:
        super().__init__(initial, subject, length, [pair.case for pair in pairs])
        base, head = pairs[0].base, pairs[0].head
        self._why = head.error or (base and base.error) or "The reply gave no way to grade it."

    def likely(self, new: NewResults) -> bool:
        return sum(map(self._loss, self._pairs(new))) > 0

    def finding(self, new: NewResults, status: Status) -> Finding:
        if status in ("confirmed", "out_of_budget"):
            return super().finding(new, status)
        tried = sum(repeat in new.repeats for repeat in self._repeats)
        message = (
            f"The critical {self._subject} could not be graded in {count_of(self._lost, 'case')}"
            f" at {format_tokens(self._length)}. {self._why}"
        )
        if tried:
            pairs = self._pairs(new)
            kept = sum(pair.head.critical.get(self._subject, True) for pair in pairs)
            message += f" Of {tried} repeats, {len(pairs)} could be graded and {kept} passed."
        return Finding("ungraded", status, message, (self._length,), self._subject)


def overflow_candidates(initial: InitialRun) -> list["Overflow"]:
    new = [pair for pair in initial.pairs if _newly_overflows(pair)]
    return [Overflow(initial, new)] if new else []


def _newly_overflows(pair: Pair) -> bool:
    return pair.head.overflow and pair.base is not None and not pair.base.overflow


class Overflow(Candidate):
    """Head no longer fits. One case is repeated, in case the provider shrank the window."""

    def __init__(self, initial: InitialRun, pairs: Sequence[Pair]) -> None:
        self._base_runs = initial.base_runs
        self._pairs = pairs
        smallest = min(pairs, key=lambda pair: pair.base.request_tokens if pair.base else 0)
        self._tries = [Repeat(smallest.case, number, exact=True) for number in range(_TRIES)]

    @property
    def shares(self) -> int:
        return 0

    def wants(self, new: NewResults) -> Round:
        return Round(repeats=tuple(r for r in self._tries if r not in new.repeats)[:1])

    def review(self, new: NewResults, threshold: float) -> None:
        again = next(filter(None, map(new.repeats.get, self._tries)), None)
        if not self._base_runs or (again and _newly_overflows(again)):
            self.status = "confirmed"
        elif again:
            self.status = "cleared"
        elif not self.wants(new).repeats:
            self.status = "inconclusive"

    def likely(self, new: NewResults) -> bool:
        return True

    def finding(self, new: NewResults, status: Status) -> Finding:
        lengths = tuple(sorted({pair.length for pair in self._pairs}))
        message = (
            f"The model rejected {count_of(len(self._pairs), 'request')} at"
            f" {name_lengths(lengths)} as too long, where the base's fitted."
        )
        if status == "cleared":
            message += " Asked again now, the two sides did not differ."
        return Finding(
            "overflow", status, message + status_note(status), lengths, pairs=len(self._pairs)
        )
