"""What the vendor's prefix cache would save a setup in a live session.

A probe's own bill cannot show it: a session repeats the previous turn's request, unless the
history policy has changed how that request starts.
"""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.core.chat import Reply, Usage
from context_rot.gate.results import Result
from context_rot.models import pricing
from context_rot.models.prefix_cache import PrefixCache
from context_rot.runs.forecast import Known
from context_rot.runs.job import Job
from context_rot.targets.target import Call

_TURNS_A_LENGTH = 8


async def with_prefix_cache(
    results: Sequence[Result], jobs: Sequence[Job], known: Known
) -> list[Result]:
    """The results, each less what the cache saves on a request of its length. Calls no model."""
    if not all(result.cost.usd for result in results if result.reply.usage.input):
        return list(results)
    first = {job.context.length: job for job in reversed(jobs) if job.context.length > 0}
    lengths = sorted(first)
    savings = {
        length: await _share_saved(first[length], shorter / length, known)
        for shorter, length in zip([0, *lengths], lengths, strict=False)
    }
    price = pricing(jobs[0].target.model)

    def discounted(result: Result) -> Result:
        cost, share = result.cost, savings.get(result.case.length, savings[lengths[0]])
        if cost.usd is None or cost.input_usd is None:
            return result
        saved = share * min(price.list_usd(Usage(result.reply.usage.input)) or 0, cost.input_usd)
        less = replace(cost, usd=cost.usd - saved, input_usd=cost.input_usd - saved)
        return replace(result, cost=less)

    return [discounted(result) for result in results]


async def _share_saved(job: Job, start: float, known: Known) -> float:
    """Of the input's list price, on turns spread over the history from the share `start` on."""
    history, probe = job.context.history, job.cases[0].probe
    turns = [n for n, message in enumerate(history) if message.role == "user"]
    later = range(max(round(start * len(turns)), 1), len(turns))
    priced = set(later[:: max(len(later) // _TURNS_A_LENGTH, 1)])
    listed = paid = 0.0

    async def respond(call: Call) -> Reply:
        stored = None if call.main else known(call.model, call.request, "")
        return stored or call.placeholder or Reply("Noted.")

    cache, played = PrefixCache(job.suite.tokenizer), 0
    async with job.target.open(job.context.slot, respond) as conversation:
        for number in sorted(priced | {number - 1 for number in priced}):
            await conversation.replay(history[played : turns[number]])
            played = turns[number]
            said = replace(probe, ask=history[played].text, documents=history[played].documents)
            (turn,) = await conversation.ask([said])
            # An application sets its own cache marks. For a template, one goes on each request.
            request = replace(turn.main.request, shared=len(turn.main.request.messages))
            usage, price = cache.usage(turn.main.model, request), pricing(turn.main.model)
            if number in priced:
                listed += price.list_usd(usage) or 0
                paid += price.usd(usage) or 0
    saved = 1 - paid / listed if listed else 0.0
    # Nobody would build in marks that cost more than they save.
    return saved if job.target.setup.app else max(saved, 0.0)
