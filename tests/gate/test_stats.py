import csv
import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from context_rot.gate.effective import effective_context
from context_rot.gate.stats import Sample, e_value, interval, p_positive, t_quantile, t_tail


@given(st.floats(-30, 30), st.integers(1, 400))
def test_students_t_agrees_with_scipy(t, freedom):
    assert t_tail(t, freedom) == pytest.approx(stats.t.sf(t, freedom), abs=1e-9)


@pytest.mark.parametrize("freedom", [1, 2, 9, 120])
def test_its_quantiles_agree_with_scipy(freedom):
    assert t_quantile(0.0005, freedom) == pytest.approx(stats.t.isf(0.0005, freedom), rel=1e-6)


def test_independent_cases_get_wilsons_interval():
    sample = Sample.of(enumerate([1] * 1700 + [0] * 300))
    wilson = stats.binomtest(1700, 2000).proportion_ci(method="wilson")
    assert interval(sample) == pytest.approx(tuple(wilson), abs=1e-4)


def test_clustered_differences_get_the_t_test_of_their_means():
    means = [1, 1, 0, 1, -1, 1, 0, 0, 1, -1]
    sample = Sample.of((cluster, mean) for cluster, mean in enumerate(means) for _ in range(5))
    expected = stats.ttest_1samp(means, 0, alternative="greater").pvalue
    assert p_positive(sample) == pytest.approx(expected)


def test_one_cluster_proves_nothing():
    sample = Sample.of(("only", 1) for _ in range(50))
    assert (interval(sample), p_positive(sample)) == ((0, 1), 1)


def test_intervals_cover_the_truth_when_a_contexts_probes_fail_together():
    chance = random.Random(0)
    covered = 0
    for _ in range(500):
        rates = [chance.betavariate(2.4, 0.6) for _ in range(10)]
        draws = ((n, chance.random() < rate) for n, rate in enumerate(rates) for _ in range(5))
        low, high = interval(Sample.of(draws))
        covered += low <= 0.8 <= high
    assert covered >= 470


@given(st.lists(st.integers(0, 5), max_size=7))
def test_evidence_averages_one_when_the_sides_are_interchangeable(sizes):
    swaps = list(itertools.product((1, -1), repeat=len(sizes)))
    total = sum(e_value(s * size for s, size in zip(signs, sizes, strict=True)) for signs in swaps)
    assert total / len(swaps) == pytest.approx(1)


def test_effective_context_ends_at_the_first_failure():
    assert effective_context({2000: 0.9, 8000: 0.85, 32000: 0.5, 128000: 0.9}, 0.85) == 8000
    assert effective_context({2000: 0.1, 8000: 0.9}, 0.85) == 0


def test_effective_context_reproduces_rulers_published_lengths(corpus):
    with open(corpus / "tables" / "ruler_accuracy_by_length.csv") as file:
        rows = list(csv.DictReader(file))
    names = {0: "<4K", 128: ">128K"}
    differing = []
    for row in rows:
        scores = {n: float(row[f"{n}K"]) for n in (4, 8, 16, 32, 64, 128) if row[f"{n}K"]}
        # RULER asks for more than 85.6, and its scores have one decimal.
        reach = effective_context(scores, 85.65)
        if names.get(reach, f"{reach}K") != row["published_effective_length"]:
            differing.append(row["model"])
    assert len(differing) == 6
    assert differing == [row["model"] for row in rows if row["rule_matches_published"] == "false"]
