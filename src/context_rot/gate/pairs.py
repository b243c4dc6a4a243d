"""The gate's input (paired scores) and its requests for more cases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from context_rot.gate.stats import Sample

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
    rules: Mapping[str, bool] = field(default_factory=dict)
    """Whether each rule that could be graded was kept."""
    ungraded: frozenset[str] = frozenset()
    """The rules and critical probes that applied, but that this reply gave no way to grade."""
    error: str = ""
    """Why there is no usable reply."""

    def grade(self, name: RateName, rule: str = "") -> bool | None:
        if rule:
            return self.rules.get(rule)
        return self.recall if name == "recall" else self.adherence


@dataclass(frozen=True)
class Pair:
    """Both setups on one case."""

    case: str
    length: int
    cluster: str
    """Its context. The probes of one context tend to fail together."""
    base: Score | None
    head: Score
    session: str = ""


@dataclass(frozen=True)
class Repeat:
    """Ask a case of the initial run again: amid new filler, or with `exact` as it was."""

    case: str
    number: int
    exact: bool = False


class Source(NamedTuple):
    """Where new contexts come from: one session, or else the whole golden set."""

    length: int
    session: str = ""


@dataclass(frozen=True)
class Round:
    """What to run next, on both setups."""

    contexts: Mapping[Source, int] = field(default_factory=dict)
    """How many new contexts from each source."""
    metrics: frozenset[tuple[str, str]] = frozenset()
    """Each with its rule, or "". Probes that bear on none of these need not be asked."""
    repeats: tuple[Repeat, ...] = ()
    probes: int | None = None
    """The most probes to ask in each context of the whole golden set."""

    def __or__(self, other: "Round") -> "Round":
        sources = sorted({*self.contexts, *other.contexts})
        return Round(
            {s: max(self.contexts.get(s, 0), other.contexts.get(s, 0)) for s in sources},
            self.metrics | other.metrics,
            tuple(dict.fromkeys(self.repeats + other.repeats)),
            min(filter(None, (self.probes, other.probes)), default=None),
        )


def at(pairs: Iterable[Pair], *lengths: int) -> list[Pair]:
    return [pair for pair in pairs if pair.length in lengths]


def rate(pairs: Iterable[Pair], side: Side, name: RateName, rule: str = "") -> Sample:
    scores = ((pair.cluster, getattr(pair, side)) for pair in pairs)
    values = ((cluster, score.grade(name, rule)) for cluster, score in scores if score)
    return Sample.of((cluster, value) for cluster, value in values if value is not None)


def differences(pairs: Iterable[Pair], name: RateName, rule: str = "") -> list[tuple[Pair, int]]:
    """The pairs graded on both sides: 1 where only base succeeded, -1 where only head did."""
    return [
        (pair, base - head)
        for pair in pairs
        if pair.base
        and (base := pair.base.grade(name, rule)) is not None
        and (head := pair.head.grade(name, rule)) is not None
    ]


def comparable(pairs: Iterable[Pair], name: RateName, rule: str = "") -> list[Pair]:
    return [pair for pair, _ in differences(pairs, name, rule)]


def losses(pairs: Iterable[Pair], name: RateName, rule: str = "") -> Sample:
    """The `differences`, grouped by context."""
    return Sample.of((pair.cluster, loss) for pair, loss in differences(pairs, name, rule))


def session_losses(pairs: Iterable[Pair], name: RateName, rule: str = "") -> Sample:
    """The `differences`, grouped by session."""
    found = differences(pairs, name, rule)
    return Sample.of((pair.session or pair.cluster, loss) for pair, loss in found)
