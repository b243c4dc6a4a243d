"""What `compare` or `load` expects to spend, for the terminal."""

from rich.console import Console

from context_rot.cli.output import say
from context_rot.core.units import format_tokens, format_usd
from context_rot.replies import Spend
from context_rot.report.tables import Cell, Table
from context_rot.report.terminal import print_table
from context_rot.runs.single import Outlook

_HEADER = ("", "Requests", "Input tokens", "Output tokens", "Cost")


def print_outlook(outlook: Outlook) -> None:
    parts = (*outlook.parts.items(), ("In all", outlook.total))
    print_table(Table("", _HEADER, tuple(_row(*part) for part in parts)), Console())
    for note in outlook.notes:
        say(f"Note: {note}")
    cap = outlook.cap
    caps = [format_usd(cap.usd)] if outlook.total.priced_usd else []
    caps += [f"{format_tokens(cap.tokens)} tokens"] if cap.tokens else []
    if outlook.problem:
        say(f"It would stop before any call: {outlook.problem}", bold=True)
    elif caps:
        say(f"This fits the cap of {' or '.join(caps)}. Nothing was sent.", bold=True)
    else:
        say("Nothing was sent.", bold=True)


def _row(name: str, spend: Spend) -> tuple[Cell, ...]:
    tokens = map(format_tokens, (spend.usage.input, spend.usage.output))
    return tuple(map(Cell, (name, f"{spend.requests:,}", *tokens, format_usd(spend.usd))))
