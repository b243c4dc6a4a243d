"""Small synthetic logs, and a short way to say what was read from them."""

import csv
import io
import json

from context_rot.sessions.reader import read_log
from context_rot.sessions.repair import NO_RESULT


def user(content, **more):
    return {"role": "user", "content": content, **more}


def assistant(content=None, *calls):
    return {"role": "assistant", "content": content} | ({"tool_calls": calls} if calls else {})


def call(call_id, name="find", arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def result(call_id, content):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def completion(text):
    return {"choices": [{"index": 0, "message": assistant(text)}]}


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read(*records):
    log = read_log("log.jsonl", as_lines(*records))
    for conversation in log.conversations:
        assert_replayable(conversation)
    return log


def script(conversation):
    """Each message as one line, such as `a: Looking. find({})`."""
    return [
        " ".join(
            filter(None, [f"{m.role[0]}:", m.text, *(f"{c.name}({c.arguments})" for c in m.calls)])
        ).replace(NO_RESULT, "none")
        for m in conversation.messages
    ]


def scripts(log):
    return [script(conversation) for conversation in log.conversations]


def assert_replayable(conversation):
    waiting, ids = [], []
    for message in conversation.messages:
        assert message.role != "system"
        assert message.text.strip() or message.calls or message.documents
        assert b"\0" not in message.content.encode()
        if message.role == "tool":
            assert message.call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [c.id for c in message.calls]
            ids += waiting
        assert message.role == "assistant" or not message.calls
    assert not waiting
    assert all(ids)
    assert len(set(ids)) == len(ids)
    for probe in conversation.probes:
        assert all(0 <= index < len(conversation.messages) for index in probe.evidence)


def as_table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()
