"""The one sentence that heads a report. It claims only what was checked."""

from collections.abc import Sequence

from context_rot.core.units import count_of, listed
from context_rot.report import requests
from context_rot.report.losses import at_lengths, name_loss
from context_rot.report.model import Report, SuiteReport
from context_rot.report.ranking import worst_findings, worst_suites
from context_rot.report.text import ticked


def headline(report: Report) -> str:
    suites = worst_suites(report)
    alike = [item for item in suites if item[1].verdict == report.verdict]
    if report.needs_acceptance:
        return "Not recorded: this setup does worse than the one that was last accepted."
    if report.recorded:
        return "Measured a new baseline."
    if report.verdict == "pass":
        return _passed([suite for _, suite in suites])
    if report.verdict == "skipped":
        return "Skipped: this change was not measured."
    if report.verdict == "error":
        some = alike and len(alike) < len(suites)
        what = listed([ticked(name) for name, _ in alike], 2) if some else "this change"
        return f"Error: {what} could not be measured, so there is no verdict."
    lead = "Accepted regression" if report.verdict == "accepted" else report.verdict.capitalize()
    findings = worst_findings(alike[0][1]) if alike else []
    where = f" in {ticked(alike[0][0])}" if alike and len(suites) > 1 else ""
    if report.verdict == "inconclusive":
        if not findings or findings[0].status != "inconclusive":
            return _not_tested(report)
        if findings[0].metric == "ungraded":
            return f"{lead}: {ticked(findings[0].subject)} could not be graded{where}."
        at = at_lengths(findings[0].lengths)
        what = "rise in cost" if findings[0].metric == "cost" else f"loss{at}"
        return f"{lead}: a possible {what}{where} was neither confirmed nor cleared."
    what = (
        name_loss(alike[0][1], findings[0]) if findings else "this change does worse than the base"
    )
    others = f", and {count_of(len(alike) - 1, 'more suite')} regressed" if alike[1:] else ""
    return f"{lead}: {what}{where}{others}."


def _passed(suites: Sequence[SuiteReport]) -> str:
    if suites and all(suite.base_state == "none" for suite in suites):
        return "Passed: the floors hold. There is no base to compare with."
    if suites and all(suite.unchanged for suite in suites):
        return "Passed: this change alters none of the requests under test."
    if suites and all(map(requests.only_requests, suites)):
        return "Passed: the application's requests have no new fault."
    return "Passed: no regression was found."


def _not_tested(report: Report) -> str:
    suites = report.suites.values()
    if any(suite.drift and suite.unchanged for suite in suites):
        return "Drift: the same requests now score lower than the baseline recorded."
    files = dict.fromkeys(gap.file for gap in report.not_tested if gap.file != report.config)
    if names := [ticked(file) for file in files if file]:
        return f"Not tested: the change to {listed(names, 2)}."
    if not report.not_tested and any(suite.base_state == "none" for suite in suites):
        return "Not compared: there is no base to compare with yet."
    return "Not tested: part of this change could not be checked."
