"""Prints the result of `import`."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from context_rot.cli.init_view import command, may_ask
from context_rot.cli.output import say
from context_rot.commands.importing.importer import Fixture, ImportResult, format_counts
from context_rot.commands.importing.suggest import Subject, Suggester, Suggestions
from context_rot.commands.importing.suites import load_config_only, suites_reading
from context_rot.config.settings import Suite
from context_rot.core.errors import InputError
from context_rot.core.units import count_of, format_tokens, format_usd, listed
from context_rot.models.providers import self_hosted
from context_rot.project.model import Project
from context_rot.report.wording import spend
from context_rot.runs.options import Options

_MOST_NAMED = 5
_STATES = {
    "written": "written",
    "unchanged": "there already",
    "kept": "changed since their import, and left alone",
    "duplicate": "duplicate, and skipped",
}


def print_import(results: Iterable[ImportResult], out: Path) -> list[ImportResult]:
    """Says what came of each file as soon as it is known."""
    done = []
    for result in results:
        done.append(result)
        if result.error:
            say(f"Error: {result.error}", err=True)
        elif result.format:
            _print_file(result)
    if others := [result.name for result in done if not (result.format or result.error)]:
        say(f"Not logs in a known format, so passed over: {listed(others, _MOST_NAMED)}")
    fixtures = [fixture for result in done for fixture in result.fixtures]
    failed = sum(result.error is not None for result in done)
    total = f"Fixtures in {out}: {_states(fixtures)}." if fixtures else "Nothing was imported."
    say(total + f" {count_of(failed, 'file')} could not be read." * bool(failed), bold=True)
    return done


def _print_file(result: ImportResult) -> None:
    say(f"{result.name}: {result.format}; {format_counts(result.counts) or 'no conversations'}")
    redacted = [f"redacted {format_counts(result.redacted)}"] if result.redacted else []
    for note in (*result.notes, *redacted):
        say(f"  {note}")
    for warning in result.warnings:
        say(f"Warning: {warning}", err=True)


def _states(fixtures: Sequence[Fixture]) -> str:
    counts = Counter(fixture.state for fixture in fixtures)
    return "; ".join(f"{count:,} {_STATES[state]}" for state, count in counts.items())


def suggest_probes(
    job: Options, project: Project, suite: Suite, subjects: Sequence[Subject], yes: bool
) -> None:
    if not subjects:
        say("No probes to draft: those fixtures have some, or were edited. See --suggest-sessions.")
        return
    model = suite.setup.model
    suggester = Suggester(job, project, suite, subjects)
    most = suggester.estimate()
    cost = "price unknown" if most.usd is None else f"about {format_usd(most.usd)}"
    say(
        f"Probes for {count_of(len(subjects), 'fixture')} by {model.label}: up to"
        f" {count_of(most.requests, 'request')}, {format_tokens(most.usage.input)} input tokens,"
        f" {cost}."
    )
    # A server on this machine that needs a key is probably a gateway to a paid vendor.
    free = self_hosted(model) and not model.api_key_env
    if free or not may_ask(yes) or click.confirm("Go on?", default=True):
        _print_suggested(suggester.run())


def _print_suggested(suggested: Suggestions) -> None:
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
        used = bool(suites_reading(load_config_only(job), fixture))
    except InputError:
        used = True  # `plan` will say what is wrong with the config
    folder = Path(os.path.relpath(out, job.config.parent)).as_posix()
    edit = f"name `{folder}/*.yml` under `sessions` in {job.config}, in place of these logs; then "
    say(f"Next: {'' if used else edit}{command('plan', job.config)}.")
