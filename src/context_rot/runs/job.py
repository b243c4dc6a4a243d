"""A job: some cases of one context, to be run on one target."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import Case, Context
from context_rot.core.errors import CapReachedError, ContextRotError, InputError, OutageError
from context_rot.project.model import LoadedSuite, Project
from context_rot.targets.target import Answered, Respond, Target, Turn


@dataclass(frozen=True)
class Job:
    suite: LoadedSuite
    target: Target
    cases: Sequence[Case]
    sample_id: str = ""
    """A request that was asked before is asked again under another id."""

    @property
    def context(self) -> Context:
        return self.cases[0].context

    @property
    def on_base(self) -> bool:
        return self.target is self.suite.base

    async def play(self, respond: Respond) -> tuple[Sequence[Answered], list[Turn]]:
        """Replay the history and ask the probes: the history's side calls, and a turn per case."""
        slot, probes = self.context.slot, [case.probe for case in self.cases]
        if own := self.suite.base_vars if self.on_base else self.suite.head_vars:
            probes = [own.probe(slot.session, probe) for probe in probes]
            slot = replace(slot, session=own.session(slot.session))
        async with self.target.open(slot, respond) as conversation:
            side_calls = await conversation.replay(self.context.history)
            return side_calls, await conversation.ask(probes)

    def breaks_base(self, error: ContextRotError) -> bool:
        """Whether `error` is a lasting fault of the base alone, so that head can still be run."""
        own_model = self.target.setup.models != self.suite.head.setup.models
        lasting = not isinstance(error, CapReachedError | OutageError)
        return self.on_base and (isinstance(error, InputError) or (own_model and lasting))


def jobs_for(suite: LoadedSuite, target: Target, contexts: Iterable[Context]) -> list[Job]:
    return [Job(suite, target, context.cases) for context in contexts]


def initial_jobs(project: Project) -> list[Job]:
    """Long contexts first: they show a fault or a limit soonest, and do not straggle at the end."""
    jobs = [
        Job(suite, target, context.cases)
        for suite in project.suites
        for targets in [_targets(suite)]
        for context in suite.design.initial
        for target in targets
    ]
    return sorted(jobs, key=lambda job: -job.context.length)


def _targets(suite: LoadedSuite) -> list[Target]:
    """The targets to run. One that is the same on both sides is run once."""
    return [suite.head] if suite.base is None or suite.same_setup else [suite.base, suite.head]
