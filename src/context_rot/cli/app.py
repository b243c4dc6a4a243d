"""The command group, and how a failure becomes a message and an exit code."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from context_rot.cli import check_commands, compare_load_commands, setup_commands
from context_rot.core.errors import ContextRotError

_INTERRUPTED = 130
_PIPE_CLOSED = 141
_COULD_NOT_MEASURE = 3
# A run makes many small objects and few cycles, so Python's default of 700 mostly wastes time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, SystemExit):
            raise
        except click.Abort:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            # Python flushes once more as it ends.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)
        except ContextRotError as error:
            _say(f"Error: {error}")
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            _say(
                "Stopped. The replies that had arrived are cached, so a new run goes on from here."
            )
            ctx.exit(_INTERRUPTED)
        except BaseException:  # a panic in a Rust library is no `Exception`
            import traceback

            # Python's own exit code for a crash, 1, would read as a regression.
            _say(f"{traceback.format_exc()}This is a fault in context-rot. Please report it.")
            ctx.exit(_COULD_NOT_MEASURE)


def _say(message: str) -> None:
    from context_rot.cli.output import say

    say(message, err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="context-rot-action", prog_name="context-rot")
def main() -> None:
    """Find out in the pull request when a change makes your assistant forget.

    Exit codes: 0 pass, accepted, inconclusive or skipped; 1 regressed; 2 bad usage or input;
    3 could not measure.
    """
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run freeing memory as it ends


for _command in (
    *setup_commands.COMMANDS,
    *check_commands.COMMANDS,
    *compare_load_commands.COMMANDS,
):
    main.add_command(_command)
