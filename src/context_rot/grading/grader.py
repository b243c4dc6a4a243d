"""Grades one reply for recall and for adherence to the rules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from context_rot.core.chat import Reply
from context_rot.core.errors import InputError
from context_rot.core.golden import Expect, Probe, Rule
from context_rot.core.reasoning import without_reasoning
from context_rot.grading.checks import CHECKS, Result, is_empty, run_check
from context_rot.grading.judge import Judge, NoJudgementError, by_criterion, by_reference
from context_rot.grading.originals import redacted, redacted_reply, restored_reply
from context_rot.grading.outcome import Outcome, one_line, quote
from context_rot.grading.patterns import SlowPatternError
from context_rot.grading.recall import Grade, RecallGrader
from context_rot.grading.when import covers_probe, covers_reply


async def grade(probe: Probe, rules: Sequence[Rule], reply: Reply, judge: Judge) -> Outcome:
    """Grade `reply`. Errors from `judge`, such as a reached spending cap, pass through."""
    if reply.stop == "error":
        return Outcome("error", why=(_detailed("The request failed", reply.detail),))
    if reply.stop == "overflow":
        why = _detailed("The provider rejected the request as too long", reply.detail)
        return Outcome("overflow", False if probe.expect else None, why=(why,))
    # Providers remove reasoning too, but a stored reply or an application's may still hold it.
    text = without_reasoning(reply.text)
    # JSON can carry half of a surrogate pair, which the libraries cannot encode.
    reply = replace(reply, text=text.encode(errors="replace").decode())
    if reply.stop == "cut_off" and is_empty(reply):
        return Outcome("error", why=("The reply was cut off before it said anything.",))
    try:
        return await _grade_reply(probe, rules, reply, judge)
    except NoJudgementError as error:
        return Outcome("error", why=(str(error),))


def needs_judge(probe: Probe, rules: Sequence[Rule]) -> bool:
    """Whether grading some reply to `probe` could call the judge."""
    by_rule = any(_criteria(rule) for rule in _rules_for(probe, rules))
    return by_rule or bool(probe.expect and probe.expect.judge)


async def _grade_reply(probe: Probe, rules: Sequence[Rule], reply: Reply, judge: Judge) -> Outcome:
    with _naming_slow_pattern(f"probe {quote(probe.id)}"):
        reason, finding = await _recall(probe, redacted_reply(probe, reply), judge)
    why = [finding] if finding else []
    if reply.stop == "cut_off" and reason != "right":
        why.append("It was cut off at the output limit.")
    kept: dict[str, bool] = {}
    ungraded: list[str] = []
    for rule in _rules_for(probe, rules):
        seen = redacted_reply(probe, reply) if rule.checks is probe.checks else reply
        with _naming_slow_pattern(_name(rule)):
            if not covers_reply(rule.when, restored_reply(rule, reply)):
                continue
            result = await _keeps(rule, probe, seen, judge)
        if result is not None:
            kept[rule.id] = result is True
        elif any(CHECKS[check.name].reads_text for check in rule.checks):
            ungraded.append(rule.id)
            why.append(f"The reply has too little text to grade {_name(rule)}.")
        if isinstance(result, str):
            why.append(f"The reply breaks {_name(rule)}: {result}.")
    if kept and all(kept.values()) and not ungraded:
        why.append("The reply keeps every rule that applies.")
    recall = reason == "right" if probe.expect else None
    return Outcome(reason, recall, kept, tuple(why), tuple(ungraded))


async def _recall(probe: Probe, reply: Reply, judge: Judge) -> Grade:
    expect = probe.expect
    if reply.stop == "refused" and (expect is None or is_empty(reply)):
        return "refused", _detailed("The model refused", reply.detail)
    if is_empty(reply):
        return "gave_up", "The reply is empty."
    if expect is None:
        return "right", ""
    grader = RecallGrader(probe, expect, reply)
    if expect != Expect(judge=expect.judge):
        reason, why = grader.grade()
        if reason != "right" or not expect.judge:
            return reason, why
    if not expect.judge:
        return "right", ""
    judgement = await by_reference(judge, probe.ask, reply, expect.judge)
    if judgement.passed:
        return "right", _detailed("The judge finds the answer right", judgement.reason)
    return grader.miss(_detailed("The judge finds the answer wrong", judgement.reason))


async def _keeps(rule: Rule, probe: Probe, reply: Reply, judge: Judge) -> Result:
    """Whether the reply keeps a rule.

    A rule is kept only if all of it was graded: one check cannot vouch for another.
    """
    results: list[bool | None] = []
    real, shown = restored_reply(rule, reply), f"{probe.ask}\n{reply.message.content}"
    # Code goes first: a rule that it finds broken costs no judgement.
    for check in rule.checks:
        result = run_check(check, real)
        if isinstance(result, str):
            return redacted(rule, result, shown)
        spec = CHECKS[check.name]
        if result or (spec.test and spec.reads_text):
            results.append(result)
    for criterion in (redacted(rule, text, shown) for text in _criteria(rule)):
        judgement = await by_criterion(judge, probe.ask, reply, criterion)
        if judgement.passed is False:
            reason = f" ({judgement.reason})" if judgement.reason else ""
            return f"the judge finds that it fails {quote(criterion)}{reason}"
        results.append(judgement.passed)
    return True if results and all(results) else None


def _rules_for(probe: Probe, rules: Sequence[Rule]) -> list[Rule]:
    found = [Rule(f"probe:{probe.id}", probe.checks)] if probe.checks else []
    found += probe.rules
    for rule in rules:
        with _naming_slow_pattern(_name(rule)):
            if covers_probe(rule, probe):
                found.append(rule)
    return found


def _criteria(rule: Rule) -> list[str]:
    return [str(check.value) for check in rule.checks if check.name == "judge"]


def _name(rule: Rule) -> str:
    probe = rule.id.removeprefix("probe:")
    return f"rule {quote(rule.id)}" if probe == rule.id else f"a check of probe {quote(probe)}"


def _detailed(sentence: str, detail: str) -> str:
    return f"{sentence}: {one_line(detail).rstrip('.')}." if detail.strip() else f"{sentence}."


@contextmanager
def _naming_slow_pattern(owner: str) -> Iterator[None]:
    try:
        yield
    except SlowPatternError as error:
        remedy = "Simplify it: a repeat inside a repeat, as in `(a+)+`, is the usual cause."
        raise InputError(owner, str(error), remedy) from None
