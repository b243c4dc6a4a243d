"""The same requests, ready made, as a job for each of the others.

Each function writes its job into a folder and returns the command that runs it. The peers keep
their default settings, less the live display.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.speed.job import CONCURRENCY, REPLY
from benchmarks.speed.tools import Tools

Messages = list[dict[str, Any]]
Command = list[str | Path]

ENV = {
    "OPENAI_API_KEY": "simulated",
    "SIMULATED_API_KEY": "simulated",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}

_PROMPTFOO_PROMPT = """
module.exports = ({vars}) => JSON.parse(require("fs").readFileSync(vars.request, "utf8"));
"""
_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes

@task
def job():
    return Task(dataset=json_dataset("samples.jsonl"), scorer=includes())
"""


def bare_loop(tools: Tools, folder: Path, url: str, requests: Sequence[Messages]) -> Command:
    script = Path(__file__).with_name("bare_loop.py")
    files = _write_each(folder, requests)
    return [tools.ours / "bin/python", "-P", script, url, str(CONCURRENCY), REPLY, *files]


def promptfoo(tools: Tools, folder: Path, url: str, requests: Sequence[Messages]) -> Command:
    config = {
        "prompts": ["file://prompt.js"],
        "providers": [{"id": "openai:chat:simulated", "config": {"apiBaseUrl": url}}],
        "defaultTest": {"assert": [{"type": "contains", "value": REPLY}]},
        "tests": [{"vars": {"request": file}} for file in _write_each(folder, requests)],
    }
    (folder / "prompt.js").write_text(_PROMPTFOO_PROMPT)
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    quiet = ["--no-progress-bar", "--no-table"]
    return [tools.promptfoo, "eval", "--max-concurrency", str(CONCURRENCY), *quiet]


def inspect(tools: Tools, folder: Path, url: str, requests: Sequence[Messages]) -> Command:
    samples = ({"input": list(map(_for_inspect, one)), "target": REPLY} for one in requests)
    (folder / "samples.jsonl").write_text("".join(json.dumps(one) + "\n" for one in samples))
    (folder / "job.py").write_text(_INSPECT_TASK)
    model = ["--model", "openai-api/simulated/simulated", "--model-base-url", url]
    limits = ["--max-connections", str(CONCURRENCY), "--display", "none"]
    return [tools.inspect, "eval", "job.py", *model, *limits]


def _for_inspect(message: dict[str, Any]) -> dict[str, Any]:
    calls = [
        {
            "id": call["id"],
            "function": call["function"]["name"],
            "arguments": json.loads(call["function"]["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    return {**message, "tool_calls": calls} if calls else message


def _write_each(folder: Path, requests: Sequence[Messages]) -> list[str]:
    names = [f"{number}.json" for number in range(len(requests))]
    for name, messages in zip(names, requests, strict=True):
        (folder / name).write_text(json.dumps(messages))
    return names
