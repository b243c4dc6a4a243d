"""From a reply to its outcome."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from context_rot.core.chat import Reply
from context_rot.core.errors import InputError
from context_rot.core.golden import Expect, Probe, Rule
from context_rot.outcomes.checks import Result, is_empty, run_check
from context_rot.outcomes.judging import Judge, NoJudgementError, by_criterion, by_reference
from context_rot.outcomes.outcome import Outcome, one_line, quote
from context_rot.outcomes.patterns import SlowPatternError
from context_rot.outcomes.recall import Answer, Finding
from context_rot.outcomes.when import covers_probe, covers_reply


async def grade(probe: Probe, rules: Sequence[Rule], reply: Reply, judge: Judge) -> Outcome:
    """Whatever `judge` raises, such as a reached spending cap, passes through."""
    if reply.stop == "error":
        return Outcome("error", why=(_detailed("The request failed", reply.detail),))
    if reply.stop == "overflow":
        why = _detailed("The provider rejected the request as too long", reply.detail)
        return Outcome("overflow", False if probe.expect else None, why=(why,))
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
    with _blaming(f"probe {quote(probe.id)}"):
        reason, finding = await _recall(probe, reply, judge)
    why = [finding] if finding else []
    if reply.stop == "cut_off" and reason != "right":
        why.append("It was cut off at the output limit.")
    kept: dict[str, bool] = {}
    for rule in _rules_for(probe, rules):
        with _blaming(_name(rule)):
            result = await _keeps(rule, probe, reply, judge)
        if result is not None:
            kept[rule.id] = result is True
        if isinstance(result, str):
            why.append(f"The reply breaks {_name(rule)}: {result}.")
    if kept and all(kept.values()):
        why.append("The reply keeps every rule that applies.")
    return Outcome(reason, reason == "right" if probe.expect else None, kept, tuple(why))


async def _recall(probe: Probe, reply: Reply, judge: Judge) -> Finding:
    expect = probe.expect
    if reply.stop == "refused" and (expect is None or is_empty(reply)):
        return "refused", _detailed("The model refused", reply.detail)
    if is_empty(reply):
        return "gave_up", "The reply is empty."
    if expect is None:
        return "right", ""
    answer = Answer(probe, expect, reply)
    if expect != Expect(judge=expect.judge):
        reason, why = answer.finding()
        if reason != "right" or not expect.judge:
            return reason, why
    if not expect.judge:
        return "right", ""
    judgement = await by_reference(judge, probe.ask, reply, expect.judge)
    if judgement.passed:
        return "right", _detailed("The judge finds the answer right", judgement.reason)
    return answer.miss(_detailed("The judge finds the answer wrong", judgement.reason))


async def _keeps(rule: Rule, probe: Probe, reply: Reply, judge: Judge) -> Result:
    if not covers_reply(rule.when, reply):
        return None
    applied: Result = None
    # Code goes first: a rule that it finds broken costs no judgement.
    for check in rule.checks:
        result = run_check(check, reply)
        if isinstance(result, str):
            return result
        applied = applied or result
    for criterion in _criteria(rule):
        judgement = await by_criterion(judge, probe.ask, reply, criterion)
        if judgement.passed is False:
            reason = f" ({judgement.reason})" if judgement.reason else ""
            return f"the judge finds that it fails {quote(criterion)}{reason}"
        applied = applied or judgement.passed
    return applied


def _rules_for(probe: Probe, rules: Sequence[Rule]) -> list[Rule]:
    found = [Rule(f"probe:{probe.id}", probe.checks)] if probe.checks else []
    for rule in rules:
        with _blaming(_name(rule)):
            if covers_probe(rule.when, probe):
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
def _blaming(owner: str) -> Iterator[None]:
    try:
        yield
    except SlowPatternError as error:
        remedy = "Simplify it: a repeat inside a repeat, as in `(a+)+`, is the usual cause."
        raise InputError(owner, str(error), remedy) from None
