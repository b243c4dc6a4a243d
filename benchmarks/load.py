"""The memory that `load` takes for 300 sessions at once, and whether it counts overflows exactly.

    python -m benchmarks.load

The command runs in a process of its own, against a simulated model served on loopback from this
one. Exits 1 if it misses a target.
"""

import json
import resource
import subprocess
import sys
import tempfile

from tests.load.support import Talker, logs_with_overflows
from tests.support.project import Project

SESSIONS, TURNS = 300, "8-45"
WINDOW = 32_000
MOST_MEGABYTES = 500


def main() -> int:
    logs, planted = logs_with_overflows(SESSIONS, every=13, window=WINDOW * 2)
    model = Talker(
        sentences=20,
        gather=SESSIONS,
        window=WINDOW,
        count=lambda text: len(text) // 4,
        keep_calls=False,
    )
    with model, tempfile.TemporaryDirectory() as folder:
        project = Project(
            folder, model.base_url, tokenizer="auto", budget={"spend_tokens": "100000M"}
        )
        project.write("logs/chats.jsonl", logs)
        command = ["context_rot", "load", "--sessions", str(SESSIONS), "--turns", TURNS]
        code = subprocess.run([sys.executable, "-m", *command], cwd=folder).returncode
        report = json.loads((project.folder / ".context-rot/report/load.json").read_text())
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    counted = sorted(overflow["turn"] for overflow in report["overflows"])
    print(f"\nRequests: {model.served:,}, at most {model.most_open} open at once")
    print(f"Overflows: {len(planted)} planted, {model.rejected} rejected, {len(counted)} counted")
    print(f"Peak memory: {megabytes:.0f} MB; CPU: {usage.ru_utime + usage.ru_stime:.0f} s")
    exact = counted == planted and model.rejected == len(planted) and code == 1
    return int(not (exact and model.most_open == SESSIONS and megabytes < MOST_MEGABYTES))


if __name__ == "__main__":
    sys.exit(main())
