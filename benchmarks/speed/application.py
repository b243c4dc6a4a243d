"""The application's job: a plain chat on the OpenAI SDK, whose sessions grow to 128k tokens."""

import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.speed.job import EXCHANGES, LENGTHS, logs
from benchmarks.speed.peers import Command
from context_rot.inspection.script import Script
from context_rot.runs.options import Options
from tests.support.repo import Repo

_APP = """
import json, sys
from openai import OpenAI

client, histories = OpenAI(), {}
for turn in map(json.loads, sys.stdin):
    history = histories.setdefault(turn["session"], [{"role": "system", "content": "Be brief."}])
    history.append({"role": "user", "content": turn["text"]})
    completion = client.chat.completions.create(model="gpt-4.1", messages=history)
    history.append({"role": "assistant", "content": completion.choices[0].message.content})
    print(json.dumps({"session": turn["session"], "text": history[-1]["content"]}), flush=True)
"""
_COMMAND = [sys.executable, "app.py"]


def write_application(folder: Path, sessions: int, exchanges: int = EXCHANGES) -> Sequence[Script]:
    """Commits it with so many logged sessions, and returns the conversations that are played."""
    suite = {"app": {"command": shlex.join(_COMMAND)}, "sessions": ["logs.jsonl"]}
    config = {"lengths": LENGTHS, "tokenizer": "o200k_base", "suites": {"support": suite}}
    files = {"app.py": _APP, "context-rot.yml": json.dumps(config)}
    files["logs.jsonl"] = logs(sessions, exchanges)
    Repo.init(folder).commit(files)
    return Options(folder / "context-rot.yml").load_project().apps[0].check.scripts


def against_idle_server(folder: Path, scripts: Sequence[Script]) -> Command:
    turns = [
        (f"{script.number}.{max(0, index + 1 - len(script.steps))}", step.text, step.reply)
        for script in scripts
        for index, step in enumerate((*script.steps, *script.later))
    ]
    (folder / "turns.json").write_text(json.dumps(turns))
    script = Path(__file__).with_name("idle_server.py")
    return [sys.executable, "-P", script, "turns.json", *_COMMAND]
