"""A synthetic team's repository: a prompt that needs a key, and an application that needs none."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.app_project import SOURCE
from tests.support.project import PROMPT, Project

ROOT = Path(__file__).parents[2]
KEY = {"MODEL_API_KEY": "key-of-the-model"}
APP_CONFIG = "agent/context-rot.yml"
UPGRADE = {"agent/requirements.txt": "memory-2\n"}
_APP = """
from memory import recent

def request(turn, history):
    return [said("system", SYSTEM), *recent(history)]

main()
"""
# Only what the tools need, so that no key or endpoint of this machine's is found.
_PASSED_ON = ("PATH", "HOME", "LANG", "PIP_", "SSL_", "REQUESTS_CA", "PYENV_")


def prompt(addition):
    return {"prompt.md": f"{PROMPT}{addition}\n"}


class Team:
    def __init__(self, host, model, source):
        self.host, self.model, self.source = host, model, source
        self.calls, self.log = 0, ""
        host.push_main({"README.md": "A shop.", "prompt.md": PROMPT})

    def configs(self):
        """Writes them into the origin's working tree, and returns the project."""
        priced = {"api_key_env": "MODEL_API_KEY", "price": {"input": 1, "output": 4}}
        project = Project(self.host.origin.path, self.model.base_url, model=priced, lengths=[2000])
        app = {"command": "python3 app.py", "setup": 'cp "index/$(cat requirements.txt)" memory.py'}
        config = {"suites": {"agent": {"app": app}}, "lengths": [600], "tokenizer": "estimate"}
        self.host.origin.write(
            {
                APP_CONFIG: json.dumps(config),
                "agent/.gitignore": "memory.py\n.context-rot/report\n",
                "agent/app.py": SOURCE + _APP,
                "agent/requirements.txt": "memory-1\n",
                "agent/index/memory-1": "def recent(history): return history\n",
                "agent/index/memory-2": "def recent(history): return history[-3:]\n",
            }
        )
        return project

    def run(self, job, command, **env):
        """Whether the job passed. Its output and its number of model calls are kept."""
        self.model.calls.clear()
        env = {n: v for n, v in os.environ.items() if n.startswith(_PASSED_ON)} | env
        with open(job.folder / "log", "w") as log:
            done = subprocess.run(command, cwd=job.workspace, env=env, stdout=log, stderr=log)
        self.calls, self.log = len(self.model.calls), (job.folder / "log").read_text()
        return done.returncode == 0

    def expect(self, what, *conditions):
        if not all(conditions):
            raise SystemExit(f"{self.log[-8000:]}\nFAILED: {what} {list(map(bool, conditions))}")
        print(f"  ok, {self.calls:>3} model calls: {what}", flush=True)

    def said(self, pull):
        return "\n".join(self.host.own_comments(pull))

    @property
    def asked_head_only(self):
        return self.calls and all(b"Be brief." in call.body for call in self.model.calls)
