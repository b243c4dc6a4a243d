"""The options and help of `compare` and `load`."""

import re
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from context_rot.cli import options
from context_rot.cli.options import job_options

if TYPE_CHECKING:
    from context_rot.runs.single_suite import CostEstimate

_POSITIVE = click.IntRange(1, 100_000)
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


def _turns(ctx: click.Context, param: click.Parameter, value: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,4})(?:\s*[-–]\s*(\d{1,4}))?", value.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise click.BadParameter("write the fewest and the most, such as 8-45, or one number.")
    return int(match[1]), int(match[2] or match[1])


def _percent(ctx: click.Context, param: click.Parameter, value: str) -> float:
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?)(%?)", value.strip())
    # 0.95 would set a floor that nothing can miss.
    if not match or float(match[1]) > 100 or (0 < float(match[1]) <= 1 and not match[2]):
        raise click.BadParameter("write a percentage from 0 to 100, such as 95.")
    return float(match[1]) / 100


@click.command(context_settings={"show_default": True})
@options.config
@_suite
@click.option("--sessions", type=_POSITIVE, default=100, metavar="N", help="How many sessions.")
@click.option(
    "--turns", default="8-45", callback=_turns, metavar="MIN-MAX", help="User turns a session."
)
@click.option(
    "--probe-every", type=_POSITIVE, default=5, metavar="N", help="Turns between two probes."
)
@click.option(
    "--min-recall", default="95", callback=_percent, metavar="PERCENT", help="Fail under this."
)
@click.option(
    "--concurrency", type=_POSITIVE, metavar="N", help="Sessions open at once. Default: all."
)
@_plan
@options.out
def load(config: Path, suite: str | None, out: Path | None, plan: bool, **shape: Any) -> None:
    """Run many live, growing sessions at once.

    Exits 1 on any overflow or on recall under the floor, and 3 if it could not measure.
    """
    from rich.console import Console

    from context_rot import load as loading
    from context_rot.runs.options import default_report_dir

    start = loading.plan_load if plan else loading.load
    try:
        with job_options(config) as job:
            result = start(job, loading.Workload(**shape), suite=suite)
    except KeyboardInterrupt:
        # The usual message promises that a new run goes on from the cache.
        click.echo("Stopped. No report was written.", err=True)
        raise click.exceptions.Exit(128 + signal.SIGINT) from None
    if not isinstance(result, loading.LoadReport):
        _end_with_plan(result)
    folder = out or default_report_dir(config)
    loading.write_load(result, folder)
    loading.print_load(result, Console())
    _end_with_reports(folder / "load.html", result.exit_code)


def _end_with_plan(estimate: "CostEstimate") -> NoReturn:
    from context_rot.cli.estimate_view import print_estimate

    print_estimate(estimate)
    raise click.exceptions.Exit(3 if estimate.problem else 0)


def _end_with_reports(page: Path, code: int) -> NoReturn:
    from context_rot.cli.output import say

    say(f"Reports: {page}, and .md and .json beside it.")
    raise click.exceptions.Exit(code)


COMMANDS = (compare, load)
