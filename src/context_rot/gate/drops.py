"""The test of whether recall or adherence fell past its budget, and beyond noise."""

import math
from collections.abc import Iterator, Sequence

from context_rot.core.units import FOCUSED, count_of
from context_rot.gate.candidate import (
    EPSILON,
    FALSE_BLOCK_RATE,
    ROUND_SIZE,
    Candidate,
    InitialRun,
    NewResults,
    describe_change,
    name_place,
    status_note,
)
from context_rot.gate.findings import Finding, Status
from context_rot.gate.pairs import (
    Pair,
    RateName,
    Round,
    Source,
    comparable,
    differences,
    losses,
    rate,
    session_losses,
)
from context_rot.gate.sessions import p_beyond_reactions, reaction_variance
from context_rot.gate.stats import (
    Sample,
    e_value,
    p_positive,
    p_unclustered,
    shared_design_effect,
)

# These decide only what is worth confirming and for how long, never whether to block. They trade
# the calls spent on harmless changes against power; benchmarks/gate.py measures both.
FUTILITY_MARGIN = 14.0
_POOLED_FUTILITY_MARGIN = 28.0
_LEAST_VARIANCE = 0.15
_CORRELATED = 1.7
"""The design effect from which a context's probes are taken to fail together."""
_RULE_SIGNIFICANT = 0.1
_FOCUSED_SIGNIFICANT = 0.025

SESSION_STRICTNESS = 2.0
"""How much stricter the test by session is than its share of the false block rate.

The same sessions also picked the candidate, and are tested after every round. The value comes
from the rows of benchmarks/gate.py with fixed reactions.
"""


def drop_candidates(initial: InitialRun, name: RateName) -> list["Drop"]:
    found = list(_of_measure(initial, name))
    if name == "adherence":
        found = _with_rules(initial, found)
    focused = losses(initial.focused, name)
    if _past(focused, initial.allowed_drop(name)) and p_unclustered(focused) < _FOCUSED_SIGNIFICANT:
        found.append(Drop(initial, name, "", (FOCUSED,)))
    return found


def _with_rules(initial: InitialRun, overall: list["Drop"]) -> list["Drop"]:
    """Add a candidate for each rule that may have fallen.

    Each rule is tested by itself too, as a reply that breaks one rule hides its other breaks.
    """
    rules = sorted({rule for pair in initial.pairs for rule in pair.head.rules})
    moved = [rule for rule in rules if losses(initial.pairs, "adherence", rule).squares]
    if len(moved) == 1:
        return list(_of_measure(initial, "adherence", moved[0])) or overall
    # Where most replies keep every rule, the overall test sees what a rule's own test would.
    visible = rate(initial.pairs, "base", "adherence").mean >= 0.5
    significant = _RULE_SIGNIFICANT if visible else 1.0
    own = (_of_measure(initial, "adherence", rule, significant) for rule in moved)
    return [*overall, *(drop for drops in own for drop in drops)]


def _of_measure(
    initial: InitialRun, name: RateName, rule: str = "", significant: float = 1.0
) -> Iterator["Drop"]:
    """One candidate for each length that may be past the budget, and one for those together."""
    budget = initial.allowed_drop(name)
    by_length = {length: losses(initial.at(length), name, rule) for length in initial.lengths}
    effect = shared_design_effect(by_length.values()) if initial.base_runs else 1.0

    def stands_out(lost: Sample) -> bool:
        return lost.mean == 1 or p_unclustered(lost) <= significant

    suspects = [n for n, lost in by_length.items() if _past(lost, budget - _doubt(lost, effect))]
    yield from (
        Drop(initial, name, rule, (n,), effect) for n in suspects if stands_out(by_length[n])
    )
    if len(suspects) > 1 and stands_out(losses(initial.at(*suspects), name, rule)):
        # Stored replies picked these lengths, so they cannot also judge just these.
        yield Drop(
            initial, name, rule, tuple(suspects if initial.base_runs else initial.lengths), effect
        )


def _past(lost: Sample, budget: float) -> bool:
    return bool(lost.count) and lost.mean > budget + EPSILON


def _doubt(lost: Sample, design_effect: float) -> float:
    """How much further from the truth a length's loss may be because probes fail together."""
    if design_effect < _CORRELATED or not lost.count:
        return 0.0
    return 1.5 * math.sqrt(lost.squares) / lost.count * (math.sqrt(design_effect) - 1)


class Drop(Candidate):
    """A loss over the whole golden set, in one rule or overall, at one length or several."""

    def __init__(
        self,
        initial: InitialRun,
        name: RateName,
        rule: str,
        lengths: tuple[int, ...],
        design_effect: float = 1.0,
    ) -> None:
        self._initial = initial
        self._name: RateName = name
        self._rule = rule
        self._lengths = lengths
        self._budget = initial.allowed_drop(name)
        self.waits = FOCUSED in lengths
        self._pooled = len(lengths) > 1
        self._first = initial.pairs if self._pooled else initial.at(*lengths)
        self._initial_losses = self._losses(self._first)
        self._probes = _probes_worth_asking(design_effect)
        self._few_sessions = False
        """The loss is beyond noise, but too few sessions show it."""

    @property
    def shares(self) -> int:
        return len(self._lengths)

    def _losses(self, pairs: Sequence[Pair]) -> Sample:
        return losses(pairs, self._name, self._rule)

    def wants(self, new: NewResults) -> Round:
        done = min(map(new.asked, self._lengths))
        # Rounds grow, so that a long confirmation is not a long queue of small ones.
        each = max(math.ceil(ROUND_SIZE / 2 / len(self._lengths)), done // 4)
        whole = self._initial.probes_per_context
        stretch = max(1.0, whole / (self._probes or whole))
        room = {n: max(0, self._initial.most_contexts - new.asked(n)) for n in self._lengths}
        contexts = {Source(n): int(min(each, room[n]) * stretch + EPSILON) for n in self._lengths}
        return Round(contexts, frozenset({(self._name, self._rule)}), probes=self._probes)

    def review(self, new: NewResults, threshold: float) -> None:
        if not self._initial.base_runs:
            self.status = self._judge_stored(threshold)
            return
        pairs = new.at(*self._lengths)
        lost = self._losses(pairs)
        past_budget = _past(lost, self._budget)
        if not self._probes and len(lost.clusters) >= 12 and FOCUSED not in self._lengths:
            self._probes = _probes_worth_asking(lost.design_effect / 1.25)
        evidence = e_value(total for total, _ in lost.clusters) if past_budget else 0.0
        self._few_sessions = evidence >= threshold
        if self._few_sessions:
            p = self._p_sessions(pairs, lost)
            # The sessions are tested after every round, so early rounds must meet a higher bar.
            done = min(map(new.asked, self._lengths)) / self._initial.most_contexts
            if p <= done / threshold / SESSION_STRICTNESS:
                self.status = "confirmed"
            elif p > 0.05 and evidence >= threshold**2:  # more of the same sessions cannot help
                self.status = "inconclusive"
        elif not past_budget and self._futile(lost):
            self.status = "cleared"
        if not self.status and not any(self.wants(new).contexts.values()):
            self.status = "cleared" if lost.count and not past_budget else "inconclusive"

    def _p_sessions(self, pairs: Sequence[Pair], lost: Sample) -> float:
        """The p-value by session: they agree on the loss, or it is too large for a reaction."""
        by_session = session_losses(pairs, self._name, self._rule)
        noise = max(lost.variance, _LEAST_VARIANCE)
        large = p_beyond_reactions(by_session, 0, reaction_variance(by_session), noise)
        return min(p_positive(by_session), large)

    def _judge_stored(self, threshold: float) -> Status:
        if not _past(self._initial_losses, self._budget):
            return "cleared"
        found = differences(self._first, self._name, self._rule)
        by_context = Sample.of(((pair.length, pair.cluster), loss) for pair, loss in found)
        p = self._p_sessions(self._first, by_context)
        # Every length had its chance to be picked, not only those that were.
        chances = max(threshold, 2 * len(self._initial.lengths) / self.shares / FALSE_BLOCK_RATE)
        if p < 1 / chances:
            return "confirmed"
        # No new case can clear a loss here, so it passes only if chance alone explains it.
        return "cleared" if p_unclustered(by_context) > 0.02 else "inconclusive"

    def _futile(self, lost: Sample) -> bool:
        """Whether net losses have fallen too far behind those of a drop worth finding."""
        if not lost.count:
            return False
        even = break_even(self._budget, self._pooled)
        variance = max(lost.variance, _LEAST_VARIANCE) if len(lost.clusters) > 3 else 0.25
        # The initial run counts for little when it is high: drift inflates it.
        credit = min(self._initial_losses.total - even * self._initial_losses.count, 2.0)
        if self._probes:  # and when it is low, if its probes failed together
            credit = max(credit, 0.0)
        allowance = (_POOLED_FUTILITY_MARGIN if self._pooled else FUTILITY_MARGIN) * variance
        return credit + lost.total - even * lost.count < -allowance

    def likely(self, new: NewResults) -> bool:
        lost = self._losses([*self._initial.at(*self._lengths), *new.at(*self._lengths)])
        return lost.mean > self._budget and p_positive(lost) < 0.1

    def _lengths_affected(self, new: NewResults) -> tuple[int, ...]:
        """The lengths that show a drop which was confirmed over several together."""

        def shows_it(length: int) -> bool:
            again = new.at(length)
            both = self._losses([*self._initial.at(length), *again])
            lost = self._losses(again) if again else both
            return lost.mean > self._budget and p_positive(both) < 0.05

        return tuple(filter(shows_it, self._lengths)) or self._lengths

    def finding(self, new: NewResults, status: Status) -> Finding:
        name, rule = self._name, self._rule
        lengths = self._lengths_affected(new) if status == "confirmed" else self._lengths
        first = comparable(self._initial.at(*lengths), name, rule)
        again = comparable(new.at(*lengths), name, rule)
        if status in ("untested", "out_of_budget"):
            again = []
        source = "in the initial run" if self._initial.base_runs else "against the stored replies"
        what = f"Adherence to `{rule}`" if rule else name.capitalize()
        message = (
            f"{what} {name_place(lengths)}"
            f" {describe_change(first, again, status, name, rule, source)};"
            f" the budget is {self._budget * 100:g} points.{self._note(status, again)}"
        )
        pairs = again or first
        base, head = rate(pairs, "base", name, rule).mean, rate(pairs, "head", name, rule).mean
        return Finding(name, status, message, lengths, rule, base, head, len(pairs))

    def _note(self, status: Status, again: Sequence[Pair]) -> str:
        if not self._initial.base_runs:
            return {
                "cleared": " Chance alone could explain that.",
                "inconclusive": " The base cannot be run, so no new case can settle it.",
            }.get(status, "")
        if status == "inconclusive" and self._few_sessions:
            sessions = len(session_losses(again, self._name, self._rule).clusters)
            return (
                f" The loss is real in the {count_of(sessions, 'session')} tested, but a harmless"
                " rewording can move so few by as much: add sessions to settle it."
            )
        return status_note(status)


def _probes_worth_asking(design_effect: float) -> int | None:
    """How many probes to ask in each new context.

    Probes that fail together tell little more than one does; `None` means all of them.
    """
    if design_effect < _CORRELATED:
        return None
    return 2 if design_effect < 2.2 else 1


def break_even(budget: float, pooled: bool) -> float:
    """Half of the smallest drop that is worth paying to confirm."""
    return max(budget, 0.05) + (0.0 if pooled else 0.05)
