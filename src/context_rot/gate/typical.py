"""How much confirmation a harmless change takes, found by running the gate on drawn results."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice

from context_rot.config.settings import Budget
from context_rot.gate.candidate import InitialRun
from context_rot.gate.gate import Gate
from context_rot.gate.pairs import Pair, Score

_TRIALS = 24


def mean_new_contexts(
    rates: Mapping[int, float], probes: Sequence[int], sessions: int | None, budget: Budget
) -> dict[int, float]:
    """By length, the contexts that are asked on each side to clear a loss that is only noise.

    `rates` has the recall at each length, and `probes` the size of each initial context.
    `sessions` is how many the contexts come from; `None` means one for each.
    """
    dice, clusters = random.Random(0), count(len(probes))
    usual = max(round(sum(probes) / len(probes)), 1)

    def context(length: int, size: int, cluster: int, session: str = "") -> Iterator[Pair]:
        session = session or str(cluster % sessions if sessions else cluster)
        for number in range(size):
            base, head = (Score(dice.random() < rates[length], None) for _ in range(2))
            yield Pair(f"{length}/{cluster}/{number}", length, str(cluster), base, head, session)

    asked: Counter[int] = Counter()
    for _ in range(_TRIALS):
        initial = [
            pair
            for length in rates
            for slot, size in enumerate(probes)
            for pair in context(length, size, slot)
        ]
        gate = Gate({"": InitialRun(initial, budget)})
        while wanted := gate.wanted().get(""):
            new = {}
            for source, contexts in wanted.contexts.items():
                size = usual if source.session else min(wanted.probes or usual, usual)
                new[source] = [
                    pair
                    for cluster in islice(clusters, contexts)
                    for pair in context(source.length, size, cluster, source.session)
                ]
                asked[source.length] += len(new[source])
            gate.observe("", wanted, new, {})
    return {length: asked[length] / usual / _TRIALS for length in rates}
