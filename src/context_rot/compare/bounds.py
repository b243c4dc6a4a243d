"""Confidence bounds on a variant's loss of recall against the current setup."""

import math
from dataclasses import dataclass, replace

from context_rot.gate.stats import Sample, t_quantile

_MOST_FREEDOM = 200  # beyond it, Student's t hardly moves
# A policy that wipes a context now and then leaves no sign of clustering in a sample that escaped
# it. So a loss that was not seen is taken to strike this many of a context's probes at once.
_CLUMP = 3


@dataclass(frozen=True)
class PairedCounts:
    """Counts of cases, shrunk to what they are worth when a context's probes fail together."""

    lost: float
    gained: float
    cases: float
    clusters: float
    clump: float = 1.0
    """How many of these shrunk cases an unseen loss takes at once."""

    @classmethod
    def of(cls, losses: Sample) -> "PairedCounts":
        """Count `losses`: 1 where only the current setup succeeded, -1 where only the variant."""
        worth = 1 / losses.design_effect
        lost, gained = (losses.squares + losses.total) / 2, (losses.squares - losses.total) / 2
        counts = (lost * worth, gained * worth, losses.count * worth)
        return cls(*counts, len(losses.clusters), max(1.0, _CLUMP * worth))

    @property
    def loss(self) -> float:
        return (self.lost - self.gained) / self.cases if self.cases else 0.0

    def times(self, factor: float) -> "PairedCounts":
        counts = (self.lost, self.gained, self.cases, self.clusters)
        lost, gained, cases, clusters = (count * factor for count in counts)
        return PairedCounts(lost, gained, cases, clusters, self.clump)

    def most_loss(self, tail: float) -> float:
        """Tango's score bound. Unlike a t-interval, it keeps its width when no case differs."""
        if self.clusters < 2:
            return 1.0
        limit = t_quantile(tail, min(round(self.clusters) - 1, _MOST_FREEDOM))
        low, high = self.loss, 1.0
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (low, middle) if self._refutes(middle, limit) else (middle, high)
        return high

    def least_loss(self, tail: float) -> float:
        return -replace(self, lost=self.gained, gained=self.lost).most_loss(tail)

    def _refutes(self, loss: float, limit: float) -> bool:
        """Whether the counts lie over `limit` standard errors under a true loss of `loss`."""
        n = self.cases
        linear = (2 * n - self.lost + self.gained) * loss - self.lost - self.gained
        root = math.sqrt(max(0.0, linear**2 + 8 * n * self.gained * loss * (1 - loss)))
        likeliest_gains = (root - linear) / (4 * n)
        unseen = max(0.0, loss - max(self.loss, 0.0)) * (1 - loss) * (self.clump - 1)
        variance = max(0.0, 2 * likeliest_gains + loss * (1 - loss) + unseen) / n
        return loss - self.loss > limit * math.sqrt(variance)
