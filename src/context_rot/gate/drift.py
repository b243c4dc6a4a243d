"""Drift: the base now scores under its baseline, because the provider changed the model."""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.config.settings import Budget
from context_rot.gate.candidate import name_lengths
from context_rot.gate.pairs import Pair, RateName, at, comparable, losses, rate
from context_rot.gate.stats import p_higher, p_positive

# Lengths become candidates partly because their record was lucky, so the usual 5% would cry wolf.
_SIGNIFICANT = 0.001


def _budgets(budget: Budget) -> tuple[tuple[RateName, float], ...]:
    return ("recall", budget.recall_drop), ("adherence", budget.adherence_drop)


def drift_on_new_cases(recorded: Sequence[Pair], new: Sequence[Pair], budget: Budget) -> str | None:
    """Compare the base's record with the base on confirmation's new contexts."""
    lengths = sorted({pair.length for pair in new})
    for name, allowed in _budgets(budget):
        both = [
            (rate(at(recorded, n), "base", name), rate(at(new, n), "base", name)) for n in lengths
        ]
        strata = [(then, now) for then, now in both if then.count and now.count]
        if p_higher(strata) >= _SIGNIFICANT:
            continue
        cases = sum(now.count for _, now in strata)
        before = sum(then.mean * now.count for then, now in strata) / cases
        after = sum(now.total for _, now in strata) / cases
        if before - after > allowed:
            return _sentence(name, lengths, before, after)
    return None


def drift_on_same_cases(pairs: Sequence[Pair], budget: Budget) -> str | None:
    """Compare the record (`base` in `pairs`) with the same requests asked again (`head`)."""
    # Each request is asked on its own, so here chance does not strike a context's probes together.
    pairs = [replace(pair, cluster=pair.case) for pair in pairs]
    lengths = sorted({pair.length for pair in pairs})
    for name, allowed in _budgets(budget):
        for scope in (lengths, *([length] for length in lengths)):
            inside = comparable(at(pairs, *scope), name)
            lost = losses(inside, name)
            if lost.mean > allowed and p_positive(lost) < _SIGNIFICANT:
                before, after = rate(inside, "base", name), rate(inside, "head", name)
                return _sentence(name, scope, before.mean, after.mean)
    return None


def _sentence(name: RateName, lengths: Sequence[int], before: float, after: float) -> str:
    return (
        f"The base setup's {name} at {name_lengths(lengths)} is now {after:.0%},"
        f" against {before:.0%} in the baseline."
    )
