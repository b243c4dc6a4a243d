import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.compare import passes
from context_rot.compare.bounds import PairedCounts
from context_rot.compare.variant_result import judge
from context_rot.config.settings import Budget
from context_rot.gate.pairs import Pair, Score

LENGTHS = (2_000, 8_000, 32_000)


def pairs_of(outcome, contexts=10):
    """`outcome(length, context, probe)` gives the current setup's score and the variant's."""
    return [
        Pair(f"{n}/{c}/{p}", n, str(c), *map(_score, outcome(n, c, p)))
        for n in LENGTHS
        for c in range(contexts)
        for p in range(5)
    ]


def _score(given):
    return given if isinstance(given, Score) else Score(recall=given)


def standing(outcome, contexts=10, tried=1):
    return judge(pairs_of(outcome, contexts), Budget(), tried)


@pytest.mark.parametrize(("lost", "gained", "cases"), [(12, 2, 50), (3, 9, 150), (1, 1, 20)])
def test_the_bound_is_where_the_score_test_starts_to_reject(lost, gained, cases):
    bound = PairedCounts(lost, gained, cases, clusters=30).most_loss(0.025)

    def unlikelihood(q):
        chances = (q + bound, q, 1 - 2 * q - bound)
        return -stats.multinomial.logpmf((lost, gained, cases - lost - gained), cases, chances)

    span = (max(0, -bound), (1 - bound) / 2)
    q = optimize.minimize_scalar(unlikelihood, bounds=span, options={"xatol": 1e-9}).x
    score = (cases * bound - lost + gained) / math.sqrt(cases * (2 * q + bound * (1 - bound)))
    assert score == pytest.approx(stats.t.isf(0.025, 29), abs=1e-3)


@given(st.integers(0, 40), st.integers(0, 40), st.integers(0, 100), st.integers(1, 30))
def test_bounds_hold_the_estimate_and_tighten_with_more_cases(lost, gained, same, clusters):
    paired = PairedCounts(lost, gained, max(1, lost + gained + same), clusters)
    assert -1 <= paired.least_loss(0.01) <= paired.loss <= paired.most_loss(0.01) <= 1
    assert paired.times(4).most_loss(0.01) <= paired.most_loss(0.01) + 1e-9


def test_equal_scores_on_few_cases_prove_nothing_and_the_samples_asked_for_suffice():
    few = standing(lambda *_: (True, True), contexts=3, tried=4)
    assert few.status == "unclear"
    enough = standing(lambda *_: (True, True), contexts=few.samples_needed // 5, tried=4)
    assert enough.status == "holds"


def test_trying_more_variants_takes_more_evidence():
    found = [standing(lambda *_: (True, True), 16, tried).status for tried in (1, 8)]
    assert found == ["holds", "unclear"]


def test_losses_in_one_context_count_for_less_than_scattered_ones():
    together = standing(lambda n, c, p: (True, c > 0), contexts=80)
    scattered = standing(lambda n, c, p: (True, p > 0 or (c + LENGTHS.index(n)) % 16 > 0), 80)
    assert together.recall_change == pytest.approx(scattered.recall_change)
    assert (together.status, scattered.status) == ("unclear", "holds")


def test_gains_at_one_length_do_not_hide_a_loss_at_another():
    found = standing(lambda n, c, p: (True, p > 1) if n == 2_000 else (p > 3, True))
    assert found.recall_change > 0.3
    assert (found.status, found.reason) == ("worse", "It loses 40 points of recall at 2k.")


def test_recall_is_not_bought_with_adherence():
    found = standing(lambda n, c, p: (Score(p > 1, True), Score(True, p > 1)))
    assert found.status == "worse"
    assert "adherence" in found.reason


def test_a_single_new_overflow_rules_a_variant_out():
    overflow = Score(False, overflow=True)
    found = standing(lambda n, c, p: (True, overflow if (n, c, p) == (32_000, 0, 0) else True), 60)
    assert found.status == "worse"


def test_matching_a_setup_that_recalls_nothing_is_no_success():
    assert standing(lambda *_: (False, False), contexts=60).status == "unclear"


def test_without_an_expect_there_is_no_winner():
    found = standing(lambda *_: (Score(adherence=True), Score(adherence=True)))
    assert (found.status, found.bounds) == ("unclear", None)


@pytest.mark.parametrize("world", [(1.0, 0.95, 0.5), (0.85, 0.80, 0.0)])
def test_of_five_variants_that_each_lose_the_whole_budget_hardly_any_passes(world):
    dice = random.Random(0)
    assert sum(any(passes(dice, 100, *world) for _ in range(5)) for _ in range(60)) <= 6
