"""`import --suggest`: drafts probes with the suite's model and keeps the valid ones."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from context_rot.cases.design import Design
from context_rot.cases.slots import PROBES_PER_CONTEXT
from context_rot.commands.importing.drafting import Draft, Drafter, read_drafts
from context_rot.commands.importing.fixture import with_probes
from context_rot.commands.importing.importer import Fixture
from context_rot.config.settings import Suite
from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.errors import CapReachedError, MeasureError
from context_rot.core.golden import Expect, Probe, Session
from context_rot.core.hashing import ranked
from context_rot.core.tasks import pooled, run
from context_rot.files.text import decode, write_text
from context_rot.files.tree import MemoryTree, read_file
from context_rot.models import Spend, reply_key
from context_rot.project.golden import GoldenReader
from context_rot.project.model import LoadedSuite, Project
from context_rot.project.tokenizers import Tokenizers
from context_rot.report.model import SpendReport
from context_rot.runs.forecast import PlannedCall, cap_problem, expected_spend, forecast
from context_rot.runs.job import jobs_for
from context_rot.runs.options import Options
from context_rot.runs.runner import Runner
from context_rot.targets.template.target import TemplateTarget

_PLACEHOLDER = Probe("stand-in", "What was the number that I gave you?", Expect(("1",)), (0,))


@dataclass(frozen=True)
class Subject:
    """A fixture to write probes for."""

    path: Path
    text: str
    session: Session


@dataclass(frozen=True)
class Suggestions:
    kept: dict[Path, int]
    """How many probes each fixture got."""
    dropped: Counter[str]
    """How many drafts were not kept, by the reason."""
    spend: SpendReport
    warnings: tuple[str, ...]


def choose_subjects(fixtures: Sequence[Fixture], suite: Suite, most: int | None) -> list[Subject]:
    """Pick a few fixtures by stable hash, since each probe is asked at every length of a run.

    By default they can fill half of `samples`. Those that got probes in an earlier import count.
    """
    most = most or math.ceil(suite.samples / 2 / PROBES_PER_CONTEXT)
    bare = (f for f in fixtures if f.state != "duplicate" and not f.has_probes)
    chosen = ranked(bare, "suggest", lambda fixture: fixture.id)[:most]
    return [_subject(fixture.path) for fixture in chosen if fixture.state != "kept"]


def _subject(path: Path) -> Subject:
    text = _text(path)
    return Subject(path, text, GoldenReader(MemoryTree({path.name: text}), "").read(path.name)[0])


def _text(path: Path) -> str:
    return decode(read_file(path, str(path)), str(path))


class Suggester:
    def __init__(
        self, options: Options, project: Project, suite: Suite, subjects: Sequence[Subject]
    ) -> None:
        model = suite.setup.model
        self._subjects = subjects
        self._suite = replace(suite, rules=(), samples=1)
        self._tokenizer = Tokenizers(project.warn).choose(project.config.tokenizer, None, model)
        self._drafter = Drafter.of(model)
        sessions = [subject.session for subject in subjects]
        head = TemplateTarget(suite.setup, project.tree, self._tokenizer)
        self._loaded = LoadedSuite(
            self._suite, sessions, self._design(sessions[0], [_PLACEHOLDER]), self._tokenizer, head
        )
        self._runner = Runner(
            options, replace(project, suites=[self._loaded]), others=[self._drafter.model]
        )

    def estimate(self) -> Spend:
        """The most that drafting and trying can cost. Raises if that would not fit the cap."""
        needed = expected_spend(run(self._calls()))
        if cap_problem(needed, self._runner.cap):
            raise CapReachedError(
                f"Nothing was sent: {needed.requests:,} requests for probes could pass the cap in"
                " `budget`. Raise it, or lower `--suggest-sessions`."
            )
        return needed

    def run(self) -> Suggestions:
        return run(self._run())

    async def _calls(self) -> list[PlannedCall]:
        drafter, calls = self._drafter, []
        for subject in self._subjects:
            request = self._request(subject)
            usage = Usage(self._tokenizer.request(request), drafter.writes)
            calls.append(
                PlannedCall(drafter.model, reply_key(drafter.model, request), usage, False)
            )
            design = self._design(subject.session, [_PLACEHOLDER])
            job = jobs_for(self._loaded, self._loaded.head, design.blind)[0]
            blind = (await forecast(job))[-1]
            for n, evidence in enumerate([0, drafter.reads] * PROBES_PER_CONTEXT):
                usage = blind.usage + Usage(evidence)
                calls.append(replace(blind, key=f"{subject.path} {n}", usage=usage))
        return calls

    async def _run(self) -> Suggestions:
        kept: dict[Path, int] = {}
        dropped: Counter[str] = Counter()
        async with self._runner as runner:
            for subject, reply in zip(self._subjects, await self._draft(), strict=True):
                drafts = read_drafts(reply.text, subject.session.messages, self._drafter.model.name)
                if not drafts:
                    why = reply.detail or "its reply held none in the form that was asked for"
                    runner.project.warn(f"{subject.path}: the model drafted no probe: {why}.")
                drafts = await self._tried(subject, drafts)
                dropped.update(draft.fault for draft in drafts if draft.fault)
                kept[subject.path] = self._write(subject, [d for d in drafts if not d.fault])
        return Suggestions(kept, dropped, runner.spend_report(), tuple(runner.project.warnings))

    async def _draft(self) -> list[Reply]:
        project = self._runner.project
        self._runner.options.watcher.stage("Drafting", len(self._subjects))

        async def ask(subject: Subject) -> Reply:
            reply = await self._runner.caller.ask(self._drafter.model, self._request(subject))
            self._runner.options.watcher.advance()
            return reply

        replies = await pooled(ask, self._subjects, project.config.concurrency)
        if all(reply.stop == "error" for reply in replies):
            raise MeasureError(f"No probes could be drafted. {replies[0].detail}")
        return replies

    async def _tried(self, subject: Subject, drafts: list[Draft]) -> list[Draft]:
        """Mark each draft as faulty unless it is answered with its evidence and missed without."""
        probes = [draft.probe for draft in drafts if draft.probe]
        if not probes:
            return drafts
        design = self._design(subject.session, probes)
        faults = {
            context.cases[0].probe.id: "evidence too long"
            for context in design.focused
            if context.tokens > self._drafter.reads
        }
        for contexts, wanted, fault in (
            (design.focused, True, "missed with its evidence"),
            (design.blind, False, "answered with no evidence"),
        ):
            left = (context for context in contexts if context.cases[0].probe.id not in faults)
            jobs = jobs_for(self._loaded, self._loaded.head, left)
            for (result,) in await self._runner.measure("Trying", jobs):
                if result.success is not wanted:
                    faults[result.case.probe.id] = "no reply" if result.outcome.error else fault
        return [replace(d, fault=faults.get(d.probe.id, "")) if d.probe else d for d in drafts]

    def _write(self, subject: Subject, drafts: Sequence[Draft]) -> int:
        if drafts and _text(subject.path) != subject.text:
            self._runner.project.warn(
                f"{subject.path} was edited meanwhile, so it is left as it is."
            )
            return 0
        if drafts:
            write_text(subject.path, with_probes(subject.text, [d.written for d in drafts]))
        return len(drafts)

    def _request(self, subject: Subject) -> Request:
        return self._drafter.request(subject.session.messages, self._tokenizer)

    def _design(self, session: Session, probes: Sequence[Probe]) -> Design:
        return Design(self._suite, [replace(session, probes=tuple(probes))], (), 0, self._tokenizer)
