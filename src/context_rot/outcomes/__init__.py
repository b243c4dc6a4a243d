"""Grading: what a reply got right, which rules it kept, and why. Pure, apart from the judge."""

from context_rot.outcomes.checks import CHECKS, check_problem
from context_rot.outcomes.folding import fold
from context_rot.outcomes.grading import grade, needs_judge
from context_rot.outcomes.judging import Judge
from context_rot.outcomes.matching import Haystack, mentions
from context_rot.outcomes.outcome import Outcome, Reason
from context_rot.outcomes.patterns import pattern_problem
from context_rot.outcomes.recall import expect_warning
from context_rot.outcomes.when import WHEN_SCHEMA, when_problem

__all__ = [
    "CHECKS",
    "WHEN_SCHEMA",
    "Haystack",
    "Judge",
    "Outcome",
    "Reason",
    "check_problem",
    "expect_warning",
    "fold",
    "grade",
    "mentions",
    "needs_judge",
    "pattern_problem",
    "when_problem",
]
