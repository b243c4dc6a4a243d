"""What jobs would send, found without calling a model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from context_rot.cases.model import Case
from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.errors import CapReachedError, ContextRotError
from context_rot.core.settings import Model
from context_rot.core.units import count_of, format_tokens, format_usd
from context_rot.outcomes import grade, needs_judge
from context_rot.providers import output_limit
from context_rot.replies import Cap, Spend, pricing, reply_key
from context_rot.runs.bench import Job

Known = Callable[[Model, Request, str], Reply | None]

_SMALLEST_CACHED_PREFIX = 1_024
_FROM_THE_BASE = " In a pull request these come from the base, so merge that change first."
_USUAL_REPLY = 150
_USUAL_SUMMARY = 400
_USUAL_JUDGEMENT = 60


@dataclass(frozen=True)
class Call:
    model: Model
    key: str
    usage: Usage
    """Expected, with the vendor's prefix cache working."""
    known: bool
    """Its reply is at hand."""
    aside: bool = False


async def forecast(job: Job, known: Known) -> list[Call]:
    count = job.assembler.tokenizer
    calls = []

    async def summarise(model: Model, request: Request) -> Reply:
        reply = known(model, request, job.draw)
        usage = Usage(count.request(request), _capped(model, _USUAL_SUMMARY))
        key = reply_key(model, request, job.draw)
        calls.append(Call(model, key, usage, reply is not None, aside=True))
        return reply or Reply(f"{key} " + "word " * usage.output)

    try:
        assembly = await job.assemble(summarise)
    except ContextRotError as error:
        raise job.blame(error) from None
    output = _expected_output(job)
    written = False
    for case, request in zip(job.cases, assembly.requests, strict=True):
        reply = known(job.model, request, job.draw)
        at_hand = reply is not None
        tokens = count.request(request)
        shared = (
            tokens - count.messages(request.messages[request.shared :]) if request.shared else 0
        )
        shared *= shared >= _SMALLEST_CACHED_PREFIX
        usage = Usage(tokens, output, shared * written, shared * (not written))
        written = written or not at_hand
        key = reply_key(job.model, request, job.draw)
        calls.append(Call(job.model, key, usage, at_hand))
        if needs_judge(case.probe, job.trial.suite.rules):
            # Each unknown reply needs a judgement of its own, so each stand-in is different.
            calls += await _judgements(job, case, reply or Reply(key), known)
    return calls


async def _judgements(job: Job, case: Case, reply: Reply, known: Known) -> list[Call]:
    model, calls = job.trial.judge, []

    async def judge(request: Request) -> Reply:
        verdict = known(model, request, "")
        usage = Usage(job.assembler.tokenizer.request(request), _capped(model, _USUAL_JUDGEMENT))
        calls.append(Call(model, reply_key(model, request), usage, verdict is not None, aside=True))
        return verdict or Reply("PASS")

    await grade(case.probe, job.trial.suite.rules, reply, judge)
    return calls


def _expected_output(job: Job) -> int:
    record = job.trial.record
    return _capped(job.model, record.mean_output if record and record.cases else _USUAL_REPLY)


def _capped(model: Model, tokens: int) -> int:
    return min(tokens, output_limit(model) or tokens)


def expected_spend(calls: Iterable[Call], *, cached: bool = True, scale: float = 1.0) -> Spend:
    """Identical requests count once. `scale` stands for another tokenizer's count."""
    total = Spend()
    for call in {call.key: call for call in calls}.values():
        usage = call.usage if cached else replace(call.usage, cached=0)
        usage = replace(
            usage,
            input=round(usage.input * scale),
            cached=int(usage.cached * scale),
            cache_write=int(usage.cache_write * scale),
        )
        total += Spend(requests=1, usage=usage, usd=pricing(call.model).usd(usage))
    return total


def cap_problem(
    needed: Spend, cap: Cap, savings: str = "lower `samples`, or drop the longest of `lengths`"
) -> str | None:
    """What to change, when `needed` does not fit."""
    if cap.usd is not None and needed.capped_usd > cap.usd:
        cost, key, limit = format_usd(needed.capped_usd), "spend_usd", format_usd(cap.usd)
    elif cap.tokens is not None and needed.capped_tokens > cap.tokens:
        cost = f"{format_tokens(needed.capped_tokens)} tokens"
        key, limit = "spend_tokens", format_tokens(cap.tokens)
    else:
        return None
    return (
        f"{count_of(needed.requests, 'request')} would take about {cost}, and `budget.{key}` is"
        f" {limit}. Raise it, {savings}."
    )


async def require_affordable(jobs: Sequence[Job], known: Known, cap: Cap, spent: Spend) -> None:
    calls = [call for job in jobs for call in await forecast(job, known) if not call.known]
    if calls and (problem := cap_problem(spent + expected_spend(calls), cap)):
        raise CapReachedError(f"Nothing was sent: the first look's {problem}{_FROM_THE_BASE}")
