import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.chat import Request, Tool, Usage
from context_rot.core.errors import TransientError
from tests.models.providers.support import HELLO, ask, send
from tests.support.server import Answer
from tests.support.vendors import VENDORS, Said
from tests.support.vendors.base import VERSION

each_vendor = pytest.mark.parametrize("vendor", VENDORS)


@each_vendor
def test_usage_is_normalised_and_reasoning_is_not_the_answer(vendor):
    unreported = {
        "gemini": {"cache_write": 0},
        "bedrock": {"reasoning": 0},
        "ollama": {"cached": 0, "cache_write": 0, "reasoning": 0},
    }
    usage = replace(Usage(1000, 50, 600, 300, 30), **unreported.get(vendor, {}))
    reply = ask(vendor, Said("It is 4821.", usage=usage))
    assert (reply.text, reply.stop, reply.usage) == ("It is 4821.", "done", usage)
    assert reply.model_version == ("" if vendor == "bedrock" else VERSION)
    assert reply.seconds > 0


@each_vendor
def test_usage_stays_zero_when_the_server_gives_none(vendor):
    body = VENDORS[vendor].reply(Said("Hi"), Usage(5, 5))
    counts = ("usage", "usageMetadata", "prompt_eval_count", "eval_count")
    reply = ask(vendor, Answer({**body, **dict.fromkeys(counts)}))
    assert (reply.text, reply.usage) == ("Hi", Usage())


@each_vendor
def test_a_cut_off_reply_counts_only_if_it_said_something(vendor):
    assert ask(vendor, Said("It is", stop="cut_off")).stop == "cut_off"
    empty = ask(vendor, Said("\n", stop="cut_off", usage=Usage(10, 16)))
    assert (empty.stop, empty.usage.output) == ("error", 16)
    assert "max_tokens" in empty.detail


@each_vendor
def test_a_call_comes_back_under_the_name_that_the_user_gave_it(vendor):
    request = Request(HELLO.messages, (Tool("files.read"), Tool("files_read")))
    simulated = VENDORS[vendor]

    def call_the_first(asked):
        listed = json.dumps(asked.body.get("tools") or asked.body["toolConfig"])
        return Said(calls=[(listed.split('"name": "')[1].split('"')[0], {"path": "é"})])

    with simulated.serve(call_the_first) as server:
        (made,) = send(simulated.model(server.url), simulated.env, request).calls
    assert (made.name, made.args) == ("files.read", {"path": "é"})
    assert made.id


@each_vendor
def test_half_an_emoji_in_a_reply_can_be_stored(vendor):
    assert ask(vendor, "a\ud83db").text == "a\ufffdb"


def chat(message, reason="stop", **body):
    choices = [{"message": message, "finish_reason": reason}]
    return ask("openai-compatible", Answer({"choices": choices, **body}))


def test_reasoning_written_into_the_text_is_left_out():
    assert chat({"content": "<think>4821?</think>\n\nNo idea."}).text == "No idea."
    assert chat({"content": "<think>It may be 4821", "role": "assistant"}, "length").stop == "error"
    assert chat({"content": "Write <think> first."}).text == "Write <think> first."


def test_the_habits_of_compatible_servers():
    parts = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Yes"}]
    assert chat({"content": parts}).text == "Yes"
    (made,) = chat({"tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]}).calls
    assert made.args == {"a": 1}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 42}
    assert chat({"content": "Hi"}, usage=usage).usage == Usage(10, 32)
    assert chat({"content": None}, usage=usage).stop == "done"


def test_a_refusal_in_words_is_refused():
    assert chat({"content": None, "refusal": "I can't."}).stop == "refused"
    output = [{"type": "message", "content": [{"type": "refusal", "refusal": "I can't."}]}]
    reply = ask("openai", Answer({"status": "completed", "output": output}))
    assert (reply.stop, reply.text) == ("refused", "I can't.")


def test_a_gemini_candidate_that_was_blocked_is_refused():
    assert ask("gemini", Answer({"candidates": [{"finishReason": "SAFETY"}]})).stop == "refused"


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "NEW", "STOP", None])
def test_any_other_gemini_candidate_without_content_is_tried_again(reason):
    with pytest.raises(TransientError):
        ask("gemini", Answer({"candidates": [{"finishReason": reason}]}))


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize(
    "text",
    [
        "The code is 4821.</think>\n\nNo idea.",
        "<thinking>The code is 4821.</thinking>No idea.",
        "<reasoning>The code is 4821.</reasoning>No idea.",
    ],
)
def test_reasoning_is_dropped_on_every_provider(vendor, text):
    assert ask(vendor, text).text == "No idea."


@pytest.mark.parametrize(
    ("phases", "text"),
    [(("commentary", "final_answer"), "second"), ((None, None), "first\n\nsecond")],
)
def test_commentary_is_not_part_of_a_final_answer(phases, text):
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": said}]}
        for phase, said in zip(phases, ("first", "second"), strict=True)
    ]
    assert ask("openai", Answer({"status": "completed", "output": output})).text == text


def _paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _paths(value[key], (*path, key))


@settings(max_examples=120)
@given(st.sampled_from(list(VENDORS)), st.data())
def test_a_damaged_response_is_a_reply_or_a_retry_and_never_a_crash(vendor, data):
    root = [VENDORS[vendor].reply(Said("Hi", [("f", {"a": 1})]), Usage(5, 5))]
    *parents, last = data.draw(st.sampled_from(list(_paths(root))[1:]))
    holder = root
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from([None, 7, 1e999, "x", [], [None], {}, {"a": []}]))
    try:
        reply = ask(vendor, Answer(json.dumps(root[0])))
    except TransientError:
        return
    assert isinstance(reply.text, str)
    json.dumps(reply.to_json(), allow_nan=False)
