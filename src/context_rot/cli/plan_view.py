"""A plan, for the terminal."""

import json
from dataclasses import asdict

from rich.console import Console

from context_rot.cli.output import say
from context_rot.core.units import count_of, format_percent, format_tokens, format_usd
from context_rot.report.tables import Cell, Table
from context_rot.report.terminal import print_table
from context_rot.runs.plan import Estimate, Plan, PlannedLength, PlannedSuite

_HEADER = ("Length", "Requests", "Input tokens", "Cost", "Filler", "Repeated", "Finds a drop of")


def print_plan_json(plan: Plan) -> None:
    say(json.dumps(asdict(plan), indent=2))


def print_plan(plan: Plan) -> None:
    for name, suite in plan.suites.items():
        _suite(name, suite)
    for note in plan.notes:
        say(f"Note: {note}")
    for warning in plan.warnings:
        say(f"Warning: {warning}")
    if plan.notes or plan.warnings:
        say()
    say(f"First look at a change: {_sentence(plan.first_look)}")
    say(f"At most, if every length needs confirming: {_sentence(plan.at_most)}")
    say(_cap(plan))
    due = _sentence(plan.next_run) if plan.next_run.requests else "no requests; all is at hand."
    say(f"`context-rot {plan.next_command}` now: {due}", bold=True)
    if plan.problem:
        say(f"It would stop before any call: {plan.problem}", bold=True)


def _suite(name: str, suite: PlannedSuite) -> None:
    probes = count_of(suite.written_probes, "written probe") if suite.written_probes else "canaries"
    say(f"Suite {name} on {suite.model}", bold=True)
    say(f"{count_of(suite.sessions, 'session')}, {probes}; lengths in {suite.tokenizer} tokens")
    rows = tuple(tuple(map(Cell, _row(length))) for length in suite.lengths)
    print_table(Table("", _HEADER, rows), Console())
    say()


def _row(planned: PlannedLength) -> tuple[str, ...]:
    look, drop = planned.first_look, planned.detectable_drop
    sizes = (f"{look.requests:,}", format_tokens(look.input_tokens), format_usd(look.usd))
    if not planned.length:
        return ("focused", *sizes, "", "", "")
    return (
        format_tokens(planned.length),
        *sizes,
        format_percent(planned.foreign_share),
        format_percent(planned.repeated_share),
        f"{drop * 100:.0f} points" if drop else "none",
    )


def _sentence(estimate: Estimate) -> str:
    fewest, most = estimate.input_tokens_range
    tokens = format_tokens(fewest) + f" to {format_tokens(most)}" * (fewest != most)
    cost = "price unknown"
    if estimate.usd_range:
        low, high = map(format_usd, estimate.usd_range)
        cost = f"about {format_usd(estimate.usd)}" + f" ({low} to {high})" * (low != high)
    return f"{count_of(estimate.requests, 'request')}, {tokens} input tokens, {cost}."


def _cap(plan: Plan) -> str:
    caps = [format_usd(plan.cap_usd)] if plan.first_look.usd is not None else []
    caps += [f"{format_tokens(plan.cap_tokens)} tokens"] if plan.cap_tokens else []
    if not caps:
        return "No cap applies to a self-hosted model, unless you set `budget.spend_tokens`."
    return f"A run stops at its cap: {' or '.join(caps)}."
