"""Errors and demands of particular vendors, worded as the sources in `known_errors` word them."""

import json

import pytest

from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError, TransientError
from context_rot.models.providers.known_errors import KNOWN_ERRORS
from tests.models.harness import completion
from tests.models.providers.support import (
    HELLO,
    LOOKUP,
    ask,
    assistant,
    body_of,
    call,
    result,
    send,
    system,
    user,
)
from tests.support.server import Answer, Server
from tests.support.vendors import VENDORS

NGINX = "<html><head><title>413 Request Entity Too Large</title></head><center>nginx</center>"


def outcome(vendor, status, error, request=HELLO, **settings):
    try:
        return ask(vendor, Answer({"error": error}, status), request, **settings).stop
    except TransientError as raised:
        return "rate limit" if raised.throttled else "retry"
    except MeasureError as raised:
        return f"stop: {raised}"


def routed(status, message, **metadata):
    return status, {"code": status, "message": message, "metadata": metadata}


GROQ = {
    "message": "Tool choice is none, but model called a tool",
    "code": "tool_use_failed",
    "failed_generation": '{"temperature": 3, "note": "insufficient credits, prompt is too long"}',
}


@pytest.mark.parametrize(
    ("vendor", "answer", "expected"),
    [
        ("openrouter", routed(402, "Add credits", reason="in_flight_budget_exhausted"), "rate"),
        ("openrouter", routed(402, "No", limit_source="openrouter_in_flight_budget"), "rate"),
        ("openrouter", routed(402, "Insufficient credits"), "stop"),
        ("openrouter", routed(400, "Empty content", error_type="invalid_prompt"), "error"),
        ("openrouter", routed(403, "Request blocked: prompt injection patterns"), "refused"),
        ("openrouter", routed(403, "No", limit_source="openrouter_guardrail_budget"), "stop"),
        ("openrouter", routed(403, "Forbidden"), "stop"),
        ("openai", (400, {"code": "invalid_prompt", "message": "It was flagged."}), "refused"),
        ("openai", (200, {"code": "bio_policy", "message": "No."}), "refused"),
        (
            "bedrock",
            (400, {"message": "Input Tokens Exceeded: Number of input tokens"}),
            "overflow",
        ),
        (
            "openai-compatible",
            (
                422,
                "`inputs` tokens + `max_new_tokens` must be <= 4097. Given: 5000 `inputs` tokens",
            ),
            "overflow",
        ),
        ("openai-compatible", (400, "max_tokens must be at least 1, got -2119."), "overflow"),
        ("openai-compatible", (400, GROQ), "error"),
        ("openai-compatible", (400, {"message": f"GroqException - {json.dumps(GROQ)}"}), "error"),
        ("openai-compatible", (422, {"type": "budget_exceeded", "code": "422"}), "stop"),
        ("openai-compatible", (429, {"type": "budget_exceeded", "code": "429"}), "stop"),
        ("openai-compatible", (500, "temperature sensor failed; model not found"), "retry"),
    ],
)
def test_an_error_is_put_in_its_class(vendor, answer, expected):
    assert outcome(vendor, *answer).startswith(expected)


@pytest.mark.parametrize(
    "said",
    [
        "My card says insufficient credits, what now?",
        "I read that the prompt is too long for the printer at work.",
        "What temperature should the oven be at for this?",
        "model not found",
        "The log only ever says context_length_exceeded and nothing else.",
    ],
)
@pytest.mark.parametrize(
    "echo",
    [
        lambda said: {"message": f"Invalid message: '{said}'"},
        lambda said: {"message": "Invalid message", "details": [{"input": said.upper()}]},
        lambda said: {"message": str([{"msg": "Invalid message", "input": said.upper()}])},
    ],
    ids=["quoted", "field", "relayed"],
)
def test_text_that_the_vendor_echoes_decides_nothing(said, echo):
    assert outcome("openai-compatible", 400, echo(said), Request((user(said),))) == "error"


def test_a_conversation_about_overflows_can_still_overflow():
    request = Request((user("What does maximum context length mean?"),))
    error = "This model's maximum context length is 4 tokens."
    assert outcome("openai-compatible", 400, error, request) == "overflow"


def test_every_known_error_has_a_source_and_something_to_match():
    assert all(known.source and (known.code or known.text) for known in KNOWN_ERRORS)


@pytest.mark.parametrize(
    "message",
    [
        "Budget 0 is invalid. This model only works in thinking mode.",
        "Request contains an invalid argument.",
    ],
)
def test_a_gemini_model_that_must_think_stops_the_run_and_names_the_setting(message):
    error = {"message": message, "status": "INVALID_ARGUMENT"}
    stopped = outcome("gemini", 400, error, params={"reasoning_effort": "none"})
    assert stopped.startswith("stop")
    assert "`reasoning_effort: none`" in stopped


def test_an_invalid_argument_is_otherwise_the_fault_of_one_request():
    assert outcome("gemini", 400, {"message": "Request contains an invalid argument."}) == "error"


def test_a_413_far_below_the_window_is_a_proxys():
    request = Request((user("word " * 4_000),))
    with pytest.raises(MeasureError, match="proxy"):
        ask("openai-compatible", Answer(NGINX, 413), request, context_window=128_000)
    reply = ask("openai-compatible", Answer(NGINX, 413), request, context_window=4_096)
    assert reply.stop == "overflow"


def test_an_output_limit_that_fills_the_window_is_named():
    error = {"message": "This model's maximum context length is 8192 tokens. However, you…"}
    stopped = outcome("openai-compatible", 400, error, params={"max_tokens": 8_000})
    assert stopped.startswith("stop")
    assert "`params.max_tokens`" in stopped
    answer, settings = Answer({"error": error}, 400), {"params": {"max_tokens": 4_000}}
    for words, named in ((5_000, True), (9_000, False)):
        reply = ask("openai-compatible", answer, Request((user("word " * words),)), **settings)
        assert (reply.stop, "`params.max_tokens`" in reply.detail) == ("overflow", named)


def demands(body):
    """The complaint of a server that has every demand at once, if it has one."""
    said = [message for message in body["messages"] if message["role"] == "assistant"]
    calls = [message["tool_calls"][0] for message in said if "tool_calls" in message]
    if not all(message.get("reasoning_content") for message in said):
        return "The `reasoning_content` in the thinking mode must be passed back to the API."
    if not all(made.get("extra_content", {}).get("google") for made in calls):
        return "Function call is missing a thought_signature in functionCall parts."
    if "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if "prompt_cache" in json.dumps(body):
        return "Unknown parameter: 'prompt_cache_options'."
    return None


@pytest.mark.parametrize("status", [400, 200])
def test_a_request_is_sent_again_in_the_form_that_the_server_demands(status):
    def respond(received):
        complaint = demands(received.json)
        return Answer({"error": complaint}, status) if complaint else completion("OK", (9, 1))

    history = (user("Hi"), assistant("Hello"), user("Look"), assistant("", call()), result("7"))
    request = Request(history, (LOOKUP,), shared=3, output_limit=500)
    vendor = VENDORS["openai-compatible"]
    with Server(respond) as server:
        reply = send(vendor.model(server.url, name="openai/gpt-5.6-luna"), vendor.env, request)
    assert (reply.text, len(server.calls)) == ("OK", 5)
    assert server.calls[-1].json["max_completion_tokens"] == 500


@pytest.mark.parametrize("vendor", ["openrouter", "openai-compatible"])
@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("openai/gpt-5.6-luna", "prompt_cache_breakpoint"),
        ("anthropic/claude-sonnet-5", "cache_control"),
        ("openai/gpt-5.4", None),
    ],
)
def test_a_model_behind_a_gateway_gets_its_cache_mark(vendor, name, mark):
    request = Request((system("Rules"), user("Fact"), assistant("Noted"), user("Ask")), shared=3)
    body = body_of(vendor, request, name=name)
    content = body["messages"][2]["content"]
    assert mark in content[0] if mark else content == "Noted"
    assert ("prompt_cache_options" in body) == (mark == "prompt_cache_breakpoint")
