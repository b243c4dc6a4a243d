"""How often the product's own gate blocks simulated pull requests, and at what cost in calls.

    python -m benchmarks.gate [PULL_REQUESTS_A_ROW [TEXT_IN_THE_ROW'S_NAME]]

A harmful row gets a quarter as many pull requests. Exits 1 if a row misses its target.
"""

import math
import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache

from context_rot.config.settings import Budget
from context_rot.gate.candidate import InitialRun
from context_rot.gate.drift import drift_on_new_cases
from context_rot.gate.gate import Gate
from context_rot.gate.pairs import Pair, Score
from context_rot.gate.power import detectable_drop

LENGTHS = (2_000, 8_000, 32_000, 128_000)
CONTEXTS, PROBES = 10, 5
CRITICAL_CASE = "32000/0/0"
HARMLESS = (0.0, 0.01)


@dataclass(frozen=True)
class World:
    """The truth about one simulated pull request."""

    recall: float = 0.85
    sessions: int = 10
    rules: tuple = ()
    """How often each rule is kept: on the base, and on head."""
    suites: int = 1
    correlation: float = 0.0
    reaction: float = 0.0
    """The deviation of the fixed amount by which each wording moves each session."""
    drift: float = 0.0
    lost: dict = field(default_factory=dict)
    lost_sessions: int = 0
    """So many go from always right to always wrong."""
    critical: bool = False
    budget: Budget = field(default_factory=Budget)
    base_runs: bool = True


@dataclass(frozen=True)
class Row:
    name: str
    world: World
    blocked: tuple = HARMLESS
    calls: float = float("inf")
    drift: tuple = (0.0, 1.0)


def smallest_drop_row(sessions):
    drop = detectable_drop(0.85, CONTEXTS * PROBES, CONTEXTS, 0.05, sessions=sessions)
    name = f"The reported smallest drop with {sessions} sessions ({drop * 100:.0f} points)"
    return Row(name, World(sessions=sessions, lost={32_000: drop}), (0.75, 1.0))


ONE_LENGTH = {32_000: 0.2}
ROWS = (
    Row("Harmless", World(), calls=1.8, drift=(0.0, 0.02)),
    Row("Harmless; three suites, adherence noisy too", World(suites=3, rules=((0.85, 0.85),))),
    Row("Harmless; four noisy rules", World(rules=((0.95, 0.95),) * 4)),
    Row("Harmless; 60% recall", World(recall=0.6)),
    Row("Harmless; a context's probes correlated (0.5)", World(correlation=0.5)),
    Row("Harmless; fixed reactions, 3 sessions", World(0.75, sessions=3, reaction=0.1)),
    Row("Harmless; fixed reactions, 10 sessions", World(0.75, reaction=0.1)),
    Row("Harmless; fixed reactions, 100 sessions", World(0.75, sessions=100, reaction=0.1)),
    Row("Harmless; the model drifted down 20 points", World(drift=0.2), drift=(0.8, 1.0)),
    Row("Harmless; `min_recall` equal to true recall", World(budget=Budget(min_recall=0.85))),
    Row("Harmless; the base can no longer be run", World(base_runs=False)),
    Row("20 points lost at one length", World(lost=ONE_LENGTH), (0.9, 1.0)),
    Row("10 points lost at every length", World(lost=dict.fromkeys(LENGTHS, 0.1)), (0.9, 1.0)),
    Row("60 points lost at one length", World(lost={32_000: 0.6}), (0.99, 1.0)),
    Row("A critical probe always wrong at one length", World(critical=True), (0.99, 1.0)),
    Row("One session of ten from always right to always wrong", World(lost_sessions=1), (0.95, 1)),
    Row(
        "20 points lost in one rule, beside one always broken",
        World(rules=((0.0, 0.0), (0.85, 0.65))),
        (0.9, 1.0),
    ),
    Row(
        "20 points at one length; probes correlated",
        World(correlation=0.5, lost=ONE_LENGTH),
        (0.8, 1.0),
    ),
    *(
        Row(
            f"20 points at one length; fixed reactions, {sessions} sessions",
            World(0.75, sessions, reaction=0.1, lost=ONE_LENGTH),
            (least, 1.0),
        )
        for sessions, least in ((10, 0.0), (100, 0.8))
    ),
    *map(smallest_drop_row, (3, 10)),
)


@cache
def score(recall, *rules):
    kept = {f"rule-{number}": value for number, value in enumerate(rules)}
    return Score(recall, all(rules) if rules else None, rules=kept)


class Simulation:
    """One suite of one pull request."""

    def __init__(self, world, seed):
        self.world = world
        self.random = random.Random(seed)
        self.calls = 0
        self.used = Counter()
        self.reactions = [
            [self.random.gauss(0, world.reaction) for _ in range(2)] for _ in range(world.sessions)
        ]

    def draws(self, rate, probes):
        """One context's results. With correlation, its probes share a rate drawn round `rate`."""
        if self.world.correlation and 0 < rate < 1:
            weight = 1 / self.world.correlation - 1
            rate = self.random.betavariate(rate * weight, (1 - rate) * weight)
        draw = self.random.random
        return [draw() < rate for _ in range(probes)]

    def context(self, length, cluster, session, probes=PROBES, stored=False):
        world = self.world
        now = world.recall - world.drift
        base = (world.recall if stored else now) + self.reactions[session][0]
        head = now - world.lost.get(length, 0) + self.reactions[session][1]
        sides = []
        for side, recall in enumerate((1, 0) if session < world.lost_sessions else (base, head)):
            rates = (recall, *(rule[side] for rule in world.rules))
            sides.append(map(score, *(self.draws(rate, probes) for rate in rates)))
        self.calls += probes if stored else 2 * probes
        for index, scores in enumerate(zip(*sides, strict=True)):
            case = f"{length}/{cluster}/{index}"
            if world.critical and case == CRITICAL_CASE:
                yield self.critical_pair(cluster)
            else:
                yield Pair(case, length, cluster, *scores, str(session))

    def critical_pair(self, cluster):
        base, head = (Score(kept, critical={"probe": kept}) for kept in (True, False))
        return Pair(CRITICAL_CASE, 32_000, cluster, base, head, "0")

    def initial_run(self):
        pairs = [
            pair
            for length in LENGTHS
            for slot in range(CONTEXTS)
            for pair in self.context(length, str(slot), slot % self.world.sessions, stored=True)
        ]
        return InitialRun(pairs, self.world.budget, base_runs=self.world.base_runs)

    def new_context(self, source, probes):
        """As in the product, the sessions that the initial run left unused come first."""
        self.used[source] += 1
        cluster = f"{source} {self.used[source]}"
        if source.session:
            return self.context(source.length, cluster, int(source.session))
        session = (CONTEXTS + self.used[source] - 1) % self.world.sessions
        return self.context(source.length, cluster, session, probes or PROBES)

    def measure(self, asked):
        pairs = {
            source: [pair for _ in range(count) for pair in self.new_context(source, asked.probes)]
            for source, count in asked.contexts.items()
        }
        self.calls += 2 * len(asked.repeats)
        return pairs, {repeat: self.critical_pair(str(repeat)) for repeat in asked.repeats}


def pull_request(world, seed):
    """Whether it was blocked, was inconclusive and named drift, and its calls per initial run."""
    suites = {str(suite): Simulation(world, f"{seed}:{suite}") for suite in range(world.suites)}
    runs = {name: suite.initial_run() for name, suite in suites.items()}
    first_calls = sum(suite.calls for suite in suites.values())
    gate = Gate(runs)
    while rounds := gate.wanted():
        for name, asked in rounds.items():
            gate.observe(name, asked, *suites[name].measure(asked))
    statuses = {finding.status for name in runs for finding in gate.findings(name)}
    drift = any(
        drift_on_new_cases(initial.pairs, gate.new_pairs(name), initial.budget)
        for name, initial in runs.items()
    )
    blocked = "confirmed" in statuses
    calls = sum(suite.calls for suite in suites.values())
    return blocked, not blocked and "inconclusive" in statuses, drift, calls / first_calls


def measure(row, count):
    results = [pull_request(row.world, f"{row.name}:{number}") for number in range(count)]
    return [sum(column) / count for column in zip(*results, strict=True)]


def upper_bound(rate, count):
    """The one-sided 95% Wilson bound."""
    z = 1.645
    half = z * math.sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    return (rate + z * z / (2 * count) + half) / (1 + z * z / count)


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    rows = [row for row in ROWS if len(sys.argv) < 3 or sys.argv[2] in row.name]
    counts = [count if row.blocked == HARMLESS else count // 4 for row in rows]
    print("| Change | Blocked | Inconclusive | Drift named | Calls | Target met |")
    print("|---|--:|--:|--:|--:|---|")
    missed = False
    with ProcessPoolExecutor() as pool:
        results = pool.map(measure, rows, counts)
        for row, (blocked, unsure, drift, calls) in zip(rows, results, strict=True):
            met = (
                row.blocked[0] <= blocked <= row.blocked[1]
                and row.drift[0] <= drift <= row.drift[1]
                and calls <= row.calls
            )
            missed |= not met
            bound = f" ({upper_bound(blocked, count):.1%})" if row.blocked == HARMLESS else ""
            figures = f"{blocked:.1%}{bound} | {unsure:.1%} | {drift:.1%} | {calls:.2f}×"
            print(f"| {row.name} | {figures} | {'yes' if met else 'NO'} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
