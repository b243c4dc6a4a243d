"""The request check in a report: the sentences on its findings and on retention."""

from context_rot.core.units import count_of, format_percent, format_tokens, listed
from context_rot.report.model import Amounts, RequestFinding, SuiteReport
from context_rot.report.text import ticked

RETENTION = (
    "Retention is the share of planted facts that reach the model. It is a ceiling on recall."
)
LOSSES = {
    "crash": "the application fails",
    "leak": "one user's facts reach another user's request",
    "system_lost": "the system prompt is lost",
    "orphan": "a tool call and its result come apart",
    "duplicate": "a request repeats itself",
    "overflow": "a request is too long",
    "side_call": "a failed side call loses history",
    "fact_lost": "facts no longer reach the model",
    "cost": "the cost of a turn rose past its budget",
}


def only_requests(suite: SuiteReport) -> bool:
    """Whether this is an application's request check, with no model's replies beside it."""
    return suite.app is not None and not suite.cases


def shows_retention(suite: SuiteReport) -> bool:
    """Whether it has a column and a curve. A template that keeps every fact gets a sentence."""
    return suite.app is not None or _drops_facts(suite)


def _drops_facts(suite: SuiteReport) -> bool:
    shares = (share for row in suite.lengths for share in vars(row.retention).values())
    return any(share is not None and share < 1 for share in shares)


def retention_statement(suite: SuiteReport) -> str:
    """Where retention fell most, or else at the greatest length."""
    places = [(f"at {format_tokens(row.length)} tokens", row.retention) for row in suite.lengths]
    places.reverse()
    if suite.app:
        places.append(("in a new session", suite.app.new_session_retention))
    measured = [(place, shares) for place, shares in places if shares.head is not None]
    if not measured:
        return "Retention was not measured"
    place, shares = max(measured, key=lambda each: _fall(each[1]))
    at = f"Retention {place}"
    base, head = format_percent(shares.base), format_percent(shares.head)
    if shares.base is None:
        return f"{at}: {head}"
    return f"{at}: {head} on base and head" if base == head else f"{at}: {base} → {head}"


def _fall(shares: Amounts) -> float:
    return max((shares.base or 0) - (shares.head or 0), 0)


def first_new(suite: SuiteReport) -> RequestFinding | None:
    return next((found for found in suite.request_findings if found.status == "new"), None)


def in_new_session(found: RequestFinding) -> bool:
    return ".new" in found.session


def turn_id(name: str, found: RequestFinding) -> str:
    """What `context-rot show` takes."""
    return f"{name}/{found.session}/{found.turn}"


def other_findings(suite: SuiteReport) -> list[str]:
    """Those that do not block. The new ones are among the verdict's reasons."""
    standing = "Found" if suite.base_state == "none" else "Standing, as on the base"
    return [
        f"{standing if found.status == 'standing' else 'Fixed'} (`{found.kind}`, turn"
        f" {found.turn}): {found.message}"
        for found in suite.request_findings
        if found.status != "new"
    ]


def coverage(suite: SuiteReport) -> list[str]:
    """What was played, and what was not."""
    measured = any(row.retention.head is not None for row in suite.lengths)
    if suite.app is None and measured and not _drops_facts(suite):
        return [
            "Retention is 100% at every length: each fact that was asked for reached the model."
        ]
    if suite.app is None or not suite.app.turns:
        return []
    app = suite.app
    notes = [f"Played {count_of(app.turns, 'turn')} in {count_of(app.sessions, 'session')}."]
    if only_requests(suite):
        notes[0] += " No model was asked, so recall and adherence were not measured."
    if app.uncalled_tools:
        names = listed([ticked(name) for name in app.uncalled_tools], 12)
        advice = "List the safe ones in `app.tools`, to test that trimming keeps a call's result."
        notes.append(f"Offered and never called: {names}. {advice}")
    return notes
