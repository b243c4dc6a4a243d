import json
from urllib.parse import quote

import pytest

from context_rot.config.model import Model
from context_rot.core.chat import Message, Request
from context_rot.core.errors import MeasureError, MissingKeyError, TransientError
from context_rot.models.providers import connect, missing_key
from tests.models.providers.support import ask, send
from tests.support.server import Answer, Server
from tests.support.vendors import KEY, VENDORS, Said


def saying(text):
    return Server(lambda call: Answer({"choices": [{"message": {"content": text}}]}))


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize("value", [None, " \n"])
def test_a_missing_key_is_named(vendor, value):
    vendor = VENDORS[vendor]
    model, env = vendor.model("http://127.0.0.1:1"), {vendor.key_env: value} if value else {}
    assert missing_key(model, env) == vendor.key_env
    assert missing_key(model, vendor.env) is None
    with pytest.raises(MissingKeyError, match=vendor.key_env):
        connect(model, env)


def test_a_variable_in_a_header_is_needed_too():
    model = Model("ollama", "m", headers={"X-Team": "a ${TEAM_TOKEN}"})
    assert missing_key(model, {}) == "TEAM_TOKEN"
    assert missing_key(Model("local", "m", api_key_env="UNUSED"), {}) is None


def test_openais_key_is_not_sent_to_another_server():
    with saying("Hi") as server:
        send(Model("openai-compatible", "m", server.url), {"OPENAI_API_KEY": KEY})
    assert KEY not in str(server.calls[0].headers)


def test_a_key_is_trimmed_and_extra_headers_are_sent():
    headers = {"X-Team": "team ${TEAM}", "User-Agent": "mine"}
    with saying("Hi") as server:
        model = Model("openai-compatible", "m", server.url, "K", headers=headers)
        send(model, {"K": f" {KEY}\r\n", "TEAM": "blue\n"})
    sent = server.calls[0].headers
    assert sent["authorization"] == f"Bearer {KEY}"
    assert (sent["x-team"], sent["user-agent"]) == ("team blue", "mine")


@pytest.mark.parametrize("key", ["first-half\nsecond-half", "first-half\u200b"])
def test_a_key_that_cannot_be_a_header_is_refused_unseen(key):
    with pytest.raises(MeasureError, match="K holds") as caught:
        connect(Model("ollama", "m", api_key_env="K"), {"K": key})
    assert "half" not in str(caught.value)


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_key_echoed_in_a_reply_is_hidden(vendor):
    reply = ask(vendor, Said(f"Your key is {KEY}.", [(KEY, {"key": KEY})]))
    assert reply.text == "Your key is [redacted]."
    assert reply.calls[0].args == {"key": "[redacted]"}
    assert KEY not in repr(reply)


@pytest.mark.parametrize(
    "echo",
    [
        KEY,
        KEY.replace("/", "\\/").replace("+", "\\u002B"),
        json.dumps(KEY.replace("/", "\\/")),
        quote(KEY, safe=""),
        "x" * 380 + KEY,
    ],
)
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_echoed_in_an_error_is_hidden_however_it_is_written(echo, status):
    try:
        told = ask("openai", Answer(f"<p>{echo}</p>", status)).detail
    except (MeasureError, TransientError) as error:
        told = str(error)
    assert "<p>" in told
    assert "synthetic" not in told


def test_header_values_are_hidden():
    headers = {"X-A": "Bearer literal-token-1", "X-B": "id=${B}", "X-C": "hush"}
    with Server(lambda call: Answer("literal-token-1 from-env-22 hush", 400)) as server:
        reply = send(Model("ollama", "m", server.url, headers=headers), {"B": "from-env-22"})
    assert '"[redacted] [redacted] [redacted]"' in reply.detail


@pytest.mark.parametrize("key", ["x", "test", "EMPTY", "anything"])
def test_a_dummy_key_mangles_no_reply(key):
    text = "x marks the latest test in production: EMPTY of anything."
    with saying(text) as server:
        model = Model("openai-compatible", "m", server.url, "K", headers={"X-Env": "production"})
        assert send(model, {"K": key}).text == text


@pytest.mark.parametrize("key", ["hunter2", "Swordfish", "4821"])
def test_a_short_key_is_hidden_in_a_reply_unless_the_model_was_shown_that_word(key):
    with saying(f"It is {key}, not {key}s.") as server:
        model = Model("openai-compatible", "m", server.url, "K")
        assert send(model, {"K": key}).text == f"It is [redacted], not {key}s."
        asked = Request((Message("user", f"My word is {key.lower()}. What is it?"),))
        assert send(model, {"K": key}, asked).text == f"It is {key}, not {key}s."
