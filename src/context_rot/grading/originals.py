"""Lets a rule or a probe that quotes a private value grade it and its invented one alike.

The real value is put back only for the checks in code. It reaches no judge and no report.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from context_rot.core.chat import Reply
from context_rot.core.golden import Probe, Rule


def restored(rule: Rule, text: str) -> str:
    return _swapped(text, rule.originals)


def restored_reply(rule: Rule, reply: Reply) -> Reply:
    return _swapped_reply(reply, rule.originals)


def redacted_reply(probe: Probe, reply: Reply) -> Reply:
    """A probe is redacted with its transcript, but the prompt may hold the real value."""
    return _swapped_reply(reply, [(old, new) for new, old in probe.originals])


def redacted(rule: Rule, text: str, beside: str) -> str:
    """`text`, with the invented values that `beside` has."""
    pairs = [(old, new) for new, old in rule.originals if new.casefold() in beside.casefold()]
    return _swapped(text, pairs)


def _swapped_reply(reply: Reply, pairs: Sequence[tuple[str, str]]) -> Reply:
    if not pairs:
        return reply
    calls = (replace(call, arguments=_swapped(call.arguments, pairs)) for call in reply.calls)
    return replace(reply, text=_swapped(reply.text, pairs), calls=tuple(calls))


def _swapped(text: str, pairs: Iterable[tuple[str, str]]) -> str:
    swaps = {old: new for old, new in pairs if old in text}
    if not swaps:
        return text
    either = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return re.sub(rf"(?<![A-Za-z0-9])(?:{either})(?![A-Za-z0-9])", lambda m: swaps[m[0]], text)
