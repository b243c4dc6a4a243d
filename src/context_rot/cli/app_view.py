"""An `app` suite's plan, and one of its turns, for the terminal."""

from rich.console import Console

from context_rot.cli.case_view import print_request
from context_rot.cli.output import say
from context_rot.commands.apps import PlannedApp, ShownTurn
from context_rot.core.units import count_of
from context_rot.report.tables import table_of
from context_rot.report.terminal import print_table

_HEADER = ("Warm-up turn", "Call", "Model", "API", "Reply format", "Prompt begins")
_WARM_UP = (
    "The application started, and made these calls to a stand-in for its model in a few warm-up"
    " turns. The user sees the reply to the `main` call, and not that to a `side` call. If that is"
    " wrong here, set `app.main`."
)
_REFUSED = " A `refused` turn was stopped by one of your guards, and another was tried."


def print_app_plan(name: str, app: PlannedApp) -> None:
    say(f"Suite {name}: the request check, which calls no model", bold=True)
    say(f"{count_of(app.sessions, 'session')}, {count_of(app.turns, 'turn')} on each side")
    rows = [(str(c.turn), c.role, c.model, c.api, c.reply, c.instructions) for c in app.warm_up]
    note = _WARM_UP + _REFUSED * any(call.role == "refused" for call in app.warm_up)
    print_table(table_of("", _HEADER, rows, note), Console())
    if app.waits_for_calls:
        say("Calls go on after the reply, so each turn waits for them.")
    say()


def print_turn(shown: ShownTurn) -> None:
    for side, calls in (("Base", shown.base), ("Head", shown.head)):
        for call in calls or ():
            role = "main" if call.main else "side"
            print_request(f"{side}'s {role} call to {call.model}", call.request)
        if calls == ():
            say(f"=== {side} made no call on this turn", bold=True)
    say(f"=== Turn {shown.id}", bold=True)
