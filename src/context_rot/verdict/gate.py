"""The gate: open suspects on the first look, then settle them on fresh pairs, in rounds.

gate = Gate(first_looks)
while rounds := gate.wanted():
    for suite, round_ in rounds.items():
        gate.observe(suite, round_, *measure(round_))
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from context_rot.verdict.cost import suspect_cost
from context_rot.verdict.drops import suspect_drops
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.floors import request_size, suspect_floors
from context_rot.verdict.pairs import Pair, Repeat, Round
from context_rot.verdict.repeats import suspect_criticals, suspect_overflows
from context_rot.verdict.suspect import FALSE_BLOCKS, FirstLook, Fresh, Suspect

# One confirmed finding is enough, so there is no need to pay for every repeat at once.
_REPEATS_A_ROUND = 16
_ORDER: tuple[Status, ...] = (
    "confirmed",
    "out_of_budget",
    "inconclusive",
    "untested",
    "warning",
    "cleared",
)


class Gate:
    def __init__(self, looks: Mapping[str, FirstLook]) -> None:
        self._suspects = {suite: _suspects(look) for suite, look in looks.items()}
        self._counted = {suite: request_size(look) for suite, look in looks.items()}
        self._fresh = {suite: Fresh((), {}, {}) for suite in looks}
        self._shares = sum(suspect.shares for found in self._suspects.values() for suspect in found)
        for suite in looks:
            self._review(suite)

    def wanted(self) -> dict[str, Round]:
        """The next round of each suite that is neither blocked nor settled."""
        rounds = {}
        for suite, fresh in self._fresh.items():
            if self._open(suite) and not self._blocked(suite):
                joined = reduce(or_, (suspect.wants(fresh) for suspect in self._open(suite)))
                rounds[suite] = replace(joined, repeats=joined.repeats[:_REPEATS_A_ROUND])
        return rounds

    def observe(
        self, suite: str, asked: Round, pairs: Sequence[Pair], repeats: Mapping[Repeat, Pair | None]
    ) -> None:
        """Take in a round's results; a repeat that met an error is `None`."""
        fresh = self._fresh[suite]
        self._fresh[suite] = Fresh(
            (*fresh.pairs, *pairs),
            Counter(fresh.contexts) + Counter(asked.contexts),
            {**fresh.repeats, **repeats},
        )
        self._review(suite)

    def fresh_pairs(self, suite: str) -> Sequence[Pair]:
        return self._fresh[suite].pairs

    def findings(self, suite: str) -> list[Finding]:
        """The weightiest first. A suspect that is still open was stopped by the spending cap."""
        fresh = self._fresh[suite]
        found = list(self._counted[suite])
        for suspect in self._suspects[suite]:
            if suspect.status or self._blocked(suite):
                found.append(suspect.finding(fresh, suspect.status or "untested"))
            else:
                found.append(suspect.unaffordable(fresh))
        return sorted(found, key=lambda finding: _ORDER.index(finding.status))

    def _open(self, suite: str) -> list[Suspect]:
        return [suspect for suspect in self._suspects[suite] if suspect.status is None]

    def _blocked(self, suite: str) -> bool:
        settled: list[Suspect | Finding] = [*self._suspects[suite], *self._counted[suite]]
        return any(item.status == "confirmed" for item in settled)

    def _review(self, suite: str) -> None:
        for suspect in self._open(suite):
            threshold = self._shares / max(suspect.shares, 1) / FALSE_BLOCKS
            suspect.review(self._fresh[suite], threshold)


def _suspects(look: FirstLook) -> list[Suspect]:
    return [
        *suspect_overflows(look),
        *suspect_drops(look, "recall"),
        *suspect_drops(look, "adherence"),
        *suspect_criticals(look),
        *suspect_floors(look),
        *suspect_cost(look),
    ]
