"""The commands of the check itself."""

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
    from context_rot.runs.plan import plan as make_plan

    with job_options(**given) as job:
        planned = make_plan(job)
    (print_plan_json if as_json else print_plan)(planned)
    raise click.exceptions.Exit(3 if planned.problem else 0)


@click.command()
@options.config
@options.refresh
@options.cache_dir
def baseline(**given: Any) -> None:
    """Measure the setup, and write the baseline to commit."""
    from rich.console import Console

    from context_rot.report import print_report
    from context_rot.runs.baseline import record_baseline

    with job_options(**given) as job:
        report = record_baseline(job)
    print_report(report, Console())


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
    from context_rot.report import print_report, write_reports
    from context_rot.runs.check import check_or_error
    from context_rot.runs.options import default_report_dir

    with job_options(**given) as job:
        report = check_or_error(job)
    report = report.accept() if accept else report
    folder = out or default_report_dir(job.config)
    write_reports(report, folder)
    print_report(report, Console())
    say(f"Reports: {folder / 'report.html'}, and .md, .json and junit.xml beside it.")
    raise click.exceptions.Exit(report.exit_code(fail_on))


@click.command()
@click.argument("case")
@options.config
@options.base
@options.cache_dir
def show(case: str, **given: Any) -> None:
    """Print a case's exact request, both replies, and their grading.

    CASE is an id from the report, or any part of one that no other has. Calls no model.
    """
    from context_rot.cli.case_view import print_case
    from context_rot.runs.show import show as find_case

    with job_options(**given) as job:
        shown = find_case(job, case)
    print_case(shown)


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
    """Fill the reply cache with one share of the first look."""
    from context_rot.cli.output import say
    from context_rot.report.wording import spend
    from context_rot.runs.replay import replay as replay_shard

    with job_options(**given) as job:
        spent = replay_shard(job, shard)
    say(f"Shard {shard[0]} of {shard[1]} is cached. {spend(spent)}")


@click.command()
@click.option("--config", metavar="PATH", help="The config file.")
@click.option("--mode", help="check, baseline, replay or comment.")
@click.option("--shard", metavar="I/N", help="The share to replay.")
@click.option("--comment", metavar="true|false", help="Whether to comment on the pull request.")
@click.option("--fail-on", metavar="LIST", help="As for check.")
@click.option("--refresh", metavar="true|false", help="Ask again, to look for drift.")
@click.option("--cache-dir", metavar="DIR", help="The reply cache.")
@click.option("--report-dir", metavar="DIR", help="Where reports are written, or read from.")
def action(**given: str | None) -> None:
    """Run as a step of GitHub Actions or GitLab CI.

    Each option overrides the action's input of the same name.
    """
    from context_rot.ci import run_action
    from context_rot.cli.progress import ProgressWatcher

    overrides = {name.replace("_", "-"): v for name, v in given.items() if v is not None}
    with ProgressWatcher() as watcher:
        code = run_action(os.environ, overrides, watcher)
    raise click.exceptions.Exit(code)


COMMANDS = (plan, baseline, check, show, replay, action)
