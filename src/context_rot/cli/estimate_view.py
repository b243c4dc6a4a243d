"""Prints what `compare` or `load` expects to spend."""

from rich.console import Console

from context_rot.cli.output import say
from context_rot.core.units import format_tokens, format_usd
from context_rot.models import Spend
from context_rot.report.tables import Cell, Table
from context_rot.report.terminal import print_table
from context_rot.runs.single_suite import CostEstimate

_HEADER = ("", "Requests", "Input tokens", "Output tokens", "Cost")


def print_estimate(estimate: CostEstimate) -> None:
    parts = (*estimate.parts.items(), ("In all", estimate.total))
    print_table(Table("", _HEADER, tuple(_row(*part) for part in parts)), Console())
    for note in estimate.notes:
        say(f"Note: {note}")
    cap = estimate.cap
    caps = [format_usd(cap.usd)] if estimate.total.priced_usd else []
    caps += [f"{format_tokens(cap.tokens)} tokens"] if cap.tokens else []
    if estimate.problem:
        say(f"It would stop before any call: {estimate.problem}", bold=True)
    elif caps:
        say(f"This fits the cap of {' or '.join(caps)}. Nothing was sent.", bold=True)
    else:
        say("Nothing was sent.", bold=True)


def _row(name: str, spend: Spend) -> tuple[Cell, ...]:
    tokens = map(format_tokens, (spend.usage.input, spend.usage.output))
    return tuple(map(Cell, (name, f"{spend.requests:,}", *tokens, format_usd(spend.usd))))
