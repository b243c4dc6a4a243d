"""The sentences that all formats share. Backticks mark code; each format does its own escaping."""

import shlex

from context_rot.core.units import count_of, format_percent, format_tokens, format_usd, listed
from context_rot.report import misses, requests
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


def format_effective(suite: SuiteReport, tokens: int | None) -> str:
    """An effective context, shown as a bound when it lies outside the lengths tested."""
    lengths = [row.length for row in suite.lengths]
    if tokens is None:
        return "n/a"
    if lengths and tokens < min(lengths):
        return f"< {format_tokens(min(lengths))}"
    return f"{'≥ ' if lengths and tokens >= max(lengths) else ''}{format_tokens(tokens)}"


def effective_range(suite: SuiteReport, bounds: tuple[int, int] | None) -> str:
    if bounds is None or bounds[0] == bounds[1]:
        return ""
    return f"range {format_effective(suite, bounds[0])} to {format_effective(suite, bounds[1])}"


def effective_change(suite: SuiteReport) -> str:
    """`fell` or `rose` where the gate confirmed it, or else nothing."""
    context = suite.effective_context
    if not context.changed or context.base is None or context.head in (None, context.base):
        return ""
    return "fell" if (context.head or 0) < context.base else "rose"


def effective_context(suite: SuiteReport) -> tuple[str, str]:
    """The sentence on effective context, and its range. With no model, the one on retention."""
    if requests.only_requests(suite):
        return requests.retention_statement(suite), ""
    context = suite.effective_context
    if context.head is None:
        return "Effective context was not measured", ""
    base, head = format_effective(suite, context.base), format_effective(suite, context.head)
    ranges = effective_range(suite, context.base_range), effective_range(suite, context.head_range)
    if context.base is None:
        return f"Effective context: {head} tokens", ranges[1]
    sides = [f"{side} {text}" for side, text in zip(("base", "head"), ranges, strict=True) if text]
    detail = ranges[0] if ranges[0] == ranges[1] else "; ".join(sides)
    if change := effective_change(suite):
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
    """The findings that were not cleared and are not among the leading reasons."""
    told = "\n".join(report.reasons[:LEADING_REASONS])
    unsettled = ("confirmed", "out_of_budget", "inconclusive")
    findings = (finding for finding in worst_findings(suite) if finding.status in unsettled)
    return [finding.message for finding in findings if finding.message not in told]


def setup_change(suite: SuiteReport) -> str:
    names = [ticked(name) for name in (*suite.changed_files, *suite.changed_settings)]
    return f"Changed: {listed(names, 6)}." if names else ""


def caveats(report: Report) -> list[str]:
    """What bears on the comparison without being the change's doing. Drift comes first."""
    drifts, notes = [], []
    for name, suite in worst_suites(report):
        where = f" in {ticked(name)}" if len(report.suites) > 1 else ""
        if suite.drift:
            drifts.append(f"Drift{where}: {suite.drift}")
        if suite.base_state == "stale" and not suite.cases:
            notes.append(f"The baseline is stale{where}, so its figures are not shown.")
        elif suite.base_state == "stale":
            since = f" {suite.since_recorded}" if suite.since_recorded else ""
            notes.append(f"The baseline is stale{where}, so the base was run as well.{since}")
        if suite.base_state == "stored_only":
            notes.append(f"The base could not be run{where}: its stored replies stand in for it.")
    return drifts + notes


def warnings(report: Report) -> list[str]:
    """The report's warnings, then the findings that are warnings."""
    found = [
        f"{ticked(name)}: {message}" if len(report.suites) > 1 else message
        for name, suite in report.suites.items()
        for message in (f.message for f in suite.findings if f.status == "warning")
        if not any(message in warning for warning in report.warnings[:50])
    ]
    return [*report.warnings, *found]


def cause(suite: SuiteReport) -> list[str]:
    """The sentence that names what causes a block, if that was looked for."""
    return [f"Cause: {suite.cause.message}"] if suite.cause else []


def diagnoses(suite: SuiteReport) -> list[str]:
    """How the assistant forgets. A remedy is left out where it would mislead.

    That is so once the cause is known, and for an application, as remedies name a template's keys.
    """
    lines = list(filter(None, [misses.sentence(suite)]))
    for found in suite.diagnoses:
        remedy = "" if suite.app or (suite.cause and suite.cause.found) else f" {found.remedy}"
        lines.append(f"Diagnosis: {in_words(found.fault)}. {found.evidence}{remedy}")
    return lines


def next_steps(report: Report) -> list[str]:
    if report.needs_acceptance:
        accept = _command(report, "baseline", "--accept")
        return [f"Win the loss back, or run {accept} to record it and measure from here on."]
    suites = [suite for _, suite in worst_suites(report)]
    statuses = {finding.status for suite in suites for finding in suite.findings}
    steps = []
    if report.verdict == "regressed":
        cases = examples(suites[0], 1) if suites else []
        how = f" To see a failure in full, run {show_command(report, cases[0])}." if cases else ""
        fix = suites[0].cause.advice if suites and suites[0].cause else "Fix the change"
        name, worst = worst_suites(report)[0] if suites else ("", None)
        if found := worst and requests.first_new(worst):
            command = _command(report, "show", requests.turn_id(name, found))
            how = f" To see the request in full, run {command}."
        steps.append(
            f"{fix}, and push again.{how} If the loss is intended, "
            f"add the label `{ACCEPT_LABEL}` (locally, `--accept`)."
        )
    elif report.accepted:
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
            "that it writes."
            + " Until then only floors apply."
            * (not all(map(requests.only_requests, suites)))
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
        names = listed([ticked(name) for name in suite.broken_probes], 6)
        notes.append(f"Broken probes, which fail even with the evidence alone: {names}.")
    if suite.guessable_probes:
        names = listed([ticked(name) for name in suite.guessable_probes], 6)
        notes.append(f"Guessable probes, which pass with no evidence: {names}.")
    return notes


def remarks(suite: SuiteReport) -> list[str]:
    """What a reader needs to judge how far the measurement goes."""
    notes = [*requests.coverage(suite), *probe_faults(suite)]
    if (seen := suite.exposure) and seen.turns:
        notes.append(
            f"In your own logs, {seen.beyond:,} of {count_of(seen.turns, 'turn')} "
            f"({seen.beyond / seen.turns:.0%}) come after more than "
            f"{format_tokens(seen.limit)} tokens of history, and so past the effective context."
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
    notes += filter(None, [few_sessions(suite.sessions)])
    notes += [f.message for f in suite.findings if _is_remark(suite, f)]
    versions = dict.fromkeys(filter(None, (suite.model_version.base, suite.model_version.head)))
    if versions:
        notes.append(f"The provider answered as {' → '.join(map(ticked, versions))}.")
    return notes


def few_sessions(sessions: int | None) -> str | None:
    """What a small golden set can and cannot show."""
    if sessions is None:
        return None
    return (
        f"New cases come from {count_of(sessions, 'session')}, and a harmless rewording can move"
        " any one of them. So a loss blocks when they share it or when it is very large, as when a"
        " session fails outright. A moderate loss in a few of them is inconclusive."
    )


def _is_remark(suite: SuiteReport, finding: Finding) -> bool:
    """Whether it was cleared, or is untested and no part of a confirmed loss."""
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
    if missed and answer.miss:
        faults[0] += f" (evidence: {misses.FATES[answer.miss]})"
    if answer.broken_rules:
        faults.append(f"broke {listed([ticked(rule) for rule in answer.broken_rules], 3)}")
    return f"✗ {'; '.join(faults)}"


def placement(case: CaseRow) -> str:
    if not case.length:
        return "evidence alone"
    depth = {None: "", "middle": ", in the middle"}.get(case.depth, f", at the {case.depth}")
    return f"{format_tokens(case.length)}{depth}"
