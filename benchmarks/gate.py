"""How often the product's own gate blocks simulated pull requests, and at what cost in calls.

    python -m benchmarks.gate [PULL_REQUESTS_A_ROW]

Exits 1 if a row misses its target.
"""

import random
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache

from context_rot.core.settings import Budget
from context_rot.verdict.drift import drift_on_fresh
from context_rot.verdict.drops import detectable_drop
from context_rot.verdict.gate import Gate
from context_rot.verdict.pairs import Pair, Score
from context_rot.verdict.suspect import FirstLook

LENGTHS = (2_000, 8_000, 32_000, 128_000)
CONTEXTS, PROBES = 10, 5
CRITICAL_CASE = "32000/0/0"


@dataclass(frozen=True)
class World:
    """The truth about one simulated pull request."""

    recall: float = 0.85
    adherence: float | None = None
    suites: int = 1
    correlation: float = 0.0
    drift: float = 0.0
    lost: dict = field(default_factory=dict)
    critical: bool = False
    budget: Budget = field(default_factory=Budget)
    base_runs: bool = True


@dataclass(frozen=True)
class Row:
    name: str
    world: World
    blocked: tuple = (0.0, 0.01)
    calls: float = float("inf")
    drift: tuple = (0.0, 1.0)


PREDICTED = detectable_drop(0.85, CONTEXTS * PROBES, CONTEXTS, 0.05)
ROWS = (
    Row("Harmless", World(), calls=1.8, drift=(0.0, 0.02)),
    Row("Harmless; three suites, adherence noisy too", World(suites=3, adherence=0.85)),
    Row("Harmless; 60% recall", World(recall=0.6)),
    Row("Harmless; a context's probes correlated (0.5)", World(correlation=0.5)),
    Row("Harmless; the model drifted down 20 points", World(drift=0.2), drift=(0.8, 1.0)),
    Row("Harmless; `min_recall` equal to true recall", World(budget=Budget(min_recall=0.85))),
    Row("Harmless; the base can no longer be run", World(base_runs=False)),
    Row("20 points lost at one length", World(lost={32_000: 0.2}), (0.9, 1.0)),
    Row("10 points lost at every length", World(lost=dict.fromkeys(LENGTHS, 0.1)), (0.9, 1.0)),
    Row("A critical probe always wrong at one length", World(critical=True), (0.99, 1.0)),
    Row("60 points lost at one length", World(lost={32_000: 0.6}), (0.99, 1.0)),
    Row(
        f"The reported smallest drop ({PREDICTED * 100:.0f} points at one length)",
        World(lost={32_000: PREDICTED}),
        (0.75, 1.0),
    ),
    Row(
        "20 points at one length; probes correlated",
        World(correlation=0.5, lost={32_000: 0.2}),
        (0, 1),
    ),
)


@cache
def score(recall, adherence, critical):
    return Score(recall, adherence, critical={} if critical is None else {"probe": critical})


class Simulation:
    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(seed)
        self.calls = 0
        self.contexts = 0

    def draws(self, rate):
        """One context's results. With correlation, its probes share a rate drawn round `rate`."""
        if rate is None:
            return [None] * PROBES
        if self.world.correlation:
            weight = 1 / self.world.correlation - 1
            rate = self.random.betavariate(rate * weight, (1 - rate) * weight)
        return [self.random.random() < rate for _ in range(PROBES)]

    def context(self, length, cluster, stored):
        world = self.world
        now = world.recall - world.drift
        base = zip(
            self.draws(world.recall if stored else now), self.draws(world.adherence), strict=True
        )
        head = zip(
            self.draws(now - world.lost.get(length, 0)), self.draws(world.adherence), strict=True
        )
        self.calls += PROBES if stored else 2 * PROBES
        for index, (was, is_now) in enumerate(zip(base, head, strict=True)):
            case = f"{length}/{cluster}/{index}"
            if world.critical and case == CRITICAL_CASE:
                yield self.critical_pair(cluster)
            else:
                yield Pair(case, length, cluster, score(*was, None), score(*is_now, None))

    def critical_pair(self, cluster):
        return Pair(
            CRITICAL_CASE, 32_000, cluster, score(True, None, True), score(False, None, False)
        )

    def first_look(self):
        pairs = [p for n in LENGTHS for c in range(CONTEXTS) for p in self.context(n, str(c), True)]
        return FirstLook(pairs, self.world.budget, base_runs=self.world.base_runs)

    def measure(self, asked):
        pairs = []
        for length, count in asked.contexts.items():
            for _ in range(count):
                self.contexts += 1
                pairs += self.context(length, f"fresh {self.contexts}", False)
        self.calls += 2 * len(asked.repeats)
        return pairs, {repeat: self.critical_pair(str(repeat)) for repeat in asked.repeats}

    def run(self):
        """Whether it blocked, was inconclusive and named drift, and its calls per first look."""
        looks = {str(suite): self.first_look() for suite in range(self.world.suites)}
        first_calls = self.calls
        gate = Gate(looks)
        while rounds := gate.wanted():
            for suite, asked in rounds.items():
                gate.observe(suite, asked, *self.measure(asked))
        statuses = {finding.status for suite in looks for finding in gate.findings(suite)}
        drift = any(
            drift_on_fresh(look.pairs, gate.fresh_pairs(suite), look.budget)
            for suite, look in looks.items()
        )
        blocked = "confirmed" in statuses
        return blocked, not blocked and "inconclusive" in statuses, drift, self.calls / first_calls


def measure(row, count):
    results = [Simulation(row.world, f"{row.name}:{number}").run() for number in range(count)]
    return [sum(column) / count for column in zip(*results, strict=True)]


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print("| Change | Blocked | Inconclusive | Drift named | Calls | Target met |")
    print("|---|--:|--:|--:|--:|---|")
    missed = False
    with ProcessPoolExecutor() as pool:
        results = pool.map(measure, ROWS, [count] * len(ROWS))
        for row, (blocked, unsure, drift, calls) in zip(ROWS, results, strict=True):
            met = (
                row.blocked[0] <= blocked <= row.blocked[1]
                and row.drift[0] <= drift <= row.drift[1]
                and calls <= row.calls
            )
            missed |= not met
            figures = f"{blocked:.1%} | {unsure:.1%} | {drift:.1%} | {calls:.2f}×"
            print(f"| {row.name} | {figures} | {'yes' if met else 'NO'} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
