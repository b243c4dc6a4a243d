"""Measuring what the gate asks for, round after round, on both setups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice

from context_rot.cases.model import Case, Context
from context_rot.core.errors import CapReachedError
from context_rot.core.hashing import digest
from context_rot.runs.bench import Bench, Job
from context_rot.runs.looks import Look
from context_rot.summary.results import Row, match_up, to_pairs
from context_rot.summary.suite import too_many_errors
from context_rot.verdict.gate import Gate
from context_rot.verdict.pairs import Pair, Round
from context_rot.verdict.suspect import FirstLook

# One failed request in a small round is bad luck, and more rounds make up for it.
_ERRORS_FORGIVEN = 2


@dataclass
class Confirmation:
    """One suite's."""

    look: Look
    rows: list[Row] = field(default_factory=list)
    _fresh: dict[int, Iterator[Context]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        trial = self.look.trial
        # From the setups alone, so that running again cannot roll the dice again.
        self._seed = digest(trial.base.digest if trial.base else "", trial.head.digest)
        self._cases = {row.case.id: row.case for row in self.look.measured.rows}

    @property
    def failure(self) -> str | None:
        if sum(row.error for row in self.rows) <= _ERRORS_FORGIVEN:
            return None
        return too_many_errors(self.rows, "of the confirmation")

    async def measure(self, bench: Bench, gate: Gate, asked: Round, label: str) -> None:
        trial = self.look.trial
        groups = [*self._contexts(asked), *self._repeats(asked)]
        setups = [trial.base, trial.head] if trial.base else [trial.head]
        jobs = [Job(trial, setup, cases, draw) for cases, draw in groups for setup in setups]
        results = iter(await bench.measure(label, jobs))
        rows = [match_up(next(results) if trial.base else (), next(results)) for _ in groups]
        self.rows += (row for group in rows for row in group)
        split = len(groups) - len(asked.repeats)
        fresh = [pair for group in rows[:split] for pair in self._pairs(group)]
        repeated = (next(iter(self._pairs(group)), None) for group in rows[split:])
        gate.observe(
            trial.suite.name, asked, fresh, dict(zip(asked.repeats, repeated, strict=True))
        )

    def _pairs(self, rows: Sequence[Row]) -> list[Pair]:
        """Of one context. One that comes out the same as an earlier one is no new witness."""
        pairs = to_pairs(rows, self.look.trial.suite.rules, self.look.measured.unit)
        return [replace(pair, cluster=rows[0].case.context.digest) for pair in pairs]

    def _contexts(self, asked: Round) -> Iterator[tuple[Sequence[Case], str]]:
        for length, wanted in asked.contexts.items():
            source = self._fresh.setdefault(
                length, self.look.trial.design.fresh(length, self._seed)
            )
            for context in islice(source, wanted):
                if cases := [case for case in context.cases if self._bears_on(case, asked)]:
                    yield cases, context.slot.seed

    def _bears_on(self, case: Case, asked: Round) -> bool:
        has_checks = bool(case.probe.checks or self.look.trial.suite.rules)
        applies = {"recall": case.probe.expect is not None, "adherence": has_checks, "cost": True}
        return any(applies[metric] for metric in asked.metrics)

    def _repeats(self, asked: Round) -> Iterator[tuple[Sequence[Case], str]]:
        for repeat in asked.repeats:
            case, draw = self._cases[repeat.case], digest(self._seed, repeat.case, repeat.number)
            yield [case if repeat.exact else self.look.trial.design.again(case, draw)], draw


async def confirm(bench: Bench, looks: Sequence[Look]) -> tuple[Gate, dict[str, Confirmation]]:
    """Runs until every suspect is settled, or the spending cap leaves some open."""
    usable = {look.trial.suite.name: look for look in looks if not look.measured.failure}
    gate = Gate({name: _first_look(look) for name, look in usable.items()})
    confirmations = {name: Confirmation(look) for name, look in usable.items()}
    stopped: set[str] = set()
    for number in count(1):
        rounds = {name: asked for name, asked in gate.wanted().items() if name not in stopped}
        if not rounds:
            break
        for name, asked in rounds.items():
            label = f"Confirming {name}, round {number}"
            try:
                await confirmations[name].measure(bench, gate, asked, label)
            except CapReachedError:
                stopped.add(name)
            if confirmations[name].failure:
                stopped.add(name)
    return gate, confirmations


def _first_look(look: Look) -> FirstLook:
    measured, trial = look.measured, look.trial
    return FirstLook(measured.pairs, trial.suite.budget, measured.bar, trial.base is not None)
