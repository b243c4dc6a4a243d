"""What the tests that really measure the simulated model share."""

import json

from tests.support.project import PROMPT

BASELINE = ".context-rot/baseline.json"
KEY = {"MY_KEY": "key-of-the-model"}


def prompt(addition):
    return {"prompt.md": f"{PROMPT}{addition}\n"}


def report_of(job):
    return json.loads((job.workspace / job.outputs["report-dir"] / "report.json").read_text())
