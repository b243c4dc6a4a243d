"""The sample assistant on its real local model: the figures that no simulation can give.

    python -m benchmarks.real_model changes|kinds|remedies FOLDER

FOLDER keeps the project, its reply cache and the reports, so a stopped run goes on where it was.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

import context_rot
from context_rot.core.units import format_percent, format_tokens

DEMO = Path(__file__).parents[1] / "examples" / "demo"
PROMPT = Path("prompts") / "concierge.prompty"
CHANGES = {
    "Harmless: `a helpful assistant at` to `a helpful assistant of`": (
        "assistant at",
        "assistant of",
    ),
    "Harmless: `You are` to `You're`": ("You are", "You're"),
    "Harmless: `Look back through` to `Look back over`": ("back through", "back over"),
    "Harmful: only the last 4 messages": ("in history", "in history[-4:]"),
    "Harmful: only the assistant's own turns": ("in history", "in history if turn.role != 'user'"),
}


def project(folder, suite=(), **settings):
    """A copy of the demonstration with some keys replaced. Returns the config's path."""
    shutil.copytree(DEMO, folder, dirs_exist_ok=True)
    config = YAML(typ="safe").load(folder / "context-rot.yml") | settings
    config["suites"]["concierge"].update(suite)
    (folder / "context-rot.yml").write_text(json.dumps(config))
    return folder / "context-rot.yml"


def changes(folder):
    print("| Change | Verdict | First look | Fresh pairs |\n|---|---|---|---|")
    for name, (old, new) in CHANGES.items():
        config = project(folder, lengths=[512])
        (folder / PROMPT).write_text((DEMO / PROMPT).read_text().replace(old, new))
        report = context_rot.check(config)
        (suite,) = report.suites.values()
        fresh = [f"{f.base:.0%} to {f.head:.0%} on {f.pairs}" for f in suite.findings if f.pairs]
        first = f"{suite.recall.base:.0%} to {suite.recall.head:.0%}"
        row = (name, report.verdict, first, ", ".join(fresh) or "none")
        print("|", " | ".join(row), "|", flush=True)


def kinds(folder):
    suite = {"sessions": "sessions/chats.jsonl", "canaries": {}}
    config = project(folder, suite, lengths=[512, "2k"], samples=70, baseline="none.json")
    (suite,) = context_rot.check(config).suites.values()
    lengths = " | ".join(format_tokens(row.length) for row in suite.lengths)
    print(f"| Kind | Cases | Focused | {lengths} |\n|---{'|--:' * (len(suite.lengths) + 2)}|")
    for kind in suite.kinds:
        curve = [kind.focused, *(row.kinds[kind.kind] for row in suite.lengths)]
        rates = " | ".join(format_percent(rates.head) for rates in curve)
        print(f"| `{kind.kind}` | {kind.focused.head_cases} | {rates} |")


def remedies(folder):
    summariser = {"params": {"max_tokens": 80}}
    variants = {
        "keep_last": {"history": {"keep_last": 512}},
        "retrieve": {"history": {"retrieve": 3}},
        "summarize": {"history": {"summarize": {"at": 900, "model": summariser}}},
        "reminder": {"reminder": "reminder.md"},
    }
    config = project(folder, {"variants": variants}, lengths=[512, "2k"])
    (folder / "reminder.md").write_text("The guest has told you the answer earlier in this chat.")
    subprocess.run([sys.executable, "-m", "context_rot", "compare", "--config", config], check=True)


if __name__ == "__main__":
    {job.__name__: job for job in (changes, kinds, remedies)}[sys.argv[1]](Path(sys.argv[2]))
