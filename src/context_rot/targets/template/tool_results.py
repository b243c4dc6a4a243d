"""Results for a live model's tool calls, taken from the logs. A template never runs a tool."""

from collections.abc import Iterator, Sequence

from context_rot.core.chat import Message, ToolCall

_STUB = '{"status": "ok"}'


def answer_call(call: ToolCall, *logs: Sequence[Message]) -> Message:
    """The recorded result of the same call, else of the same tool, else a stub.

    Earlier `logs` are preferred.
    """
    recorded = [pair for log in logs for pair in _results(log) if pair[0].name == call.name]
    exact = [pair for pair in recorded if pair[0].args == call.args]
    text = next((result for _, result in (*exact, *recorded)), _STUB)
    return Message("tool", text, call_id=call.id)


def _results(log: Sequence[Message]) -> Iterator[tuple[ToolCall, str]]:
    for index, message in enumerate(log):
        results = log[index + 1 : index + 1 + len(message.calls)]
        yield from zip(message.calls, (result.text for result in results), strict=False)
