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
from context_rot.commands.init.choices import Dialog
from context_rot.commands.init.command import InitResult
from context_rot.commands.plan import plan
from context_rot.config.app import DRAFT_MARK
from context_rot.core.errors import ContextRotError
from context_rot.report import log_text


class _PrintingDialog(Dialog):
    def tell(self, message: str) -> None:
        say(message)


class _TerminalDialog(_PrintingDialog):
    def pick(self, question: str, options: Sequence[str]) -> int:
        for number, option in enumerate(options, 1):
            say(f"  {number}. {option}")
        return int(click.prompt(question, 1, type=click.IntRange(1, len(options)))) - 1

    def ask(self, question: str, default: str = "") -> str:
        return str(click.prompt(question, default, show_default=bool(default))).strip()

    def confirm(self, question: str) -> bool:
        return click.confirm(log_text(question), default=True)


def may_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty() and sys.stdout.isatty()


def dialog(yes: bool) -> Dialog:
    return _TerminalDialog() if may_ask(yes) else _PrintingDialog()


def command(name: str, config: Path) -> str:
    flag = "" if config == Path("context-rot.yml") else f" --config {shlex.quote(str(config))}"
    return f"`context-rot {name}{flag}`"


def print_files(files: Mapping[Path, bool], extended: Sequence[Path] = ()) -> None:
    for path, written in files.items():
        say(f"Wrote {path}" if written else f"Kept {path}, which was there already")
    for path in extended:
        say(f"Added steps to {path}")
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


def print_next(result: InitResult, config: Path, *, planned: bool) -> None:
    for warning in result.warnings:
        say(f"Warning: {warning}")
    steps = [
        f"Make `reply` in {driver} call your application, then delete its {DRAFT_MARK} line."
        " Until then the application is not tested."
        for driver in result.drivers_to_fill_in
    ]
    if lines := result.lines_to_edit:
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        steps.append(f"Put your own values where {config} says EDIT ({where}).")
    if not planned:
        steps.append(f"Run {command('plan', config)} to check it and see the cost.")
    steps.append(f"Run {command('baseline', config)} to record how things stand.")
    changed = "the prompt" if result.has_prompt else "the code"
    steps.append(f"Change {changed}, and run {command('check', config)} for a report.")
    secrets = f", and give CI the secret {' and '.join(result.keys)}" if result.keys else ""
    steps.append(f"Commit the new files and the baseline{secrets}.")
    _print_steps(steps)


def print_example(files: Mapping[Path, bool], config: Path) -> None:
    print_files(files)
    install = "Install the `local` extra, which brings torch and transformers (see docs/models.md)."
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
