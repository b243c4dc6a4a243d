"""The sentences on what differs between the base's requests and head's."""

from context_rot.core.units import format_tokens
from context_rot.report.model import Amounts, RequestChange, SuiteReport
from context_rot.report.text import ticked

TITLE = "What changed in the requests:"
_SHOWN = 200
_LEAST_GROWTH = 0.02


def size_change(length: int, tokens: Amounts) -> list[RequestChange]:
    """The change in `tokens`, the mean input at `length`, unless it is slight."""
    if not (tokens.base and tokens.head) or abs(tokens.head / tokens.base - 1) < _LEAST_GROWTH:
        return []
    sizes = (f"{tokens.base:,.0f}", f"{tokens.head:,.0f}")
    return [RequestChange("main", "size", format_tokens(length), *sizes)]


def sentences(suite: SuiteReport) -> list[str]:
    """The prompt's lines come last, as they may be many."""
    base, head = suite.model.base, suite.model.head
    model = [f"Model: {ticked(base)} → {ticked(head)}."] if base and head and base != head else []
    changes = sorted(suite.request_changes, key=lambda change: change.kind == "prompt")
    return [*model, *dict.fromkeys(map(_sentence, changes))]


def _sentence(change: RequestChange) -> str:
    base, head = change.base, change.head
    fate = "added" if base is None else "removed" if head is None else "changed"
    of = " of a side call" * (change.call == "side")
    text = ticked(base or head or "", _SHOWN)
    if change.kind == "size":
        when = f"as the history nears {change.name} tokens"
        return f"Average input per turn, {when}: {base} → {head} tokens."
    if change.kind == "call":
        return f"Side call {fate}: {text}."
    if change.kind == "prompt":
        return f"Prompt line{of} {fate}: {text}"
    subject = f"{change.kind.capitalize()}{f' {ticked(change.name)}' * bool(change.name)}{of}"
    if base is None or head is None:
        return f"{subject} {fate}" + ("." if change.kind == "tool" else f": {text}.")
    # A long value is shown from just before the place where it changes.
    same = next((n for n, char in enumerate(base) if char != head[n : n + 1]), len(base))
    old, new = (f"…{value[same - 20 :]}" if same > 40 else value for value in (base, head))
    return f"{subject}: {ticked(old)} → {ticked(new)}."
