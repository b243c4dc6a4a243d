"""A project's caller under its cap, and the report of what it spent."""

from collections.abc import Iterable, Sequence
from typing import Self

from context_rot.core.settings import Model
from context_rot.core.units import format_tokens, format_usd
from context_rot.replies import Caller, ReplyCache, Spend, cap_for
from context_rot.report.model import SpendReport
from context_rot.runs.bench import Bench, Job
from context_rot.runs.forecast import require_affordable
from context_rot.runs.project import Project
from context_rot.summary.results import Result

_NOTHING = Spend()


class Lab:
    """Use it as an async context manager.

    `others` are models that the project does not name. A `live` one reads and stores no reply.
    """

    def __init__(
        self,
        project: Project,
        *,
        spent: Spend = _NOTHING,
        shards: int = 1,
        others: Iterable[Model] = (),
        live: bool = False,
    ) -> None:
        options, config = project.options, project.config
        models = [*others, *(model for trial in project.trials for model in trial.models)]
        self.project = project
        self._by_shards = spent.requests  # read from the cache, but paid for in this run
        self.cap = cap_for(config.budget, models)
        caller = Caller(
            count=lambda request: project.trials[0].head.tokenizer.request(request),
            cap=self.cap.share(shards),
            concurrency=config.concurrency,
            env=options.env,
            warn=project.warn,
            cache=None if live else ReplyCache(options.cache_folder),
            recorded={} if live else project.recorded,
            refresh=options.refresh,
            spent=spent,
        )
        self.bench = Bench(caller, config.concurrency, options.watcher)

    async def __aenter__(self) -> Self:
        await self.bench.caller.__aenter__()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self.bench.caller.__aexit__(kind, error, trace)

    async def first_look(self, label: str, jobs: Sequence[Job]) -> list[list[Result]]:
        """As `Bench.measure`, but nothing is sent unless all of it should fit the cap."""
        caller = self.bench.caller
        await require_affordable(jobs, caller.known, self.cap, caller.spend)
        return await self.bench.measure(label, jobs)

    def spend_report(self) -> SpendReport:
        spend = self.bench.caller.spend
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
            self.cap.tokens,
        )
