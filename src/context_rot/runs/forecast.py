"""Estimates what jobs would send and cost, without calling a model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from context_rot.cases.model import Case
from context_rot.config.model import Model
from context_rot.core.chat import Reply, Request, Usage
from context_rot.core.hashing import digest
from context_rot.core.units import count_of, format_tokens, format_usd
from context_rot.grading import needs_judge
from context_rot.models import Cap, Spend, pricing, reply_key
from context_rot.models.prefix_cache import PrefixCache
from context_rot.models.providers import output_limit
from context_rot.runs.job import Job
from context_rot.runs.scoring import grade_reply
from context_rot.targets.target import Call

Known = Callable[[Model, Request, str], Reply | None]

_SMALLEST_CACHED_PREFIX = 1_024
USUAL_REPLY = 150
USUAL_SUMMARY = 400
_USUAL_JUDGEMENT = 60


@dataclass(frozen=True)
class PlannedCall:
    model: Model
    key: str
    usage: Usage
    """Expected, with the vendor's prefix cache working."""
    known: bool
    """Its reply is in the baseline or the cache."""
    main: bool = True


async def forecast(job: Job, known: Known = lambda *_: None) -> list[PlannedCall]:
    """The job's calls. One whose reply is not `known` gets a placeholder that is its own."""
    count = job.suite.tokenizer
    calls = []
    written = False
    prefixes = PrefixCache(count)

    def note(call: Call, usage: Usage, sample_id: str, words: int = 0) -> Reply:
        reply = known(call.model, call.request, sample_id)
        key = reply_key(call.model, call.request, sample_id)
        calls.append(PlannedCall(call.model, key, usage, reply is not None, call.main))
        return reply or call.placeholder or Reply(f"{key} " + "word " * words)

    async def respond(call: Call) -> Reply:
        nonlocal written
        request, tokens = call.request, count.request(call.request)
        if request.raw:
            output = _capped(call.model, _expected_output(job) if call.main else USUAL_SUMMARY)
            return note(call, prefixes.usage(call.model, request, output), job.sample_id)
        if not call.main:
            output = _capped(call.model, USUAL_SUMMARY)
            return note(call, Usage(tokens, output), job.sample_id, words=output)
        shared = request.shared and tokens - count.messages(request.messages[request.shared :])
        shared *= shared >= _SMALLEST_CACHED_PREFIX
        output = _capped(call.model, _expected_output(job))
        usage = Usage(tokens, output, shared * written, shared * (not written))
        reply = note(call, usage, job.sample_id)
        written = written or not calls[-1].known
        return reply

    async def judge(call: Call) -> Reply:
        usage = Usage(count.request(call.request), _capped(call.model, _USUAL_JUDGEMENT))
        reply = note(call, usage, "")
        return reply if calls[-1].known else Reply("PASS")

    # An application plays the history again for each probe, so the first stands for the others.
    rehearsed = job.cases[:1] if job.target.setup.app else job.cases
    _, turns = await replace(job, cases=rehearsed).play(respond)
    replies = [turn.reply for turn in turns]
    of_first = list(zip(reversed(turns[0].calls), reversed(calls), strict=False))
    for case in job.cases[len(rehearsed) :]:
        calls += (_like(planned, call, job, case, prefixes) for (call, _), planned in of_first)
        replies.append(job.suite.recorded_reply(case) or replies[0])
    for case, reply in zip(job.cases, replies, strict=True):
        if needs_judge(case.probe, job.suite.settings.rules):
            await grade_reply(job.suite, case.probe, reply, judge)
    return calls


def _like(
    planned: PlannedCall, call: Call, job: Job, case: Case, prefixes: PrefixCache
) -> PlannedCall:
    """The call that `case` will make, from the one that the job's first case made."""
    recorded = job.suite.recorded_reply
    is_new = recorded(job.cases[0]) and not recorded(case)
    return replace(
        planned,
        key=digest(planned.key, case.id),
        usage=prefixes.usage(call.model, call.request, planned.usage.output),
        known=planned.known and not is_new,
    )


def _expected_output(job: Job) -> int:
    record = job.suite.record
    return record.mean_output if record and record.cases else USUAL_REPLY


def _capped(model: Model, tokens: int) -> int:
    return min(tokens, output_limit(model) or tokens)


def expected_spend(
    calls: Iterable[PlannedCall], *, cached: bool = True, scale: float = 1.0
) -> Spend:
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
    elif cap.tokens is not None and cap.tokens_in(needed) > cap.tokens:
        cost = f"{format_tokens(cap.tokens_in(needed))} tokens"
        key, limit = "spend_tokens", format_tokens(cap.tokens)
    else:
        return None
    return (
        f"{count_of(needed.requests, 'request')} would take about {cost}, and `budget.{key}` is"
        f" {limit}. Raise it, {savings}."
    )
