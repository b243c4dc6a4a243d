"""The runner: runs jobs on a model within the project's spending cap, and grades the replies."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self, TypeVar

from context_rot.cases.model import Case
from context_rot.config.model import Model
from context_rot.core.chat import Reply
from context_rot.core.errors import CapReachedError, ContextRotError, ModelGoneError
from context_rot.core.tasks import pooled, together
from context_rot.core.units import format_tokens, format_usd
from context_rot.core.untested import Untested
from context_rot.gate.results import Result
from context_rot.models import ReplyCache, Spend, cap_for, reply_key
from context_rot.models.caller import Caller
from context_rot.project.model import LoadedSuite, Project
from context_rot.report.model import SpendReport
from context_rot.runs.forecast import Known, PlannedCall, cap_problem, expected_spend, forecast
from context_rot.runs.job import Job
from context_rot.runs.options import Options
from context_rot.runs.scoring import cost_of, grade_reply, score
from context_rot.targets.target import Call, Turn

_T = TypeVar("_T")
_NOTHING = Spend()
_FROM_THE_BASE = " In a pull request these come from the base, so merge that change first."


class Runner:
    """One command's calls to models. Use it as an async context manager.

    `spent` is what shards have used of the same cap. `others` are models that the project does
    not name. A `live` runner reads and stores no reply.
    """

    def __init__(
        self,
        options: Options,
        project: Project,
        *,
        spent: Spend = _NOTHING,
        shards: int = 1,
        others: Iterable[Model] = (),
        live: bool = False,
    ) -> None:
        self.options = options
        self.project = project
        models = [*others, *(model for suite in project.suites for model in suite.models)]
        self.cap = cap_for(project.config.budget, models)
        self.caller = Caller(
            count=lambda request: project.suites[0].tokenizer.request(request),
            cap=self.cap.share(shards),
            concurrency=project.config.concurrency,
            env=options.env,
            warn=project.warn,
            cache=None if live else ReplyCache(options.cache_folder),
            recorded={} if live else project.recorded,
            refresh=options.refresh,
            spent=spent,
            progress=options.watcher.note,
        )
        self.side_replies: dict[str, dict[str, Reply]] = {}
        """By suite and key: the summaries and judgements that were used, for the baseline."""
        self.base_problems: dict[str, str] = {}
        """By suite: why its base turned out not to run. That base's jobs give no results."""
        self._by_shards = spent.requests  # read from the cache, but paid for in this run

    async def __aenter__(self) -> Self:
        await self.caller.__aenter__()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        async with self.project.resources:
            await self.caller.__aexit__(kind, error, trace)

    async def measure(self, label: str, jobs: Sequence[Job]) -> list[list[Result]]:
        """Each job's results.

        Few contexts are open at once, so that a prefix is read before its cache entry expires.
        """
        self.options.watcher.stage(label, sum(len(job.cases) for job in jobs))
        # The local model keeps a single prefix.
        local = any(job.target.setup.model.provider == "local" for job in jobs)
        return await self._each(self._run, jobs, 1 if local else self.project.config.concurrency)

    async def forecast(
        self, jobs: Sequence[Job], known: Known | None = None
    ) -> list[list[PlannedCall]]:
        """Each job's calls, found without a model. `known` defaults to the baseline and cache."""
        # Applications are processes of their own, so two of them keep two cores busy.
        width = 2 if any(job.target.setup.app for job in jobs) else 1
        return await self._each(partial(forecast, known=known or self.caller.known), jobs, width)

    async def due(self, jobs: Sequence[Job]) -> list[PlannedCall]:
        """The calls that `jobs` would have to pay for."""
        return [call for calls in await self.forecast(jobs) for call in calls if not call.known]

    async def require_affordable(self, jobs: Sequence[Job], spent: Spend) -> None:
        calls = await self.due(jobs)
        if calls and (problem := cap_problem(spent + expected_spend(calls), self.cap)):
            raise CapReachedError(f"Nothing was sent: the initial run's {problem}{_FROM_THE_BASE}")

    async def regrade(self, suite: LoadedSuite, case: Case, reply: Reply) -> Result:
        """The result of a reply from the baseline, whose model may be unknown by now."""
        outcome = await grade_reply(suite, case.probe, reply, partial(self._judge, suite))
        model = suite.base_setup.model if suite.base_setup else None
        cost = cost_of([(model, reply.usage, 1.0)])
        key = suite.record.cases[case.id].request if suite.record else ""
        return Result(case, key, reply, outcome, cost, reply.usage.input, seconds=reply.seconds)

    def spend_report(self) -> SpendReport:
        spend = self.caller.spend
        if spend.unconfirmed_tokens:
            amount = f"{format_tokens(spend.unconfirmed_tokens)} tokens"
            self.project.warn(
                "Some attempts returned no usage and may have been billed: at most"
                f" {format_usd(spend.unconfirmed_usd) if spend.unconfirmed_usd else amount} more."
            )
        return SpendReport(
            spend.requests,
            spend.usage.input,
            spend.usage.output,
            spend.usd,
            spend.usage.cached,
            max(0, spend.reused - self._by_shards),
            self.cap.usd,
            None if self.cap.unpriced_only and spend.usd is not None else self.cap.tokens,
        )

    async def _each(
        self, work: Callable[[Job], Awaitable[list[_T]]], jobs: Sequence[Job], width: int
    ) -> list[list[_T]]:
        """`work` on each job. A base that cannot run stops nothing, as its baseline remains."""

        def dropped(job: Job) -> bool:
            return job.on_base and job.suite.name in self.base_problems

        async def attempt(job: Job) -> list[_T]:
            try:
                return [] if dropped(job) else await work(job)
            except ContextRotError as error:
                if not job.breaks_base(error):
                    raise
                self.base_problems.setdefault(job.suite.name, str(error))
                return []

        done = await pooled(attempt, jobs, width)
        return [[] if dropped(job) else found for job, found in zip(jobs, done, strict=True)]

    async def _run(self, job: Job) -> list[Result]:
        writing, written = asyncio.Lock(), False

        async def respond(call: Call) -> Reply:
            nonlocal written
            if call.request.shared:
                # A vendor's cache can be read only once a reply that wrote it has begun.
                async with writing:
                    if not written:
                        written = self.caller.known(call.model, call.request, job.sample_id) is None
                        return await self._ask(job.suite, job.sample_id, call)
            return await self._ask(job.suite, job.sample_id, call)

        async def result(case: Case, turn: Turn) -> Result:
            judge = partial(self._judge, job.suite)
            outcome = await grade_reply(job.suite, case.probe, turn.reply, judge)
            self.options.watcher.advance()
            return score(job, case, turn, outcome, side_calls, turns)

        side_calls, turns = await job.play(respond)
        return await together(map(result, job.cases, turns))

    async def _judge(self, suite: LoadedSuite, call: Call) -> Reply:
        """A judge that only the base names may be retired, which must not block its replacement."""
        head = self.project.config.suites[suite.settings.name]
        own = head.judge or suite.head.model
        gone = Untested(f"The base's judge, `{call.model.label}`, is gone, so head's own judged.")
        if gone not in self.project.untested:
            try:
                return await self._ask(suite, "", call)
            except ModelGoneError:
                if own.digest == call.model.digest:
                    raise
                self.project.untested.append(gone)
        return await self._ask(suite, "", replace(call, model=own))

    async def _ask(self, suite: LoadedSuite, sample_id: str, call: Call) -> Reply:
        reply = await self.caller.ask(call.model, call.request, sample_id)
        # Of an application's turn the baseline needs every call but embeddings, which are large.
        kept = not call.request.raw.embeds if call.request.raw else not call.main
        if kept and reply.stop != "error":
            key = reply_key(call.model, call.request, sample_id)
            self.side_replies.setdefault(suite.name, {})[key] = reply
        return reply
