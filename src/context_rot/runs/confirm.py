"""Confirmation: runs the new cases that the gate asks for, round after round, on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice

from context_rot.cases.model import Case, Slot
from context_rot.core.errors import CapReachedError
from context_rot.core.golden import Probe
from context_rot.core.hashing import digest, ranked
from context_rot.core.units import FOCUSED
from context_rot.gate.candidate import InitialRun
from context_rot.gate.gate import Gate
from context_rot.gate.pairs import Pair, Repeat, Round, Source
from context_rot.gate.results import Row, failed_pairs, match_up, to_pairs
from context_rot.grading.when import covers_probe
from context_rot.report.summary.suite import too_many_errors
from context_rot.runs.initial import InitialResults
from context_rot.runs.job import Job
from context_rot.runs.power import warn_of_cap
from context_rot.runs.runner import Runner
from context_rot.targets.target import Target

# One failed request in a small round is bad luck, and more rounds make up for it.
_ERRORS_FORGIVEN = 2
# How many slots to look through for one that bears on what is asked, per slot of the initial run.
_SEARCH = 20


@dataclass
class Confirmation:
    """The confirmation of one suite, and the rows that it has measured so far."""

    initial: InitialResults
    rows: list[Row] = field(default_factory=list)
    _slots: dict[Source, Iterator[Slot]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        suite = self.initial.suite
        self._seed = digest(suite.base and _seed_of(suite.base), _seed_of(suite.head))
        self._first = {row.case.id: row for row in self.initial.measured.rows}

    @property
    def failure(self) -> str | None:
        if sum(row.error for row in self.rows) <= _ERRORS_FORGIVEN:
            return None
        return too_many_errors(self.rows, "of the confirmation")

    async def measure(self, runner: Runner, gate: Gate, asked: Round, label: str) -> None:
        suite = self.initial.suite
        groups: list[tuple[Source | Repeat, Sequence[Case], str]] = [*self._contexts(asked)]
        groups += map(self._repeat, asked.repeats)
        setups = [suite.base, suite.head] if suite.base else [suite.head]
        jobs = [
            Job(suite, setup, cases, sample_id)
            for _, cases, sample_id in groups
            for setup in setups
        ]
        results = iter(await runner.measure(label, jobs))
        if suite.base and suite.name in runner.base_problems:
            return
        fresh: dict[Source, list[Pair]] = {}
        repeated: dict[Repeat, Pair | None] = {}
        for origin, _, _ in groups:
            rows = match_up(next(results) if suite.base else (), next(results))
            if isinstance(origin, Source):
                fresh.setdefault(origin, []).extend(self._pairs(rows))
            else:
                repeated[origin] = next(iter(self._pairs(rows)), None)
            # A case that is repeated for its error has a finding that says how that went.
            if isinstance(origin, Source) or not self._first[origin.case].error:
                self.rows += rows
        gate.observe(suite.name, asked, fresh, repeated)

    def _pairs(self, rows: Sequence[Row]) -> list[Pair]:
        """Of one context. One that comes out the same as an earlier one is no new witness."""
        pairs = to_pairs(rows, self.initial.suite.settings.rules, self.initial.measured.unit)
        return [replace(pair, cluster=rows[0].case.context.digest) for pair in pairs]

    def _contexts(self, asked: Round) -> Iterator[tuple[Source, Sequence[Case], str]]:
        design = self.initial.suite.design
        for source, wanted in asked.contexts.items():
            for slot in islice(self._new_slots(source, asked, wanted), wanted):
                if source.length == FOCUSED:
                    contexts, most = design.focus(slot), None
                else:
                    contexts = [design.grow(slot, source.length)]
                    most = None if source.session else asked.probes
                for context in contexts:
                    cases = [case for case in context.cases if self._bears_on(case.probe, asked)]
                    if most:
                        cases = ranked(cases, slot.seed, lambda case: case.probe.id)[:most]
                    if cases:
                        yield source, cases, slot.seed

    def _new_slots(self, source: Source, asked: Round, wanted: int) -> Iterator[Slot]:
        design = self.initial.suite.design
        seed = digest(self._seed, source.session) if source.session else self._seed
        slots = self._slots.setdefault(source, design.new_slots(source.length, seed))
        reach = _SEARCH * len(design.slots) + (design.session_count if source.session else 0)
        for slot in islice(slots, wanted * reach):
            from_source = source.session in ("", slot.session.name)
            if from_source and any(self._bears_on(probe, asked) for probe in slot.probes):
                yield slot

    def _bears_on(self, probe: Probe, asked: Round) -> bool:
        rules = (*self.initial.suite.settings.rules, *probe.rules)
        names = {rule.id for rule in rules if covers_probe(rule, probe)}
        names |= {f"probe:{probe.kind}"} if probe.checks else set()
        applies = {"recall": probe.expect is not None, "adherence": bool(names), "cost": True}
        return any(rule in names if rule else applies[metric] for metric, rule in asked.metrics)

    def _repeat(self, repeat: Repeat) -> tuple[Repeat, Sequence[Case], str]:
        case = self._first[repeat.case].case
        sample_id = digest(self._seed, repeat.case, repeat.number)
        again = case if repeat.exact else self.initial.suite.design.again(case, sample_id)
        return repeat, [again], sample_id


def _seed_of(target: Target) -> object:
    """From the setup alone, so that running again cannot draw other cases.

    Without the model's address, since a server started by the job may get a new port each time.
    """
    settings = {k: v for k, v in target.setup.written.items() if k not in ("model", "app")}
    return target.model.name, target.model.params, settings, target.sources


async def confirm(
    runner: Runner, suites: Sequence[InitialResults]
) -> tuple[Gate, list[Confirmation]]:
    """Runs until the gate has settled every suite, or the spending cap leaves some open."""
    problems = dict(runner.base_problems)
    suites = [s.without_base(why) if (why := problems.get(s.suite.name)) else s for s in suites]
    usable = {initial.suite.name: initial for initial in suites if not initial.measured.failure}
    gate = Gate({name: _initial_run(initial) for name, initial in usable.items()})
    warn_of_cap(runner, list(usable.values()))
    confirmations = {initial.suite.name: Confirmation(initial) for initial in suites}
    stopped: set[str] = set()
    for number in count(1):
        rounds = {name: asked for name, asked in gate.wanted().items() if name not in stopped}
        if not rounds:
            break
        for name, asked in rounds.items():
            label = f"Confirming {name}, round {number}"
            try:
                await confirmations[name].measure(runner, gate, asked, label)
            except CapReachedError:
                stopped.add(name)
            if runner.base_problems != problems:
                # That suite is now judged on its baseline. No reply so far is paid for again.
                return await confirm(runner, suites)
            if confirmations[name].failure:
                stopped.add(name)
    return gate, list(confirmations.values())


def _initial_run(initial: InitialResults) -> InitialRun:
    measured, suite = initial.measured, initial.suite
    rules, unit = suite.settings.rules, measured.unit
    return InitialRun(
        measured.pairs,
        suite.settings.budget,
        measured.bar,
        base_runs=suite.base is not None,
        focused=to_pairs((r for r in measured.rows if r.case.length == FOCUSED), rules, unit),
        failed=failed_pairs((r for r in measured.rows if r.case.length != FOCUSED), rules, unit),
    )
