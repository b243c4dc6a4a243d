"""The standard history policies that `compare` tries, sized for one suite."""

from collections.abc import Sequence
from typing import Any

from context_rot.core.chat import split_exchanges
from context_rot.core.units import format_tokens, parse_tokens
from context_rot.project.model import LoadedSuite
from context_rot.targets.template.target import TemplateTarget

REMEDIES = ("keep_last", "drop_tool_results", "summarize", "retrieve", "reminder")

_RESULTS_KEPT = 2
_MOST_COMPACTIONS = 8
_FEWEST_RETRIEVED, _MOST_RETRIEVED = 5, 20


def history_limit(lengths: Sequence[int], effective_context: int | None) -> int:
    """What the model can use, but short enough to trim something at the longest length."""
    if effective_context is None or effective_context >= lengths[-1]:
        return lengths[-1] // 2
    return effective_context or lengths[0] // 2


def remedy(name: str, suite: LoadedSuite, limit: int) -> dict[str, Any]:
    """The suite's keys that it replaces."""
    written = suite.settings.setup.written
    if name == "reminder":
        return {"reminder": written["prompt"]}
    # A team's own summariser is kept. Summaries of too short a history cost more than they save.
    own = (written.get("history") or {}).get("summarize") or {}
    summariser = {key: own[key] for key in ("prompt", "model") if key in own}
    at = max(limit, suite.settings.lengths[-1] // _MOST_COMPACTIONS)
    policies = {
        "keep_last": spell_tokens(limit),
        "drop_tool_results": _RESULTS_KEPT,
        "summarize": {"at": spell_tokens(at), **summariser},
        "retrieve": _exchanges_in(suite, limit // 2),
    }
    return {"history": {name: policies[name]}}


def why_not(name: str, suite: LoadedSuite) -> str | None:
    """Why a remedy makes no sense for this suite, if it makes none."""
    if suite.settings.setup.app:
        return "an application keeps its own history"
    if name == "drop_tool_results":
        results = (sum(m.role == "tool" for m in c.history) for c in suite.design.ladder)
        if max(results) <= _RESULTS_KEPT:
            return "the histories hold too few tool results"
    if name == "reminder":
        # Restating the facts would give the answers away. Only the team's own prompt is fair.
        if suite.settings.setup.reminder:
            return "the suite has one"
        if not suite.settings.rules:
            return "the suite has no rules for it to help with"
        if isinstance(suite.head, TemplateTarget) and suite.head.prompt.places:
            return "the prompt places the conversation itself, so it cannot be restated"
    return None


def spell_tokens(count: int) -> str | int:
    short = format_tokens(count)
    return short if count >= 1_000 and parse_tokens(short) == count else count


def _exchanges_in(suite: LoadedSuite, tokens: int) -> int:
    longest = [c for c in suite.design.ladder if c.length == suite.settings.lengths[-1]]
    exchanges = sum(len(split_exchanges(context.history)) for context in longest)
    fitting = tokens * exchanges // max(sum(context.tokens for context in longest), 1)
    return max(_FEWEST_RETRIEVED, min(fitting, _MOST_RETRIEVED))
