"""How often the search for a block's cause names the right hunk, on a simulated model.

    python -m benchmarks.cause [TRIALS]

Each trial runs the real `check` on a change of eight hunks. One of them takes recall from 85% to
55%, and every edit draws the model's misses anew. To be quick, it uses no socket or cache file.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import context_rot
from context_rot.commands.check import check
from context_rot.models import ReplyCache
from context_rot.models.providers.transport import Response, Transport
from context_rot.runs.options import Options, ProgressListener
from tests.support.project import Project
from tests.support.server import Call
from tests.support.simulated import SimulatedModel

HUNKS = 8
LITERAL = {"kinds": ["literal"]}


class CallsBeforeTheSearch(ProgressListener):
    def __init__(self, model):
        self.model = model
        self.calls = None

    def stage(self, label, total):
        if "cause" in label and self.calls is None:
            self.calls = len(self.model.calls)


def in_process(model):
    async def post(transport, body, headers, deadline):
        model.calls.append(Call("POST", "", {}, body))
        answer = model.respond(model.calls[-1])
        return Response(answer.status, {}, json.dumps(answer.body))

    return patch.object(Transport, "post", post)


def trial(project, model, lines, seed):
    """The outcome, and the calls in all as a multiple of those that the block took."""
    harmful = 2 * random.Random(seed).randrange(HUNKS)
    edited = [f"{line} Wording {seed}." if n % 2 == 0 else line for n, line in enumerate(lines)]
    edited[harmful] += " [misses=0.45]"
    project.write("prompt.md", "\n".join(edited))
    model.calls.clear()
    watcher = CallsBeforeTheSearch(model)
    cause = check(Options(project.config, watcher=watcher)).suites["support"].cause
    if cause is None:
        return "not blocked", None
    named = "right" if cause.line == harmful + 1 else "wrong"
    return named if cause.found else "none named", len(model.calls) / watcher.calls


def main(trials):
    lines = [f"House rule {number}." for number in range(2 * HUNKS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        SimulatedModel(misses=0.15) as model,
        in_process(model),
        patch.object(ReplyCache, "put", lambda *_: None),
    ):
        project = Project(Path(folder), model.base_url, lengths=[600, 800], samples=40)
        # The plainest facts in generated conversations, which are the quickest to make and grade.
        project.settings["suites"]["support"] = {"prompt": "prompt.md", "canaries": LITERAL}
        project.save()
        project.write("prompt.md", "\n".join(lines))
        context_rot.record_baseline(project.config)
        results = []
        for seed in range(trials):
            results.append(trial(project, model, lines, seed))
            print(f"trial {seed + 1}: {results[-1][0]}", file=sys.stderr)
    for outcome, number in Counter(outcome for outcome, _ in results).most_common():
        print(f"{outcome}: {number} of {trials}")
    ratios = [ratio for _, ratio in results if ratio]
    print(f"calls, against the blocked check's: mean {fmean(ratios):.2f}, most {max(ratios):.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
