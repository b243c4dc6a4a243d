"""The options and help of `plan`, `baseline`, `check`, `show`, `replay` and `action`."""

import os
from pathlib import Path
from typing import Any

import click

from context_rot.cli import options
from context_rot.cli.options import job_options
from context_rot.core.units import parse_shard, parse_words


@click.command()
@options.config
@options.base
@options.cache_dir
@click.option("--json", "as_json", is_flag=True, help="Print the plan as JSON.")
def plan(as_json: bool, **given: Any) -> None:
    """Check every file, and say what a run would cost.

    Calls no model. Exits 3 if the next run would not fit the spending cap.
    """
    from context_rot.cli.plan_view import print_plan, print_plan_json
    from context_rot.commands.plan import plan as make_plan

    with job_options(**given) as job:
        planned = make_plan(job)
    (print_plan_json if as_json else print_plan)(planned)
    raise click.exceptions.Exit(3 if planned.problem else 0)


@click.command()
@options.config
@click.option("--accept", is_flag=True, help="Make today's figures the reference, even if lower.")
@options.refresh
@options.cache_dir
def baseline(accept: bool, **given: Any) -> None:
    """Measure the setup, and write the baseline to commit.

    Exits 1 and writes nothing if recall, adherence or retention has slid past the budget since it
    was last accepted.
    """
    from rich.console import Console

    from context_rot.commands.baseline import record_baseline
    from context_rot.report import print_report

    with job_options(**given) as job:
        report = record_baseline(job, accept=accept)
    print_report(report, Console())
    raise click.exceptions.Exit(report.exit_code())


def _fail_on(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> frozenset[str]:
    from context_rot.report.model import FAIL_ON

    words = sorted(parse_words(",".join(values)))
    return frozenset(click.Choice(FAIL_ON).convert(word, param, ctx) for word in words)


@click.command()
@options.config
@options.out
@options.base
@click.option("--accept", is_flag=True, help="Let a regression through, still shown.")
@click.option(
    "--fail-on",
    multiple=True,
    callback=_fail_on,
    metavar="LIST",
    help="Also exit 1 on any of: inconclusive, skipped, drift.",
)
@options.refresh
@options.cache_dir
def check(out: Path | None, accept: bool, fail_on: frozenset[str], **given: Any) -> None:
    """Measure, compare with the baseline, and write the reports."""
    from rich.console import Console

    from context_rot.cli.output import say
    from context_rot.commands.check import check_or_error
    from context_rot.report import print_report, write_reports
    from context_rot.report.output import clear_reports
    from context_rot.runs.options import default_report_dir

    folder = out or default_report_dir(given["config"])
    if folder.exists() or given["config"].exists():
        clear_reports(folder)
    with job_options(**given) as job:
        report = check_or_error(job)
    report = report.accept() if accept else report
    write_reports(report, folder)
    print_report(report, Console())
    say(f"Reports: {folder / 'report.html'}, and .md, .json and junit.xml beside it.")
    raise click.exceptions.Exit(report.exit_code(fail_on))


@click.command()
@click.argument("case")
@options.config
@options.base
@options.cache_dir
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Take the replies from a downloaded report: its zip, folder or report.json.",
)
def show(case: str, report: Path | None, **given: Any) -> None:
    """Print a case's exact request, both replies, and their grading.

    CASE is an id from the report, or any part of one that no other has. Calls no model.
    """
    from context_rot.cli.app_view import print_turn
    from context_rot.cli.case_view import print_case
    from context_rot.commands.apps import ShownTurn
    from context_rot.commands.show import show as find_case

    if report:
        _show_reported(report, case, given)
        return
    with job_options(**given) as job:
        shown = find_case(job, case)
    if isinstance(shown, ShownTurn):
        print_turn(shown)
    else:
        print_case(shown)


def _show_reported(report: Path, name: str, given: dict[str, Any]) -> None:
    from context_rot.cli.case_view import print_reported, print_requests
    from context_rot.cli.output import say
    from context_rot.commands import show
    from context_rot.core.errors import ContextRotError

    case = show.show_reported(report, name)
    try:
        with job_options(**given) as job:
            shown = show.show(job, case.id)
        if isinstance(shown, show.CaseDetails):
            say("A report holds no requests, so these are built from the files here.\n")
            print_requests(shown)
    except ContextRotError as error:
        say(f"The request cannot be built from the files here. {error}\n")
    print_reported(case)


def _shard(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    try:
        return parse_shard(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.option("--shard", default="1/1", callback=_shard, metavar="I/N", help="Share I of N.")
@options.config
@options.base
@options.refresh
@options.cache_dir
def replay(shard: tuple[int, int], **given: Any) -> None:
    """Fill the reply cache with one share of the initial run."""
    from context_rot.cli.output import say
    from context_rot.commands.replay import replay as replay_shard
    from context_rot.report.wording import spend

    with job_options(**given) as job:
        spent = replay_shard(job, shard)
    say(f"Shard {shard[0]} of {shard[1]} is cached. {spend(spent)}")


@click.command()
@click.option("--config", metavar="PATH", help="The config file.")
@click.option("--mode", help="check, baseline, update, replay or comment.")
@click.option("--shard", metavar="I/N", help="The share to replay.")
@click.option("--comment", metavar="true|false", help="Whether to comment on the pull request.")
@click.option("--fail-on", metavar="LIST", help="As for check.")
@click.option("--advisory", metavar="true|false", help="Report, but never fail.")
@click.option("--refresh", metavar="true|false", help="Ask again, to look for drift.")
@click.option("--commit", metavar="HASH", help="A pull request's last commit, to read as data.")
@click.option("--accept", metavar="true|false", help="Accept that commit, or a baseline's loss.")
@click.option("--cache-dir", metavar="DIR", help="The reply cache.")
@click.option("--report-dir", metavar="DIR", help="Where reports are written, or read from.")
def action(**given: str | None) -> None:
    """Run as a step of GitHub Actions or GitLab CI.

    Each option overrides the action's input of the same name.
    """
    from context_rot.ci import run_action
    from context_rot.cli.progress import ProgressPrinter

    overrides = {name.replace("_", "-"): v for name, v in given.items() if v is not None}
    with ProgressPrinter() as watcher:
        code = run_action(os.environ, overrides, watcher)
    raise click.exceptions.Exit(code)


COMMANDS = (plan, baseline, check, show, replay, action)
