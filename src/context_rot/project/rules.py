"""Reading checks and rules."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from context_rot.config.settings import RuleEntry
from context_rot.core.golden import Check, Rule
from context_rot.core.untyped_json import map_text
from context_rot.grading import CHECKS, check_problem, when_problem
from context_rot.grading.patterns import SlowPatternError, search
from context_rot.project.node import Node


def read_checks(node: Node) -> tuple[Check, ...]:
    checks = []
    for name, value in node.entries().items():
        if name in CHECKS:
            checks.append(Check(name, value.value))
            value.refuse(check_problem(checks[-1]))
    return tuple(checks)


def read_rules(node: Node) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    for item in node:
        checks = read_checks(item)
        if not checks:
            raise item.error("checks nothing", "Add a check, such as `max_words: 120`.")
        entry = item.read(RuleEntry)
        item["when"].refuse(when_problem(entry.when))
        name = _unused(checks[0].name, rules) if entry.id is None else entry.id
        rules.append(Rule(name, checks, entry.when, entry.critical))
    refuse_repeated_ids(node, [rule.id for rule in rules])
    return tuple(rules)


def with_originals(rule: Rule, replaced: Mapping[str, str]) -> Rule:
    """The rule, knowing which of the values that redaction `replaced` it is about.

    Its words stay, since the prompt may hold such a value too, and a reply then has the real one.
    """
    written = [*((check.name, check.value) for check in rule.checks), *rule.when.items()]
    patterns = [str(value) for name, value in written if name.endswith(("matches", "asked"))]
    phrases: list[str] = []

    def note(text: str) -> str:
        phrases.append(text.casefold())
        return text

    map_text([value for _, value in written], note)

    def is_about(old: str, new: str) -> bool:
        folded = old.casefold()
        if any(folded in phrase or (len(phrase) > 3 and phrase in folded) for phrase in phrases):
            return True
        with suppress(SlowPatternError):  # grading says which rule is to blame
            return any(bool(search(p, old)) != bool(search(p, new)) for p in patterns)
        return False

    found = [(new, old) for old, new in replaced.items() if is_about(old, new)]
    return replace(rule, originals=tuple(found))


def _unused(name: str, rules: Sequence[Rule]) -> str:
    return f"{name}-{len(rules) + 1}" if any(rule.id == name for rule in rules) else name


def refuse_repeated_ids(items: Iterable[Node], ids: Sequence[str]) -> None:
    seen = set()
    for item, name in zip(items, ids, strict=True):
        if name in seen:
            raise item["id"].error(f"repeats `{name}`", "Give each its own id.")
        seen.add(name)
