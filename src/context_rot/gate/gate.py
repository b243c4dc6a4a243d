"""The gate: finds candidate regressions in the initial run, and tests them on new cases.

gate = Gate(initial_runs)
while rounds := gate.wanted():
    for suite, round_ in rounds.items():
        gate.observe(suite, round_, *measure(round_))
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from context_rot.core.units import FOCUSED
from context_rot.gate.candidate import FALSE_BLOCK_RATE, Candidate, InitialRun, NewResults
from context_rot.gate.cost import cost_candidates
from context_rot.gate.drops import drop_candidates
from context_rot.gate.findings import STATUS_ORDER, Finding
from context_rot.gate.floors import floor_candidates, request_size
from context_rot.gate.pairs import Pair, Repeat, Round, Source
from context_rot.gate.repeats import critical_candidates, overflow_candidates
from context_rot.gate.sessions import session_candidates
from context_rot.gate.ungraded import ungraded_findings

# One confirmed finding is enough, so there is no need to pay for every repeat at once.
_REPEATS_A_ROUND = 16
_SAME_CAUSE = ("metric", "subject", "sessions", "status")


class Gate:
    def __init__(self, initial_runs: Mapping[str, InitialRun]) -> None:
        self._candidates = {suite: _candidates(initial) for suite, initial in initial_runs.items()}
        self._counted = {
            suite: [*request_size(initial), *ungraded_findings(initial)]
            for suite, initial in initial_runs.items()
        }
        self._initial = initial_runs
        self._new = {suite: NewResults() for suite in initial_runs}
        self._shares = sum(
            candidate.shares for found in self._candidates.values() for candidate in found
        )
        for suite in initial_runs:
            self._review(suite)

    def wanted(self) -> dict[str, Round]:
        """The next round of each suite that is neither blocked nor settled."""
        rounds = {}
        for suite, new in self._new.items():
            if self._open(suite) and not self._blocked(suite):
                joined = reduce(or_, (candidate.wants(new) for candidate in self._open(suite)))
                rounds[suite] = replace(joined, repeats=joined.repeats[:_REPEATS_A_ROUND])
        return rounds

    def observe(
        self,
        suite: str,
        asked: Round,
        pairs: Mapping[Source, Sequence[Pair]],
        repeats: Mapping[Repeat, Pair | None],
    ) -> None:
        """Take in a round's results; a repeat that met an error is `None`."""
        new, whole = self._new[suite], self._initial[suite].probes_per_context
        part = min(1.0, (asked.probes or whole) / whole)
        all_pairs, contexts = dict(new.pairs), dict(new.contexts)
        for source, count in asked.contexts.items():
            all_pairs[source] = (*all_pairs.get(source, ()), *pairs.get(source, ()))
            contexts[source] = contexts.get(source, 0) + count * (1 if source.session else part)
        self._new[suite] = NewResults(all_pairs, contexts, {**new.repeats, **repeats})
        self._review(suite)

    def new_pairs(self, suite: str) -> Sequence[Pair]:
        """Confirmation's pairs that are a fair sample of the golden set at its lengths."""
        return self._new[suite].at(*self._initial[suite].lengths)

    def findings(self, suite: str) -> list[Finding]:
        """The findings, most serious first. An open candidate was stopped by the spending cap."""
        new = self._new[suite]
        found = list(self._counted[suite])
        for candidate in self._candidates[suite]:
            if candidate.status or self._blocked(suite):
                found.append(candidate.finding(new, candidate.status or "untested"))
            else:
                found.append(candidate.unaffordable(new))
        return sorted(_distinct(found), key=lambda finding: STATUS_ORDER.index(finding.status))

    def _open(self, suite: str) -> list[Candidate]:
        found = [candidate for candidate in self._candidates[suite] if candidate.status is None]
        first = [candidate for candidate in found if not candidate.waits]
        return first or ([] if self._blocked(suite) else found)

    def _blocked(self, suite: str) -> bool:
        settled: list[Candidate | Finding] = [*self._candidates[suite], *self._counted[suite]]
        return any(item.status == "confirmed" for item in settled)

    def _review(self, suite: str) -> None:
        for waiting in (False, True):
            for candidate in self._open(suite):
                if candidate.waits == waiting:
                    threshold = self._shares / max(candidate.shares, 1) / FALSE_BLOCK_RATE
                    candidate.review(self._new[suite], threshold)


def _distinct(findings: Sequence[Finding]) -> list[Finding]:
    """Without the drops that another one with the same status already takes in."""

    def takes_in(wide: Finding, narrow: Finding) -> bool:
        alike = all(getattr(wide, key) == getattr(narrow, key) for key in _SAME_CAUSE)
        inside = set(narrow.lengths) - {FOCUSED} <= set(wide.lengths)
        return alike and inside and narrow.metric in ("recall", "adherence")

    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda f: (FOCUSED in f.lengths, -len(f.lengths))):
        if finding.status == "cleared" or not any(takes_in(wide, finding) for wide in kept):
            kept.append(finding)
    return [finding for finding in findings if any(finding is one for one in kept)]


def _candidates(initial: InitialRun) -> list[Candidate]:
    return [
        *overflow_candidates(initial),
        *drop_candidates(initial, "recall"),
        *drop_candidates(initial, "adherence"),
        *session_candidates(initial, "recall"),
        *session_candidates(initial, "adherence"),
        *critical_candidates(initial),
        *floor_candidates(initial),
        *cost_candidates(initial),
    ]
