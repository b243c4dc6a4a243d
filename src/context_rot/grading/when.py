"""A rule's `when`: conditions on the probe and the reply, all of which must hold."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from context_rot.core.chat import Reply
from context_rot.core.golden import Check, Probe, Rule
from context_rot.grading.checks import CHECKS, TEXT, check_problem, one_or_more, run_check, texts
from context_rot.grading.originals import restored
from context_rot.grading.patterns import pattern_problem, search

_ON_PROBE = {
    "asked": {**TEXT, "description": "This regular expression is in the question, in any case."},
    "probe": {
        **one_or_more(TEXT),
        "description": "The probe has this id, or one of these; `*` stands for any text.",
    },
    "kind": {
        **one_or_more({"type": "string", "minLength": 1}),
        "description": "The probe is of this kind, or one of these: `written`, or a canary's.",
    },
}

WHEN_SCHEMA: Mapping[str, Any] = {
    "type": "object",
    "description": "The rule applies only where all of these hold.",
    "properties": _ON_PROBE
    | {
        name: {**spec.schema, "description": spec.doc} for name, spec in CHECKS.items() if spec.test
    },
    "additionalProperties": False,
    "minProperties": 1,
}


def when_problem(when: Mapping[str, Any]) -> str | None:
    problems = [check_problem(check) for check in _reply_checks(when)]
    if "asked" in when:
        problems.append(pattern_problem(when["asked"]))
    return next(filter(None, problems), None)


def covers_probe(rule: Rule, probe: Probe) -> bool:
    """The part of its `when` that is known before any reply."""
    when, ask = rule.when, restored(rule, probe.ask)
    if "kind" in when and probe.kind not in texts(when["kind"]):
        return False
    if "probe" in when and not any(
        probe.id == name or fnmatchcase(probe.id, name) for name in texts(when["probe"])
    ):
        return False
    return "asked" not in when or search(str(when["asked"]), ask, ignore_case=True) is not None


def covers_reply(when: Mapping[str, Any], reply: Reply) -> bool:
    return all(run_check(check, reply) is True for check in _reply_checks(when))


def _reply_checks(when: Mapping[str, Any]) -> list[Check]:
    return [Check(name, value) for name, value in when.items() if name not in _ON_PROBE]
