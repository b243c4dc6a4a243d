"""What the gate is told, and what it asks for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from context_rot.verdict.stats import Sample

RateName = Literal["recall", "adherence"]
Side = Literal["base", "head"]


@dataclass(frozen=True)
class Score:
    """One setup's result on one case. `None` means that the measure does not apply."""

    recall: bool | None = None
    adherence: bool | None = None
    overflow: bool = False
    critical: Mapping[str, bool] = field(default_factory=dict)
    """Whether each critical probe or rule that applied was kept."""
    cost: float = 0.0
    input_cost: float = 0.0
    """The part of `cost` that is free of noise."""
    request_tokens: int = 0


@dataclass(frozen=True)
class Pair:
    """Both setups on one case. Cases with an error on either side never become pairs."""

    case: str
    length: int
    cluster: str
    base: Score | None
    head: Score


@dataclass(frozen=True)
class Repeat:
    """Ask a case of the first look again: amid new filler, or with `exact` as it was."""

    case: str
    number: int
    exact: bool = False


@dataclass(frozen=True)
class Round:
    """What to run next, on both setups."""

    contexts: Mapping[int, int] = field(default_factory=dict)
    """How many fresh contexts at each length."""
    metrics: frozenset[str] = frozenset()
    """Probes of those contexts that bear on none of these need not be asked."""
    repeats: tuple[Repeat, ...] = ()

    def __or__(self, other: "Round") -> "Round":
        lengths = sorted({*self.contexts, *other.contexts})
        return Round(
            {n: max(self.contexts.get(n, 0), other.contexts.get(n, 0)) for n in lengths},
            self.metrics | other.metrics,
            tuple(dict.fromkeys(self.repeats + other.repeats)),
        )


def at(pairs: Iterable[Pair], *lengths: int) -> list[Pair]:
    return [pair for pair in pairs if pair.length in lengths]


def rate(pairs: Iterable[Pair], side: Side, name: RateName) -> Sample:
    scores = ((pair.cluster, getattr(pair, side)) for pair in pairs)
    values = ((cluster, getattr(score, name)) for cluster, score in scores if score)
    return Sample.of((cluster, value) for cluster, value in values if value is not None)


def comparable(pairs: Iterable[Pair], name: RateName) -> list[Pair]:
    """The pairs on which `name` applies to both sides."""
    return [
        pair
        for pair in pairs
        if pair.base
        and getattr(pair.base, name) is not None
        and getattr(pair.head, name) is not None
    ]


def losses(pairs: Iterable[Pair], name: RateName) -> Sample:
    """1 where only base succeeded, -1 where only head did."""
    return Sample.of(
        (pair.cluster, getattr(pair.base, name) - getattr(pair.head, name))
        for pair in comparable(pairs, name)
    )
