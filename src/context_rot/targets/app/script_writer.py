"""Turns conversations into the steps that are played: recorded turns, tool calls and probes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from context_rot.cases.conversation import PlantedTurn, conversation
from context_rot.cases.model import Slot
from context_rot.config.app import AllowedTool
from context_rot.core.chat import Message, ToolCall
from context_rot.core.golden import Session
from context_rot.core.hashing import SeededRandom, digest, ranked
from context_rot.core.tokens import Tokenizer
from context_rot.core.untyped_json import map_text
from context_rot.inspection.script import PlantedFact, Script, Step

FEWEST_SESSIONS = 3
MOST_SESSIONS = 10
PROBES = 8
"""For each session at each length."""
NEUTRAL_REPLY = "I have taken note of your question, and will come back to it."

_Rounds = list[tuple[ToolCall, ...]]


def write_scripts(
    sessions: Sequence[Session],
    lengths: Sequence[int],
    tools: Sequence[AllowedTool],
    vars: Mapping[str, Any],
    seed: int,
    tokenizer: Tokenizer,
) -> list[Script]:
    """One for each session, within limits. Generated conversations make up the number."""
    chosen: list[Session | None] = [*ranked(sessions, str(seed), lambda s: s.key)[:MOST_SESSIONS]]
    chosen += [None] * (FEWEST_SESSIONS - len(chosen))
    scripts = (
        _script(number, session, lengths, tools, f"{seed}:{number}", tokenizer)
        for number, session in enumerate(chosen, 1)
    )
    return [replace(script, vars={**vars, **script.vars}) for script in scripts]


def history_steps(
    history: Sequence[Message], slot: Slot, tools: Sequence[AllowedTool], played: int
) -> Iterator[Step]:
    """A case's history, after `played` turns. Its tool exchanges become text.

    A real tool would not give the recorded result, which may be a probe's evidence.
    """
    plants = [
        *(plant for p in slot.probes for plant in p.plants),
        *filter(None, [slot.instruction]),
    ]
    evidence = [slot.session.messages[index] for probe in slot.probes for index in probe.evidence]
    stated = [*(message for plant in plants for message in plant.messages), *evidence]
    facts = [message.text for message in stated if message.role == "user" and message.text]
    starts = [n for n, message in enumerate(history) if message.role == "user" or n == 0]
    for number, (start, stop) in enumerate(pairwise([*starts, len(history)]), played + 1):
        text, reply, _ = _split_turn(history[start:stop], ())
        fact = text if any(known in text for known in facts) else None
        yield Step(number, 0, text or "Hello.", reply, tuple(_set_calls(tools, number, fact)))


def script_digest(scripts: Sequence[Script]) -> str:
    def step_key(step: Step) -> object:
        calls = [[(call.name, call.arguments) for call in calls] for calls in step.calls]
        return step.length, step.text, step.reply, calls

    return digest([(list(map(step_key, s.steps)), repr(s.vars)) for s in scripts])


def _script(
    number: int,
    session: Session | None,
    lengths: Sequence[int],
    tools: Sequence[AllowedTool],
    seed: str,
    tokenizer: Tokenizer,
) -> Script:
    turns = conversation(seed, session)
    steps: list[Step] = []
    questions: dict[PlantedFact, str] = {}
    tokens = 0
    for length in lengths:
        while tokens < length or not questions:
            planted = next(turns)
            fact = planted.fact
            plants = PlantedFact(
                number, len(steps) + 1, fact.value, fact.statement, planted.speaker == "user"
            )
            questions[plants] = fact.question
            steps.append(
                _recorded(planted, plants, length, tools, SeededRandom(seed, planted.turn))
            )
            tokens += tokenizer.messages(planted.messages)
        for asks in _spread(list(questions)):
            steps.append(Step(len(steps) + 1, length, questions[asks], NEUTRAL_REPLY, asks=asks))
    later = [
        Step(1, lengths[-1], questions[asks], NEUTRAL_REPLY, asks=asks)
        for asks in _spread([fact for fact in questions if fact.by_user])
    ]
    return Script(number, steps, later, session.vars if session else {})


def _spread(facts: Sequence[PlantedFact]) -> list[PlantedFact]:
    """Facts of all ages. The newest come first, since each probe pushes a window along."""
    places = {round(n * (len(facts) - 1) / (PROBES - 1)) for n in range(PROBES)}
    return [facts[place] for place in sorted(places, reverse=True)] if facts else []


def _recorded(
    planted: PlantedTurn,
    fact: PlantedFact,
    length: int,
    tools: Sequence[AllowedTool],
    dice: SeededRandom,
) -> Step:
    free = [tool for tool in tools if tool.turn is None and not _saves_facts(tool)]
    text, reply, rounds = _split_turn(planted.messages, free)
    saved = _set_calls(tools, planted.turn, fact.statement if fact.by_user else None)
    rounds = [*saved, *(rounds or _occasional_calls(free, dice))]
    return Step(fact.turn, length, text, reply, tuple(rounds), fact)


def _split_turn(
    messages: Sequence[Message], free: Sequence[AllowedTool]
) -> tuple[str, str, _Rounds]:
    """What the user says, the reply, and the calls to `free` tools.

    A recorded call to any other tool becomes text of the same size in the reply.
    """
    said: list[str] = []
    replied: list[str] = []
    rounds: _Rounds = []
    running: set[str] = set()
    for message in messages:
        allowed = tuple(call for call in message.calls if any(t.name == call.name for t in free))
        if allowed:
            rounds.append(allowed)
            running.update(call.id for call in allowed)
        if message.role == "user":
            said.append(message.content)
        elif message.role != "tool" or message.call_id not in running:
            others = (f"{c.name} {c.arguments}" for c in message.calls if c not in allowed)
            replied += (message.text, *others)
    reply = "\n\n".join(filter(None, replied)).strip() or NEUTRAL_REPLY
    return "\n\n".join(said).strip(), reply, rounds


def _set_calls(
    tools: Sequence[AllowedTool], turn: int, fact: str | None
) -> Iterator[tuple[ToolCall, ...]]:
    """`fact` is what the user has stated. `turn` does not count probes, so no call is skipped."""
    for tool in tools:
        if tool.turn == turn or (tool.turn is None and _saves_facts(tool) and fact):
            yield (_call(tool, map_text(tool.args, lambda t: t.replace("{fact}", fact or ""))),)


def _occasional_calls(tools: Sequence[AllowedTool], dice: SeededRandom) -> _Rounds:
    """Turns differ in their number of messages, so that a window is cut at every kind of place."""
    if not tools:
        return []
    sizes = dice.pick([(), (), (), (), (1,), (1,), (2,), (1, 1)])
    chosen = ([dice.pick(tools) for _ in range(size)] for size in sizes)
    return [tuple(_call(tool, tool.args) for tool in together) for together in chosen]


def _call(tool: AllowedTool, args: Mapping[str, Any]) -> ToolCall:
    return ToolCall("", tool.name, json.dumps(args, default=str))


def _saves_facts(tool: AllowedTool) -> bool:
    return "{fact}" in json.dumps(tool.args, default=str)
