"""Effective context: how long a history the assistant can really use."""

from collections.abc import Mapping

from context_rot.gate.candidate import EPSILON


def effective_context(recall: Mapping[int, float], bar: float) -> int:
    """The longest length at which, as at every shorter one, recall holds `bar`; 0 for none."""
    longest = 0
    for length in sorted(recall):
        if recall[length] < bar - EPSILON:
            break
        longest = length
    return longest
