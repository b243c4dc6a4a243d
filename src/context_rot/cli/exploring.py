"""The commands that explore remedies and limits."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from context_rot.cli import options
from context_rot.cli.options import job_options

if TYPE_CHECKING:
    from context_rot.runs.single import Outlook

_POSITIVE = click.IntRange(min=1)
_suite = click.option("--suite", metavar="NAME", help="Which suite, if there are several.")
_plan = click.option("--plan", is_flag=True, help="Say what it would cost, and call no model.")


@click.command()
@options.config
@_suite
@click.option(
    "--variant",
    "variants",
    multiple=True,
    metavar="NAME",
    help="A variant from the config, or a standard remedy. May be repeated.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Another model at the same provider. May be repeated.",
)
@click.option("--samples", type=_POSITIVE, metavar="N", help="Cases per length, for this run.")
@_plan
@options.out
@options.cache_dir
def compare(
    config: Path, cache_dir: Path | None, out: Path | None, plan: bool, **chosen: Any
) -> None:
    """Compare models or history policies on the same cases.

    Tries the suite's variants, or else the standard remedies: keep_last, drop_tool_results,
    summarize, retrieve and reminder. Prints the config of the cheapest that holds recall.
    """
    from rich.console import Console

    from context_rot import compare as comparing
    from context_rot.runs.options import default_report_dir

    with job_options(config, cache_dir=cache_dir) as job:
        result = (comparing.plan_compare if plan else comparing.compare)(job, **chosen)
    if not isinstance(result, comparing.Comparison):
        _end_with_plan(result)
    folder = out or default_report_dir(config)
    comparing.write_comparison(result, folder)
    comparing.print_comparison(result, Console())
    _end_with_reports(folder / "compare.html", result.exit_code)


def _end_with_plan(outlook: "Outlook") -> NoReturn:
    from context_rot.cli.outlook_view import print_outlook

    print_outlook(outlook)
    raise click.exceptions.Exit(3 if outlook.problem else 0)


def _end_with_reports(page: Path, code: int) -> NoReturn:
    from context_rot.cli.output import say

    say(f"Reports: {page}, and .md and .json beside it.")
    raise click.exceptions.Exit(code)


COMMANDS = (compare,)
