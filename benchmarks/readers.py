"""How many default probes can be solved without reading: by word overlap, or by position.

    python -m benchmarks.readers LOG...

Each reader's reply is graded as a model's would be. The last reader is a control: it is given the
right evidence, and shows that the probes can be solved at all.
"""

import asyncio
import re
import sys
from collections import Counter
from pathlib import Path

from context_rot.cases.design import Design
from context_rot.cases.fields import shape_of
from context_rot.cases.turns import exchanges_of
from context_rot.config.model import Model
from context_rot.config.settings import Suite
from context_rot.config.setup import PromptSource, Setup
from context_rot.core.chat import Reply
from context_rot.core.errors import Where
from context_rot.core.golden import Session
from context_rot.core.tokens import Tokenizer, estimate_tokens
from context_rot.grading import grade
from context_rot.sessions.reader import read_log

NEVER_SAID = "You never told me."


def words(text):
    return set(re.findall(r"\w{2,}", text.lower()))


def best_match(texts, question):
    """The latest of the texts that have most words in common with the question."""
    asked = words(question)
    return max(reversed(texts), key=lambda text: len(asked & words(text)))


def best_sentence(case):
    text = "\n".join(message.content for message in case.context.history)
    return best_match(re.split(r"(?<=[.!?])\s+|\n", text), case.probe.ask)


def best_exchange(case):
    exchanges = exchanges_of(case.context.history)[0]
    return best_match(["\n".join(m.content for m in one) for one in exchanges], case.probe.ask)


def last_value(case):
    """It is told the answer's shape."""
    answers = case.probe.expect.any or case.probe.reject
    shape = r"\b[A-Z][a-z]{4,}\b" if answers[0].istitle() else shape_of(answers[0])
    text = "\n".join(message.content for message in case.context.history)
    return (re.findall(shape, text) or [NEVER_SAID])[-1]


def with_evidence(case):
    """Gives the answer only if the evidence holds it and the history holds that evidence."""
    probe, history = case.probe, case.context.history
    if probe.expect.absent:
        return NEVER_SAID
    planted = (m for plant in probe.plants if plant.part == "evidence" for m in plant.messages)
    evidence = history if probe.evidence else [m for m in planted if m in history]
    (answer,) = probe.expect.literals
    return answer if any(answer in message.content for message in evidence) else NEVER_SAID


READERS = {
    "Best-matching sentence": best_sentence,
    "Best-matching exchange": best_exchange,
    "Last value of the right shape": last_value,
    "Given the right evidence": with_evidence,
}


def solved(design):
    """By reader, the share of the design's cases that it gets right."""

    async def count():
        right = Counter()
        for case in cases:
            for name, reader in READERS.items():
                right[name] += (await grade(case.probe, (), Reply(reader(case)), None)).recall
        return right

    cases = [case for context in design.ladder for case in context.cases]
    right = asyncio.run(count())
    return {name: right[name] / len(cases) for name in READERS}


def default_design(sessions, **settings):
    where = Where("context-rot.yml", 1)
    setup = Setup(model=Model(provider="openai", name="none"), prompt=PromptSource(where))
    suite = Suite(name="suite", where=where, setup=setup, **settings)
    return Design(suite, sessions, sessions, 0, Tokenizer("estimate", estimate_tokens))


def read_sessions(path):
    conversations = read_log(path.name, path.read_bytes()).conversations
    return [Session(path.name, c.messages, tools=c.tools) for c in conversations]


if __name__ == "__main__":
    print(f"| Logs | {' | '.join(READERS)} |\n|---{'|--:' * len(READERS)}|")
    logs = {path.name: read_sessions(path) for path in map(Path, sys.argv[1:])}
    for name, sessions in {**logs, "None": []}.items():
        shares = solved(default_design(sessions, samples=150)).values()
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)
