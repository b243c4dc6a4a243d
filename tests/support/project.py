"""A user's project in a temporary folder, and the real command run inside it."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from context_rot.cli import main

PROMPT = "You are the assistant of a furniture shop.\n"


def synthetic_log(number, exchanges=12, tools=False):
    """One synthetic conversation in OpenAI's chat shape."""
    messages = [{"role": "system", "content": "An old system prompt."}]
    for turn in range(exchanges):
        topic = f"shelf {number}.{turn}"
        messages.append({"role": "user", "content": f"How should {topic} be cared for?"})
        if tools and turn % 3 == 1:
            function = {"name": "get_manual", "arguments": json.dumps({"item": topic})}
            call = {"id": "call_1", "type": "function", "function": function}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            result = json.dumps({"item": topic, "steps": ["dust it", "oil it"] * 10})
            messages.append({"role": "tool", "tool_call_id": "call_1", "content": result})
        advice = f"Wipe {topic} with a damp cloth, then dry it along the grain. " * (1 + turn % 3)
        messages.append({"role": "assistant", "content": advice.strip()})
    return {"messages": messages}


@dataclass
class Run:
    code: int
    output: str  # both streams
    stdout: str


class Project:
    """Writes a prompt, synthetic logs and a config. Keyword arguments are top-level config keys."""

    def __init__(self, folder, base_url, *, suite=None, model=None, **settings):
        self.folder = Path(folder)
        self.config = self.folder / "context-rot.yml"
        self.baseline = self.folder / ".context-rot" / "baseline.json"
        self.settings = {
            "model": {
                "provider": "openai-compatible",
                "name": "simulated",
                "base_url": base_url,
                **(model or {}),
            },
            "suites": {"support": {"prompt": "prompt.md", "sessions": ["logs/*"], **(suite or {})}},
            "lengths": [1000, 3000],
            "samples": 20,
            "tokenizer": "estimate",
            **settings,
        }
        self.suite = self.settings["suites"].get("support")
        self.write("prompt.md", PROMPT)
        logs = (json.dumps(synthetic_log(number, tools=number % 2)) for number in range(6))
        self.write("logs/chats.jsonl", "\n".join(logs) + "\n")
        self.write(".gitignore", ".context-rot/cache/\n.context-rot/report/\n")
        self.save()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return path

    def save(self):
        """Write `settings` as the config; JSON is YAML."""
        self.write("context-rot.yml", self.settings)

    def prompt(self, addition):
        """Change the prompt. `[reach=1200]` and the like set the simulated model's traits."""
        self.write("prompt.md", f"{PROMPT}{addition}\n")

    def run(self, *args, env=None):
        env = {"CONTEXT_ROT_RETRY_SECONDS": "0.001", "COLUMNS": "200", **(env or {})}
        with contextlib.chdir(self.folder):
            result = CliRunner().invoke(main, [str(arg) for arg in args], env=env)
        return Run(result.exit_code, result.output, result.stdout)

    def record(self):
        run = self.run("baseline")
        assert run.code == 0, run.output
        return run

    def check(self, *args, env=None):
        """The run, with its `report`."""
        run = self.run("check", *args, env=env)
        assert run.code != 2, run.output
        assert "Traceback" not in run.output, run.output
        run.report = json.loads((self.folder / ".context-rot/report/report.json").read_text())
        run.suite = run.report["suites"].get("support")
        return run
