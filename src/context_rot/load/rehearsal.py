"""What a load test will spend, found by playing some of its sessions against their own logs."""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.cases.model import Case
from context_rot.core.chat import Message, Reply, Request, Usage
from context_rot.core.settings import Model
from context_rot.load.script import Script
from context_rot.load.session import Cue, Player, Stage, Step
from context_rot.outcomes import Outcome
from context_rot.providers import output_limit
from context_rot.replies import Spend, pricing
from context_rot.requests.assembler import Assembler

_REHEARSED = 16
_USUAL_TOKENS = {"probe": 30, "turn": 150, "summary": 400}
_CHARACTERS_A_TOKEN = 5


async def rehearse(scripts: Sequence[Script], assembler: Assembler) -> dict[str, Spend]:
    """At list price: with hundreds of sessions open, a vendor's cache cannot be counted on."""
    parts = {"Turns": Spend(), "Probes": Spend(), "Summaries": Spend()}
    by_length = sorted(scripts, key=lambda script: len(script.turns))
    groups = min(_REHEARSED, len(scripts))
    for group in range(groups):
        alike = by_length[group * len(scripts) // groups : (group + 1) * len(scripts) // groups]
        for step in await _play(alike[len(alike) // 2], assembler):
            parts["Probes" if step.outcome else "Turns"] += _spend(step.calls, len(alike))
            parts["Summaries"] += _spend(step.summaries, len(alike))
    return {name: spend for name, spend in parts.items() if spend.requests}


async def _play(script: Script, assembler: Assembler) -> list[Step]:
    steps: list[Step] = []
    count = assembler.tokenizer

    async def ask(model: Model, request: Request, cue: Cue) -> Reply:
        tokens = count.request(request)
        if tokens > (pricing(model).window or tokens):
            return Reply(stop="overflow")
        message = _likely_reply(script, cue, output_limit(model))
        return Reply(message.text, message.calls, usage=Usage(tokens, count.message(message)))

    async def grade(case: Case, reply: Reply) -> Outcome:
        return Outcome("right")

    await Player(script, assembler, Stage(ask, grade, steps.append)).play()
    return steps


def _likely_reply(script: Script, cue: Cue, limit: int | None) -> Message:
    """What the log's assistant said at this point, or else words of a usual length."""
    recorded = [m for m in script.turns[cue.turn - 1].recorded if m.role == "assistant"]
    if cue.purpose == "turn" and cue.round < len(recorded):
        message = recorded[cue.round]
    else:
        message = Message("assistant", f"{cue.turn} " + "word " * _USUAL_TOKENS[cue.purpose])
    return replace(message, text=message.text[: limit * _CHARACTERS_A_TOKEN]) if limit else message


def _spend(calls: Sequence[tuple[Model, Reply]], times: int) -> Spend:
    total = Spend()
    for model, reply in calls:
        usage, usd = reply.usage, pricing(model).list_usd(reply.usage)
        scaled = Usage(usage.input * times, usage.output * times)
        total += Spend(requests=times, usage=scaled, usd=None if usd is None else usd * times)
    return total
