"""Gathers what a run found out about a suite, for the verdict."""

from context_rot.core.untested import Untested
from context_rot.gate.gate import Gate
from context_rot.gate.verdict import Basis, Evidence
from context_rot.report.summary.suite import Measured
from context_rot.runs import untested
from context_rot.runs.confirm import Confirmation
from context_rot.runs.initial import InitialResults


def _same_requests(measured: Measured) -> bool:
    return all(row.base and row.base.key == row.head.key for row in measured.rows)


def gather(label: str, confirmation: Confirmation, gate: Gate) -> Evidence:
    initial = confirmation.initial
    suite, measured = initial.suite, initial.measured
    failure = measured.failure or untested.nothing_measured(suite, measured)
    if failure and suite.base_tests:
        # The change may be the one that repairs them.
        return Evidence(label, untested=[Untested(failure)])
    if failure:
        return Evidence(label, failure=failure)
    findings = gate.findings(suite.name)
    if confirmation.failure:  # an outage left these open, not the cap
        findings = [f for f in findings if f.status in ("confirmed", "warning", "cleared")]
    return Evidence(label, _basis(initial), findings, confirmation.failure, _untested(initial))


def _basis(initial: InitialResults) -> Basis | None:
    if initial.measured.compared:
        return "same_requests" if _same_requests(initial.measured) else "compared"
    budget = initial.suite.settings.budget
    floors = (budget.min_recall, budget.min_adherence, budget.min_effective_context)
    return "floors" if any(floors) else None


def _untested(initial: InitialResults) -> list[Untested]:
    suite, measured = initial.suite, initial.measured
    found = []
    if suite.base_problem and 2 * len(initial.stored) < len(measured.rows):
        found.append(
            Untested("The base cannot be run, and the baseline lacks most of its replies.")
        )
    if suite.base_tests:
        return found
    same, where = _same_requests(measured), suite.settings.where
    cuts = any(row.head.request_tokens < row.case.context.tokens for row in measured.rows)
    found += untested.unseen_edits(suite, same, cuts)
    rules = untested.unapplied_rules(suite, measured.rows)
    found += (Untested(message, where.path, where.line) for message in rules)
    return found if same else [*found, *untested.blind_spots(suite, measured)]
