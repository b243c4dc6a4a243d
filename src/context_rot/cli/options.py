"""Options that several commands take."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from context_rot.runs.options import Options

FOLDER = click.Path(file_okay=False, path_type=Path)

config = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    default="context-rot.yml",
    show_default=True,
    metavar="PATH",
    help="The config file.",
)
base = click.option(
    "--base",
    metavar="REVISION",
    help="Take the baseline, budget and base setup from this commit, as a pull request does.",
)
cache_dir = click.option(
    "--cache-dir",
    type=FOLDER,
    metavar="DIR",
    help="The reply cache. Default: CONTEXT_ROT_CACHE_DIR, or .context-rot/cache by the config.",
)
refresh = click.option("--refresh", is_flag=True, help="Ask again, whatever is recorded or cached.")
out = click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Where to write the reports. Default: .context-rot/report by the config.",
)


@contextmanager
def job_options(
    config: Path, base: str | None = None, cache_dir: Path | None = None, refresh: bool = False
) -> Iterator["Options"]:
    """A job's options, with its progress shown for as long as the block lasts."""
    from context_rot.cli.progress import ProgressPrinter
    from context_rot.runs.options import Options, base_tree

    with ProgressPrinter() as watcher:
        tree = base_tree(config, base)
        yield Options(config, base=tree, refresh=refresh, cache_dir=cache_dir, watcher=watcher)
