"""A repository with no config yet, and the real command run inside it."""

import json

from context_rot.files.tree import DiskTree
from context_rot.files.yamlfile import parse_yaml
from context_rot.project.config_file import load_config
from tests.support.project import PROMPT, Project, synthetic_log
from tests.support.repo import Repo


def log_lines(*numbers):
    return "".join(json.dumps(synthetic_log(number, 4)) + "\n" for number in numbers)


USUAL = {"prompts/system.md": PROMPT, "logs/chats.jsonl": log_lines(1, 2)}


class Newcomer:
    run = Project.run
    check = Project.check

    def __init__(self, folder, files=None, *, git=True):
        self.folder = folder
        self.repo = Repo.init(folder) if git else Repo(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.repo.write(USUAL if files is None else files)

    def init(self, *args, env=None):
        """Without the plan, which for a local model would download its tokenizer."""
        run = self.run("init", "--no-plan", *args, env=env)
        assert run.code == 0, run.output
        return run

    def text(self, name="context-rot.yml"):
        return (self.folder / name).read_text()

    def written(self, name="context-rot.yml"):
        return parse_yaml(self.text(name), name).data

    @property
    def suite(self):
        return next(iter(self.written()["suites"].values()))

    @property
    def config(self):
        return load_config(DiskTree(self.folder), "context-rot.yml")

    def edit(self, old, new):
        assert old in self.text()
        self.repo.write({"context-rot.yml": self.text().replace(old, new)})
