import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.chat import Request, Tool
from tests.models.providers.support import (
    LOOKUP,
    assistant,
    body_of,
    call,
    received,
    result,
    send,
    system,
    user,
)
from tests.support.vendors import VENDORS
from tests.support.vendors.schemas import validate

ODD = {
    "assistant first": [system("A1"), assistant("A2"), user("A3")],
    "call first": [assistant("", call()), result("A1"), user("A2")],
    "runs of a role": [
        user("A1"),
        user("A2"),
        assistant("A3"),
        assistant("A4", call()),
        result("A5"),
    ],
    "user after results": [
        user("A1"),
        assistant("", call(), call()),
        result("A2"),
        result("A3"),
        user("A4"),
    ],
    "empty texts": [
        system(" "),
        user(""),
        assistant("\n", call()),
        result(""),
        assistant(""),
        user("A1"),
    ],
    "reminder": [system("A1"), user("A2"), assistant("A3"), system("A4"), user("A5")],
    "reminder after results": [
        user("A1"),
        assistant("", call()),
        result("A2"),
        system("A3"),
        user("A4"),
    ],
    "ends on the assistant": [system("A1"), user("A2"), assistant("A3 ")],
    "ends on a call": [user("A1"), assistant("A2", call())],
    "a result without a call": [result("A1"), user("A2")],
    "only a system prompt": [system("A1")],
    "nothing": [user("")],
    "bad arguments": [
        user("A1"),
        assistant(
            "", *map(call, ["{A2", '["A3"]', "", '{"a": NaN}', '{"a": "\\ud83d"}', "[" * 5000])
        ),
        *[result("done")] * 6,
    ],
    "bad names": [
        user("A1"),
        assistant("", *(call(name=name) for name in ["a.b c", "", "9" * 90, "查找"])),
        *[result("done")] * 4,
    ],
    "lone surrogates": [
        user("A1 \ud83d"),
        assistant("\udc00", call('"\ud83d"')),
        result("\ud800 A2"),
    ],
}
TOOLS = (LOOKUP, LOOKUP, Tool("9.odd name", parameters={}))


@pytest.mark.parametrize("vendor", VENDORS)
def test_odd_histories_replay_whole_and_in_order(vendor):
    requests = [
        Request(tuple(messages), tools, shared=len(messages) - 1)
        for messages in ODD.values()
        for tools in ((), TOOLS)
    ]
    for request, asked in zip(requests, received(vendor, *requests), strict=True):
        validate(VENDORS[vendor], asked.body)
        written = "".join(message.content for message in request.messages)
        places = [asked.text.index(f"A{n}") for n in range(1, 6) if f"A{n}" in written]
        assert places == sorted(places)


texts = st.sampled_from(["", " ", "Hi", "\ud83d", "{{ x }} <|endoftext|>"])
calls = st.builds(call, st.sampled_from(["", "{", '{"a": 1}']), st.sampled_from(["f", "a.b"]))
messages = st.one_of(
    *(st.builds(kind, texts) for kind in (system, user, assistant, result)),
    st.builds(lambda text, made: assistant(text, *made), texts, st.lists(calls, max_size=3)),
)


@settings(max_examples=100)
@given(
    st.sampled_from(list(VENDORS)), st.lists(messages, max_size=8), st.booleans(), st.integers(0, 8)
)
def test_any_sequence_of_turns_is_accepted(vendor, history, with_tools, shared):
    request = Request(
        (*history, user("Last")), TOOLS if with_tools else (), min(shared, len(history))
    )
    (asked,) = received(vendor, request)
    assert asked.question == "Last"
    assert "Last" not in json.dumps(_marked(asked.body))


HISTORY = (
    system("Be brief."),
    user("Find it."),
    assistant("Looking.", call()),
    result("Found."),
    user("Again."),
    assistant("", call()),
    result("Last shared"),
)
MARKING = ["openai", "openai-chat", "anthropic", "bedrock", "openrouter"]


def _marked(value):
    """The blocks that end a cached prefix."""
    if isinstance(value, list):
        points = [n for n, item in enumerate(value) if item == {"cachePoint": {"type": "default"}}]
        return [value[n - 1] for n in points] + [m for item in value for m in _marked(item)]
    if not isinstance(value, dict):
        return []
    if "cache_control" in value or "prompt_cache_breakpoint" in value:
        return [value]
    return _marked(list(value.values()))


@pytest.mark.parametrize("vendor", VENDORS)
def test_requests_that_share_a_history_share_its_bytes(vendor):
    simulated = VENDORS[vendor]
    with simulated.serve() as server:
        for question in ("One?", "Two?"):
            request = Request((*HISTORY, user(question)), (LOOKUP,), len(HISTORY))
            send(simulated.model(server.url), simulated.env, request)
    first, second = (made.body for made in server.calls)
    assert b"Last shared" in first.partition(b"One?")[0]
    assert first.replace(b"One?", b"Two?") == second


@pytest.mark.parametrize("vendor", MARKING)
@pytest.mark.parametrize(
    ("shared", "text"), [(7, "Last shared"), (3, "Find it."), (1, "Be brief.")]
)
def test_the_cache_mark_ends_the_shared_part(vendor, shared, text):
    request = Request((*HISTORY, system("Remember."), user("Well?")), (LOOKUP,), shared)
    (block,) = _marked(body_of(vendor, request))
    assert text in json.dumps(block)


@pytest.mark.parametrize("vendor", VENDORS)
def test_nothing_shared_means_no_mark(vendor):
    assert _marked(body_of(vendor, Request((*HISTORY, user("Well?")), (LOOKUP,)))) == []


def test_only_models_that_know_cache_marks_get_them():
    request = Request((*HISTORY, user("Well?")), (LOOKUP,), len(HISTORY))
    assert body_of("openai", request)["prompt_cache_options"] == {"mode": "explicit"}
    for vendor, name in [
        ("openai", "gpt-5.5"),
        ("azure", "gpt-35-turbo"),
        ("bedrock", "meta.llama3-3-70b-instruct-v1:0"),
        ("openrouter", "qwen/qwen3-32b"),
    ]:
        body = body_of(vendor, request, name=name)
        assert _marked(body) == []
        assert "prompt_cache_options" not in body


@pytest.mark.parametrize(
    ("vendor", "status", "complaint"),
    [
        ("azure", 400, "Unknown parameter: 'prompt_cache_options'."),
        ("bedrock", 403, "Your request did not allow prompt caching."),
    ],
)
def test_a_rejected_cache_mark_is_left_out(vendor, status, complaint):
    simulated = VENDORS[vendor]
    rejection = simulated.error(status, complaint)
    with simulated.serve(lambda asked: rejection if _marked(asked.body) else "OK") as server:
        model = simulated.model(server.url, name={"azure": "gpt-6", "bedrock": "claude"}[vendor])
        assert send(model, simulated.env, Request(HISTORY, (LOOKUP,), 4)).text == "OK"
    assert len(server.calls) == 2


@pytest.mark.parametrize("vendor", ["openai-compatible", "ollama"])
def test_a_strict_chat_template_gets_alternating_turns(vendor):
    simulated = VENDORS[vendor]

    def template(asked):
        roles = [role for role, _ in asked.turns]
        if roles != ["system", "user", "assistant", "user"]:
            return simulated.error(500, "Conversation roles must alternate user/assistant")
        return asked.question

    request = Request((system("S"), assistant("Hi"), system("Remember."), user("Well?")))
    with simulated.serve(template) as server:
        assert (
            send(simulated.model(server.url), simulated.env, request).text == "Remember.\n\nWell?"
        )
    assert [m["role"] for m in server.calls[0].json["messages"]] == [
        m.role for m in request.messages
    ]


@pytest.mark.parametrize(
    ("vendor", "name"), [("bedrock", "meta.llama3"), ("openrouter", "mistralai/mistral-large")]
)
def test_llama_and_mistral_never_hear_a_user_straight_after_a_result(vendor, name):
    (asked,) = received(vendor, Request((*HISTORY, user("Well?")), (LOOKUP,)), name=name)
    assert [role for role, _ in asked.turns[-3:]] == ["tool", "assistant", "user"]


@pytest.mark.parametrize("vendor", ["openai-compatible", "ollama"])
def test_a_final_assistant_turn_is_not_left_to_be_continued(vendor):
    (asked,) = received(vendor, Request((user("Code?"), assistant("It is 4821."))))
    assert [role for role, _ in asked.turns] == ["user", "assistant", "user"]


def test_an_ollama_model_without_tool_support_gets_them_as_text():
    ollama = VENDORS["ollama"]

    def toolless(asked):
        if "tools" in asked.body:
            return ollama.error(400, "gemma3 does not support tools")
        return '<tool_call>{"name": "lookup", "arguments": {"id": 8}}</tool_call>'

    with ollama.serve(toolless) as server:
        reply = send(ollama.model(server.url), ollama.env, Request(HISTORY, (LOOKUP,)))
    assert [(made.name, made.args) for made in reply.calls] == [("lookup", {"id": 8})]
    sent = "".join(message["content"] for message in server.calls[1].json["messages"])
    assert all(part in sent for part in ("Finds a booking.", '{"id": 7}', "Last shared"))


def test_undeclared_tools_stay_uncallable():
    request = Request((*HISTORY, user("Well?")))
    assert body_of("anthropic", request)["tool_choice"] == {"type": "none"}
    (asked,) = received("bedrock", request)
    assert "toolConfig" not in asked.body
    assert '"lookup", "arguments": {"id": 7}' in asked.text


@pytest.mark.parametrize("vendor", [name for name in VENDORS if name != "ollama"])
def test_the_sdk_check_can_fail(vendor):
    body = body_of(vendor)
    (body.get("messages") or body.get("input") or body["contents"])[0]["surprise"] = 1
    with pytest.raises(Exception, match="surprise"):
        validate(VENDORS[vendor], body)
