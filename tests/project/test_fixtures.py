import json

import pytest

from context_rot.core.errors import InputError, Where
from context_rot.core.golden import Check, Expect
from context_rot.files.tree import MemoryTree
from context_rot.project.golden import GoldenReader
from tests.support.project import synthetic_log

MESSAGES = """\
messages:
  - {role: system, content: An old prompt.}
  - {role: user, content: "Hi, I need to move my flight."}
  - {role: assistant, content: Which booking?}
  - {role: user, content: Booking QX7-114.}
  - {role: assistant, content: Found it.}
probes:
"""


def read(files, *globs):
    reader = GoldenReader(MemoryTree(files), "")
    return reader.sessions(globs or ["golden"], Where("context-rot.yml", 4)), reader


def probe(text):
    (session,), _ = read({"golden/a.yml": f"{MESSAGES}  - {text}"})
    return session.probes[0]


@pytest.mark.parametrize("evidence", ["evidence: [3], ", "evidence: booking  qx7, ", ""])
def test_evidence_is_found_by_index_by_phrase_or_by_the_answer(evidence):
    assert probe(f"{{{evidence}ask: Which, expect: QX7-114}}").evidence == (2,)


@pytest.mark.parametrize("answer", ["no", "007", "1.10", "true", "4821"])
def test_an_unquoted_answer_is_what_was_written(answer):
    assert probe(f"{{plant: x, ask: q, expect: {answer}}}").expect == Expect(any=(answer,))


def test_every_part_of_a_probe_is_read():
    found = probe(
        "{id: 7, ask: q, expect: {tool: find, args: {id: 3}}, critical: yes, vars: {a: b},"
        " replaces: old, plant: [{result: {code: 007}, tool: find}, {document: a page}],"
        " distractors: [near], reject: 1, stale: [2], checks: [{max_words: 5}], documents: [d]}"
    )
    assert (found.id, found.critical, found.reject, found.stale) == ("7", True, ("1",), ("2",))
    assert [plant.part for plant in found.plants] == ["stale", "evidence", "evidence", "distractor"]
    assert found.plants[1].messages[2].text == '{"code": "007"}'
    assert found.plants[2].messages[0].documents == ("a page",)
    assert (found.checks, found.question.documents) == ((Check("max_words", 5),), ("d",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{ask: q}", "cannot be graded"),
        ("{ask: q, expect: }", "is empty"),
        ("{ask: q, expect: {absent: false}}", "would pass any reply"),
        ("{ask: q, expects: a}", r"Did you mean `expect`"),
        ("{ask: Well, which one, expect: a}", "quotes around text that holds a comma"),
        ("{ask: q, expect: a, evidence: [9]}", "no message that is replayed"),
        ("{ask: q, expect: a, evidence: [0]}", "no message that is replayed"),
        ("{ask: q, expect: a, evidence: never said}", "not in the transcript"),
        ("{ask: q, expect: {matches: '['}}", "regular expression"),
        ("{ask: q, expect: a, plant: {assistant: hi}}", "plants nothing"),
    ],
)
def test_a_bad_probe_is_named_by_file_and_line(text, message):
    with pytest.raises(InputError, match=rf"^golden/a.yml:8: .*{message}"):
        probe(text)


def test_a_fixture_annotates_one_conversation_of_a_log_and_replaces_it():
    files = {
        "golden/chats.jsonl": "\n".join(json.dumps(synthetic_log(n)) for n in range(3)),
        "golden/second.yml": "transcript: chats.jsonl\nconversation: 2\n"
        "probes: [{ask: q, expect: shelf, evidence: 1}]",
        "golden/README.md": "Synthetic.",
    }
    sessions, _ = read(files)
    names = ["golden/chats.jsonl#1", "golden/chats.jsonl#3", "golden/second.yml"]
    assert [session.name for session in sessions] == names
    (index,) = sessions[2].probes[0].evidence
    assert sessions[2].messages[index].text == "How should shelf 1.0 be cared for?"


def test_a_transcript_of_several_conversations_must_say_which():
    log = "\n".join(json.dumps(synthetic_log(n)) for n in range(2))
    with pytest.raises(InputError, match="conversation: N"):
        read({"golden/a.yml": "transcript: ../log.jsonl", "log.jsonl": log})


def test_a_fixture_may_be_json():
    fixture = {**synthetic_log(1), "probes": [{"ask": "q", "expect": "a", "plant": "a"}]}
    (session,), _ = read({"golden/a.json": json.dumps(fixture)})
    assert [found.id for found in session.probes] == ["probe-1"]


def test_a_glob_that_matches_nothing_is_a_warning_until_none_does():
    _, reader = read({"golden/a.yml": MESSAGES}, "golden/*.yml", "logs/*")
    assert reader.warnings == ["context-rot.yml:4: `logs/*` matches no file."]
    with pytest.raises(InputError, match=r"context-rot.yml:4: there are no sessions in `logs/\*`"):
        read({}, "logs/*")
