import gzip
import json

import pytest

from context_rot.core.errors import InputError
from context_rot.core.untyped_json import MAX_DEPTH
from context_rot.sessions import records
from context_rot.sessions.formats import FORMATS
from context_rot.sessions.reader import log_format, read_log
from tests.sessions.synthetic import as_lines, assistant, call, read, result, scripts, user

CHATS = [{"messages": [user(f"Frage {n}: größer 😀?"), assistant(f"Ja {n}.")]} for n in range(3)]
LINES = [json.dumps(chat, ensure_ascii=False) for chat in CHATS]
TEXT = "\n".join(LINES) + "\n"


def refusal(data):
    with pytest.raises(InputError) as caught:
        read_log("log.jsonl", data)
    return caught.value


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        TEXT.replace("\n", "\r\n").encode(),
        ("\n" + TEXT.replace("\n", "\n  \n\n")).encode(),
        TEXT.replace('"user"', '"USER"').replace('"assistant"', '" Assistant"').encode(),
        b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        TEXT.encode() + b"\0" * 50,
        json.dumps(CHATS, indent=2).encode(),
        f"```json\n{json.dumps(CHATS, indent=2)}\n```\n".encode(),
        f"// Exported today\n{TEXT}".encode(),
        json.dumps(CHATS, indent=2).replace('"\n', '",\n').encode(),
        json.dumps(CHATS, indent=2).replace(",\n", ", // checked\n").encode(),
        as_lines(*(chat["messages"] for chat in CHATS)),
    ],
)
def test_files_as_people_save_them_read_alike(data):
    log = read_log("log.jsonl", data)
    assert (scripts(log), log.warnings) == (scripts(read(*CHATS)), ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_last_line_cut_at_any_byte_loads_with_a_warning(encoding):
    whole = "\n".join(LINES).encode(encoding)
    for end in range(len(whole) - len(LINES[2].encode(encoding)) + 2, len(whole) - 1):
        log = read_log("log.jsonl", whole[:end])
        assert len(log.conversations) == 2
        assert log.warnings == ("log.jsonl:3: the last record is cut off, and was left out",)


@pytest.mark.parametrize(("cut", "kept"), [(1, 3), (20, 2)])
def test_a_cut_array_keeps_its_whole_elements(cut, kept):
    log = read_log("log.json", json.dumps(CHATS, indent=1).encode()[:-cut])
    assert len(log.conversations) == kept
    assert "cut off" in log.warnings[0]


def test_a_single_cut_document_is_refused():
    assert refusal(LINES[0][:-9].encode()).cause == "the JSON is cut off"


@pytest.mark.parametrize("index", [0, 1])
def test_a_line_broken_anywhere_before_the_last_is_named(index):
    for end in range(1, len(LINES[index])):
        lines = [line[:end] if n == index else line for n, line in enumerate(LINES)]
        assert refusal("\n".join(lines).encode()).where.line == index + 1, lines[index]


def test_a_fault_inside_an_indented_document_is_named_by_its_own_line():
    lines = json.dumps(CHATS, indent=1).split("\n")
    lines[4] = lines[4].replace(":", "")
    assert refusal("\n".join(lines).encode()).where.line == 5


def test_a_fault_in_the_middle_of_a_one_line_array_is_not_taken_for_a_cut():
    text = f"[{LINES[0]}, {LINES[1].replace(':', '', 1)}, {LINES[2]}]"
    assert "not valid JSON" in refusal(text.encode()).cause


def test_conversations_know_their_lines():
    log = read_log("log", TEXT.replace("\n", "\n\n").encode())
    assert [conversation.line for conversation in log.conversations] == [1, 3, 5]


@pytest.mark.parametrize("data", [b'{"name": "app"}', b"Hello.\nBye.", b"[]", b"[tool]"])
def test_an_unknown_format_names_those_that_work(data):
    assert all(known.name in refusal(data).remedy for known in FORMATS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (gzip.compress(TEXT.encode()), "compressed"),
        (b'{"n": ' + b"9" * 5000 + b"}", "too long"),
        (b'{"a":' * (MAX_DEPTH + 1) + b"1" + b"}" * (MAX_DEPTH + 1), "nested"),
        (b"[" * 200_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_are_refused_with_the_cause(data, cause):
    assert cause in refusal(data).cause
    assert log_format("log", data) is None


def test_a_file_over_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", 10)
    assert "larger than the limit" in refusal(TEXT.encode()).cause


def test_nul_and_lone_surrogates_are_replaced_even_inside_arguments():
    bad = "a\0b\ud83d"
    made = call(bad, bad, json.dumps({bad: bad}))
    chat = [{"role": "system", "content": bad}, user(bad), assistant(None, made), result(bad, bad)]
    tools = [{"name": bad, "description": bad, "parameters": {"title": bad}}]
    [conversation] = read({"messages": chat, "tools": tools, "title": bad}).conversations
    assert conversation.messages[1].calls[0].args == {"a\ufffdb\ufffd": "a\ufffdb\ufffd"}
    assert "\\x00" not in repr(conversation)
    assert "\\ud83d" not in repr(conversation)


@pytest.mark.parametrize(
    "value",
    [
        {"name": "app", "author": "A", "type": "module", "scripts": {"test": "jest"}},
        {"compilerOptions": {"strict": True}, "include": ["src"]},
        {"messages": {"hello": "Hallo"}},
        [{"type": "user", "name": "A"}, {"role": "admin", "id": 2}],
        [{"type": "function", "function": {"name": "find"}}],
        [{"role": "system", "content": "Be kind."}, user("{{question}}")],
        [user("2+2?"), assistant("4"), user("{{ question }}")],
    ],
)
def test_other_json_in_a_repository_is_not_a_log(value):
    assert log_format("file.json", json.dumps(value).encode()) is None


def test_a_stray_first_line_is_named():
    assert refusal(f"Exported today\n{json.dumps(CHATS, indent=2)}".encode()).where.line == 1
