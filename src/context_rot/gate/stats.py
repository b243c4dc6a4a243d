"""Statistics for results that come in clusters: a context's probes fail together."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from operator import mul

# Small stakes suit a slight, steady drop; large ones a glaring drop.
_STAKES = (0.2, 0.35, 0.6, 3.0)


@dataclass(frozen=True)
class Sample:
    """Numbers grouped by cluster: each cluster's sum and size, and the sum of all squares."""

    clusters: tuple[tuple[float, int], ...]
    count: int
    total: float
    squares: float

    @classmethod
    def of(cls, values: Iterable[tuple[Hashable, float]]) -> "Sample":
        groups: dict[Hashable, list[float]] = defaultdict(list)
        for cluster, value in values:
            groups[cluster].append(value)
        every = list(chain.from_iterable(groups.values()))
        clusters = tuple((sum(group), len(group)) for group in groups.values())
        return cls(clusters, len(every), float(sum(every)), float(sum(map(mul, every, every))))

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0

    @cached_property
    def spread(self) -> float:
        """The variance of `total`, judged by how two or more clusters differ."""
        groups = len(self.clusters)
        mean = self.mean
        scatter = sum((total - mean * size) ** 2 for total, size in self.clusters)
        return scatter * groups / (groups - 1)

    @property
    def design_effect(self) -> float:
        """How many times noisier the mean is than it would be for independent values."""
        if len(self.clusters) < 2:
            return max(self.count, 1)
        independent = self.squares - self.total * self.mean
        return max(1.0, self.spread / independent) if independent > 1e-12 else 1.0

    @property
    def variance(self) -> float:
        """The variance of one value, inflated by the design effect."""
        return max(0.0, self.squares / max(self.count, 1) - self.mean**2) * self.design_effect


def interval(rate: Sample, tail: float = 0.025) -> tuple[float, float]:
    """Wilson's interval on the effective number of cases, with Student's t for few clusters."""
    if len(rate.clusters) < 2:
        return 0.0, 1.0
    t = t_quantile(tail, len(rate.clusters) - 1)
    n, p = rate.count / rate.design_effect, rate.mean
    centre = p + t * t / (2 * n)
    half = t * math.sqrt(p * (1 - p) / n + t * t / (4 * n * n))
    scale = 1 + t * t / n
    return max(0.0, min(p, (centre - half) / scale)), min(1.0, max(p, (centre + half) / scale))


def e_value(losses: Iterable[float]) -> float:
    """The e-value of clusters' net losses against "the two sides are interchangeable".

    It is the wealth of a bettor who starts with 1 and backs the base in each cluster at fair
    odds. If the sides are interchangeable, a loss of `s` is as likely as a gain of `s`, each bet
    returns 1 on average, and by Ville's inequality wealth ever reaches W with probability at most
    1/W: however often one looks, and however a cluster's cases depend on one another.
    """
    logs = [0.0] * len(_STAKES)
    for loss, times in Counter(losses).items():
        for index, stake in enumerate(_STAKES):
            logs[index] += times * (math.log(2) - math.log1p(math.exp(min(-2 * stake * loss, 700))))
    return sum(math.exp(min(log, 700)) for log in logs) / len(_STAKES)


def p_positive(differences: Sample) -> float:
    """One-sided p-value that paired differences have a mean above zero.

    Both a t-test on clusters and McNemar's test must agree, since a few clusters can be alike by
    chance. With fewer than four, even that says too little, and the t-test takes McNemar's noise.
    """
    groups = len(differences.clusters)
    if groups < 2 or not differences.squares:
        return 1.0
    noise = max(differences.spread, differences.squares if groups < 4 else 1e-12)
    by_cluster = t_tail(differences.total / math.sqrt(noise), groups - 1)
    return max(by_cluster, p_unclustered(differences))


def p_unclustered(differences: Sample) -> float:
    """McNemar's one-sided p-value, which takes every pair to be independent."""
    if not differences.squares:
        return 1.0
    return normal_below(-differences.total / math.sqrt(differences.squares))


def shared_design_effect(samples: Iterable[Sample]) -> float:
    """The design effect of several samples that differ in their means and in nothing else."""
    usable = [sample for sample in samples if len(sample.clusters) > 1]
    independent = sum(sample.squares - sample.total * sample.mean for sample in usable)
    spread = sum(sample.spread for sample in usable)
    return max(1.0, spread / independent) if independent > 1e-12 else 1.0


def p_higher(strata: Sequence[tuple[Sample, Sample]]) -> float:
    """One-sided p-value that the first rate of each unpaired stratum is the higher, over all."""
    gap = noise = 0.0
    freedom = 0
    for first, second in strata:
        if min(len(first.clusters), len(second.clusters)) < 2:
            continue
        weight = 1 / (first.design_effect / first.count + second.design_effect / second.count)
        pooled = (first.total + second.total) / (first.count + second.count)
        gap += weight * (first.mean - second.mean)
        noise += weight * pooled * (1 - pooled)
        freedom += len(first.clusters) + len(second.clusters) - 2
    return t_tail(gap / math.sqrt(noise), freedom) if noise else 1.0


def normal_below(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def t_tail(t: float, freedom: int) -> float:
    """P(T > t) for Student's t, by the finite series that whole degrees of freedom allow."""
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    term, series = (math.cos(angle) if odd else 1.0), 0.0
    for step in range(1 + odd, freedom, 2):
        series += term
        term *= math.cos(angle) ** 2 * step / (step + 1)
    inside = math.sin(angle) * series
    return max(0.0, (1 - ((angle + inside) * 2 / math.pi if odd else inside)) / 2)


@cache
def t_quantile(tail: float, freedom: int) -> float:
    low, high = 0.0, 1e4
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tail(middle, freedom) > tail else (low, middle)
    return high
