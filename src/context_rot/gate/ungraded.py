"""Cases that were graded on the base and not on head, where a loss could not be seen."""

from collections.abc import Iterator, Sequence

from context_rot.core.units import count_of
from context_rot.gate.candidate import EPSILON, InitialRun, name_lengths
from context_rot.gate.findings import Finding
from context_rot.gate.pairs import Pair
from context_rot.gate.stats import Sample, p_unclustered

_SIGNIFICANT = 0.005
# A rule's `when` may hold for the odd reply by chance, on either side.
_FEWEST_CASES = 3


def ungraded_findings(initial: InitialRun) -> Iterator[Finding]:
    for rule in sorted({rule for pair in initial.pairs if pair.base for rule in pair.base.rules}):
        budget = initial.budget.adherence_drop
        lengths = [n for n in initial.lengths if _lost_grades(initial.at(n), rule, budget)]
        if lengths or _lost_grades(initial.pairs, rule, budget):
            yield _rule_finding(initial, rule, lengths or initial.lengths)
    yield from _errors(initial)


def _graded(pairs: Sequence[Pair], rule: str) -> tuple[int, int]:
    """In how many cases the base and head were graded. Overflows have a finding of their own."""
    both = [(pair.base, pair.head) for pair in pairs if pair.base and not pair.head.overflow]
    return sum(rule in base.rules for base, _ in both), sum(rule in head.rules for _, head in both)


def _lost_grades(pairs: Sequence[Pair], rule: str, budget: float) -> bool:
    """Whether head lost every grade, or more of them than the budget and than chance would."""
    lost = Sample.of(
        (
            pair.cluster,
            (rule in pair.base.rules and rule in pair.head.ungraded)
            - (rule in pair.head.rules and rule in pair.base.ungraded),
        )
        for pair in pairs
        if pair.base
    )
    base, head = _graded(pairs, rule)
    if not head:
        return lost.total > 0 or base >= _FEWEST_CASES
    return lost.total > (budget + EPSILON) * base and p_unclustered(lost) < _SIGNIFICANT


def _rule_finding(initial: InitialRun, rule: str, lengths: Sequence[int]) -> Finding:
    pairs = initial.at(*lengths)
    base, head = _graded(pairs, rule)
    if any(rule in pair.head.ungraded for pair in pairs):
        why = "Head's replies have no text, or too little, to check."
    else:
        why = "Its `when` no longer holds for head's replies."
    message = (
        f"Rule `{rule}` was graded in {count_of(base, 'case')} at {name_lengths(lengths)} on the"
        f" base, and in {head or 'none'} on head, so it is not known to hold. {why}"
    )
    return Finding("ungraded", "inconclusive", message, tuple(lengths), rule, pairs=base - head)


def _errors(initial: InitialRun) -> Iterator[Finding]:
    """Cases that only head gave no reply to. They are too few to be an error of the whole run."""
    lost = [p for p in initial.failed if p.base and p.head.error and not p.base.error]
    if lost:
        lengths = tuple(sorted({pair.length for pair in lost}))
        message = (
            f"Head gave no usable reply in {count_of(len(lost), 'case')} at"
            f" {name_lengths(lengths)} that the base answered, such as `{lost[0].case}`."
            f" {lost[0].head.error} The figures leave such cases out."
        )
        yield Finding("ungraded", "warning", message, lengths, pairs=len(lost))
