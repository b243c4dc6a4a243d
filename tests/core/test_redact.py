import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    ("Bearer {}", "a.long.address@example.com"),
    ('{{"password": "{}"}}', "opensesame"),
    ("client_secret: '{}'", BODY),
    ("Write to {}.", "first.last+tag@mail.example.co.uk"),
    ("<{}>", "zoë@example.org"),
]
ORDINARY = [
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


def redact(text):
    return Redactor().text(text)


@pytest.mark.parametrize("key", KEYS)
def test_keys_go_by_their_shape_alone(key):
    placeholder = redact_secrets(key)
    assert placeholder.startswith("REDACTED_")
    assert len(placeholder) == len("REDACTED_") + 10
    assert redact(f"Use {key}, please.") == f"Use {placeholder}, please."
    assert json.loads(redact(json.dumps(f"Use:\n{key}\n"))) == f"Use:\n{placeholder}\n"


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT)
def test_credentials_and_addresses_go_and_their_surroundings_stay(around, secret):
    before, after = around.format("\0").split("\0")
    text = around.format(secret)
    assert secret not in redact(text)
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


PIECES = [*KEYS, *ORDINARY, *(around.format(secret) for around, secret in IN_CONTEXT)]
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
