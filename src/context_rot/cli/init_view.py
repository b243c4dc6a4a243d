"""What `init` asks and says."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from context_rot.cli.options import job_options
from context_rot.cli.output import say
from context_rot.cli.plan_view import print_plan
from context_rot.core.errors import ContextRotError
from context_rot.report import log_text
from context_rot.runs.plan import plan
from context_rot.scaffold.choosing import Guide
from context_rot.scaffold.start import Started


class _Narrator(Guide):
    def tell(self, message: str) -> None:
        say(message)


class _Interviewer(_Narrator):
    def pick(self, question: str, options: Sequence[str]) -> int:
        for number, option in enumerate(options, 1):
            say(f"  {number}. {option}")
        return int(click.prompt(question, 1, type=click.IntRange(1, len(options)))) - 1

    def ask(self, question: str, default: str = "") -> str:
        return str(click.prompt(question, default, show_default=bool(default))).strip()

    def agree(self, question: str) -> bool:
        return click.confirm(log_text(question), default=True)


def may_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty() and sys.stdout.isatty()


def guide(yes: bool) -> Guide:
    return _Interviewer() if may_ask(yes) else _Narrator()


def command(name: str, config: Path) -> str:
    flag = "" if config == Path("context-rot.yml") else f" --config {shlex.quote(str(config))}"
    return f"`context-rot {name}{flag}`"


def print_files(files: Mapping[Path, bool]) -> None:
    for path, written in files.items():
        say(f"Wrote {path}" if written else f"Kept {path}, which was there already")
    say()


def try_plan(config: Path) -> int:
    """Shows the plan, or why there is none yet; gives the exit code that `plan` would."""
    try:
        with job_options(config) as job:
            planned = plan(job)
    except ContextRotError as error:
        say(f"There is no plan yet. {error}\n", err=True)
        return error.exit_code
    print_plan(planned)
    say()
    return 3 if planned.problem else 0


def print_next(started: Started, config: Path, *, planned: bool) -> None:
    for warning in started.warnings:
        say(f"Warning: {warning}")
    steps = []
    if lines := started.lines_to_edit:
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        steps.append(f"Put your own values where {config} says EDIT ({where}).")
    if not planned:
        steps.append(f"Run {command('plan', config)} to check it and see the cost.")
    steps.append(f"Run {command('baseline', config)} to measure your prompt as it is.")
    steps.append(f"Change the prompt, and run {command('check', config)} for a report.")
    secrets = f", and give CI the secret {' and '.join(started.keys)}" if started.keys else ""
    steps.append(f"Commit the new files and the baseline{secrets}.")
    _print_steps(steps)


def print_example(files: Mapping[Path, bool], config: Path) -> None:
    print_files(files)
    install = (
        "Install the `local` extra, which brings torch and transformers (see docs/providers.md)."
    )
    _print_steps(
        [
            *([] if find_spec("torch") and find_spec("transformers") else [install]),
            f"Run {command('baseline', config)}. It downloads a small model and runs it here.",
            f"Change the prompt, or add `history: {{keep_last: 256}}` to the suite in {config}.",
            f"Run {command('check', config)} for a report.",
        ]
    )


def _print_steps(steps: Sequence[str]) -> None:
    say("Next:", bold=True)
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")
