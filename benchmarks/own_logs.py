"""Recall of a small real model on the default probes for a prompt and its logs.

    python -m benchmarks.own_logs PROMPT LOG focused|LENGTH...

The prompt is plain text, and no tools are declared. On one CPU core the model reads about 15
tokens a second, so the cases are few: 15 focused ones, and two histories at each length.
"""

import asyncio
import sys
from pathlib import Path

from benchmarks.batched_model import BatchedModel
from benchmarks.readers import default_design, read_sessions
from context_rot.core.chat import Message, Request
from context_rot.grading import grade

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MAX_TOKENS = 32
BATCH = 15


def measure(model, prompt, asked):
    """`asked` pairs histories with probes. Prints each reply, then returns their grades."""
    outcomes = []
    for start in range(0, len(asked), BATCH):
        batch = asked[start : start + BATCH]
        system = Message("system", prompt)
        replies = model.replies([Request((system, *past, probe.question)) for past, probe in batch])
        for (_, probe), reply in zip(batch, replies, strict=True):
            outcomes.append(asyncio.run(grade(probe, (), reply, None)))
            print(probe.kind, outcomes[-1].reason, repr(reply.text), file=sys.stderr, flush=True)
    return outcomes


def row(name, outcomes):
    rates = ([o.recall for o in outcomes], [o.adherence for o in outcomes])
    graded = [[value for value in values if value is not None] for values in rates]
    print(f"| {name} |", " | ".join(f"{sum(v)} of {len(v)}" for v in graded), "|", flush=True)


def main(prompt_file, log, *lengths):
    prompt = Path(prompt_file).read_text().strip()
    design = default_design(read_sessions(Path(log)), samples=30)
    model = BatchedModel(MODEL, MAX_TOKENS)
    # The evidence of a mined probe would not fit the shortest of these lengths.
    slots = [slot for slot in design.slots if slot.cut is None][:2]
    print("| History | Recall | Standing instruction |\n|---|--:|--:|")
    for length in lengths:
        if length == "focused":
            groups = [design.focused[:BATCH]]
        else:
            groups = [[design.grow(slot, int(length))] for slot in slots]
        batches = ([(c.history, p) for c in group for p in c.slot.probes] for group in groups)
        row(length, [outcome for asked in batches for outcome in measure(model, prompt, asked)])


if __name__ == "__main__":
    main(*sys.argv[1:])
