import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Message, Reply, Request, ToolCall, Usage, split_exchanges
from context_rot.core.hashing import SeededRandom, ranked
from context_rot.core.tokens import estimate_tokens
from context_rot.core.units import format_tokens, format_usd, parse_tokens


@pytest.mark.parametrize("written", [8000, "8k", "8K", "8,000", "8_000", " 8 k ", "8k tokens"])
def test_a_token_count_is_read_however_it_is_written(written):
    assert parse_tokens(written) == 8000


@pytest.mark.parametrize("written", ["8.000", "8,00", "k", "-8k", "8kb", ""])
def test_an_ambiguous_token_count_is_refused(written):
    with pytest.raises(ValueError, match="not a number of tokens"):
        parse_tokens(written)


def test_figures_read_naturally():
    assert list(map(format_tokens, (512, 2500, 128_000, 1e6))) == ["512", "2.5k", "128k", "1M"]
    assert list(map(format_usd, (None, 0, 0.000123, 1234.5))) == [
        "unknown",
        "$0.00",
        "$0.00012",
        "$1,234.50",
    ]


def test_an_amount_that_rounds_up_gains_no_digit():
    assert list(map(format_usd, (0.0999, 0.00999))) == ["$0.10", "$0.010"]


def test_the_estimate_that_baselines_pin_does_not_change():
    assert estimate_tokens('Booking QX7-114 costs $1,250.\n\n{"extraordinarily": "東京"}') == 20


def test_an_exchange_ends_at_a_text_reply_or_the_last_of_a_set_of_results():
    calls = (ToolCall("a", "find", "{}"), ToolCall("b", "find", "{}"))
    messages = [
        Message("user", "one"),
        Message("assistant", calls=calls),
        Message("tool", "x", call_id="a"),
        Message("tool", "y", call_id="b"),
        Message("assistant", "done"),
        Message("user", "goodbye"),
    ]
    assert split_exchanges(messages) == [tuple(messages[:4]), (messages[4],)]


def test_a_cache_mark_is_no_part_of_a_request_but_every_character_is():
    asked = (Message("user", "a"), Message("user", "b"))
    assert Request(asked, shared=1).digest == Request(asked).digest
    assert Request((Message("user", "ab"),)).digest != Request(asked).digest


@given(st.text(), st.integers(0, 10**7), st.sampled_from(["done", "cut_off", "overflow"]))
def test_a_stored_reply_comes_back_the_same(text, tokens, stop):
    reply = Reply(text, (ToolCall("1", "find", text),), stop, Usage(tokens, 3, cached=1), "v1")
    assert Reply.from_json(reply.to_json()) == reply


@given(st.sets(st.text(), min_size=1), st.text())
def test_removing_one_item_moves_no_other_in_a_ranking(items, seed):
    whole = ranked(items, seed, ascii)
    assert ranked(items - {whole[0]}, seed, ascii) == whole[1:]


def test_dice_cover_their_range_and_sample_without_repeats():
    dice = SeededRandom("seed")
    assert {dice.between(1, 3) for _ in range(50)} == {1, 2, 3}
    assert sorted(dice.shuffled(range(20))) == list(range(20))
