"""What differs between the requests that a template's two sides sent on the same case."""

from collections.abc import Iterator, Sequence

from context_rot.core.redact import redact_credentials
from context_rot.gate.results import Result, Row
from context_rot.inspection.changes import ConversationText, SentCall, request_changes
from context_rot.inspection.findings import RequestChange
from context_rot.targets.app.identity import RequestIdentity

_MOST_CASES = 3


def template_changes(rows: Sequence[Row]) -> list[RequestChange]:
    """From the longest histories, as only those may bring about a summary."""
    sampled = [
        (row.base, row.head) for row in rows if row.head.calls and row.base and row.base.calls
    ]
    longest = sorted(sampled, key=lambda pair: -pair[1].case.length)[:_MOST_CASES]
    found = (list(request_changes(_sent(b), _sent(h), _conversation(b, h))) for b, h in longest)
    return max(found, key=len, default=[])


def _sent(result: Result) -> list[SentCall]:
    identity = RequestIdentity()
    history = {*result.case.context.history, result.case.probe.question}
    first = {call.main: call for call, _ in reversed(result.calls)}
    return [
        SentCall(
            call.main,
            call.model.label,
            call.model.params,
            call.request.tools,
            [message for message in call.request.messages if message not in history],
            lambda text: identity.masked(redact_credentials(text)),
        )
        for call in first.values()
    ]


def _conversation(base: Result, head: Result) -> ConversationText:
    def texts() -> Iterator[str]:
        yield from (message.content for message in head.case.context.history)
        yield head.case.probe.question.content
        yield from (reply.text for call, reply in (*base.calls, *head.calls) if not call.main)

    return ConversationText(texts())
