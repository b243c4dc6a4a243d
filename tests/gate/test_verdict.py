"""From a run's evidence to its verdict."""

from itertools import permutations

import pytest

from context_rot.core.errors import CapReachedError, MeasureError, SkippedError
from context_rot.core.untested import Untested
from context_rot.gate.findings import Finding
from context_rot.gate.verdict import Evidence, decide, with_acceptance

GAP = [Untested("Not this.")]


def compared(*statuses, **more):
    findings = [Finding("recall", status, f"It is {status}.") for status in statuses]
    return Evidence(basis="compared", findings=findings, **more)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        ([], "error"),
        ([Evidence()], "inconclusive"),
        ([Evidence(basis="same_requests")], "pass"),
        ([Evidence(basis="floors")], "pass"),
        ([compared()], "pass"),
        ([compared("cleared", "warning")], "pass"),
        ([compared(), Evidence()], "inconclusive"),
        ([compared("inconclusive")], "inconclusive"),
        ([compared(untested=GAP)], "inconclusive"),
        ([Evidence(basis="same_requests", untested=GAP)], "inconclusive"),
        ([Evidence(basis="same_requests", drift="It fell.")], "inconclusive"),
        ([compared("out_of_budget")], "error"),
        ([compared(failure="Too many errors."), compared("inconclusive")], "error"),
        ([compared("confirmed", failure="An outage.", untested=GAP), compared()], "regressed"),
        ([Evidence(stopped_by=SkippedError("A fork."))], "skipped"),
        ([Evidence(stopped_by=MeasureError("No credit."))], "error"),
        ([Evidence(stopped_by=CapReachedError("The cap."))], "error"),
        ([Evidence(basis="same_requests", stopped_by=CapReachedError("The cap."))], "inconclusive"),
    ],
)
def test_the_verdict_in_any_order(evidence, verdict):
    for order in permutations(evidence):
        decision = decide(*order)
        assert decision.verdict == verdict
        assert bool(decision.reasons) == (verdict != "pass")


def test_the_weightiest_reason_comes_first_and_names_its_suite():
    decision = decide(compared(untested=GAP, suite="a"), compared("confirmed", suite="b"))
    assert decision.reasons == ("b: It is confirmed.", "a: Not this.")


@pytest.mark.parametrize(
    ("verdicts", "after"),
    [
        (["regressed", "pass"], "accepted"),
        (["regressed", "inconclusive"], "inconclusive"),
        (["regressed", "error"], "error"),
    ],
)
def test_acceptance_covers_a_regression_and_nothing_beside_it(verdicts, after):
    assert with_acceptance(verdicts, accepted=True) == after
