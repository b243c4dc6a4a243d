"""Estimates a load test's cost, by playing some of its sessions with the replies in their logs."""

from collections.abc import Sequence
from dataclasses import replace

from context_rot.config.model import Model
from context_rot.core.chat import Message, Reply, Usage
from context_rot.load.player import Player, Position, Step
from context_rot.load.script import Script
from context_rot.models import Spend, pricing
from context_rot.models.providers import output_limit
from context_rot.project.model import LoadedSuite
from context_rot.runs.forecast import USUAL_REPLY, USUAL_SUMMARY
from context_rot.targets.target import Call

_REHEARSED = 16
_USUAL_TOKENS = {"probe": 30, "turn": USUAL_REPLY, "summary": USUAL_SUMMARY}
_CHARACTERS_A_TOKEN = 5


async def rehearse(scripts: Sequence[Script], suite: LoadedSuite) -> dict[str, Spend]:
    """Estimate what the sessions will spend on turns, probes and summaries.

    At list price: with hundreds of sessions open, a vendor's cache cannot be counted on.
    """
    parts = {"Turns": Spend(), "Probes": Spend(), "Summaries": Spend()}
    by_length = sorted(scripts, key=lambda script: len(script.turns))
    groups = min(_REHEARSED, len(scripts))
    for group in range(groups):
        alike = by_length[group * len(scripts) // groups : (group + 1) * len(scripts) // groups]
        for step in await _play(alike[len(alike) // 2], suite):
            parts["Probes" if step.outcome else "Turns"] += _spend(step.calls, len(alike))
            parts["Summaries"] += _spend(step.summaries, len(alike))
    return {name: spend for name, spend in parts.items() if spend.requests}


async def _play(script: Script, suite: LoadedSuite) -> list[Step]:
    steps: list[Step] = []
    count = suite.tokenizer

    async def respond(call: Call, position: Position) -> Reply:
        tokens = count.request(call.request)
        if tokens > (pricing(call.model).window or tokens):
            return Reply(stop="overflow")
        message = _likely_reply(script, call, position)
        reply = call.placeholder or Reply(message.text, message.calls)
        return replace(reply, usage=Usage(tokens, count.message(message)))

    await Player(script, suite, respond, steps.append).play()
    return steps


def _likely_reply(script: Script, call: Call, position: Position) -> Message:
    """What the log's assistant said at this point, or else words of a usual length."""
    recorded = [m for m in script.turns[position.turn - 1].recorded if m.role == "assistant"]
    purpose = ("probe" if position.probe else "turn") if call.main else "summary"
    limit = output_limit(call.model)
    if purpose == "turn" and position.round < len(recorded):
        message = recorded[position.round]
    else:
        message = Message("assistant", f"{position.turn} " + "word " * _USUAL_TOKENS[purpose])
    return replace(message, text=message.text[: limit * _CHARACTERS_A_TOKEN]) if limit else message


def _spend(calls: Sequence[tuple[Model, Reply]], times: int) -> Spend:
    total = Spend()
    for model, reply in calls:
        usage, usd = reply.usage, pricing(model).list_usd(reply.usage)
        scaled = Usage(usage.input * times, usage.output * times)
        total += Spend(requests=times, usage=scaled, usd=None if usd is None else usd * times)
    return total
