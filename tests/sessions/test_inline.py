import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Tool
from context_rot.core.errors import InputError, Where
from context_rot.core.golden import Expect, Probe
from context_rot.core.redact import Redactor
from context_rot.sessions import (
    Conversation,
    chat_json,
    read_chat_messages,
    redact_conversation,
)
from context_rot.sessions.tools import read_tools
from tests.sessions.synthetic import assert_replayable, assistant, call, read, result, script, user


def inline(*raw):
    return read_chat_messages(list(raw), lambda index: Where("f.yml", index + 10))


def test_messages_as_people_write_them():
    day = datetime.date(2025, 1, 2)
    conversation, places = inline(
        {"role": "System", "content": "Be kind."},
        {"role": "Human", "content": 4821, "documents": ["A page.", {"dated": day}]},
        {"role": "AI", "tool_calls": [{"function": {"name": "find", "arguments": {"on": day}}}]},
        {"role": "tool", "content": {"ok": True}},
        assistant(False),
    )
    assert script(conversation) == [
        "u: 4821",
        'a: find({"on": "2025-01-02"})',
        't: {"ok": true}',
        "a: False",
    ]
    assert conversation.messages[0].documents == ("A page.", {"dated": "2025-01-02"})
    assert (conversation.system, places) == ("Be kind.", {1: 0, 2: 1, 3: 2, 4: 3})


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ({"role": "asistant", "content": "Hi."}, "Did you mean `assistant`?"),
        ({"role": "user", "contnet": "Hi."}, "Did you mean `content`?"),
        (user("Hi.", document=["A page."]), "Did you mean `documents`?"),
        ({"user": "Hi."}, "no `role`"),
        ({"role": "user"}, "no `content`"),
        ("Hi.", "not a mapping"),
        (user({"Note": "unquoted"}), "in quotes"),
        (assistant(None, {"id": "c"}), "no name"),
        ({**assistant("Hi."), "documents": ["A page."]}, "only a user turn"),
        (user("Hi.", tool_calls=[call("c")]), "only an assistant turn"),
    ],
)
def test_a_malformed_message_is_refused_at_its_place(raw, words):
    with pytest.raises(InputError) as caught:
        inline(user("Fine."), raw)
    assert caught.value.where == Where("f.yml", 11)
    assert words in str(caught.value)


def test_results_are_put_behind_their_calls_in_order():
    conversation, places = inline(
        assistant(None, call("a"), call("b")), result("b", "B"), user("Hurry."), result("a", "A")
    )
    assert script(conversation)[1:] == ["t: A", "t: B", "u: Hurry."]
    assert places == {0: 0, 1: 2, 2: 3, 3: 1}


def test_results_without_ids_pair_by_name():
    results = [{"role": "tool", "name": name, "content": name} for name in "yx"]
    conversation, _ = inline(assistant(None, call("", "x"), call("", "y")), *results)
    assert script(conversation)[1:] == ["t: x", "t: y"]


def test_repairs_are_counted():
    once = assistant(None, call("c"))
    log = read([result("old", "Lost."), once, once, result("c", "Found."), once, result("c", "")])
    assert script(log.conversations[0])[1::2] == [
        "t: Lost.",
        "t: none",
        "t: Found.",
        "t: (no output)",
    ]
    assert set(log.notes) == {
        "found no text in 1 tool result",
        "added a call for 1 tool result with none",
        "renamed 2 reused call ids",
        "gave 1 unanswered call a placeholder result",
    }


IDS = st.sampled_from(["", "a", "b", "a_2", "call_1"])
TEXTS = st.text(st.characters(), max_size=5)
CALLS = st.lists(st.builds(call, IDS, st.sampled_from("xy"), TEXTS), max_size=3)
MESSAGES = st.one_of(
    st.builds(user, TEXTS, documents=st.lists(TEXTS, max_size=1)),
    st.builds(lambda text, calls: assistant(text, *calls), TEXTS, CALLS),
    st.builds(result, IDS, TEXTS),
    st.just({"role": "system", "content": "Be kind."}),
)


@given(st.lists(MESSAGES, max_size=12))
def test_any_messages_become_replayable_and_then_round_trip(raw):
    conversation, places = inline(*raw)
    assert_replayable(conversation)
    assert all(i in places for i, message in enumerate(raw) if message["role"] == "tool")
    again, places = inline(*map(chat_json, conversation.messages))
    assert again.messages == conversation.messages
    assert places == {i: i for i in range(len(again.messages))}


SCHEMA = {"type": "object", "properties": {"type": {"type": "string", "default": {"type": "A"}}}}
UPPER = {"type": "OBJECT", "properties": {"type": {"type": "STRING", "default": {"type": "A"}}}}
FIND = {"name": "find", "description": "Finds."}


@pytest.mark.parametrize(
    "raw",
    [
        [{"type": "function", "function": {**FIND, "parameters": SCHEMA}}],
        [{"type": "function", **FIND, "parameters": SCHEMA}, {"type": "web_search"}],
        [{**FIND, "input_schema": SCHEMA}, {"type": "web_search_20250305", "name": "web_search"}],
        [{"functionDeclarations": [{**FIND, "parameters": UPPER}]}, {"googleSearch": {}}],
        {"tools": [{**FIND, "inputSchema": SCHEMA}]},
        {"tools": [{"toolSpec": {**FIND, "inputSchema": {"json": SCHEMA}}}]},
    ],
)
def test_tools_in_every_vendors_shape(raw):
    assert read_tools(raw) == (Tool("find", "Finds.", SCHEMA),)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("find", "expected a list"),
        (FIND, "expected a list"),
        ([FIND, "find"], "tool 2 is not a mapping"),
        ([{"description": "Finds."}], "tool 1 has no `name`"),
        ([{**FIND, "parameters": "id"}], "not a JSON Schema"),
    ],
)
def test_anything_else_is_not_tools(raw, cause):
    with pytest.raises(ValueError, match=cause):
        read_tools(raw)


def test_a_redacted_conversation_still_answers_its_probes():
    address, password = "sam@example.com", "tr0ub4dor"
    messages = inline(
        user(f"I am {address}; use {password}.", documents=[{"api_key": "a1b2c3d4e5"}, address]),
        assistant(None, call("c", "login", {"password": password, "as": address})),
        result("c", f"Welcome {address.upper()}"),
    )[0].messages
    probe = Probe("p", f"Who is {address}?", Expect(all=(address, password)), (0,))
    redacted = redact_conversation(
        Conversation(messages, address, (), (probe,), address), Redactor()
    )
    assert not any(s in repr(redacted).lower() for s in (address, password, "a1b2c3d4e5"))
    for answer in redacted.probes[0].expect.all:
        assert answer in redacted.messages[0].text
        assert answer in redacted.messages[1].calls[0].args.values()
    assert redact_conversation(redacted, Redactor()) == redacted
    assert_replayable(redacted)
