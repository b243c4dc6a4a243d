import json

from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from context_rot.commands.importing import fixture
from context_rot.core.chat import Message
from context_rot.files.text import decode
from context_rot.files.tree import MemoryTree
from context_rot.files.yaml_writer import Commented, dump
from context_rot.files.yamlfile import parse_yaml
from context_rot.project.golden import GoldenReader
from context_rot.sessions import Conversation
from context_rot.sessions.reader import read_log

AWKWARD = [
    *"\n\n\n   \t\r\"'\\#:-|>&*!%@`[]{},?a0é😀\x00\x1b\x7f\x85\xa0\u2028\u2029\ufeff\uffff",
    *(": ", " #", "- ", "---", "...", "\r\n", "null", "No", "007", "1.10", "8,000", "{{ x }}"),
    *("probes:\n", '{"a": 1}', '[{"type": "text", "text": "x"}]', "<|endoftext|>"),
]
TEXTS = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join) | st.text(max_size=12)
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(0.001, 1e20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


def read_back(conversation):
    text = fixture.header(conversation, "0" * 12, "log") + fixture.body(conversation)
    return GoldenReader(MemoryTree({"f.yml": text}), "").read("f.yml")[0]


def assert_survives(conversation):
    session = read_back(conversation)
    assert session.messages == conversation.messages
    assert (session.tools, session.probes) == (conversation.tools, conversation.probes)


@settings(max_examples=300)
@given(TEXTS, TEXTS, VALUES)
def test_any_data_reads_back_the_same_in_both_of_ruamels_parsers(key, text, value):
    data = {key: text, "list": [text, [text], {"k": text}], "value": value, "noted": text}
    written = decode(dump(data | {"noted": Commented(text, "a comment")}).encode(), "f")
    assert parse_yaml(written, "f").data == data
    assert YAML(typ="safe", pure=True).load(written) == data


@settings(max_examples=150)
@given(TEXTS, TEXTS, TEXTS, TEXTS, VALUES)
def test_any_conversation_survives_as_a_fixture(said, replied, arguments, result, value):
    call = {"id": said, "function": {"name": "look", "arguments": arguments}}
    messages = [
        {"role": "user", "content": said, "documents": [result, {"field": value}]},
        {"role": "assistant", "content": replied, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": said, "content": result},
        {"role": "assistant", "content": replied},
    ]
    tools = [{"name": "look", "description": said, "parameters": {"default": value}}]
    log = json.dumps({"title": said, "messages": messages, "tools": tools})
    (conversation,) = read_log("log", log.encode()).conversations
    assert_survives(conversation)


def test_a_very_long_key_survives():
    data = {"a": [{"k" * 2000: "one\ntwo", "b": 1}]}
    assert parse_yaml(dump(data), "f").data == data


def test_ordinary_text_stays_readable():
    messages = (Message("user", "Hi there"), Message("assistant", "Sure 😀 \n\n\tcode: x"))
    text = fixture.body(Conversation(messages))
    assert "content: Hi there\n" in text
    assert "content: |-\n      Sure 😀 \n\n      \tcode: x\n" in text


def test_the_commented_probe_works_once_it_is_uncommented():
    messages = (Message("user", "Hi, my booking is QX7-114."), Message("assistant", "Thanks."))
    text = fixture.body(Conversation(messages)).replace("  # - ", "  - ").replace("  #   ", "    ")
    (probe,) = GoldenReader(MemoryTree({"f.yml": text}), "").read("f.yml")[0].probes
    assert (probe.expect.any, probe.evidence) == (("QX7-114",), (0,))


def test_a_benchmarks_questions_survive_as_probes():
    turns = [
        {"speaker": speaker, "dia_id": f"D1:{n}", "text": f"Fact {n}."}
        for n, speaker in enumerate("ABAB", 1)
    ]
    answers = ("007", "no", "red, blue", "7 May 2023", "It was a long and winding story, really")
    questions = [{"question": "What?", "answer": a, "evidence": ["D1:3", "D1:2"]} for a in answers]
    log = {
        "conversation": {"speaker_a": "A", "speaker_b": "B", "session_1": turns},
        "qa": [*questions, {"question": "Never said?", "category": 5}],
    }
    (conversation,) = read_log("log", json.dumps([log]).encode()).conversations
    assert len(conversation.probes) == 6
    assert_survives(conversation)


def test_every_conversation_of_the_corpus_survives(corpus):
    files = [path for path in (corpus / "sessions").rglob("*") if path.is_file()]
    conversations = [c for f in files for c in read_log(f.name, f.read_bytes()).conversations]
    assert len(conversations) > 150
    for conversation in conversations:
        assert_survives(conversation)
