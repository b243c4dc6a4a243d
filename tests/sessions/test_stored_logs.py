"""Synthetic logs in the shapes that applications store, against the results in `expected.json`."""

import json
from pathlib import Path

import pytest

from context_rot.sessions.reader import read_log
from context_rot.sessions.repair import NO_OUTPUT, NO_RESULT
from tests.sessions.synthetic import assert_replayable

LOGS = Path(__file__).parent / "logs"
CASES = json.loads((LOGS / "expected.json").read_text())["cases"]


def steps(conversation):
    for message in conversation.messages:
        if message.text:
            yield message.role, message.text
        yield from (("call", call.arguments) for call in message.calls)


def holds_in_order(conversation, expected):
    remaining = steps(conversation)
    wanted = (line.split(": ", 1) for line in expected)
    return all(any(r == role and text in t for r, t in remaining) for role, text in wanted)


@pytest.mark.parametrize("name", CASES)
def test_a_stored_log_gives_its_expected_result(name):
    case, log = CASES[name], read_log(name, (LOGS / name).read_bytes())
    found = [step for conversation in log.conversations for step in steps(conversation)]
    roles = [role for role, _ in found]
    assert log.warnings == ()
    assert case["conversations"] in (None, len(log.conversations))
    assert [roles.count(role) for role in ("user", "assistant", "call")] == [
        case[key] for key in ("user_turns", "assistant_text_turns", "tool_calls")
    ]
    for expected in case["in_order"]:
        assert any(holds_in_order(conversation, expected) for conversation in log.conversations)
    for absent in (*case["absent"], NO_RESULT, NO_OUTPUT):
        assert not any(absent in text for _, text in found)
    for conversation in log.conversations:
        assert_replayable(conversation)
