"""Warnings about a suite that is valid, but probably not what its author wants."""

from collections.abc import Iterator, Sequence

from context_rot.core.golden import Probe, Session
from context_rot.core.units import format_tokens
from context_rot.grading import expect_warning, mentions
from context_rot.models import pricing
from context_rot.project.model import LoadedSuite
from context_rot.runs.forecast import PlannedCall
from context_rot.runs.untested import idle_history, unmatched_rules
from context_rot.targets.template.target import TemplateTarget

_WORTH_SHARING = 2_000
_ONE_EXCHANGE = 100


def plan_warnings(suite: LoadedSuite, calls: dict[int, Sequence[PlannedCall]]) -> Iterator[str]:
    """`calls` are head's requests, by length."""
    for session in suite.sessions:
        for probe in session.probes:
            if problem := _probe_problem(session, probe):
                yield f"{session.name}: probe `{probe.id}`: {problem}"
    yield from suite_warnings(suite)
    yield from _window(suite, calls)
    yield from _sharing(suite, calls[suite.settings.lengths[-1]])


def _probe_problem(session: Session, probe: Probe) -> str | None:
    if probe.expect is None:
        return None
    if too_long := expect_warning(probe.expect):
        return too_long
    answers = probe.expect.literals
    if answers and not (probe.evidence or probe.plants or probe.documents):
        return "its answer is not in the transcript. Give `evidence` or `plant`."
    holders = {
        index
        for index, message in enumerate(session.messages)
        if probe.evidence and any(mentions(message.content, answer) for answer in answers)
    }
    if holders and holders.isdisjoint(probe.evidence) and not probe.plants:
        return "its answer is in the transcript, but not in its `evidence`. Quote the phrase."
    return None


def suite_warnings(suite: LoadedSuite) -> Iterator[str]:
    """Where what is measured is not what the config asks for."""
    yield from _lengths(suite)
    yield from idle_history(suite).values()
    yield from unmatched_rules(suite).values()
    probes = (probe for slot in suite.design.slots for probe in slot.probes)
    places = suite.head.prompt.places if isinstance(suite.head, TemplateTarget) else ()
    if "documents" in places and not any(probe.documents for probe in probes):
        yield "The prompt places `documents`, but no probe has any, so that part is always empty."


def _lengths(suite: LoadedSuite) -> Iterator[str]:
    settings = suite.settings
    for length in settings.lengths:
        name = format_tokens(length)
        sizes = [context.tokens for context in suite.design.ladder if context.length == length]
        if max(sizes) > length * 1.02:
            yield f"At {name} the evidence alone takes {max(sizes):,} tokens. Use longer `lengths`."
        if min(sizes) < length * 0.9 - _ONE_EXCHANGE:
            yield (
                f"At {name} a history reaches only {min(sizes):,} tokens, as no filler is free of"
                " its probes' answers. Expect a rarer word."
            )
    if (settings.budget.min_effective_context or 0) > settings.lengths[-1]:
        longest = format_tokens(settings.lengths[-1])
        yield f"`min_effective_context` is checked only up to {longest}. Add it to `lengths`."


def _window(suite: LoadedSuite, calls: dict[int, Sequence[PlannedCall]]) -> Iterator[str]:
    window = pricing(suite.head.model).window
    for length in suite.settings.lengths:
        largest = max(call.usage.input for call in calls[length])
        if window and largest > window:
            yield (
                f"At {format_tokens(length)} a request holds {largest:,} tokens, and the model's"
                f" window is {window:,}. Each overflow counts as a miss."
            )


def _sharing(suite: LoadedSuite, longest: Sequence[PlannedCall]) -> Iterator[str]:
    total = sum(call.usage.input for call in longest)
    shared = sum(call.usage.cached + call.usage.cache_write for call in longest)
    if total < _WORTH_SHARING * len(longest) or shared > total / 2:
        return
    if all(len(slot.probes) == 1 for slot in suite.design.slots):
        cause = "each session has a single probe. Write about five to a session"
    elif suite.settings.setup.app:
        cause = "the application changes the start of its request each turn, or sets no cache mark"
    elif suite.settings.setup.history.retrieve or suite.settings.setup.history.python:
        cause = "the history policy gives each question its own history"
    else:
        cause = "the prompt puts the question before the history, or in one turn with it"
    yield f"Requests share no long prefix, so the vendor's cache will not cut the bill: {cause}."
