import json
import subprocess
import sys

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.config.model import Model, Price
from context_rot.config.settings import Budget
from context_rot.core.chat import Usage
from context_rot.models import Cap, Pricing, Spend, cap_for, pricing

TIERED = Pricing(Price(3, 15, 0.3, 3.75, above=((200_000, Price(6, 22.5, 0.6, 7.5)),)))
LISTED = [
    ("anthropic", "anthropic", "claude-sonnet-4-5"),
    ("openai", "openai", "gpt-5.4"),
    ("openai", "openai", "gpt-4o"),
    ("gemini", "google", "gemini-2.5-pro"),
    ("bedrock", "aws", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
    ("openrouter", "openrouter", "anthropic/claude-sonnet-4.5"),
]


@st.composite
def usages(sample_id):
    size = sample_id(
        st.integers(0, 900_000) | st.sampled_from([200_000, 200_001, 272_000, 272_001])
    )
    cached = sample_id(st.integers(0, size))
    return Usage(
        size, sample_id(st.integers(0, 50_000)), cached, sample_id(st.integers(0, size - cached))
    )


@given(st.sampled_from(LISTED), usages())
def test_bills_agree_with_the_price_tables_own_arithmetic(listed, usage):
    provider, vendor, name = listed
    theirs = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cached,
        cache_write_tokens=usage.cache_write,
    )
    expected = genai_prices.calc_price(theirs, name, provider_id=vendor).total_price
    assert pricing(Model(provider, name)).usd(usage) == pytest.approx(float(expected))


@given(usages(), st.integers(0, 100_000))
def test_no_bill_passes_the_dearest_rates(usage, margin):
    reading, writing = TIERED.max_rates(usage.input + margin)
    assert TIERED.usd(usage) <= (usage.input * reading + usage.output * writing) * (1 + 1e-12)


def test_list_price_ignores_the_prefix_cache():
    usage = Usage(100_000, 1_000, cached=60_000, cache_write=40_000)
    assert TIERED.usd(usage) == pytest.approx(0.018 + 0.15 + 0.015)
    assert TIERED.list_usd(usage) == pytest.approx(0.3 + 0.015)


@pytest.mark.parametrize(
    "model",
    [
        Model("openai", "no-such-model"),
        Model("openai", "whisper-1"),
        Model("ollama", "gpt-4o"),
        Model("local", "gpt-4o"),
        Model("openai-compatible", "gpt-4o", "http://127.0.0.1:1/v1"),
        Model("openai-compatible", "gpt-4o", "https://models.example/v1"),
    ],
)
def test_an_unknown_price_is_not_zero(model):
    assert pricing(model).usd(Usage(10, 10)) is None
    assert pricing(model).list_usd(Usage(10, 10)) is None


def test_a_known_vendors_address_gives_its_prices():
    by_address = pricing(Model("openai-compatible", "gpt-4o", "https://api.openai.com/v1"))
    assert by_address == pricing(Model("openai", "gpt-4o"))
    assert by_address.window == 128_000


def test_price_and_window_are_overridden_separately():
    listed = pricing(Model("openai", "gpt-4o"))
    assert pricing(Model("openai", "gpt-4o", price=Price(1, 2))) == Pricing(Price(1, 2), 128_000)
    assert pricing(Model("openai", "gpt-4o", context_window=9)) == Pricing(listed.price, 9)


def test_the_price_table_is_not_loaded_when_it_has_nothing_to_add():
    script = """
import sys
from context_rot.config.model import Model, Price
from context_rot.models import pricing
pricing(Model("local", "m"))
pricing(Model("openai-compatible", "m", "http://127.0.0.1:1/v1"))
pricing(Model("openai", "gpt-4o", price=Price(1, 2), context_window=8000))
print(sorted({"genai_prices", "httpx"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_only_a_model_in_this_process_is_uncapped():
    priced = Model("openai", "gpt-4o")
    assert cap_for(Budget(), [priced, Model("local", "m")]) == Cap(10, None)
    for unpriced in (
        Model("openai", "no-such-model"),
        Model("openai", ""),
        Model("ollama", "m"),
        Model("openai-compatible", "gpt-5.4", "http://127.0.0.1:4000/v1"),
    ):
        assert cap_for(Budget(), [priced, unpriced]) == Cap(10, 10_000_000, unpriced_only=True)
        assert cap_for(Budget(spend_usd=2, spend_tokens=7), [unpriced]) == Cap(2, 7)


def test_the_default_token_cap_leaves_priced_calls_to_the_dollar_cap():
    spend = Spend(1, 0, Usage(900, 0), 0.5) + Spend(1, 0, Usage(50, 0), None)
    spend += Spend(usd=None, unconfirmed_tokens=7) + Spend(1, 0, Usage(100, 0), 0.1)
    assert Cap(10, 99, unpriced_only=True).tokens_in(spend) == 57
    assert Cap(10, 99).tokens_in(spend) == 1_057


@pytest.mark.parametrize(
    ("provider", "name", "params"),
    [
        ("openai", "gpt-5.4", {"service_tier": "priority"}),
        ("anthropic", "claude-opus-5-6", {"speed": "fast"}),
    ],
)
def test_a_setting_that_selects_a_dearer_price_is_priced(provider, name, params):
    usage = Usage(10_000, 500)
    usual = pricing(Model(provider, name)).usd(usage)
    assert pricing(Model(provider, name, params=params)).usd(usage) == pytest.approx(2 * usual)


TOGETHER = "meta-llama/Llama-3.3-70B-Instruct-Turbo"


@pytest.mark.parametrize(
    ("written", "listed"),
    [
        (Model("gemini", "models/gemini-2.5-flash"), Model("gemini", "gemini-2.5-flash")),
        (Model("openrouter", "openai/gpt-5.4:nitro"), Model("openrouter", "openai/gpt-5.4")),
        (
            Model("openai-compatible", TOGETHER, "https://api.together.ai/v1"),
            Model("openai-compatible", TOGETHER, "https://api.together.xyz/v1"),
        ),
    ],
)
def test_other_spellings_of_a_name_or_an_address_are_priced(written, listed):
    assert pricing(written).price
    assert pricing(written) == pricing(listed)


@pytest.mark.parametrize(
    ("provider", "name", "window"),
    [
        ("openai", "gpt-5.4-mini", 272_000),
        ("openai", "gpt-5.6-luna", 922_000),
        ("openrouter", "openai/gpt-5.6-luna", 922_000),
        ("gemini", "gemini-2.5-pro", 1_048_576),
        ("gemini", "gemini-3.1-pro-preview", 1_048_576),
    ],
)
def test_the_window_is_what_the_model_reads(provider, name, window):
    assert pricing(Model(provider, name)).window == window


def test_shards_share_one_cap():
    assert Cap(10, 103).share(4) == Cap(2.5, 25)
    assert Cap().share(4) == Cap()


def test_an_unpriced_call_makes_the_total_unknown_but_hides_nothing_from_the_cap():
    priced = Spend(1, 0, Usage(10, 2), 0.5, unconfirmed_usd=0.25, unconfirmed_tokens=3)
    total = priced + Spend(1, 4, Usage(5, 1), None) + priced
    assert (total.requests, total.reused, total.usd) == (3, 4, None)
    assert (total.capped_usd, total.capped_tokens) == (1.5, 36)
    assert Spend.from_json(json.loads(json.dumps(total.to_json()))) == total


@pytest.mark.parametrize(
    "data",
    [
        None,
        [],
        {},
        {"usage": 3},
        {"usage": {"input": -1}},
        {"usage": {}, "usd": "1"},
        {"usage": {}, "usd": float("nan")},
        {"usage": {}, "unconfirmed_usd": -5},
        {"usage": {}, "euros": 1},
    ],
)
def test_a_damaged_record_of_spending_is_refused(data):
    with pytest.raises(ValueError, match="not a record of spending"):
        Spend.from_json(data)
