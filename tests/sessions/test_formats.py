import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.errors import InputError
from context_rot.core.golden import Expect
from context_rot.sessions.answers import expect_answer
from context_rot.sessions.formats import FORMATS
from context_rot.sessions.reader import log_format, read_log
from tests.sessions.samples import ITEMS, LOCOMO, LONGMEMEVAL, SAMPLES, SCRIPT, node, span
from tests.sessions.synthetic import as_lines, assistant, call, read, result, script, scripts, user

EVERY = [*SAMPLES.values(), [LONGMEMEVAL], [LOCOMO]]


@pytest.mark.parametrize("name", SAMPLES)
def test_every_shape_gives_the_same_conversation(name):
    log = read(*SAMPLES[name])
    assert (log.format, scripts(log), log.warnings) == (name.split("/")[0], [SCRIPT], ())
    assert log_format("log", as_lines(*SAMPLES[name])) == log.format


def test_every_format_has_a_sample():
    assert {read(*records).format for records in EVERY} == {known.name for known in FORMATS}


@pytest.mark.parametrize("name", ["Anthropic/request", "Codex/rollout"])
def test_the_system_prompt_is_kept_apart(name):
    assert read(*SAMPLES[name]).conversations[0].system == "Be kind."


def test_media_is_counted_and_an_image_alone_keeps_its_turn():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    words = {"type": "text", "text": "And this?"}
    log = read([user([image]), assistant("A cat."), user([words, image]), assistant("A dog.")])
    assert scripts(log) == [["u: [image]", "a: A cat.", "u: And this?", "a: A dog."]]
    assert log.notes == ("left out 2 images",)


@pytest.mark.parametrize("data", [[{"type": "file", "size": 3}], {"text": "a", "n": 1}, [1, 2], []])
def test_a_tools_own_json_is_not_taken_for_blocks(data):
    log = read([user("Go."), assistant(None, call("c")), result("c", data)])
    assert json.loads(log.conversations[0].messages[2].text) == data


def test_citations_do_not_break_a_sentence():
    blocks = [{"text": "It is ("}, {"text": "cold", "citations": [{}]}, {"text": ")."}]
    assert scripts(read([user("Well?"), assistant(blocks)])) == [["u: Well?", "a: It is (cold)."]]


def test_what_cannot_be_read_is_a_warning_with_its_line():
    chat = [user("Hi."), assistant("Hello.")]
    odd = {"messages": [*chat, {"role": "narrator", "content": "Later."}]}
    log = read({"messages": chat}, {"level": "info"}, {"level": "debug"}, odd)
    assert log.warnings == (
        "log.jsonl:2: skipped a record that holds no messages (and 1 more like it)",
        "log.jsonl:4: skipped a message: `narrator` role is not known",
    )


def test_a_log_with_no_reply_says_so():
    log = read([user("Anyone?")])
    assert not log.conversations
    assert "no conversation with a reply" in log.warnings[0]


def test_messages_on_lines_are_grouped_by_their_conversation():
    said = [("a", user("A?")), ("b", user("B?")), ("a", assistant("A.")), ("b", assistant("B."))]
    log = read(*({"conversation_id": key, **message} for key, message in said))
    assert scripts(log) == [["u: A?", "a: A."], ["u: B?", "a: B."]]


def claude(uuid, parent, message, reply_id=None, **more):
    message = {**message, "id": reply_id}
    return {"type": message["role"], "uuid": uuid, "parentUuid": parent, "message": message, **more}


def test_claude_code_follows_the_live_branch_without_losing_parallel_calls():
    def use(key):
        return assistant([{"type": "tool_use", "id": key, "name": key, "input": {}}])

    def answer(key):
        return user([{"type": "tool_result", "tool_use_id": key, "content": key.upper()}])

    log = read(
        claude("1", None, user("Go.")),
        claude("2", "1", use("x"), "m1"),
        claude("3", "2", use("y"), "m1"),
        claude("4", "3", answer("y")),
        claude("5", "2", answer("x")),
        claude("s", None, user("A sub-agent's task."), isSidechain=True),
        claude("6", "5", assistant("Done."), "m2"),
        claude("7", "6", user("A prompt that was edited.")),
        claude("8", "7", assistant("Abandoned."), "m3"),
        claude("9", "6", user("Thanks.")),
        claude("6", "5", assistant("Done."), "m2"),
    )
    assert scripts(log) == [["u: Go.", "a: x({}) y({})", "t: X", "t: Y", "a: Done.", "u: Thanks."]]
    assert log.notes == (
        "left out 1 repeated record",
        "left out 1 side-chain record",
        "left out 2 records on abandoned branches",
    )


def test_claude_code_keeps_the_history_behind_a_compaction():
    boundary = {"type": "system", "uuid": "b", "parentUuid": None, "logicalParentUuid": "2"}
    log = read(
        claude("1", None, user("Go.")),
        claude("2", "1", assistant("Done.")),
        boundary,
        claude("3", "b", user("A summary."), isCompactSummary=True),
        claude("4", "3", user("<command-name>/compact</command-name>")),
        claude("5", "4", assistant("API Error: 529"), isApiErrorMessage=True),
        claude("6", "5", user("More.")),
    )
    assert scripts(log) == [["u: Go.", "a: Done.", "u: More."]]


def test_claude_code_reads_a_sub_agents_own_file_and_joined_files():
    first = [claude("1", None, user("A?")), claude("2", "1", assistant("A."))]
    second = [claude("3", None, user("B?")), claude("4", "3", assistant("B."))]
    assert scripts(read(*first, *second)) == [["u: A?", "a: A."], ["u: B?", "a: B."]]
    assert scripts(read(*({**r, "isSidechain": True} for r in first))) == [["u: A?", "a: A."]]


def test_codex_drops_turns_that_were_rolled_back():
    undone = [user("Undo me."), assistant("Fine.")]
    items = [{"type": "response_item", "payload": item} for item in (*ITEMS, *undone)]
    event = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    assert scripts(read(*items, event)) == [SCRIPT]


def test_a_chatgpt_tree_with_no_current_node_or_with_a_cycle_is_still_read():
    mapping = node("1", "2", "user", "Hi.") | node("2", "1", "assistant", "Hello.")
    assert scripts(read({"mapping": mapping})) == [["u: Hi.", "a: Hello."]]


def test_langfuse_traces_of_plain_text_are_joined_by_session_in_order_of_time():
    def trace(n):
        row = {"id": f"t{n}", "projectId": "p", "sessionId": "s", "timestamp": f"2025-0{n}"}
        return {**row, "input": f"Q{n}", "output": f"A{n}"}

    assert scripts(read({"data": [trace(2), trace(1)]})) == [["u: Q1", "a: A1", "u: Q2", "a: A2"]]


def test_spans_without_content_say_what_to_turn_on():
    assert "content capture" in read(span({"gen_ai.request.model": "m"})).warnings[0]


def test_longmemeval_evidence_points_into_the_final_dated_messages():
    [conversation] = read(LONGMEMEVAL).conversations
    [probe] = conversation.probes
    assert script(conversation)[::2] == [
        "u: [2023/05/01] Hello.",
        "u: [2023/05/02] I moved to Oslo.",
    ]
    assert (probe.ask, probe.evidence) == ("[2023/06/01] Where do I live?", (2,))
    assert probe.expect == Expect(any=("Oslo",))
    [abstention] = read({**LONGMEMEVAL, "question_id": "q1_abs"}).conversations[0].probes
    assert abstention.expect == Expect(absent=True)


def test_locomo_questions_become_probes():
    log = read(LOCOMO)
    assert scripts(log)[0][1:] == [
        "a: [1 May] B: I paint.",
        "u: [9 May] A: I ran. [shares a map]",
        "a: (no reply)",
    ]
    assert [(p.id, p.expect, p.evidence) for p in log.conversations[0].probes] == [
        ("q1", Expect(any=("2022",)), (1, 2)),
        ("q2", Expect(absent=True), (1,)),
    ]
    assert log.notes == ("left out 1 question with no evidence",)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The red bicycle.", Expect(any=("red bicycle",))),
        ("$1,200", Expect(any=("$1,200",))),
        ("3 hours and 5 minutes (or 3:05)", Expect(any=("3 hours and 5 minutes", "3:05"))),
        ("4 days. 5 days (with today) is also acceptable.", Expect(any=("4 days", "5 days"))),
        ("2 March 2021", Expect(any=("2 March 2021", "March 2, 2021"))),
        ("chess, rowing, and jazz", Expect(all=("chess", "rowing", "jazz"))),
        ("Yes", Expect(judge="Yes")),
        ("They would like a quiet hotel", Expect(judge="They would like a quiet hotel")),
    ],
)
def test_reference_answers_are_matched_when_short_and_judged_otherwise(answer, expected):
    assert expect_answer(answer) == expected


def places(value):
    members = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in members:
        yield value, key
        if isinstance(member, dict | list):
            yield from places(member)


ODD = st.sampled_from(
    [None, True, 0, 1.5, "", "\0\ud800", "[", [], {}, [None], [[]], [{}], {"a": 1}]
)


@settings(max_examples=1500)
@given(st.sampled_from(json.loads(json.dumps(EVERY))), st.data())
def test_a_damaged_log_is_read_or_refused_but_never_crashes(records, data):
    records = copy.deepcopy(records)
    for _ in range(data.draw(st.integers(1, 3))):
        spots = list(places(records))
        holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        holder[key] = copy.deepcopy(data.draw(ODD))
    found = log_format("log", as_lines(*records))
    try:
        read(*records)
    except InputError:
        assert found is None


@pytest.mark.parametrize("name", ["Claude Code/session", "OpenAI chat/wrapped"])
def test_indented_json_reads_like_json_lines(name):
    text = "\n".join(json.dumps(record, indent=2) for record in SAMPLES[name])
    assert scripts(read_log("log", text.encode())) == [SCRIPT]
