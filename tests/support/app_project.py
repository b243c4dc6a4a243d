"""A repository with an `app` suite, whose application is `chat_app.py` with some code added."""

import sys
import textwrap
from pathlib import Path

from tests.support.project import Project
from tests.support.repo import Repo

SOURCE = Path(__file__).with_name("chat_app.py").read_text()
PYTHON = f"exec {sys.executable} -S"


class AppProject(Project):
    """Keyword arguments are keys of `app`."""

    def __init__(self, folder, code="", **app):
        self.folder = Path(folder)
        self.baseline = self.folder / ".context-rot" / "baseline.json"
        self.app = {"command": f"{PYTHON} app.py", **app}
        self.suite = {"app": self.app}
        self.settings = {
            "suites": {"support": self.suite},
            "lengths": [400],
            "tokenizer": "estimate",
        }
        self.write(".gitignore", ".context-rot/cache/\n.context-rot/report/\nnode_modules\n.venv\n")
        self.change(code)
        self.repo = Repo.init(self.folder)

    def change(self, code):
        self.write("app.py", f"{SOURCE}\n{textwrap.dedent(code)}\nmain()\n")
        self.save()

    def commit(self):
        self.save()
        self.repo.commit()

    def against_base(self, code, env=None):
        """Commit the application as it is, change it, and check the change."""
        self.commit()
        self.change(code)
        return self.check("--base", "HEAD", env=env)


def findings(run, status="new"):
    return [found["kind"] for found in run.suite["request_findings"] if found["status"] == status]
