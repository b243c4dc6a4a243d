"""The one way from a context to graded results: assemble, ask, grade, cost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import Case, Context
from context_rot.core.chat import Message, Reply, Request, Usage
from context_rot.core.errors import CapReachedError, ContextRotError, InputError, OutageError
from context_rot.core.settings import Model
from context_rot.outcomes import grade, mentions
from context_rot.replies import Caller, pricing, reply_key
from context_rot.requests.assembler import Ask, Assembler, Assembly
from context_rot.runs.options import Watcher
from context_rot.runs.project import Trial
from context_rot.runs.tasks import pooled, together
from context_rot.summary.results import Cost, Result

_PASSAGE_MARGIN = 500


@dataclass(frozen=True)
class Job:
    """Some cases of one context, on one setup."""

    trial: Trial
    assembler: Assembler
    cases: Sequence[Case]
    draw: str = ""
    """A name for this asking: the same request under another draw is asked anew."""

    @property
    def context(self) -> Context:
        return self.cases[0].context

    @property
    def model(self) -> Model:
        return self.assembler.setup.model

    async def assemble(self, ask: Ask) -> Assembly:
        context, probes = self.context, [case.probe for case in self.cases]
        return await self.assembler.assemble(context.slot, context.history, probes, ask)

    def blame(self, error: ContextRotError) -> Exception:
        """A lasting fault of the base's own is no reason to stop: its stored replies remain."""
        head = self.trial.head
        if self.assembler is not self.trial.base or self.assembler is head:
            return error
        own_model = self.assembler.setup.models != head.setup.models
        lasting = not isinstance(error, CapReachedError | OutageError)
        if isinstance(error, InputError) or (own_model and lasting):
            return BaseFailedError(self.trial, str(error))
        return error


class BaseFailedError(Exception):
    def __init__(self, trial: Trial, problem: str) -> None:
        super().__init__(problem)
        self.trial = trial


def jobs_for(trial: Trial, assembler: Assembler, contexts: Iterable[Context]) -> list[Job]:
    return [Job(trial, assembler, context.cases) for context in contexts]


class Bench:
    def __init__(self, caller: Caller, concurrency: int, watcher: Watcher) -> None:
        self.caller = caller
        self.asides: dict[str, dict[str, Reply]] = {}
        """By suite: the summaries and judgements that were used, for the baseline to keep."""
        self._concurrency = concurrency
        self._watcher = watcher

    async def measure(self, label: str, jobs: Sequence[Job]) -> list[list[Result]]:
        """Each job's results.

        Few contexts are open at once, so that a prefix is read before its cache entry expires.
        """
        self._watcher.stage(label, sum(len(job.cases) for job in jobs))
        # The local model keeps a single prefix.
        local = any(job.model.provider == "local" for job in jobs)
        return await pooled(self._watched, jobs, 1 if local else self._concurrency)

    async def _watched(self, job: Job) -> list[Result]:
        try:
            return await self.run(job, self._watcher)
        except ContextRotError as error:
            raise job.blame(error) from None

    async def run(self, job: Job, watcher: Watcher | None = None) -> list[Result]:
        assembly = await job.assemble(self._asker(job.trial, job.draw))
        compacted = assembly.compacted
        summaries = _summaries_cost(job, assembly)

        async def answer(case: Case, request: Request) -> Result:
            reply = compacted.failure or await self.caller.ask(job.model, request, job.draw)
            result = await self.grade(job.trial, case, job.model, reply, summaries)
            if watcher:
                watcher.advance()
            return replace(
                result,
                key=reply_key(job.model, request, job.draw),
                request_tokens=job.assembler.tokenizer.request(request),
                compactions=len(compacted.replies),
                deleted=result.success is False and _deleted(job, case, request),
            )

        # A vendor's cache can be read only once a reply that wrote it has begun.
        waiting = list(zip(job.cases, assembly.requests, strict=True))
        results = []
        written = False
        while waiting and waiting[0][1].shared and not written:
            written = self.caller.known(job.model, waiting[0][1], job.draw) is None
            results.append(await answer(*waiting.pop(0)))
        return results + await together(answer(*pair) for pair in waiting)

    async def grade(
        self,
        trial: Trial,
        case: Case,
        model: Model | None,
        reply: Reply,
        extra: Sequence[tuple[Model, Usage, float]] = (),
    ) -> Result:
        """Also for a stored reply, whose model may be unknown by now."""
        ask = self._asker(trial, "")
        outcome = await grade(case.probe, trial.suite.rules, reply, lambda r: ask(trial.judge, r))
        cost = _cost([(model, reply.usage, 1.0), *extra])
        return Result(case, "", reply, outcome, cost, reply.usage.input)

    def _asker(self, trial: Trial, draw: str) -> Ask:
        async def ask(model: Model, request: Request) -> Reply:
            reply = await self.caller.ask(model, request, draw)
            if reply.stop != "error":
                self.asides.setdefault(trial.suite.name, {})[reply_key(model, request, draw)] = (
                    reply
                )
            return reply

        return ask


def _summaries_cost(job: Job, assembly: Assembly) -> list[tuple[Model, Usage, float]]:
    """A session pays for each summary once, so every turn of it bears a share."""
    replies = assembly.compacted.replies
    turns = 1 + sum(m.role == "assistant" for m in job.context.history) if replies else 1
    return [(job.assembler.setup.models[-1], reply.usage, 1 / turns) for reply in replies]


def _cost(calls: Sequence[tuple[Model | None, Usage, float]]) -> Cost:
    def usd(input_only: bool) -> float | None:
        total = 0.0
        for model, usage, share in calls:
            price = (
                pricing(model).list_usd(Usage(usage.input) if input_only else usage)
                if model
                else None
            )
            if price is None:
                return None
            total += price * share
        return total

    return Cost(
        sum((usage.input + usage.output) * share for _, usage, share in calls),
        sum(usage.input * share for _, usage, share in calls),
        usd(input_only=False),
        usd(input_only=True),
    )


def _deleted(job: Job, case: Case, request: Request) -> bool:
    """Whether the setup took out every answer that the history held."""
    if not job.assembler.trims:
        return False
    probe = case.probe
    wording = [c.value for c in probe.checks if c.name in ("contains", "starts_with", "ends_with")]
    answers = probe.expect.literals if probe.expect else [str(value) for value in wording]
    held = [answer for answer in answers if _holds(case.context.history, answer)]
    return bool(held) and not any(_holds(request.messages, answer) for answer in held)


def _holds(messages: Iterable[Message], answer: str) -> bool:
    wanted = max(answer.split(), key=len, default="").strip(".,").casefold()
    reach = _PASSAGE_MARGIN + len(answer)
    likely = (part for m in messages for part in _around(wanted, m.content.casefold(), reach))
    return any(mentions(part, answer) for part in likely)


def _around(word: str, text: str, reach: int) -> Iterator[str]:
    """The passages that hold `word`. One message may be a whole history, too long to match."""
    at = text.find(word)
    while at >= 0:
        yield text[max(0, at - reach) : at + 2 * reach]
        at = text.find(word, at + reach)
