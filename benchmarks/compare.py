"""How often `compare` passes a simulated variant, when it should and when it should not.

python -m benchmarks.compare [COMPARISONS_A_CELL]
"""

import random
import sys

from context_rot.compare.variant_result import judge
from context_rot.config.settings import Budget
from context_rot.gate.pairs import Pair, Score

LENGTHS, PROBES, VARIANTS = (2_000, 8_000, 32_000), 5, 5
SAMPLES = (50, 200)
# The current setup's recall, a variant's, and the share of its loss that takes whole contexts.
WORLDS = {
    "loses the budget, probe by probe": (1.0, 0.95, 0.0),
    "loses the budget, half of it context by context": (1.0, 0.95, 0.5),
    "loses the budget, context by context": (1.0, 0.95, 1.0),
    "loses the budget, noisy model": (0.85, 0.80, 0.0),
    "is as good, steady model": (1.0, 1.0, 0.0),
    "is as good, noisy model": (0.85, 0.85, 0.0),
    "recalls 20 points more": (0.7, 0.9, 0.0),
}


def passes(dice, samples, recall, variant_recall, together):
    wiping = (recall - variant_recall) * together
    pairs = []
    for length in LENGTHS:
        for context in range(samples // PROBES):
            chance = 0 if dice.random() < wiping else variant_recall / (1 - wiping)
            for _ in range(PROBES):
                scores = Score(dice.random() < recall), Score(dice.random() < chance)
                pairs.append(Pair("", length, str(context), *scores))
    return judge(pairs, Budget(), VARIANTS).status in ("holds", "better")


def main(comparisons=400):
    """A harmful world counts if any of its five variants passes; a harmless one, each variant."""
    dice = random.Random(0)
    for name, world in WORLDS.items():
        tries = VARIANTS if world[1] < world[0] else 1
        shares = [
            sum(any(passes(dice, n, *world) for _ in range(tries)) for _ in range(comparisons))
            / comparisons
            for n in SAMPLES
        ]
        print(f"{name:<50}", *(f"{s:6.1%} at {n}" for s, n in zip(shares, SAMPLES, strict=True)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
