import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.keys import KnownKeys
from context_rot.core.lookalikes import digits_of, passes_luhn
from context_rot.core.redact import Redactor, redact_secrets

# Synthetic, and put together here so that secret scanners find nothing in this file.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6tX9z"
PEM = "-----BEGIN RSA {0} KEY-----\n{1}\n{1}\nAb==\n-----END RSA {0} KEY-----".format(
    "PRIVATE", BODY
)
PREFIXES = ["sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "github_pat_", "AIza", "hf_", "xoxb-1"]
KEYS = [
    *(p + BODY for p in PREFIXES),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    PEM,
]
IN_CONTEXT = [
    ("postgres://app:{}@db.internal/main", "s3cr@t!"),
    ("https://api.test/v1?api_key={}&page=2", BODY),
    ("token=https://api.test/v1?api_key={}", BODY),
    ("token=client_secret: '{}'", BODY),
    ("Authorization: Bearer {}", BODY),
    ("Authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
    ("export AWS_SECRET_ACCESS_KEY={}", BODY[:20] + "/+" + BODY[20:]),
    ("DB_PASSWORD={}", "hunter22"),
    ("Here is the password: {}.", "hunter22"),
    ("password: {}", "Hunter2x9"),
    ("password: {}", "12345678"),
    *(("password: {} ok", p) for p in ("Hunter2&tail9", "P&ssw0rd9", "ab;cd,ef99")),
    ("https://x.test/?password={}&user=sam", "Hunter2&tail9"),
    ("Pwd={};User Id=sam", "hunter22"),
    ("My password is {}, thanks.", "Tr!ckyOne"),
    ("The password for the portal was {}", "hunter22"),
    ("my API key is {}", BODY),
    ("Server=db;Pwd={};", "hunter22"),
    ("https://{}@git.example/app.git", BODY),
    ("postgres://app:{}@db/x", "s3cr3tPw9"),
    ("Bearer {}", "a.long.address@example.com"),
    ('{{"password": "{}"}}', "opensesame"),
    ("client_secret: '{}'", BODY),
    ("Write to {}.", "first.last+tag@mail.example.co.uk"),
    ("<{}>", "zoë@example.org"),
]
NUMBERS = [
    *(("It is {}.", card) for card in ("4111 1111 1111 1111", "5555-5555-5555-4444")),
    *(("{} 12/27", card) for card in ("4242424242424242", "3782 822463 10005")),
    ("My card: {}", "1234 5678 9012 3456"),
    ("卡号{}。", "4242424242424242"),
    *(("Try {}, please", us) for us in ("(415) 555-0132", "415.555.0132", "1-800-555-0199")),
    *(("{} 10 times", us) for us in ("+1 (415) 555-0132", "+14155550132", "415-555-0132")),
    *(("({})", n) for n in ("+44 20 7946 0958", "+33 6 12 34 56 78", "+49 (0)30 901820")),
    *(("On {}.", n) for n in ("020 7946 0958", "06 12 34 56 78", "07700 900123", "415 555 0132")),
    ('"phone_number": {},', "4155550132"),
    ("Call me on {}", "555-0132"),
    ("Tel.{}", "030 901820"),
    ("Hi\\n{}", "415-555-0132"),
]
ORDINARY = [
    "2026-01-02 10:30:00, 01.02.2026 10, 1767225600123, +2026-01-02 10, +37.77492951",
    "192.168.100.1001 10.200.100.254 0.4111111111111111 v1.22.333.4444",
    "order 4111111111111112, id 1234567890, ORD-415-555-0132, ISBN 978-3-16-148410-0",
    "sizes 128 512 256 1024 2048, $1,234,567.89, call_id: 12345678",
    "The password is incorrect, and the token was revoked. Pass the key to worker12345678.",
    "token = next_token",
    "token = lexer.next_token2()",
    'password = os.environ["DB_PASSWORD"]',
    "password: string",
    "api_key: ${{ secrets.MY_KEY }}",
    "OPENAI_API_KEY=your-key-here-123",
    '{"max_tokens": 100000, "token": 12345678, "next_page_token": "a1b2c3d4e5f6"}',
    "commit 3ea751c087f32b16e039a2233dd6eefecef325d5",
    "123e4567-e89b-12d3-a456-426614174000",
    "Booking QX7-114, user olivia_2305, locker code 4821",
    "git@github.com:acme/app.git react@18.2.0 logo@2x.png @pytest.mark.skip",
    "risk-assessment-of-the-2025-Q3-release and sk-learn-is-a-python-library",
    "http://localhost:8000/@scope/pkg postgres://app:${PASSWORD}@db",
    "Bearer authentication-scheme",
    'if line == "-----BEGIN PRIVATE KEY-----":',
]


def shape(text):
    return re.sub("[0-9]", "0", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text)))


def redact(text):
    return Redactor().text(text)


@pytest.mark.parametrize("key", KEYS)
def test_keys_go_by_their_shape_alone(key):
    placeholder = redact_secrets(key)
    assert placeholder.startswith("REDACTED_")
    assert len(placeholder) == len("REDACTED_") + 10
    lookalike = redact(key)
    assert BODY[4:12] not in lookalike
    assert BODY[4:12].upper() not in lookalike
    assert lookalike[:3] == key[:3]
    assert key == PEM or (shape(lookalike), redact_secrets(lookalike)[:9]) == (
        shape(key),
        "REDACTED_",
    )
    assert redact(f"Use {key}, please.") == f"Use {lookalike}, please."
    assert json.loads(redact(json.dumps(f"Use:\n{key}\n"))) == f"Use:\n{lookalike}\n"


@pytest.mark.parametrize("key", KEYS)
def test_a_hidden_key_is_restored_only_from_a_text_that_holds_it(key):
    hidden = redact_secrets(f"It is {key}.")
    known = KnownKeys(["Hello.", f"Remember {key} for me."])
    assert (known.cover(hidden), known.restore(hidden)) == (True, f"It is {key}.")
    assert not KnownKeys(["Hello.", redact(key)]).cover(hidden) or key == PEM


@pytest.mark.parametrize(("around", "number"), NUMBERS)
def test_phone_and_card_numbers_become_others_of_the_same_shape(around, number):
    before, after = around.split("{}")
    lookalike = redact(around.format(number)).removeprefix(before).removesuffix(after)
    assert shape(lookalike) == shape(number)
    assert digits_of(number)[-9:] not in digits_of(lookalike)


def test_a_number_is_replaced_alike_however_it_is_written():
    phones = ["(415) 555-0132", "+1 415.555.0132", "+14155550132"]
    assert len({digits_of(redact(phone))[-10:] for phone in phones}) == 1
    [card] = {digits_of(redact(f"4012{gap}8888{gap}8888{gap}1881")) for gap in ("", " ", "-")}
    assert passes_luhn(card)
    assert card.endswith("1881")


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT)
def test_credentials_and_addresses_go_and_their_surroundings_stay(around, secret):
    before, after = around.format("\0").split("\0")
    text = around.format(secret)
    assert secret not in redact(text)
    assert secret[-5:] not in redact(text)
    assert redact(text).startswith(before)
    assert redact(text).endswith(after)
    assert redact_secrets(text) == text


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_survives(text):
    assert redact(text) == text


def test_a_private_key_goes_when_clipped_or_shown_with_line_numbers():
    numbered = "\n".join(f"  {n}\t{line}" for n, line in enumerate(PEM.split("\n"), 1))
    assert BODY[:16] not in redact(numbered) + redact(PEM[:95])


def test_placeholders_are_stable_distinct_and_counted():
    redactor = Redactor()
    a, b, same = redactor.text("a@example.com b@example.com A@Example.com").split()
    assert a == same == redact("a@example.com") != b
    assert len({redactor.text(key) for key in KEYS}) == len(KEYS)
    assert redactor.counts == {"e-mail address": 3, "key": len(KEYS) - 1, "private key": 1}


PIECES = [*KEYS, *ORDINARY, *(around.format(secret) for around, secret in IN_CONTEXT + NUMBERS)]
GLUE = st.sampled_from(
    ["\n", " ", '"', "\\", "\t", "é ", "=", "token=", "password:", "@", "\ud800"]
)
TEXTS = st.lists(st.sampled_from(PIECES) | GLUE, max_size=6).map("".join)


@given(TEXTS)
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@given(
    st.dictionaries(
        st.sampled_from(["password", "token", "a"]), TEXTS | st.integers() | st.floats()
    )
)
def test_json_stays_valid(value):
    assert json.loads(redact(json.dumps(value))).keys() == value.keys()
    assert json.loads(json.loads(redact(json.dumps(json.dumps(value))))).keys() == value.keys()
