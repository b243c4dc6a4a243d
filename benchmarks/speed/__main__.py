"""python -m benchmarks.speed FOLDER [ROW]..."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks.speed.job import Endpoint
from benchmarks.speed.rig import Rig
from benchmarks.speed.rows import NEED_PEERS, ROWS, Figure
from benchmarks.speed.tools import Tools
from tests.support.server import Server

# promptfoo tries to send an event even with its telemetry off.
_ONLY_LOOPBACK = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-ec",
    'ip link set lo up; exec "$@"',
]


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--runs", type=click.IntRange(1), default=3, help="Take the best of this many.")
@click.option("--installed", is_flag=True, hidden=True)
def main(folder: Path, rows: Sequence[str], runs: int, installed: bool) -> None:
    """Measure the chosen rows, or all, and exit 1 if one misses its target. Linux only.

    This checkout and the peers are installed in FOLDER. A run that has a peer in it then goes
    on in a network namespace that has only loopback.
    """
    tools, rows = Tools(folder), rows or list(ROWS)
    if not installed:
        click.echo(f"Installing in {folder}", err=True)
        tools.install_ours(fresh="size" in rows)
        if NEED_PEERS.intersection(rows):
            tools.install_peers()
            again = [sys.executable, "-m", __package__, "--installed", *sys.argv[1:]]
            os.execvp("unshare", [*_ONLY_LOOPBACK, "sh", *again])
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory() as scratch, Server(endpoint, keep_calls=False) as server:
        rig = Rig(tools, Path(scratch), server, endpoint)
        # In rounds, so that a slow minute on a shared machine does not fall on one contender.
        for _ in range(runs):
            rig.done.clear()
            figures = [figure for row in rows for figure in ROWS[row](rig)]
    _print(rig, figures)
    sys.exit(0 if all(figure.met for figure in figures) else 1)


def _print(rig: Rig, figures: Sequence[Figure]) -> None:
    if rig.measured:
        print("| Run | Requests | CPU s | Wall s | Peak MB |\n|---|--:|--:|--:|--:|")
        for label, (sent, cost) in rig.measured.items():
            cells = f"{cost.cpu:.2f} | {cost.wall:.2f} | {cost.megabytes:.0f}"
            print(f"| {label} | {sent:,} | {cells} |")
        print()
    print("| Figure | Measured | At most | Target |\n|---|--:|--:|---|")
    for figure in figures:
        verdict = "met" if figure.met else "**missed**"
        print(f"| {figure.name} | {figure.value:.3g} | {figure.most:g} | {verdict} |")
    print(f"\nLoad average: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores.")


main()
