"""What `import` says."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from context_rot.cli.init_view import command, may_ask
from context_rot.cli.output import say
from context_rot.core.errors import InputError
from context_rot.core.settings import Suite
from context_rot.core.units import count_of, format_tokens, format_usd
from context_rot.importing.importer import Fixture, Imported, listed
from context_rot.importing.suggest import (
    Subject,
    Suggested,
    Suggester,
    bare_project,
    suites_reading,
)
from context_rot.providers import self_hosted
from context_rot.report.wording import spend
from context_rot.runs.options import Options
from context_rot.runs.project import Project

_MOST_NAMED = 5
_STATES = {
    "written": "written",
    "unchanged": "there already",
    "kept": "changed since their import, and left alone",
    "duplicate": "duplicate, and skipped",
}


def print_import(results: Iterable[Imported], out: Path) -> list[Imported]:
    """Says what came of each file as soon as it is known."""
    done = []
    for result in results:
        done.append(result)
        if result.error:
            say(f"Error: {result.error}", err=True)
        elif result.format:
            _print_file(result)
    if others := [result.name for result in done if not (result.format or result.error)]:
        more = f" and {len(others) - _MOST_NAMED:,} more" if others[_MOST_NAMED:] else ""
        say(f"Not logs in a known format, so passed over: {', '.join(others[:_MOST_NAMED])}{more}")
    fixtures = [fixture for result in done for fixture in result.fixtures]
    failed = sum(result.error is not None for result in done)
    total = f"Fixtures in {out}: {_states(fixtures)}." if fixtures else "Nothing was imported."
    say(total + f" {count_of(failed, 'file')} could not be read." * bool(failed), bold=True)
    return done


def _print_file(result: Imported) -> None:
    say(f"{result.name}: {result.format}; {listed(result.counts) or 'no conversations'}")
    redacted = [f"redacted {listed(result.redacted)}"] if result.redacted else []
    for note in (*result.notes, *redacted):
        say(f"  {note}")
    for warning in result.warnings:
        say(f"Warning: {warning}", err=True)


def _states(fixtures: Sequence[Fixture]) -> str:
    counts = Counter(fixture.state for fixture in fixtures)
    return "; ".join(f"{count:,} {_STATES[state]}" for state, count in counts.items())


def suggest_probes(project: Project, suite: Suite, subjects: Sequence[Subject], yes: bool) -> None:
    if not subjects:
        say("No probes to draft: those fixtures have some, or were edited. See --suggest-sessions.")
        return
    model = suite.setup.model
    suggester = Suggester(project, suite, subjects)
    most = suggester.estimate()
    cost = "price unknown" if most.usd is None else f"about {format_usd(most.usd)}"
    say(
        f"Probes for {count_of(len(subjects), 'fixture')} by {model.label}: up to"
        f" {count_of(most.requests, 'request')}, {format_tokens(most.usage.input)} input tokens,"
        f" {cost}."
    )
    if self_hosted(model) or not may_ask(yes) or click.confirm("Go on?", default=True):
        _print_suggested(suggester.run())


def _print_suggested(suggested: Suggested) -> None:
    for warning in suggested.warnings:
        say(f"Warning: {warning}", err=True)
    for path, count in suggested.kept.items():
        say(f"  {path}: {count_of(count, 'probe')}")
    kept, dropped = sum(suggested.kept.values()), suggested.dropped
    why = ", ".join(f"{fault} ({count})" for fault, count in dropped.most_common())
    summary = f"Kept {kept} of {count_of(kept + dropped.total(), 'draft')}."
    say(summary + " A model wrote them: read them before you commit." * bool(kept), bold=True)
    say(f"Dropped: {why}. " * bool(why) + spend(suggested.spend))


def print_next(job: Options, fixture: Path, out: Path) -> None:
    if not job.config.exists():
        say(f"Next: {command('init', job.config)}.")
        return
    try:
        used = bool(suites_reading(bare_project(job), fixture))
    except InputError:
        used = True  # `plan` will say what is wrong with the config
    folder = Path(os.path.relpath(out, job.config.parent)).as_posix()
    edit = f"name `{folder}/*.yml` under `sessions` in {job.config}, in place of these logs; then "
    say(f"Next: {'' if used else edit}{command('plan', job.config)}.")
