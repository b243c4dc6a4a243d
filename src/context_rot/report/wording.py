"""The sentences that every form shares. Backticks mark code; each form does its own escaping."""

import shlex
from collections.abc import Sequence

from context_rot.core.units import count_of, format_percent, format_tokens, format_usd
from context_rot.report.model import Answer, CaseRow, Finding, Report, SpendReport, SuiteReport
from context_rot.report.ranking import examples, is_confirmed, worst_findings, worst_suites
from context_rot.report.text import ticked

ACCEPT_LABEL = "context-rot: accept"
LEADING_REASONS = 3
TEST_CHANGES = "This change also edits the test itself:"
CAVEATS = "Not caused by this change:"
WARNINGS = "Warnings:"
ICONS = {
    "pass": "✅",
    "accepted": "☑️",
    "inconclusive": "❔",
    "skipped": "⏭️",
    "regressed": "❌",
    "error": "⚠️",
}
_DEFAULT_CONFIG = "context-rot.yml"
_PHRASES = {
    "gave_up": "gave up",
    "distractor": "took a distractor",
    "stale": "used a stale value",
    "other_answer": "gave another answer",
    "tool_call": "called a tool instead",
    "overflow": "too long for the model",
    "error": "no usable reply",
    "history_policy_deletes": "what is needed is cut from the history",
}


def headline(report: Report) -> str:
    suites = worst_suites(report)
    alike = [item for item in suites if item[1].verdict == report.verdict]
    if report.recorded:
        return "Measured a new baseline."
    if report.verdict == "pass":
        return _passed([suite for _, suite in suites])
    if report.verdict == "skipped":
        return "Skipped: this change was not measured."
    if report.verdict == "error":
        some = alike and len(alike) < len(suites)
        what = _listed([ticked(name) for name, _ in alike], 2) if some else "this change"
        return f"Error: {what} could not be measured, so there is no verdict."
    lead = "Accepted regression" if report.verdict == "accepted" else report.verdict.capitalize()
    findings = worst_findings(alike[0][1]) if alike else []
    where = f" in {ticked(alike[0][0])}" if alike and len(suites) > 1 else ""
    if report.verdict == "inconclusive":
        if not findings or findings[0].status != "inconclusive":
            return f"{lead}: part of this change could not be checked."
        what = "rise in cost" if findings[0].metric == "cost" else f"loss{_at(findings[0])}"
        return f"{lead}: a possible {what}{where} was neither confirmed nor cleared."
    what = _loss(findings[0]) if findings else "this change does worse than the base"
    others = f", and {count_of(len(alike) - 1, 'more suite')} regressed" if alike[1:] else ""
    return f"{lead}: {what}{where}{others}."


def _passed(suites: Sequence[SuiteReport]) -> str:
    if suites and all(suite.base_state == "none" for suite in suites):
        return "Passed: measured, but there is no baseline to compare with yet."
    if suites and all(suite.unchanged for suite in suites):
        return "Passed: nothing that the model sees has changed."
    return "Passed: no regression was found."


def _loss(finding: Finding) -> str:
    base, head, at = finding.base, finding.head, _at(finding)
    subject = ticked(finding.subject)
    if finding.metric == "cost":
        return f"cost rose by {head / base - 1:.0%}" if base and head else "cost rose past budget"
    if finding.metric in ("recall", "adherence"):
        if base is None or head is None:
            return f"{finding.metric} fell{at}"
        return f"{finding.metric} fell from {base:.0%} to {head:.0%}{at}"
    return {
        "critical": f"the critical check {subject} now fails{at}",
        "overflow": f"requests no longer fit the model{at}",
        "floor": f"the floor {subject} is missed{at}",
        "request_size": f"requests pass the size limit{at}",
    }[finding.metric]


def _at(finding: Finding) -> str:
    names = [format_tokens(length) for length in sorted(finding.lengths)]
    if len(names) > 2:
        return f" over {names[0]} to {names[-1]} tokens"
    return f" at {' and '.join(names)} tokens" if names else ""


def _listed(names: Sequence[str], most: int) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def reach(suite: SuiteReport, tokens: int | None) -> str:
    """An effective context, which the ladder can only bound at its ends."""
    ladder = [row.length for row in suite.lengths]
    if tokens is None:
        return "n/a"
    if ladder and tokens < min(ladder):
        return f"< {format_tokens(min(ladder))}"
    return f"{'≥ ' if ladder and tokens >= max(ladder) else ''}{format_tokens(tokens)}"


def reach_range(suite: SuiteReport, bounds: tuple[int, int] | None) -> str:
    if bounds is None or bounds[0] == bounds[1]:
        return ""
    return f"range {reach(suite, bounds[0])} to {reach(suite, bounds[1])}"


def reach_change(suite: SuiteReport) -> str:
    """`fell` or `rose` where the gate confirmed it, or else nothing."""
    context = suite.effective_context
    if not context.changed or context.base is None or context.head in (None, context.base):
        return ""
    return "fell" if (context.head or 0) < context.base else "rose"


def effective_context(suite: SuiteReport) -> tuple[str, str]:
    """The statement, and its small print."""
    context = suite.effective_context
    if context.head is None:
        return "Effective context was not measured", ""
    base, head = reach(suite, context.base), reach(suite, context.head)
    ranges = reach_range(suite, context.base_range), reach_range(suite, context.head_range)
    if context.base is None:
        return f"Effective context: {head} tokens", ranges[1]
    sides = [f"{side} {text}" for side, text in zip(("base", "head"), ranges, strict=True) if text]
    detail = ranges[0] if ranges[0] == ranges[1] else "; ".join(sides)
    if change := reach_change(suite):
        return f"Effective context {change}: {base} → {head} tokens", detail
    if base == head:
        return f"Effective context: {head} tokens on base and head", detail
    measured = "; ".join(filter(None, [f"base {base}, head {head}", detail]))
    return "Effective context: no confirmed change", measured


def effective_context_meaning(suite: SuiteReport) -> str:
    bar = suite.effective_context.bar
    held = "holds up" if bar is None else f"stays at {format_percent(bar)} or more"
    return f"Effective context is the longest history up to which recall {held}."


def open_findings(report: Report, suite: SuiteReport) -> list[str]:
    """What the gate did not clear, unless the report's leading reasons say it already."""
    told = "\n".join(report.reasons[:LEADING_REASONS])
    standing = ("confirmed", "out_of_budget", "inconclusive")
    findings = (finding for finding in worst_findings(suite) if finding.status in standing)
    return [finding.message for finding in findings if finding.message not in told]


def setup_change(suite: SuiteReport) -> str:
    names = [ticked(name) for name in (*suite.changed_files, *suite.changed_settings)]
    parts = [f"Changed: {_listed(names, 6)}."] if names else []
    if suite.model.base and suite.model.head and suite.model.base != suite.model.head:
        parts.append(f"Model: {ticked(suite.model.base)} → {ticked(suite.model.head)}.")
    return " ".join(parts)


def caveats(report: Report) -> list[str]:
    """What bears on the comparison without being the change's doing. Drift comes first."""
    drifts, notes = [], []
    for name, suite in worst_suites(report):
        where = f" in {ticked(name)}" if len(report.suites) > 1 else ""
        if suite.drift:
            drifts.append(f"Drift{where}: {suite.drift}")
        if suite.base_state == "stale":
            since = f" {suite.since_recorded}" if suite.since_recorded else ""
            notes.append(f"The baseline is stale{where}, so the base was run as well.{since}")
        if suite.base_state == "stored_only":
            notes.append(f"The base could not be run{where}: its stored replies stand in for it.")
    return drifts + notes


def warnings(report: Report) -> list[str]:
    """The report's own, then those among the findings."""
    found = [
        f"{ticked(name)}: {message}" if len(report.suites) > 1 else message
        for name, suite in report.suites.items()
        for message in (f.message for f in suite.findings if f.status == "warning")
        if not any(message in warning for warning in report.warnings[:50])
    ]
    return [*report.warnings, *found]


def diagnoses(suite: SuiteReport) -> list[str]:
    return [f"Diagnosis: {in_words(d.fault)}. {d.evidence} {d.remedy}" for d in suite.diagnoses]


def next_steps(report: Report) -> list[str]:
    suites = [suite for _, suite in worst_suites(report)]
    statuses = {finding.status for suite in suites for finding in suite.findings}
    steps = []
    if report.verdict == "regressed":
        cases = examples(suites[0], 1) if suites else []
        look = f" To see a failure in full, run {show_command(report, cases[0])}." if cases else ""
        steps.append(
            f"Fix the change and push again.{look} If the loss is intended, "
            f"add the label `{ACCEPT_LABEL}` (locally, `--accept`)."
        )
    elif report.verdict == "accepted":
        steps.append("The acceptance covers this setup only: a further change is checked anew.")
    elif report.verdict == "inconclusive" and "inconclusive" in statuses:
        steps.append(
            "Running again gives the same verdict. More cases would settle it: raise `samples`, "
            "and `budget.spend_usd` if need be, on the base branch."
        )
    elif report.verdict == "error":
        kept = " The replies already paid for are cached." if report.spend.requests else ""
        steps.append(f"Put the cause right and run the check again.{kept}")
    unrecorded = any(suite.base_state == "none" for suite in suites)
    if unrecorded and report.verdict != "error" and not report.recorded:
        steps.append(
            f"To record a baseline, run {_command(report, 'baseline')} and commit the file "
            "that it writes. Until then only floors apply."
        )
    return steps


def show_command(report: Report, case: CaseRow) -> str:
    return _command(report, "show", case.id)


def _command(report: Report, *words: str) -> str:
    config = () if report.config in ("", _DEFAULT_CONFIG) else ("--config", report.config)
    # Quoted, because a reviewer will paste this into a shell and a fork may have written it.
    return ticked(shlex.join(("context-rot", *words, *config)), 240)


def probe_faults(suite: SuiteReport) -> list[str]:
    notes = []
    if suite.broken_probes:
        names = _listed([ticked(name) for name in suite.broken_probes], 6)
        notes.append(f"Broken probes, which fail even with the evidence alone: {names}.")
    if suite.guessable_probes:
        names = _listed([ticked(name) for name in suite.guessable_probes], 6)
        notes.append(f"Guessable probes, which pass with no evidence: {names}.")
    return notes


def remarks(suite: SuiteReport) -> list[str]:
    """What a reader needs to judge how far the measurement goes."""
    notes = probe_faults(suite)
    if (seen := suite.exposure) and seen.turns:
        notes.append(
            f"Exposure: {seen.beyond:,} of {count_of(seen.turns, 'turn')} in your sessions "
            f"({seen.beyond / seen.turns:.0%}) come after more than "
            f"{format_tokens(seen.limit)} tokens of history."
        )
    drops = [
        f"{row.detectable_drop * 100:.0f} points at {format_tokens(row.length)}"
        for row in suite.lengths
        if row.detectable_drop is not None
    ]
    if drops:
        notes.append(
            f"Smallest drop in recall at one length that is found 4 times in 5: {', '.join(drops)}."
        )
    notes += [f.message for f in suite.findings if _is_aside(suite, f)]
    versions = dict.fromkeys(filter(None, (suite.model_version.base, suite.model_version.head)))
    if versions:
        notes.append(f"The provider answered as {' → '.join(map(ticked, versions))}.")
    return notes


def _is_aside(suite: SuiteReport, finding: Finding) -> bool:
    """Cleared, or not followed up and no part of a loss that was confirmed."""
    lengths = finding.lengths or (None,)
    covered = all(is_confirmed(suite, finding.metric, length) for length in lengths)
    return finding.status == "cleared" or (finding.status == "untested" and not covered)


def spend(spent: SpendReport) -> str:
    reused = f" Stored replies reused: {spent.reused_replies:,}." if spent.reused_replies else ""
    if not spent.requests:
        return f"Spend: no model calls.{reused}"
    cached = spent.cached_input_tokens
    tokens = (
        f"{format_tokens(spent.input_tokens)} tokens in"
        f"{f' ({format_tokens(cached)} cached)' if cached else ''}, "
        f"{format_tokens(spent.output_tokens)} out"
    )
    if spent.cap_tokens is not None:
        tokens += f", of a cap of {format_tokens(spent.cap_tokens)}"
    money = "price unknown" if spent.usd is None else format_usd(spent.usd)
    if spent.usd is not None and spent.cap_usd is not None:
        money += f" of a {format_usd(spent.cap_usd)} cap"
    return f"Spend: {money}; {count_of(spent.requests, 'request')}, {tokens}.{reused}"


def in_words(name: str) -> str:
    """A reason or a fault, as people would say it."""
    return _PHRASES.get(name, name.replace("_", " "))


def outcome(answer: Answer | None) -> str:
    if answer is None:
        return "not asked"
    if answer.reason == "error":
        return in_words("error")
    if not answer.failed:
        return "✓ right"
    missed = answer.recall is False or answer.reason == "overflow"
    faults = [in_words(answer.reason)] if missed else []
    if answer.broken_rules:
        faults.append(f"broke {_listed([ticked(rule) for rule in answer.broken_rules], 3)}")
    return f"✗ {'; '.join(faults)}"


def placement(case: CaseRow) -> str:
    if not case.length:
        return "evidence alone"
    depth = {None: "", "middle": ", in the middle"}.get(case.depth, f", at the {case.depth}")
    return f"{format_tokens(case.length)}{depth}"
