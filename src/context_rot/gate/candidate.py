"""Candidate regressions: the initial run raises them, and new cases confirm or clear them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from context_rot.config.settings import Budget
from context_rot.core.units import FOCUSED, count_of, format_tokens, listed
from context_rot.gate.findings import Finding, Status
from context_rot.gate.pairs import Pair, RateName, Repeat, Round, Source, at, losses, rate

FALSE_BLOCK_RATE = 0.01
"""The highest chance of blocking on noise, shared among all the candidates of a run."""
ROUND_SIZE = 4
"""New contexts that one candidate asks for at a time."""
EPSILON = 1e-9
"""Keeps a drop of exactly the budget from passing it by a rounding error."""


def most_contexts(initial_contexts: int) -> int:
    """The most contexts that confirmation may ask at one length."""
    return max(24, 8 * initial_contexts)


@dataclass(frozen=True)
class InitialRun:
    """One suite's cases before any confirmation, with its budget."""

    pairs: Sequence[Pair]
    """The cases with a full history that both sides answered."""
    budget: Budget
    bar: float | None = None
    """The recall that a length must hold to count as effective."""
    base_runs: bool = True
    """False when there is no base, or it can no longer be run."""
    focused: Sequence[Pair] = ()
    """The cases with their evidence alone."""
    failed: Sequence[Pair] = ()
    """The cases with a full history and an error on either side."""

    @cached_property
    def lengths(self) -> list[int]:
        return sorted({pair.length for pair in self.pairs})

    @cached_property
    def contexts(self) -> int:
        """How many each length has."""
        return len({pair.cluster for pair in self.pairs})

    @cached_property
    def most_contexts(self) -> int:
        return most_contexts(self.contexts)

    @cached_property
    def probes_per_context(self) -> float:
        return len(self.pairs) / max(self.contexts * len(self.lengths), 1) or 1.0

    @cached_property
    def _by_length(self) -> dict[int, list[Pair]]:
        return {FOCUSED: list(self.focused)} | {n: at(self.pairs, n) for n in self.lengths}

    def at(self, *lengths: int) -> list[Pair]:
        return [pair for length in lengths for pair in self._by_length.get(length, ())]

    def allowed_drop(self, name: RateName) -> float:
        return self.budget.recall_drop if name == "recall" else self.budget.adherence_drop


@dataclass(frozen=True)
class NewResults:
    """All that confirmation has measured for one suite."""

    pairs: Mapping[Source, Sequence[Pair]] = field(default_factory=dict)
    contexts: Mapping[Source, float] = field(default_factory=dict)
    """Asked for so far. One with some of its probes counts in part; errors may have left fewer."""
    repeats: Mapping[Repeat, Pair | None] = field(default_factory=dict)

    def at(self, *lengths: int) -> list[Pair]:
        """The pairs from the whole golden set."""
        return [pair for length in lengths for pair in self.pairs.get(Source(length), ())]

    def asked(self, length: int) -> float:
        return self.contexts.get(Source(length), 0)


class Candidate(ABC):
    status: Status | None = None
    """`None` while it is open."""
    waits = False
    """It is followed up only once the others are settled and none blocks."""

    @property
    def shares(self) -> int:
        """How many shares of `FALSE_BLOCK_RATE` this candidate takes."""
        return 1

    @abstractmethod
    def wants(self, new: NewResults) -> Round: ...

    @abstractmethod
    def review(self, new: NewResults, threshold: float) -> None:
        """Set `status` if the results settle it. `threshold` is the e-value that confirms."""

    @abstractmethod
    def likely(self, new: NewResults) -> bool:
        """Whether it would probably be confirmed if the cap allowed more calls."""

    @abstractmethod
    def finding(self, new: NewResults, status: Status) -> Finding: ...

    def unaffordable(self, new: NewResults) -> Finding:
        """The finding when the cap ended its confirmation: a likely regression is no pass."""
        found = self.finding(new, "out_of_budget")
        return found if self.likely(new) else replace(found, status="inconclusive")


def name_lengths(lengths: Sequence[int]) -> str:
    return listed([format_tokens(length) for length in lengths])


def name_place(lengths: Sequence[int]) -> str:
    return "with the evidence alone" if FOCUSED in lengths else f"at {name_lengths(lengths)}"


def status_note(status: Status) -> str:
    """What a status means for the reader, to follow a sentence that gives the figures."""
    return {
        "inconclusive": " That is neither confirmed nor cleared: raise `samples` to settle it.",
        "out_of_budget": " The spending cap stopped this from being confirmed or cleared:"
        " raise `budget.spend_usd` (or `spend_tokens`) and run again.",
        "untested": " It was not followed up, as another finding already blocks.",
        "cleared": " The difference in the initial run was not confirmed.",
    }.get(status, "")


def describe_change(
    first: Sequence[Pair],
    again: Sequence[Pair],
    status: Status,
    name: RateName,
    rule: str = "",
    source: str = "in the initial run",
) -> str:
    """A rate's change in the initial run, as the report's tables have it, then on new cases."""

    def figures(pairs: Sequence[Pair]) -> str:
        base, head = rate(pairs, "base", name, rule), rate(pairs, "head", name, rule)
        return f"from {base.mean:.0%} to {head.mean:.0%}"

    fell = status == "confirmed" and losses(first, name, rule).total > 0
    text = f"{'fell' if fell else 'went'} {figures(first)} {source}"
    return f"{text}, and {figures(again)} on {count_of(len(again), 'new case')}" if again else text
