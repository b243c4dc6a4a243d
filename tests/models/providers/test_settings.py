import copy
import subprocess
import sys

import pytest

from context_rot.config.model import Model
from context_rot.core.chat import Request
from context_rot.core.errors import MeasureError
from context_rot.models.providers import (
    PROVIDERS,
    connect,
    output_limit,
    price_id,
    self_hosted,
    settings_problem,
)
from tests.models.providers.support import HELLO, body_of, received, send, user
from tests.support.vendors import VENDORS
from tests.support.vendors.schemas import validate

COMMON = {"max_tokens": 99, "temperature": 0, "top_p": 0.5, "reasoning_effort": "low"}
CHAT = {"temperature": 0, "top_p": 0.5, "stop": ["END"], "seed": 3}
SPELT = {
    "openai-compatible": {**CHAT, "max_tokens": 99, "reasoning_effort": "low"},
    "openai-chat": {**CHAT, "max_completion_tokens": 99, "reasoning_effort": "low"},
    "azure-chat": {**CHAT, "max_completion_tokens": 99, "reasoning_effort": "low"},
    "openrouter": {**CHAT, "max_tokens": 99, "reasoning": {"effort": "low"}},
    "openai": {
        "temperature": 0,
        "top_p": 0.5,
        "max_output_tokens": 99,
        "reasoning": {"effort": "low"},
    },
    "anthropic": {
        "temperature": 0,
        "top_p": 0.5,
        "max_tokens": 99,
        "stop_sequences": ["END"],
        "output_config": {"effort": "low"},
    },
    "gemini": {
        "generationConfig": {
            "temperature": 0,
            "topP": 0.5,
            "maxOutputTokens": 99,
            "stopSequences": ["END"],
            "seed": 3,
            "thinkingConfig": {"thinkingLevel": "LOW"},
        }
    },
    "bedrock": {
        "inferenceConfig": {
            "temperature": 0,
            "topP": 0.5,
            "maxTokens": 99,
            "stopSequences": ["END"],
        },
        "outputConfig": {"effort": "low"},
    },
    "ollama": {"options": {**CHAT, "num_predict": 99, "num_ctx": 4096}, "think": "low"},
}
LACKS = {"openai": ("seed", "stop"), "anthropic": ("seed",), "bedrock": ("seed",)}


@pytest.mark.parametrize("vendor", SPELT)
def test_common_params_take_the_vendors_spelling(vendor):
    params = {**COMMON, "stop": "END", "seed": 3, **dict.fromkeys(LACKS.get(vendor, ()))}
    bare, body = body_of(vendor), body_of(vendor, params=params)
    assert {key: value for key, value in body.items() if value != bare.get(key)} == SPELT[vendor]
    # Anthropic's SDK describes the later version, without sampling; OpenRouter adds its own keys.
    if vendor not in ("anthropic", "openrouter"):
        validate(VENDORS[vendor], body)


@pytest.mark.parametrize("vendor", VENDORS)
def test_nothing_is_tuned_unless_asked(vendor):
    sent = str(body_of(vendor)).lower()
    assert not any(word in sent for word in ("temperature", "top_p", "topp", "seed", "effort"))
    assert ("max" in sent or "num_predict" in sent) == (vendor in ("anthropic", "bedrock"))


@pytest.mark.parametrize(
    ("name", "params", "limit"),
    [
        ("us.anthropic.claude-opus-5-5", {}, 8_192),
        ("us.anthropic.claude-opus-5-5", {"thinking": {"budget_tokens": 2_000}}, 10_192),
        ("anthropic.claude-3-haiku-20240307-v1:0", {}, None),
        ("amazon.nova-pro-v1:0", {}, None),
    ],
)
def test_claude_on_bedrock_gets_the_same_output_limit_as_at_anthropic(name, params, limit):
    body = body_of("bedrock", name=name, params=params)
    assert body.get("inferenceConfig", {}).get("maxTokens") == limit


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize(
    "params",
    [{"max_completion_tokens": 777}, {"generationConfig": {"maxOutputTokens": 777}}],
    ids=["flat", "nested"],
)
def test_the_lower_of_the_two_output_limits_is_sent_once(vendor, params):
    before = copy.deepcopy(params)
    assert output_limit(VENDORS[vendor].model("", params=params)) == 777
    capped = [Request(HELLO.messages, output_limit=limit) for limit in (555, 999)]
    low, high = (str(asked.body) for asked in received(vendor, *capped, params=params))
    assert (low.count("555"), low.count("777")) == (1, 0)
    assert (high.count("777"), high.count("999")) == (1, 0)
    assert params == before


@pytest.mark.parametrize(
    ("provider", "params", "limit"),
    [
        ("openai", {}, None),
        ("openai", {"max_tokens": 5}, 16),
        ("ollama", {"options": {"num_predict": -1}}, None),
        ("anthropic", {}, 8192),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 10_000}}, 18_192),
        ("local", {}, 256),
    ],
)
def test_the_output_limit_that_goes_on_the_wire(provider, params, limit):
    assert output_limit(Model(provider, "m", params=params)) == limit


def test_other_params_pass_through_to_where_the_vendor_keeps_them():
    assert body_of("openai-compatible", params={"min_p": 0.1})["min_p"] == 0.1
    assert body_of("bedrock", params={"top_k": 5})["additionalModelRequestFields"] == {"top_k": 5}
    gemini = body_of("gemini", params={"safetySettings": [], "responseMimeType": "text/plain"})
    assert gemini["safetySettings"] == []
    assert gemini["generationConfig"] == {"responseMimeType": "text/plain"}
    ollama = body_of("ollama", params={"keep_alive": "1h", "options": {"num_ctx": 9}, "top_k": 5})
    assert (ollama["keep_alive"], ollama["options"]) == ("1h", {"num_ctx": 9, "top_k": 5})


def test_reasoning_models_need_no_tuning():
    body = body_of("openai-compatible", name="o4-mini", params={"max_tokens": 50})
    assert body["max_completion_tokens"] == 50
    body = body_of("gemini", name="gemini-2.5-flash", params={"reasoning_effort": "none"})
    assert body["generationConfig"] == {"thinkingConfig": {"thinkingBudget": 0}}
    assert body_of("ollama", params={"reasoning_effort": "none"})["think"] is False


def test_ollamas_window_grows_to_fit_and_never_shrinks():
    long = Request((user("word " * 20_000),))
    windows = [asked.body["options"]["num_ctx"] for asked in received("ollama", HELLO, long, HELLO)]
    assert windows[0] < 20_000 < windows[1] == windows[2] <= 65_536
    assert body_of("ollama", long, context_window=2000)["options"]["num_ctx"] == 2000


def test_an_ollama_window_that_was_estimated_too_small_is_no_overflow():
    ollama = VENDORS["ollama"]

    def digit_by_digit(asked):
        fits = asked.body["options"]["num_ctx"] > len(asked.text)
        return "OK" if fits else ollama.fault("overflow")

    with ollama.serve(digit_by_digit) as server:
        reply = send(ollama.model(server.url), ollama.env, Request((user("123" * 8000),)))
    assert (reply.text, len(server.calls)) == ("OK", 2)


@pytest.mark.parametrize(
    ("vendor", "suffix"),
    [
        ("openai-compatible", "/v1/"),
        ("openai-compatible", "/v1/chat/completions"),
        ("anthropic", "/v1/"),
        ("gemini", "/v1beta/"),
        ("azure", "/openai/v1/"),
        ("azure", "/openai"),
        ("azure-chat", "/openai/deployments/x/chat/completions?api-version=1"),
        ("ollama", "/v1"),
    ],
)
def test_a_base_url_works_as_people_paste_it(vendor, suffix):
    simulated = VENDORS[vendor]
    with simulated.serve() as server:
        assert send(simulated.model("", base_url=server.url + suffix), simulated.env).text == "OK"


@pytest.mark.parametrize(
    ("model", "url"),
    [
        (Model("openai", "m"), "https://api.openai.com/v1/responses"),
        (Model("anthropic", "m"), "https://api.anthropic.com/v1/messages"),
        (Model("openrouter", "m"), "https://openrouter.ai/api/v1/chat/completions"),
        (Model("ollama", "m"), "http://127.0.0.1:11434/api/chat"),
        (
            Model("gemini", "models/m"),
            "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent",
        ),
        (
            Model("bedrock", "arn:a/b", region="eu-west-1"),
            "https://bedrock-runtime.eu-west-1.amazonaws.com/model/arn%3Aa%2Fb/converse",
        ),
    ],
)
def test_each_vendors_own_address_is_worked_out_without_connecting(model, url):
    assert PROVIDERS[model.provider].open(model).url == url


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (Model("antropic", "m"), "Did you mean `anthropic`"),
        (Model("openai-compatible", "m"), "needs a `base_url`"),
        (Model("azure", "m"), "needs a `base_url`"),
        (Model("bedrock", "m"), "region"),
        (Model("bedrock", "m", region="a.example/"), "region"),
        (Model("openai", "m", "localhost:8000"), "not an HTTP address"),
        (Model("openai", "m", "http://127.0.0.1:port"), "not an HTTP address"),
        (Model("openai", "m", "http://me:sk-1@127.0.0.1"), "holds a login"),
        (Model("openai", "m", api_key_env="sk-1"), "never the key itself"),
        (Model("openai", "m", api="chats"), "Did you mean `chat`"),
        (Model("gemini", "m", api="responses"), "Remove `api`"),
        (Model("openai", "m", params={"seed": 1}), "`api: chat`"),
        (Model("anthropic", "m", params={"seed": 1}), "no `seed`"),
        (Model("openai", "m", params={"stream": True}), "`params.stream`"),
        (Model("openai", "m", params={"max_tokens": "1k"}), "whole number"),
        (Model("openai", "m", params={"a": float("nan")}), "JSON"),
        (Model("openai", "m", headers={"a b": "c"}), "`headers`"),
        (Model("openai", "m", headers={"a": "sk-1\nx"}), "one line"),
        (Model("local", "m", params={"trust_remote_code": True}), "trust_remote_code"),
    ],
)
def test_bad_settings_are_named(model, words):
    assert words in settings_problem(model)
    assert "sk-1" not in settings_problem(model)
    with pytest.raises(MeasureError):
        connect(model, {})


def test_who_sends_a_bill():
    free = ["http://localhost:1/v1", "http://127.0.0.2", "http://[::1]:80", "http://0.0.0.0:1"]
    assert all(self_hosted(Model("openai-compatible", "m", url)) for url in free)
    assert all(self_hosted(Model(provider, "m")) for provider in ("local", "ollama"))
    billed = [None, "https://localhost.example", "https://127.0.0.1.example"]
    assert not any(self_hosted(Model("openai", "m", url)) for url in billed)


def test_price_ids_are_the_price_tables_own():
    from genai_prices.data_snapshot import get_snapshot

    ids = {price_id(Model(provider, "m")) for provider in PROVIDERS} - {None}
    assert len(ids) == 6
    assert ids <= {provider.id for provider in get_snapshot().providers}


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, context_rot.models.providers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "torch", "transformers", "jinja2", "ssl", "asyncio"} & set(loaded)
