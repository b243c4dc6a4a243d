"""Finds what a suite does not test, though its author or a reviewer would think that it does."""

import ast
import re
from collections.abc import Iterator, Sequence
from posixpath import normpath

from context_rot.core.units import format_tokens
from context_rot.core.untested import Untested
from context_rot.gate.results import Row
from context_rot.grading.when import covers_probe
from context_rot.project.model import LoadedSuite
from context_rot.report.model import Rates
from context_rot.report.summary.rates import rates, recall
from context_rot.report.summary.suite import Measured

_COMMENT = re.compile(r"\{#.*?#\}|\{\{!.*?\}\}", re.S)
_BLOCKS = re.compile(r"\{%[-+]?\s*(?:if|for)\b.*\{%[-+]?\s*end|\{\{~?[#^].*\{\{~?/", re.S)


def idle_history(suite: LoadedSuite) -> dict[str, str]:
    """A warning for each step of the history policy that no case triggers, by its key."""
    policy, contexts = suite.settings.setup.history, suite.design.ladder
    longest = max(context.tokens for context in contexts)
    limits = {
        "keep_last": policy.keep_last,
        "summarize": policy.summarize and policy.summarize.at,
    }
    idle = {
        key: f"No length reaches the limit of `history.{key}`, {format_tokens(limit)} tokens, so"
        " it is not tested. Add a longer one to `lengths`."
        for key, limit in limits.items()
        if limit and limit >= longest
    }
    if (kept := policy.drop_tool_results) is not None and all(
        sum(message.role == "tool" for message in context.history) <= kept for context in contexts
    ):
        idle["drop_tool_results"] = (
            f"No history holds more than {kept} tool results, so `history.drop_tool_results` is"
            " not tested. Add sessions that call tools, or a longer length."
        )
    return idle


def unseen_edits(suite: LoadedSuite, same_requests: bool, cuts: bool) -> Iterator[Untested]:
    """Edits to the setup that would alter real requests, but alter none of these.

    `cuts` is whether some request is shorter than its history.
    """
    if suite.base is None:
        return
    config = suite.settings.where
    base, head = suite.base.setup, suite.head.setup
    was, now = (setup.written.get("history", {}) for setup in (base, head))
    idle = idle_history(suite)
    edited = [key for key in {**was, **now} if was.get(key) != now.get(key)]
    for key in edited:
        if key in idle:
            yield Untested(idle[key], config.path, config.line)
        elif same_requests:
            message = f"`history.{key}` is changed, but that alters no request at these lengths."
            yield Untested(f"{message} Add a longer one to `lengths`.", config.path, config.line)
    if not same_requests:
        return
    summary = head.history.summarize.prompt if head.history.summarize else None
    for name, text in suite.head.sources.items():
        path, old = normpath(f"{head.prompt.folder or '.'}/{name}"), suite.base.sources.get(name)
        if old is None or old == text:
            continue
        if summary and summary.path == path and "summarize" in idle:
            yield Untested(idle["summarize"], path)
        elif head.history.python and not cuts and _code(old) != _code(text):
            message = f"`{path}` is edited, but the history hook cuts nothing at these lengths."
            yield Untested(f"{message} Add a longer one to `lengths`.", path)
        elif _blocks(old) != _blocks(text):
            message = f"`{path}` is edited in a block that no session renders."
            yield Untested(f"{message} Add a fixture whose `vars` reach it.", path)


def _code(text: str) -> str | None:
    """Python without its comments and layout; `None` for any other text."""
    try:
        return ast.dump(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _blocks(template: str) -> list[str]:
    """The words from a template's first conditional or loop to the end of its last."""
    found = _BLOCKS.search(_COMMENT.sub("", template))
    return found[0].split() if found else []


def unmatched_rules(suite: LoadedSuite) -> dict[str, str]:
    """A warning for each rule whose `when` matches no probe, by its id."""
    probes = [probe for slot in suite.design.slots for probe in slot.probes]
    return {
        rule.id: f"Rule `{rule.id}` never applies: its `when` matches no probe. Correct it, or add"
        " a probe that it matches."
        for rule in suite.settings.rules
        if not any(covers_probe(rule, probe) for probe in probes)
    }


def unapplied_rules(suite: LoadedSuite, rows: Sequence[Row]) -> Iterator[str]:
    """A warning for each rule that was checked on no reply."""
    unmatched = unmatched_rules(suite)
    results = (result for row in rows for result in (row.base, row.head) if result)
    applied = {rule for result in results for rule in result.outcome.rules}
    for rule in suite.settings.rules:
        if rule.id not in applied:
            yield unmatched.get(rule.id) or (
                f"Rule `{rule.id}` never applied: no reply met its `when` or could be checked by"
                " it. Add a probe that draws such a reply."
            )


def nothing_measured(suite: LoadedSuite, measured: Measured) -> str | None:
    """Why the results say nothing of the setup, if they do not."""
    if not any(context.history for context in suite.design.ladder):
        return "Every history is empty. Check the suite's `sessions` and `filler`."
    answered = _recall(measured.rows)
    if answered.head == 0 and not answered.base:
        return (
            "No probe is answered, even from its evidence alone, so recall can show no regression."
            " Read a case with `context-rot show`: the prompt, the history policy or the model"
            " keeps the answers out."
        )
    return None


def _recall(rows: Sequence[Row]) -> Rates:
    """Without the probes that "I do not know" answers."""
    asked = [row for row in rows if (expect := row.case.probe.expect) and not expect.absent]
    return rates([row for row in asked if not row.error], recall)


def blind_spots(suite: LoadedSuite, measured: Measured) -> Iterator[Untested]:
    """Budgets that this comparison of differing requests could not check."""
    recalled = _recall([row for row in measured.rows if row.case.length])
    if recalled.base == 0 and not recalled.head:
        yield Untested(
            "Neither side recalls anything at any length, so no loss could show."
            " Add a shorter one to `lengths`."
        )
    sides = [[row.base for row in measured.rows if row.base], [row.head for row in measured.rows]]
    priced = [all(result.cost.usd is not None for result in side) for side in sides]
    if suite.base_setup and sides[0] and priced[0] != priced[1]:
        label = (suite.head if priced[0] else suite.base or suite.base_setup).model.label
        yield Untested(
            f"The cost budget was not checked: the price of `{label}` is unknown, and the"
            " other side's is known. Set `model.price`.",
            suite.settings.where.path,
            suite.settings.where.line,
        )
