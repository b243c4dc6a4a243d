"""Turns a target's reply to a probe into a result: its grade, its cost and its request's size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from context_rot.cases.model import Case
from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Request, Usage
from context_rot.core.golden import Probe
from context_rot.gate.findings import Miss
from context_rot.gate.results import Cost, Result
from context_rot.grading import Outcome, grade, mentions
from context_rot.models import pricing, reply_key
from context_rot.project.model import LoadedSuite
from context_rot.runs.job import Job
from context_rot.targets.target import Answered, Call, Respond, Turn

_PASSAGE_MARGIN = 500


async def grade_reply(suite: LoadedSuite, probe: Probe, reply: Reply, respond: Respond) -> Outcome:
    """`respond` answers the judge's calls."""

    async def judge(request: Request) -> Reply:
        return await respond(Call(suite.judge, request, main=False))

    return await grade(probe, suite.settings.rules, reply, judge)


def score(
    job: Job,
    case: Case,
    turn: Turn,
    outcome: Outcome,
    side_calls: Sequence[Answered],
    all_turns: Sequence[Turn],
) -> Result:
    """A session pays once for its history's `side_calls`, so each of its turns bears a share."""
    turns = 1 + sum(m.role == "assistant" for m in job.context.history) if side_calls else 1
    shares = [(call.model, reply.usage, 1.0) for call, reply in turn.calls]
    shares += [(call.model, reply.usage, 1 / turns) for call, reply in side_calls]
    request = turn.main.request
    seconds = [reply.rounded_seconds for _, reply in turn.calls]
    is_sample = case is job.cases[0] and not job.sample_id and not request.raw
    result = Result(
        case,
        reply_key(turn.main.model, request, job.sample_id),
        turn.reply,
        outcome,
        cost_of(shares),
        job.suite.tokenizer.request(request),
        compactions=len(_summaries(side_calls)),
        seconds=sum(seconds) if all(seconds) else 0.0,
        calls=(*side_calls, *turn.calls) if is_sample else (),
    )
    if result.success is not False or outcome.reason == "overflow":
        return result
    if not job.target.trims:
        return replace(result, miss="not_used" if case.band else None)
    last = next((call.request for call, _ in reversed(turn.calls) if call.main), request)
    # An application may summarise on the turn of an earlier probe.
    summaries = _summaries([*side_calls, *(call for other in all_turns for call in other.calls)])
    return replace(result, miss=_miss(case, last, summaries))


def _summaries(calls: Iterable[Answered]) -> list[Answered]:
    """The side calls that write text."""
    return [(c, r) for c, r in calls if not (c.main or (c.request.raw and c.request.raw.embeds))]


def cost_of(shares: Sequence[tuple[Model | None, Usage, float]]) -> Cost:
    """The list price of the given share of each call."""

    def usd(input_only: bool) -> float | None:
        total = 0.0
        for model, usage, share in shares:
            counted = Usage(usage.input) if input_only else usage
            if (price := pricing(model).list_usd(counted) if model else None) is None:
                return None
            total += price * share
        return total

    return Cost(
        sum((usage.input + usage.output) * share for _, usage, share in shares),
        sum(usage.input * share for _, usage, share in shares),
        usd(input_only=False),
        usd(input_only=True),
    )


def _miss(case: Case, request: Request, summaries: Sequence[Answered]) -> Miss | None:
    """What became of the answers that the history held. An answer worked out has no such trace."""
    probe = case.probe
    wording = [c.value for c in probe.checks if c.name in ("contains", "starts_with", "ends_with")]
    answers = probe.expect.literals if probe.expect else [str(value) for value in wording]
    held = [answer for answer in answers if _holds(case.context.history, answer)]
    if not held:
        return None

    def holds(messages: Sequence[Message]) -> bool:
        return any(_holds(messages, answer) for answer in held)

    if holds(request.messages):
        return "not_used"
    # If the last summary that was shown the answer kept it, the summary itself was left out.
    last = next((r for call, r in reversed(summaries) if holds(call.request.messages)), None)
    return "lost_in_summary" if last and not holds([last.message]) else "never_sent"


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
