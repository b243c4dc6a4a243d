"""Prints the result of `plan`."""

import json
from dataclasses import asdict

from rich.console import Console

from context_rot.cli.app_view import print_app_plan
from context_rot.cli.output import say
from context_rot.commands.plan import Estimate, Plan, PlannedLength, PlannedSuite
from context_rot.core.units import count_of, format_percent, format_tokens, format_usd
from context_rot.report.tables import Cell, Table
from context_rot.report.terminal import print_table

_HEADER = (
    "Length",
    "Requests",
    "Input tokens",
    "Cost",
    "Filler",
    "Repeated",
    "Recall drop",
    "Adherence drop",
)


def print_plan_json(plan: Plan) -> None:
    say(json.dumps(asdict(plan), indent=2))


def print_plan(plan: Plan) -> None:
    for name, suite in plan.suites.items():
        _suite(name, suite)
    for name, app in plan.apps.items():
        print_app_plan(name, app)
    for note in plan.notes:
        say(f"Note: {note}")
    for warning in plan.warnings:
        say(f"Warning: {warning}")
    if plan.notes or plan.warnings:
        say()
    if not (plan.suites or plan.apps):
        say("Next: finish the driver, then run `context-rot plan` again.", bold=True)
        return
    if not plan.suites:
        say(f"Next: `context-rot {plan.next_command}`, which costs nothing.", bold=True)
        return
    say("A pull request that changes no request costs nothing. One that does:")
    say(f"At least, for the initial run: {_sentence(plan.first_look)}")
    say(f"Typically, if it is harmless: {_sentence(plan.typical)}")
    say(f"At most, if every length needs confirming: {_sentence(plan.at_most)}")
    say(_cap(plan))
    due = _sentence(plan.next_run) if plan.next_run.requests else "no requests; all is at hand."
    say(f"`context-rot {plan.next_command}` now: {due}", bold=True)
    if plan.problem:
        say(f"It would stop before any call: {plan.problem}", bold=True)


def _suite(name: str, suite: PlannedSuite) -> None:
    probes = count_of(suite.written_probes, "written probe") if suite.written_probes else "canaries"
    say(f"Suite {name} on {suite.model}", bold=True)
    sessions = count_of(suite.sessions, "session") if suite.sessions else "Generated conversations"
    say(f"{sessions}, {probes}; lengths in {suite.tokenizer} tokens")
    rows = tuple(tuple(map(Cell, _row(length))) for length in suite.lengths)
    print_table(Table("", _HEADER, rows), Console())
    say("The drops are the smallest at one length that are blocked 4 times in 5.")
    say()


def _row(planned: PlannedLength) -> tuple[str, ...]:
    estimate = planned.first_look
    drops = (planned.detectable_drop, planned.detectable_adherence_drop)
    sizes = (
        f"{estimate.requests:,}",
        format_tokens(estimate.input_tokens),
        format_usd(estimate.usd),
    )
    if not planned.length:
        return ("focused", *sizes, "", "", "", "")
    return (
        format_tokens(planned.length),
        *sizes,
        format_percent(planned.foreign_share),
        format_percent(planned.repeated_share),
        *(f"{drop * 100:.0f} points" if drop else "none" for drop in drops),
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
        return "No cap applies to a model in this process, unless you set `budget.spend_tokens`."
    return f"A run stops at its cap: {' or '.join(caps)}."
