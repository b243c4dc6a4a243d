"""What all suspects have in common. The first look opens them; only fresh pairs settle them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from context_rot.core.settings import Budget
from context_rot.core.units import format_tokens
from context_rot.verdict.findings import Finding, Status
from context_rot.verdict.pairs import Pair, Repeat, Round

FALSE_BLOCKS = 0.01
"""The most that noise may block, shared out over all of a run's suspects in all its suites."""
ROUND = 4
"""Fresh contexts that one suspect asks for at a time."""
SLACK = 1e-9
"""Keeps a drop of exactly the budget from passing it by a rounding error."""


def most_contexts(first_contexts: int) -> int:
    """How many fresh contexts one length may get, given how many its first look had."""
    return max(24, 8 * first_contexts)


@dataclass(frozen=True)
class FirstLook:
    pairs: Sequence[Pair]
    budget: Budget
    bar: float | None = None
    """The recall that a length must hold to count as effective."""
    base_runs: bool = True
    """False when there is no base, or it can no longer be run."""

    @cached_property
    def lengths(self) -> list[int]:
        return sorted({pair.length for pair in self.pairs})

    @cached_property
    def most_contexts(self) -> int:
        return most_contexts(len({pair.cluster for pair in self.pairs}))


@dataclass(frozen=True)
class Fresh:
    """All that confirmation has measured for one suite."""

    pairs: Sequence[Pair]
    contexts: Mapping[int, int]
    """Asked for so far, by length; errors may have left fewer among `pairs`."""
    repeats: Mapping[Repeat, Pair | None]


class Suspect(ABC):
    status: Status | None = None
    """`None` while it is open."""

    @property
    def shares(self) -> int:
        """How many shares of the run's chance of a false block it takes."""
        return 1

    @abstractmethod
    def wants(self, fresh: Fresh) -> Round: ...

    @abstractmethod
    def review(self, fresh: Fresh, threshold: float) -> None:
        """Set `status` if it can be; `threshold` is the evidence that confirms."""

    @abstractmethod
    def likely(self, fresh: Fresh) -> bool:
        """Whether it would probably be confirmed, given the money."""

    @abstractmethod
    def finding(self, fresh: Fresh, status: Status) -> Finding: ...

    def unaffordable(self, fresh: Fresh) -> Finding:
        """The finding when the cap ended its confirmation: a likely regression is no pass."""
        found = self.finding(fresh, "out_of_budget")
        return found if self.likely(fresh) else replace(found, status="inconclusive")


def name_lengths(lengths: Sequence[int]) -> str:
    *others, last = map(format_tokens, lengths)
    return f"{', '.join(others)} and {last}" if others else last


def ending(status: Status) -> str:
    """What a status means for the reader, to follow a sentence that gives the figures."""
    return {
        "inconclusive": " That is neither confirmed nor cleared: raise `samples` to settle it.",
        "out_of_budget": " The spending cap stopped this from being confirmed or cleared:"
        " raise `budget.spend_usd` (or `spend_tokens`) and run again.",
        "untested": " It was not followed up, as another finding already blocks.",
        "cleared": " That clears the first look's suspicion.",
    }.get(status, "")
