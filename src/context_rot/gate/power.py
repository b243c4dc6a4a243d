"""The smallest drop that the gate can be expected to block."""

import math
from statistics import NormalDist

from context_rot.gate.candidate import EPSILON, FALSE_BLOCK_RATE, most_contexts
from context_rot.gate.drops import FUTILITY_MARGIN, SESSION_STRICTNESS, break_even
from context_rot.gate.sessions import REACTION_VARIANCE
from context_rot.gate.stats import normal_below, t_quantile

FEWEST_CONTEXTS = 8
"""That can confirm anything: evidence can at most double with each, and has to reach 100."""
# A run seldom has just one candidate, so each gets only a part of the false block rate.
_LEVEL = FALSE_BLOCK_RATE / 3 / SESSION_STRICTNESS


def detectable_drop(
    rate: float,
    cases: int,
    contexts: int,
    budget: float,
    *,
    sessions: int | None = None,
    design_effect: float = 1.0,
    affordable_contexts: int | None = None,
) -> float | None:
    """The smallest drop at one length that is blocked 4 times in 5, by a normal approximation.

    `sessions` is how many the new contexts can come from; `None` means one for each.
    """
    limit = most_contexts(contexts)
    new = limit if affordable_contexts is None else min(limit, affordable_contexts)
    if not cases or new < FEWEST_CONTEXTS:
        return None
    pairs = new * cases / contexts
    for points in range(1, math.floor(rate * 100 + EPSILON) + 1):
        drop = points / 100
        after = rate - drop
        variance = max(rate * (1 - rate) + after * (1 - after), 0.01) * design_effect
        raised = normal_below(
            (drop * cases - math.floor(budget * cases + EPSILON) - 0.5)
            / math.sqrt(cases * variance)
        )
        pursued = 1 - math.exp(
            -2 * FUTILITY_MARGIN * max(0.0, drop - break_even(budget, pooled=False)) - 0.5
        )
        noise = math.sqrt(pairs * (variance + drop * drop * cases / contexts))
        confirmed = normal_below(drop * pairs / noise - 3.0)
        by_session = _sessions_agree(drop, variance / pairs, min(sessions or new, new))
        if raised * pursued * min(confirmed, by_session) >= 0.8:
            return drop
    return None


def _sessions_agree(drop: float, variance: float, sessions: int) -> float:
    """The chance that a drop whose estimate has `variance` passes either test by session."""
    error = math.sqrt(variance)
    reaction = math.sqrt(REACTION_VARIANCE / sessions + variance)
    large = normal_below((drop + NormalDist().inv_cdf(_LEVEL / sessions) * reaction) / error)
    if sessions < 2:
        return large
    t = t_quantile(_LEVEL, sessions - 1)
    return max(large, normal_below((drop / error - t) / math.sqrt(1 + t * t / (2 * sessions - 2))))
