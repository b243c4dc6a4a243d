"""Grading: what a reply got right, which rules it kept, and why. Pure, apart from the judge."""

from context_rot.grading.checks import CHECKS, check_problem
from context_rot.grading.grader import grade, needs_judge
from context_rot.grading.judge import Judge
from context_rot.grading.matching import SearchableText, mentions
from context_rot.grading.normalize import fold
from context_rot.grading.outcome import Outcome, Reason
from context_rot.grading.patterns import pattern_problem
from context_rot.grading.recall import expect_warning
from context_rot.grading.when import WHEN_SCHEMA, when_problem

__all__ = [
    "CHECKS",
    "WHEN_SCHEMA",
    "Judge",
    "Outcome",
    "Reason",
    "SearchableText",
    "check_problem",
    "expect_warning",
    "fold",
    "grade",
    "mentions",
    "needs_judge",
    "pattern_problem",
    "when_problem",
]
