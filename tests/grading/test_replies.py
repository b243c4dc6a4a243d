"""Recall on synthetic, model-labelled replies of many kinds and languages."""

from dataclasses import replace

import pytest

from benchmarks.grader_agreement import labelled_replies
from tests.grading.support import graded

KNOWN_MISSES = {
    "fifth-13",
    "fifth-54",
    "ninth-52",
    "ninth-92",
    "ninth-168",
    "tenth-39",
    "twelfth-6",
}
"""Right replies that are taken for wrong. No wrong reply may be taken for right."""
REPLIES = [
    pytest.param(probe, text, right, id=probe.id)
    for probe, text, right in labelled_replies()
    if not (right and probe.id in KNOWN_MISSES)
]


@pytest.mark.parametrize(("probe", "text", "right"), REPLIES)
def test_a_reply_is_graded_as_labelled(probe, text, right):
    assert graded(probe, text).recall is right


def test_wrong_values_that_a_reply_lacks_change_no_grade():
    for probe, text, _ in labelled_replies():
        others = replace(probe, reject=(*probe.reject, "GKN39654", "908172", "Zanzibar"))
        assert graded(others, text).recall is graded(probe, text).recall, probe.id


def test_a_reply_of_endless_blank_lines_is_graded():
    """Work that grew with the square of the lines would take hours here."""
    probe, *_ = next(labelled_replies())
    assert graded(probe, "Well" + "\n" * 300_000 + "?").recall is False
