import traceback

import pytest

from context_rot.core.errors import MeasureError, ModelGoneError, TransientError
from tests.models.providers.support import ask
from tests.support.server import Answer
from tests.support.vendors import EXPECTED, KEY, VENDORS


@pytest.mark.parametrize("fault", EXPECTED)
@pytest.mark.parametrize("vendor", VENDORS)
def test_each_fault_is_classified_and_leaks_no_key(vendor, fault):
    answer, expected = VENDORS[vendor].fault(fault, wait=30), EXPECTED[fault]
    timeout = 0.03 if fault == "hang" else 30
    if isinstance(expected, str):
        reply = ask(vendor, answer)
        assert reply.stop == expected
        assert reply.usage.input == 2048 if fault == "silent_truncation" else reply.detail
        return
    with pytest.raises(expected) as caught:
        ask(vendor, answer, timeout=timeout)
    error = caught.value
    assert type(error) is expected
    assert error.__context__ is None
    assert KEY not in "".join(traceback.format_exception(error))
    if expected is TransientError:
        hinted = fault.startswith("retry")
        assert 20 < error.wait <= 30 if hinted else error.wait is None
        assert error.throttled or not (hinted or fault == "overloaded")
        unseen = ("error_in_200", "broken_json", "wrong_shape", "dropped", "hang")
        assert error.maybe_billed == (fault in unseen)


def outcome(status, error, headers=None):
    try:
        return ask("openai-chat", Answer({"error": error}, status, headers or {})).stop
    except (MeasureError, TransientError) as raised:
        return type(raised)


@pytest.mark.parametrize(
    ("status", "error", "expected"),
    [
        (400, {"type": "exceed_context_size_error", "n_ctx": 512}, "overflow"),
        (400, {"message": "Input tokens exceed the configured limit of 272000"}, "overflow"),
        (400, {"message": "input length and `max_tokens` exceed context limit"}, "overflow"),
        (400, {"message": "Too many input tokens. Max input tokens: 8192"}, "overflow"),
        (500, {"message": "the request exceeds the available context size"}, "overflow"),
        (413, {"type": "request_too_large"}, "overflow"),
        (200, {"code": 400, "message": "This model's maximum context length is 8"}, "overflow"),
        (400, {"message": "Provider error", "metadata": {"raw": "prompt is too long"}}, "overflow"),
        (413, {"message": "Request too large for model on tokens per minute"}, MeasureError),
        (429, {"message": "Slow down, or reduce the length of the messages"}, TransientError),
        (429, {"details": {"error_code": "enforced_spend_limit_reached"}}, MeasureError),
        (429, {"code": "project_spend_limit_exceeded"}, MeasureError),
        (429, {"message": "Your prepayment credits are depleted."}, MeasureError),
        (200, {"code": 402, "message": "Pay"}, MeasureError),
        (200, {"code": "invalid_prompt", "message": "No."}, "refused"),
        (400, {"code": "cyber_policy"}, "refused"),
        (400, {"message": "The model `old` has been decommissioned"}, ModelGoneError),
        (403, {"code": "model_not_found"}, ModelGoneError),
        (400, {"message": "`temperature` is deprecated for this model."}, MeasureError),
        (400, {"message": "max_tokens: 900000 > 64000, the maximum"}, MeasureError),
        (400, {"message": "messages.7: something odd"}, "error"),
        (408, "timeout", TransientError),
        (405, "Method Not Allowed", MeasureError),
    ],
)
def test_other_errors(status, error, expected):
    assert outcome(status, error) == expected


def test_the_servers_advice_on_retrying_is_followed():
    assert outcome(500, "broken", {"x-should-retry": "false"}) == "error"
    assert outcome(400, "odd", {"x-should-retry": "true"}) is TransientError


@pytest.mark.parametrize(
    ("header", "message", "wait"),
    [
        ("soon", "", None),
        ("inf", "", None),
        ("-5", "", 0),
        ("Thu, 01 Jan 1970 00:00:00 GMT", "", 0),
        ("", "Please try again in 250ms.", 0.25),
        ("", "Please try again in 1m2.5s.", 62.5),
        ("", "Please retry after 6 seconds.", 6),
    ],
)
def test_odd_retry_hints(header, message, wait):
    with pytest.raises(TransientError) as caught:
        ask("openai", Answer({"error": {"message": message}}, 429, {"Retry-After": header}))
    assert caught.value.wait == wait


def test_a_gemini_token_quota_that_the_request_fits_is_waited_for():
    violation = {"quotaId": "GenerateContentInputTokensPerModelPerMinute", "quotaValue": "250000"}
    with pytest.raises(TransientError):
        ask("gemini", VENDORS["gemini"].error(429, "Quota", {"violations": [violation]}))


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("bad_key", "OPENAI_API_KEY"),
        ("no_credit", "Add credit"),
        ("never_fits", "shorter `lengths`"),
        ("bad_parameter", "'temperature'.*`params`"),
        ("model_gone", "`name`"),
    ],
)
def test_a_stop_says_what_to_do(fault, remedy):
    with pytest.raises(MeasureError, match=remedy):
        ask("openai", VENDORS["openai"].fault(fault))


def test_an_error_is_quoted_as_one_short_printable_line():
    detail = ask("openai", Answer("odd\n\x1b[31m" + "x" * 9000, 400)).detail
    assert detail.isprintable()
    assert len(detail) < 500
