import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.errors import InputError
from context_rot.files.text import decode, write_text
from context_rot.files.yamlfile import parse_yaml


def read(text):
    return parse_yaml(text, "f.yml").data


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, newline):
    assert decode(f"name: Zoë{newline}next: 1".encode(encoding), "f") == "name: Zoë\nnext: 1"


@given(st.text("abc {}[]|=#\n\téüßÀ日本語🚀→—“”приве\x1b─│┌", max_size=40))
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), "f") == decode(text.encode("utf-8-sig"), "f") == text


def test_utf_8_is_found_after_a_long_run_of_ascii():
    assert decode(b"a " * 500_000 + "é".encode(), "f").endswith(" é")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Tu es un assistant très poli. “Bonjour”", "cp1252"),
        ("Refunds over £50 need a manager — don’t promise one.", "cp1252"),
        ("Ты помощник магазина. Отвечай кратко.", "cp1251"),
        ("あなたは店のアシスタントです。", "cp932"),
    ],
)
def test_windows_code_pages_are_read(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_text_that_is_cut_inside_a_character_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"f:2: .*Save the file as UTF-8"):
        decode("größer\nüber é".encode()[:-1], "f")


@pytest.mark.parametrize(
    ("text", "remedy"),
    [("```yaml\na: 1\n```\n", "Markdown fence"), ("a:\u00a01\nb: 2\n", "Line 1 holds a no-break")],
)
def test_the_traces_of_pasting_are_named(text, remedy):
    with pytest.raises(InputError, match=remedy):
        read(text)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        write_text(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


@pytest.mark.parametrize("spelling", ["no", "007", "1.10", "1e3", "0x1F", "12:30", "2026-01-02"])
def test_an_unquoted_value_keeps_its_spelling(spelling):
    assert str(read(f"expect: {spelling}")["expect"]) == spelling


def test_a_number_with_a_trailing_zero_is_still_a_number_on_the_wire():
    assert json.dumps(read("temperature: 0.70")) == '{"temperature": 0.7}'


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("[2,000, 128,000, 1,000,000]", ["2,000", "128,000", "1,000,000"]),
        ("[2,500]", ["2,500"]),
        ("[$12,500.50]", ["$12,500.50"]),
        ("{keep_last: 16,384, other: 1}", {"keep_last": "16,384", "other": 1}),
        ("[256,512]", [256, 512]),
        ("[2, 500]", [2, 500]),
    ],
)
def test_a_thousands_separator_inside_brackets_does_not_split_a_number(text, meant):
    assert read(text) == meant


def test_questions_and_addresses_need_no_quotes_inside_braces():
    assert read("{ask: Which one?, at: http://h:80/v1}") == {
        "ask": "Which one?",
        "at": "http://h:80/v1",
    }


def test_anchors_and_merges_work():
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}
    assert read('"<<": {x: 1}') == {"<<": {"x": 1}}


def test_a_tag_constructs_nothing():
    assert read("a: !!python/object/apply:os.getcwd []") == {"a": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", r"f.yml:3: `a` is given twice"),
        ("a: 1\n\tb: 2", r"f.yml:2: this is not valid YAML"),
        ("a: 1\n---\nb: 2", r"f.yml:3: a second document"),
        ("a: {{ name }}", r"f.yml:1: .*quotes"),
        ("a: \x00", r"f.yml: this is not valid YAML"),
        ("[" * 500 + "]" * 500, r"nest more than 100 deep"),
        (
            "k0: &k0 [x]\n"
            + "".join(f"k{n}: &k{n} [{f'*k{n - 1}, ' * 9}]\n" for n in range(1, 12)),
            r"aliases expand",
        ),
    ],
)
def test_bad_yaml_is_refused_by_file_and_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


_TEXT = st.text(st.characters(max_codepoint=0xD7FF), max_size=8)
_DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | _TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_TEXT, inner, max_size=4),
)


@given(_DATA)
def test_json_reads_as_itself(data):
    assert read(json.dumps(data)) == data


@given(st.text("ab: -[]{},&*!|>'\"#\n019", max_size=40))
def test_any_text_is_read_or_refused_and_never_crashes(text):
    try:
        first = read(text)
    except InputError as error:
        assert error.where.path == "f.yml"  # noqa: PT017
    else:
        assert read(text) == first
