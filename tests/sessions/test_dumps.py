"""Streams, data frames and the other ways in which frameworks and front ends save a chat."""

import json

import pytest

from context_rot.config.columns import Columns
from context_rot.core.errors import InputError
from context_rot.sessions.reader import read_log
from tests.sessions.synthetic import (
    as_lines,
    as_table,
    assistant,
    call,
    completion,
    read,
    result,
    scripts,
    user,
)

ARGS = {"code": "P7"}
CALL = call("c", "track", json.dumps(ARGS))
CHAT = [user("Q"), assistant(None, CALL), result("c", "depot 9"), assistant("A")]
WITH_TOOL = ["u: Q", 'a: track({"code": "P7"})', "t: depot 9", "a: A"]
HEADER = ["session", "role", "text"]
ROWS = [["a", "user", "Q"], ["b", "user", "R"], ["a", "bot", "A"], ["b", "bot", "B"]]
TWO_CHATS = [["u: Q", "a: A"], ["u: R", "a: B"]]


def step(*messages):
    return {"node": {"messages": messages}}


@pytest.mark.parametrize(
    "saved",
    [
        step,
        lambda m: {"chat": {"messages": m}},
        lambda m: {"type": "updates", "ns": [], "data": step(m)},
        lambda m: ["updates", step(m)],
        lambda m: [[], "updates", step(m)],
        lambda m: [["inner:7"], step(m)],
        lambda m: {"messages": [m]} if m["role"] == "user" else step(m),
    ],
)
def test_a_stream_of_updates_is_one_conversation(saved):
    log = read(*map(saved, [*CHAT, user("Q"), assistant("A")]))
    assert (scripts(log), log.warnings) == ([[*WITH_TOOL, "u: Q", "a: A"]], ())
    assert "read 6 updates as one conversation, since no id names one" in log.notes


def test_an_update_that_returns_the_whole_history_repeats_nothing():
    numbered = [{**message, "id": f"m{n}"} for n, message in enumerate(CHAT)]
    assert scripts(read(step(numbered[1]), step(numbered[2]), step(*numbered))) == [WITH_TOOL]


def test_an_input_with_its_own_prompt_begins_another_stream():
    inputs = [{"messages": [{"role": "system", "content": "S"}, user(text)]} for text in "QR"]
    log = read(inputs[0], step(assistant("A")), inputs[1], step(assistant("B")))
    assert scripts(log) == TWO_CHATS


@pytest.mark.parametrize(
    "stored",
    [
        lambda chats: chats,
        lambda chats: [{"chats": chats}],
        lambda chats: [dict(zip("abc", chats, strict=True))],
        lambda chats: [{"chat": {"id": n + 1, **chat}} for n, chat in enumerate(chats)],
    ],
)
def test_conversations_that_stop_early_are_not_taken_for_updates(stored):
    chats = [{"messages": [m]} for m in (user("Q"), assistant("Hi"), assistant("Welcome"))]
    assert scripts(read(*stored(chats))) == [["a: Hi"], ["a: Welcome"]]


def test_a_stream_of_tokens_is_refused_with_the_modes_that_work():
    with pytest.raises(InputError, match='stream_mode="updates"'):
        read(*([message, {"langgraph_node": "agent"}] for message in CHAT[1:]))


DONE = {"name": "track", "arguments": ARGS}
TOOL_USES = [
    [
        {"type": "ActionExecutionMessage", "id": "c", **DONE},
        {"type": "ResultMessage", "id": "r", "actionExecutionId": "c", "result": "depot 9"},
    ],
    [
        {"role": "assistant", "toolCalls": [CALL]},
        {"role": "tool", "toolCallId": "c", "content": "depot 9"},
    ],
    [{"message": {"role": "assistant", "toolCalls": [CALL]}}, {"message": CHAT[2]}],
    [
        assistant([{"type": "toolRequest", "id": "c", "toolCall": {"value": DONE}}]),
        user([{"type": "toolResponse", "id": "c", "toolResult": {"value": "depot 9"}}]),
    ],
    *(
        [{"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "track", "state": s}]}]
        for s in ({"input": ARGS, "output": "depot 9"}, {"input": ARGS, "error": "depot 9"})
    ),
]


@pytest.mark.parametrize("events", TOOL_USES)
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_a_front_ends_call_and_result_are_read(events, is_wrapped):
    messages = [user("Q"), *events, assistant("A")]
    log = read({"messages": messages}) if is_wrapped else read(*messages)
    assert (scripts(log), log.warnings) == ([WITH_TOOL], ())


@pytest.mark.parametrize(
    "beside",
    [
        {"usedTools": [{"tool": "track", "toolInput": ARGS, "toolOutput": "depot 9"}]},
        {"thoughts": [{"tool": "track", "tool_input": ARGS, "observation": "depot 9"}]},
        {"panels": [{"steps": [{"name": "track", "input_parameters": ARGS, "output": "depot 9"}]}]},
        {"tools": [{**CALL, "content": "depot 9"}]},
    ],
)
def test_calls_beside_a_reply_are_found_under_any_name(beside):
    assert scripts(read([user("Q"), {**assistant("A"), **beside}])) == [WITH_TOOL]
    assert scripts(read({"query": "Q", "answer": "A", **beside})) == [WITH_TOOL]
    [(column, held)] = beside.items()
    rows = [["role", "text", column], ["user", "Q", ""], ["bot", "A", json.dumps(held)]]
    assert scripts(read_log("log.csv", as_table(rows).encode())) == [WITH_TOOL]


def test_a_declared_tool_is_not_taken_for_a_call():
    tools = [{"name": "track", "parameters": {"type": "object"}}]
    assert scripts(read([user("Q"), {**assistant("A"), "tools": tools}])) == TWO_CHATS[:1]


def test_a_button_is_not_taken_for_a_call():
    buttons = [{"name": "open_order", "args": {"id": 7}}]
    assert scripts(read([user("Q"), {**assistant("A"), "buttons": buttons}])) == TWO_CHATS[:1]


@pytest.mark.parametrize(("numbers", "first"), [((48213, 31007), "u: Q1"), ((2, 1), "u: Q2")])
def test_a_column_named_order_may_hold_a_shops_orders(numbers, first):
    text = "chat_id,order,question,answer\nc,{},Q1,A\nc,{},Q2,A".format(*numbers)
    assert scripts(read_log("log.csv", text.encode()))[0][0] == first


def test_an_exchange_may_list_its_results_apart():
    tools = {"tool_calls": [CALL], "tool_results": [{"tool_call_id": "c", "output": "depot 9"}]}
    assert scripts(read({"prompt": "Q", "response": "A", **tools})) == [WITH_TOOL]


@pytest.mark.parametrize(
    "keys",
    [
        ("$ai_input", "$ai_output_choices"),
        ("proxy_server_request", "response"),
        ("app.spanInputs", "app.spanOutputs"),
        ("function_kwargs", "request_response"),
    ],
)
def test_a_request_is_paired_with_its_response_whatever_their_prefix(keys):
    calls = [({"messages": CHAT[:n]}, {"choices": [{"message": CHAT[n]}]}) for n in (1, 3)]
    log = read(*({"properties": dict(zip(keys, pair, strict=True))} for pair in calls))
    assert (scripts(log), log.warnings) == ([WITH_TOOL], ())


@pytest.mark.parametrize(
    "record",
    [
        {"messages": CHAT, "output": completion("A")},
        {"transcript_object": [CHAT[0], CHAT[3]], "transcript_with_tool_calls": CHAT},
        {"chunks": CHAT, "pendingInputs": [user("draft")], "lastOutput": ""},
        {"source": {**CHAT[0], "id": "first"}, "thread": {"replies": CHAT[1:]}},
        [CHAT[0], {"role": "model", "text": "Hmm.", "isThought": True}, *CHAT[1:]],
    ],
)
def test_what_stands_beside_a_transcript_neither_repeats_nor_hides_it(record):
    assert scripts(read(record)) == [WITH_TOOL]


def test_a_branch_is_followed_when_ids_and_parents_stand_apart():
    said = [("", user("Q")), ("0", assistant("A")), ("1", user("R")), ("1", user("edit"))]
    listed = [{"parentId": up, "message": {**m, "id": str(n)}} for n, (up, m) in enumerate(said)]
    assert scripts(read({"headId": "2", "messages": listed})) == [["u: Q", "a: A", "u: R"]]


def frames(header, rows):
    """The table as each `orient` of pandas writes it, with ids for an index."""
    records = {f"r{n}": dict(zip(header, row, strict=True)) for n, row in enumerate(rows)}
    return [
        {"columns": header, "index": list(records), "data": rows},
        {name: {key: row[name] for key, row in records.items()} for name in header},
        {"schema": {"fields": [{"name": name} for name in header]}, "data": [*records.values()]},
        records,
    ]


@pytest.mark.parametrize(
    "record",
    [
        *frames(HEADER, ROWS),
        *frames(["session", "question", "answer"], [["a", "Q", "A"], ["b", "R", "B"]]),
        dict(zip(HEADER, zip(*ROWS, strict=True), strict=True)),
        {"state": {"messages": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}},
        [
            {"id": n, "projectId": "p", "timestamp": n, "thread_id": key, "input": q, "output": a}
            for n, (key, q, a) in enumerate(["aQA", "bRB"], 1)
        ],
    ],
)
def test_a_table_is_read_however_it_is_laid_out(record):
    log = read(record)
    assert (scripts(log), log.warnings) == (TWO_CHATS, ())


@pytest.mark.parametrize(
    "record",
    [
        {"columns": HEADER[1:], "index": [r[0] for r in ROWS], "data": [r[1:] for r in ROWS]},
        {str((r[0], n)): {"role": r[1], "text": r[2]} for n, r in enumerate(ROWS)},
    ],
)
def test_an_index_that_repeats_names_conversations(record):
    assert scripts(read(record)) == TWO_CHATS


def test_row_numbers_that_repeat_do_not():
    record = {"columns": ["question", "answer"], "index": [0, 1, 0], "data": [["Q", "A"]] * 3}
    assert scripts(read(record)) == [["u: Q", "a: A"] * 3]


@pytest.mark.parametrize("orient", [0, 1, 3])
def test_an_index_that_may_name_conversations_is_pointed_out_and_can_be_named(orient):
    record = frames(["question", "answer"], [["Q", "A"], ["R", "B"]])[orient]
    (note,) = read(record).notes
    assert "as one conversation" in note
    assert "the column `key`" in note
    log = read_log("log.json", json.dumps(record).encode(), Columns(conversation="key"))
    assert scripts(log) == TWO_CHATS


def test_numbered_rows_keep_their_order_when_their_keys_were_sorted_as_text():
    said = {str(n): ["user", "bot"][n % 2] for n in sorted(range(12), key=str)}
    (script,) = scripts(read({"role": said, "text": {n: n for n in said}}))
    assert [line[3:] for line in script] == [str(n) for n in range(12)]


def test_an_unnamed_index_column_is_ignored():
    rows = [["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]
    assert scripts(read_log("log.csv", as_table(rows).encode())) == TWO_CHATS
    assert scripts(read(*(dict(zip(rows[0], row, strict=True)) for row in rows[1:]))) == TWO_CHATS


def test_a_chains_inputs_and_outputs_are_opened_in_a_table():
    rows = [["inputs", "outputs"], [json.dumps({"question": "Q"}), json.dumps({"answer": "A"})]]
    assert scripts(read_log("log.csv", as_table(rows).encode())) == TWO_CHATS[:1]


def test_a_question_that_is_an_object_with_no_text_gets_a_warning():
    (warning,) = read({"request": {"method": "POST"}, "response": "A"}).warnings
    assert "found no text in `request`" in warning


SPAN_COLUMNS = ["llm.input_messages", "llm.output_messages", "tool.name", "output.value"]
SPAN_HEADER = ["context.trace_id", *(f"attributes.{name}" for name in SPAN_COLUMNS)]
SPAN_CALL = {"tool_call.function.name": "track", "tool_call.function.arguments": json.dumps(ARGS)}
SPANS = [
    [
        "t",
        [{"message.role": "user", "message.content": "Q"}],
        [{"message.role": "assistant", "message.tool_calls": [SPAN_CALL]}],
        None,
        None,
    ],
    ["t", None, None, "track", "depot 9"],
]


def test_spans_are_read_from_a_data_frame():
    # The writer prints a list as Python does, as pandas would.
    saved = [as_table([SPAN_HEADER, *SPANS]).encode(), *map(as_lines, frames(SPAN_HEADER, SPANS))]
    for log in (read_log("spans", data) for data in saved):
        assert (scripts(log), log.warnings) == ([WITH_TOOL[:3]], ())


def test_a_spans_bodies_stand_in_for_messages_that_cannot_be_parsed():
    header = [f"attributes.{key}" for key in ("llm.input_messages", "input.value", "output.value")]
    row = ["[{'message.role': 'us", json.dumps({"messages": CHAT[:3]}), json.dumps(completion("A"))]
    assert scripts(read_log("spans.csv", as_table([header, row]).encode())) == [WITH_TOOL]


@pytest.mark.parametrize(("who", "flag"), [("author", "isBot"), ("from", "is_bot")])
def test_a_messengers_author_says_whether_it_is_a_bot(who, flag):
    said = [{who: {"name": "Pip", flag: text == "A"}, "content": text} for text in "QA"]
    assert scripts(read({"messages": said})) == scripts(read(*said)) == TWO_CHATS[:1]


def test_the_assistant_can_be_named_where_an_author_is_an_object():
    said = [
        {"author": {"username": name}, "text": text} for name, text in (("ann", "Q"), ("pip", "A"))
    ]
    log = read_log("log.jsonl", as_lines(*said), Columns(assistant_role="pip"))
    assert scripts(log) == TWO_CHATS[:1]
