"""Tests that take the session as the unit.

Each session may react to a wording in its own fixed way, some for the better and some for the
worse. New contexts from the same sessions repeat that reaction, so they cannot show by themselves
that the wording is worse in general.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from context_rot.core.units import count_of
from context_rot.gate.candidate import (
    EPSILON,
    ROUND_SIZE,
    Candidate,
    InitialRun,
    NewResults,
    describe_change,
    name_lengths,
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
from context_rot.gate.stats import Sample, e_value, normal_below

REACTION_VARIANCE = 2 * 0.1**2
"""Of one session's loss, if each of two harmless wordings moves it by a deviation of 10 points."""
_COLLAPSE = 0.75
"""The share of a session's cases at one length that it must lose to be tested by itself."""
_NO_COLLAPSE = 0.4
_FEWEST_CASES = 3
_MOST_CONTEXTS = 24
_NAMED = 3


def reaction_variance(by_session: Sample) -> float:
    """How far a harmless edit may move a session. Sessions that gained can show it to be more."""
    gains = sum((total / size) ** 2 for total, size in by_session.clusters if total < 0)
    return max(REACTION_VARIANCE, 2 * gains / max(len(by_session.clusters), 1))


def p_beyond_reactions(by_session: Sample, among: int, reaction: float, noise: float) -> float:
    """One-sided p-value that the worst sessions lost more than reactions to a wording explain.

    It tries the worst one, the worst two and so on, and allows for every way to pick that many of
    `among` sessions. `noise` is the variance of one case's loss.
    """
    spreads = [(total / size, reaction + noise / size) for total, size in by_session.clusters]
    worst_first = sorted(spreads, key=lambda item: -item[0] / math.sqrt(item[1]))
    among = max(among, len(spreads))
    best, loss, weight = 1.0, 0.0, 0.0
    for picked, (mean, variance) in enumerate(worst_first, 1):
        loss, weight = loss + mean / variance, weight + 1 / variance
        ways = min(among * math.comb(among, picked), 1e300)
        best = min(best, ways * normal_below(-loss / math.sqrt(weight)))
    return best


def session_candidates(initial: InitialRun, name: RateName) -> list["SessionDrop"]:
    """One candidate for the sessions that lost nearly every case, if that passes the budget."""
    budget = initial.allowed_drop(name)
    collapsed: dict[Source, list[Pair]] = {}
    share = 0.0
    for length in initial.lengths if initial.base_runs else ():
        found = differences(initial.at(length), name)
        if sum(loss for _, loss in found) <= 0:
            continue
        by_session: dict[str, list[tuple[Pair, int]]] = defaultdict(list)
        for pair, loss in found:
            by_session[pair.session].append((pair, loss))
        lost = {
            Source(length, session): [pair for pair, _ in own]
            for session, own in by_session.items()
            if session and sum(loss for _, loss in own) >= _COLLAPSE * len(own)
        }
        part = sum(map(len, lost.values())) / len(found)
        # When most sessions fail, the test of the whole length needs no help.
        if budget + EPSILON < part <= 0.5:
            collapsed |= lost
            share = max(share, part)
    if sum(map(len, collapsed.values())) < _FEWEST_CASES:
        return []
    return [SessionDrop(initial, name, collapsed, share)]


class SessionDrop(Candidate):
    """A loss in a few sessions, tested on new contexts from those sessions alone."""

    def __init__(
        self, initial: InitialRun, name: RateName, first: dict[Source, list[Pair]], share: float
    ) -> None:
        self._name: RateName = name
        self._first = first
        self._share = share
        self._budget = initial.allowed_drop(name)
        self._everyone = session_losses(initial.pairs, name)

    def _pairs(self, new: NewResults) -> list[Pair]:
        return [pair for source in self._first for pair in new.pairs.get(source, ())]

    def _asked(self, new: NewResults) -> float:
        return sum(new.contexts.get(source, 0) for source in self._first)

    def wants(self, new: NewResults) -> Round:
        sources = sorted(self._first, key=lambda source: new.contexts.get(source, 0))
        size = ROUND_SIZE if self._asked(new) else ROUND_SIZE // 2
        each = math.ceil(size / len(sources))
        return Round(dict.fromkeys(sources[:size], each), frozenset({(self._name, "")}))

    def review(self, new: NewResults, threshold: float) -> None:
        pairs = self._pairs(new)
        lost = losses(pairs, self._name)
        past_budget = lost.mean * self._share > self._budget + EPSILON
        p = p_beyond_reactions(
            session_losses(pairs, self._name),
            len(self._everyone.clusters),
            reaction_variance(self._everyone),
            max(lost.variance, 0.15),
        )
        beyond_noise = e_value(total for total, _ in lost.clusters) >= threshold
        if past_budget and beyond_noise and p <= 1 / threshold:
            self.status = "confirmed"
        elif lost.count and lost.mean < _NO_COLLAPSE:
            self.status = "cleared"
        elif self._asked(new) >= _MOST_CONTEXTS:
            self.status = "cleared" if lost.count and not past_budget else "inconclusive"

    def likely(self, new: NewResults) -> bool:
        return losses(self._pairs(new), self._name).mean >= _COLLAPSE

    def finding(self, new: NewResults, status: Status) -> Finding:
        name = self._name
        sessions = sorted({source.session for source in self._first})
        lengths = tuple(sorted({source.length for source in self._first}))
        first = [pair for pairs in self._first.values() for pair in pairs]
        again = comparable(self._pairs(new), name)
        message = (
            f"{name.capitalize()} in {_name_sessions(sessions)} at {name_lengths(lengths)}"
            f" {describe_change(first, again, status, name)}. That is {self._share:.0%} of a"
            f" length's cases; the budget is {self._budget * 100:g} points.{status_note(status)}"
        )
        pairs = again or first
        base, head = rate(pairs, "base", name).mean, rate(pairs, "head", name).mean
        return Finding(name, status, message, lengths, "", base, head, len(pairs), tuple(sessions))


def _name_sessions(sessions: Sequence[str]) -> str:
    named = ", ".join(f"`{session}`" for session in sessions[:_NAMED])
    more = sessions[_NAMED:]
    return f"{named} and {count_of(len(more), 'more session')}" if more else named
