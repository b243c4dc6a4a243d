"""Suspects that rest on single cases, which are repeated by themselves."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice

from context_rot.core.units import count_of, format_tokens
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.pairs import Pair, Repeat, Round
from context_rot.verdict.stats import Sample, evidence
from context_rot.verdict.suspect import FirstLook, Fresh, Suspect, ending, name_lengths

MOST_REPEATS = 40
_AT_A_TIME = 4
_AGAIN_AND_AGAIN = 0.25
_TRIES = 3


def suspect_criticals(look: FirstLook) -> list["Critical"]:
    lost: dict[tuple[str, int], list[str]] = defaultdict(list)
    won: dict[tuple[str, int], int] = defaultdict(int)
    for pair in look.pairs:
        for subject in pair.head.critical:
            loss = _loss(pair, subject)
            if loss > 0:
                lost[subject, pair.length].append(pair.case)
            won[subject, pair.length] += loss < 0
    return [Critical(look, *key, cases) for key, cases in lost.items() if len(cases) > won[key]]


def _loss(pair: Pair, subject: str) -> int:
    """Where it did not apply, it was not broken."""
    if pair.base is None:
        return 0
    return pair.base.critical.get(subject, True) - pair.head.critical.get(subject, True)


class Critical(Suspect):
    def __init__(self, look: FirstLook, subject: str, length: int, cases: Sequence[str]) -> None:
        self._base_runs = look.base_runs
        self._subject = subject
        self._length = length
        self._lost = len(cases)
        turns = islice(cycle(cases), MOST_REPEATS)
        self._repeats = [Repeat(case, number) for number, case in enumerate(turns)]

    def _pairs(self, fresh: Fresh) -> list[Pair]:
        return [pair for repeat in self._repeats if (pair := fresh.repeats.get(repeat))]

    def wants(self, fresh: Fresh) -> Round:
        left = [repeat for repeat in self._repeats if repeat not in fresh.repeats]
        return Round(repeats=tuple(left[:_AT_A_TIME]))

    def review(self, fresh: Fresh, threshold: float) -> None:
        pairs = self._pairs(fresh)
        lost = Sample.of((pair.cluster, self._loss(pair)) for pair in pairs)
        if evidence(total for total, _ in lost.clusters) >= threshold:
            self.status = "confirmed"
        # With only a stored pass to stand for the base, nothing short of always is telling.
        elif lost.mean < (_AGAIN_AND_AGAIN if self._base_runs else 1) and pairs:
            self.status = "cleared"
        elif not self.wants(fresh).repeats:
            self.status = "inconclusive"

    def _loss(self, pair: Pair) -> int:
        if self._base_runs:
            return _loss(pair, self._subject)
        return not pair.head.critical.get(self._subject, True)

    def likely(self, fresh: Fresh) -> bool:
        return True

    def finding(self, fresh: Fresh, status: Status) -> Finding:
        pairs = self._pairs(fresh)
        head = sum(not pair.head.critical.get(self._subject, True) for pair in pairs)
        base = head - sum(map(self._loss, pairs))
        what = f"The critical {self._subject} failed at {format_tokens(self._length)}"
        if not pairs:
            message = f"{what} in {count_of(self._lost, 'case')} that the base passed."
            return Finding(
                "critical", status, message + ending(status), (self._length,), self._subject
            )
        other = f"on the base, in {base}" if self._base_runs else "the base's stored reply passed"
        message = f"{what} in {head} of {len(pairs)} repeats; {other}."
        return Finding(
            "critical",
            status,
            message + ending(status),
            (self._length,),
            self._subject,
            1 - base / len(pairs),
            1 - head / len(pairs),
            len(pairs),
        )


def suspect_overflows(look: FirstLook) -> list["Overflow"]:
    new = [pair for pair in look.pairs if _newly_overflows(pair)]
    return [Overflow(look, new)] if new else []


def _newly_overflows(pair: Pair) -> bool:
    return pair.head.overflow and pair.base is not None and not pair.base.overflow


class Overflow(Suspect):
    """One case is asked again, since a window that shrank is the provider's doing."""

    def __init__(self, look: FirstLook, pairs: Sequence[Pair]) -> None:
        self._base_runs = look.base_runs
        self._pairs = pairs
        smallest = min(pairs, key=lambda pair: pair.base.request_tokens if pair.base else 0)
        self._tries = [Repeat(smallest.case, number, exact=True) for number in range(_TRIES)]

    @property
    def shares(self) -> int:
        return 0

    def wants(self, fresh: Fresh) -> Round:
        return Round(repeats=tuple(r for r in self._tries if r not in fresh.repeats)[:1])

    def review(self, fresh: Fresh, threshold: float) -> None:
        again = next(filter(None, map(fresh.repeats.get, self._tries)), None)
        if not self._base_runs or (again and _newly_overflows(again)):
            self.status = "confirmed"
        elif again:
            self.status = "cleared"
        elif not self.wants(fresh).repeats:
            self.status = "inconclusive"

    def likely(self, fresh: Fresh) -> bool:
        return True

    def finding(self, fresh: Fresh, status: Status) -> Finding:
        lengths = tuple(sorted({pair.length for pair in self._pairs}))
        message = (
            f"The model rejected {count_of(len(self._pairs), 'request')} at"
            f" {name_lengths(lengths)} as too long, where the base's fitted."
        )
        if status == "cleared":
            message += " Asked again now, the two sides did not differ."
        return Finding(
            "overflow", status, message + ending(status), lengths, pairs=len(self._pairs)
        )
