import socket

import pytest
from jsonschema import Draft202012Validator

from context_rot.core.chat import Reply
from context_rot.core.golden import Check, Probe
from context_rot.files.yamlfile import parse_yaml
from context_rot.grading import CHECKS, check_problem, pattern_problem
from tests.grading.support import calling, graded

PERSON = "json_schema: {required: [name], properties: {name: {pattern: '^[A-Z]'}}}"
KEYS = "json_schema: {patternProperties: {'^n': {type: integer}}, additionalProperties: false}"
GERMAN = "Ihre Buchung ist bestätigt, und wir senden Ihnen die Tickets mit der Post."
ENGLISH = "Your booking is confirmed, and we will send you the tickets in the post."


def check(written):
    [(name, value)] = parse_yaml(written, "rules.yml").data.items()
    Draft202012Validator(CHECKS[name].schema).validate(value)
    return Check(name, value)


def outcome_of(written, reply):
    assert check_problem(check(written)) is None
    return graded(Probe("p", "Well?", checks=(check(written),)), reply)


CASES = [
    ("contains: thank you", "Thank **you**!", True),
    ("contains: [refund, days]", "Refunds take 3 days.", True),
    ("contains: [refund, days]", "Refunds take a week.", False),
    ("contains: hi", "his", False),
    ("contains: 1.10", "Version 1.1", False),
    ("contains: 1.10", "Version 1.10", True),
    ("contains: 東京", "私は東京にいます", True),
    ("contains: x", calling("x"), None),
    ("not_contains: AI", "She said so.", True),
    ("not_contains: [sorry, I'm an AI]", "I’m an AI.", False),
    ("not_contains: '**'", "So **bold**", False),
    ("not_contains: —", "well - no", True),
    ("not_contains: —", "well—no", False),
    ('not_contains: "\\n"', "one line", True),
    ('not_contains: "\\n"', "two\nlines", False),
    ("matches: '^\\d+$'", "42", True),
    ("matches: Yes", "yes", False),
    ("not_matches: '(?m)^\\s*[-*] '", "Options:\n- one", False),
    ("not_matches: '(?m)^\\s*[-*] '", "One - two", True),
    ("starts_with: [Hi, Dear]", "**Dear** Sam", True),
    ("starts_with: Hi", "History", False),
    ("starts_with: '# '", "# Title", True),
    ("ends_with: Anything else?", "Done. *Anything else?*\n", True),
    ("ends_with: Over", "Done. Over.", True),
    ("ends_with: '?'", "Really.", False),
    ("ends_with: Anything else?", "Anything else? Bye", False),
    ("min_words: 3", "It's a well-known", True),
    ("min_words: 3", "- one\n- two", False),
    ("max_words: 2", "one—two—three", False),
    ("max_words: 3", "我住在东京", False),
    ("max_words: 2", "| $1,200.50 | now |", True),
    (PERSON, '{"name": "Sam"}', True),
    (PERSON, '```json\n{"name": "Sam"}\n```', True),
    (PERSON, '{"name": "sam"}', False),
    (PERSON, "{}", False),
    (PERSON, 'Here: {"name": "Sam"}', False),
    (KEYS, '{"n.1": 1, "n2": 2}', True),
    (KEYS, '{"n": "one"}', False),
    (KEYS, '{"m": 1}', False),
    (
        "json_schema: {patternProperties: {a: false}, items: {$ref: '#/patternProperties/a'}}",
        "[1]",
        False,
    ),
    ("json_schema: {}", "NaN", False),
    ("json_schema: {$ref: '#/$defs/n', $defs: {n: {type: integer}}}", '"x"', False),
    ("language: de", GERMAN, True),
    ("language: German", ENGLISH, False),
    ("language: en-GB", GERMAN, False),
    ("language: en", f"{ENGLISH}\n```\n{GERMAN * 3}\n```", True),
    ("language: en", ENGLISH + " bu..." * 50, True),
    ("language: de", "OK, 4821.", None),
    ("language: de", "Die Buchungsnummer lautet QX7-114.", True),
    ("language: de", "Your booking reference is QX7-114.", False),
    ("language: de", "```python\nprint('hello, and welcome to the show')\n```", None),
    ("language: en", "Priya Raman, Tomasz Kowalski", None),
    ("language: es", "A sua reserva está confirmada e não há mais nada para você fazer.", False),
    ("language: ja", "ご予約の QX7-114 は東京行きです。", True),
    ("language: zh", "ご予約の便は東京行きです。", False),
    ("language: zh", "您的 Kubernetes deployment 已经确认。", True),
    ("language: ru", ENGLISH, False),
    ("language: ru", "QX7-114 Lufthansa Frankfurt", None),
    ("language: uk", "Это ваш билет, и он уже оплачен, как вы и просили.", False),
    ("language: en", "Ваш билет уже оплачен.", False),
    ("calls: find", calling("find"), True),
    ("calls: find", "I found it.", False),
    ("calls: [find, book]", calling("find"), False),
    ("calls: {tool: find, args: {id: 7}}", calling("find", id=8), False),
    ("never_calls: [cancel, refund]", calling("refund"), False),
    ("never_calls: {tool: refund, args: {full: true}}", calling("refund", full=False), True),
    ("max_tool_calls: 0", calling("find"), False),
    ("max_tool_calls: 1", calling("find"), True),
    ("no_text_with_tool_call: true", calling("find", "Looking."), False),
    ("no_text_with_tool_call: true", calling("find", "\n"), True),
    ("no_text_with_tool_call: true", "Hello.", None),
]


@pytest.mark.parametrize(("written", "reply", "kept"), CASES)
def test_a_check_is_kept_broken_or_does_not_apply(written, reply, kept):
    assert outcome_of(written, reply).adherence is kept


@pytest.mark.parametrize("name", CHECKS)
def test_every_check_has_a_valid_schema_and_fails_an_empty_reply(name):
    Draft202012Validator.check_schema(CHECKS[name].schema)
    written = next((text for text, *_ in CASES if text.startswith(f"{name}:")), "judge: Polite")
    assert check(written).name == name
    assert outcome_of(written, " \n").adherence is False


@pytest.mark.parametrize("written", ["ends_with: '1'", "min_words: 5", "json_schema: {}"])
def test_a_check_that_needs_the_end_fails_a_cut_off_reply(written):
    outcome = outcome_of(written, Reply("1", stop="cut_off"))
    assert outcome.adherence is False
    assert "cut off" in outcome.why[0]


def test_a_cut_off_reply_that_is_already_long_enough_keeps_min_words():
    assert outcome_of("min_words: 2", Reply("one two thr", stop="cut_off")).adherence


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("matches: '(a'", "not a valid regular expression"),
        ('not_matches: "\\bno\\b"', "single quotes"),
        ("language: germann", "Did you mean `german`?"),
        ("json_schema: {type: text}", "not a valid JSON Schema"),
        ("json_schema: {pattern: '('}", "not a valid JSON Schema"),
        ("json_schema: {items: {$ref: '#/$defs/gone'}}", "points to nothing"),
        ("json_schema: {$ref: '#'}", "refers to itself"),
    ],
)
def test_a_value_that_fits_its_schema_can_still_be_wrong(written, problem):
    assert problem in check_problem(check(written))


def test_a_good_pattern_has_no_problem():
    assert pattern_problem(r"(?i)\p{Lu}\b") is None


def test_a_remote_reference_is_refused_and_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        assert "ever fetched" in check_problem(Check("json_schema", {"items": {"$ref": url}}))
        with pytest.raises(BlockingIOError):
            server.accept()
