"""Reading checks and rules."""

from collections.abc import Iterable, Sequence

from context_rot.config.node import Node
from context_rot.core.golden import Check, Rule
from context_rot.outcomes import CHECKS, check_problem, when_problem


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
        when = item["when"].value or {}
        item["when"].refuse(when_problem(when))
        name = item["id"].text() if item["id"] else _unused(checks[0].name, rules)
        rules.append(Rule(name, checks, when, item["critical"].flag()))
    refuse_repeated_ids(node, [rule.id for rule in rules])
    return tuple(rules)


def _unused(name: str, rules: Sequence[Rule]) -> str:
    return f"{name}-{len(rules) + 1}" if any(rule.id == name for rule in rules) else name


def refuse_repeated_ids(items: Iterable[Node], ids: Sequence[str]) -> None:
    seen = set()
    for item, name in zip(items, ids, strict=True):
        if name in seen:
            raise item["id"].error(f"repeats `{name}`", "Give each its own id.")
        seen.add(name)
