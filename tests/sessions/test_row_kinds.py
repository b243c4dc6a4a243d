"""The ways in which rows and events spell their tools, times, speakers and values."""

import json

import pytest

from context_rot.core.errors import InputError
from context_rot.sessions.reader import read_log
from tests.sessions.synthetic import as_table, assistant, call, read, scripts, user

ARGS = {"code": "P7"}
WITH_TOOL = [["u: Q", 'a: track({"code": "P7"})', "t: depot 9", "a: A"]]
SAID = [("a", "user", "Q"), ("b", "user", "R"), ("a", "bot", "A"), ("b", "bot", "B")]
TWO_CHATS = [["u: Q", "a: A"], ["u: R", "a: B"]]
TOOL_EVENTS = [
    [{"type": asked, "name": "track", given: ARGS}, {"type": answered, "output": "depot 9"}]
    for asked, given, answered in [
        ("tool_call", "arguments", "tool_result"),
        ("tool_use", "input", "tool_output"),
        ("function_call", "content", "function_result"),
    ]
] + [
    [{"role": "tool_call", "tool": "track", "args": ARGS, "result": "depot 9"}],
    [{"type": "tool", "name": "track", "input": json.dumps(ARGS), "output": "depot 9"}],
    [{"role": "tool", "tool_name": "track", "tool_input": ARGS, "tool_output": "depot 9"}],
    [
        {"role": "tool_calls", "toolCalls": [call("c", "track", json.dumps(ARGS))]},
        {"role": "tool_call_result", "toolCallId": "c", "result": "depot 9"},
    ],
    [
        {"message_type": "tool_call_message", "tool_call": {"name": "track", "arguments": ARGS}},
        {"message_type": "tool_return_message", "tool_return": "depot 9"},
    ],
    [
        {
            "role": "agent",
            "metadata": {"tool_calls": [{"name": "track", "params": ARGS}]},
            "text": "",
        },
        {"role": "agent", "toolResults": [{"toolName": "track", "result": "depot 9"}]},
    ],
    [
        assistant(None, {"name": "track", "parameters": ARGS}),
        {"role": "TOOL", "tool_results": [{"call": {"name": "track"}, "outputs": "depot 9"}]},
    ],
]


def table(*rows):
    return read_log("log.csv", as_table(rows).encode())


@pytest.mark.parametrize("events", TOOL_EVENTS)
@pytest.mark.parametrize("is_wrapped", [True, False])
def test_a_tool_event_keeps_its_name_its_arguments_and_its_result(events, is_wrapped):
    messages = [user("Q"), *events, assistant("A")]
    log = read({"messages": messages}) if is_wrapped else read(*messages)
    assert (scripts(log), log.warnings) == (WITH_TOOL, ())


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("role content tool_name tool_input tool_output", [["tool", "", "track", 0, "depot 9"]]),
        ("role content tool_name tool_args tool_result", [["ai", "", "track", 0, "depot 9"]]),
        ("role content name", [["function_call", 0, "track"], ["function", "depot 9", "track"]]),
        ("event_type payload tool", [["tool_use", 0, "track"], ["tool_output", "depot 9"]]),
    ],
)
def test_so_does_a_row_of_a_table(header, rows):
    filled = [[json.dumps(ARGS) if cell == 0 else cell for cell in row] for row in rows]
    log = table(header.split(), ["user_input", "Q"], *filled, ["agent_response", "A"])
    assert (scripts(log), log.warnings) == (WITH_TOOL, ())


def test_a_result_in_an_unknown_field_is_kept_or_counted():
    odd = {"role": "tool", "tool_call_id": "c", "found": "depot 9"}
    log = read({"messages": [user("Q"), assistant(None, call("c")), odd]})
    assert scripts(log)[0][-1] == 't: {"found": "depot 9"}'
    log = table(["role", "text", "found"], ["user", "Q"], ["tool", "", "depot 9"])
    assert "found no text in 1 tool result" in log.notes


def test_an_exchange_keeps_an_agents_steps():
    steps = [[{"tool": "track", "tool_input": ARGS}, "depot 9"]]
    assert scripts(read({"input": "Q", "output": "A", "intermediate_steps": steps})) == WITH_TOOL


@pytest.mark.parametrize(
    "stored",
    [
        lambda row, time: {**row, "EntryTime": time},
        lambda row, time: {**row, "DateCreated": time},
        lambda row, time: {**row, "server_timestamp": time},
        lambda row, time: {**row, "metadata": {"timestamp": time}},
        lambda row, time: {"timestamp": time, "jsonPayload": row},
        lambda row, time: {"ts": {"N": str(time)}} | {k: {"S": v} for k, v in row.items()},
    ],
)
def test_the_time_is_found_wherever_a_store_puts_it(stored):
    rows = [dict(zip(("session", "role", "text"), said, strict=True)) for said in SAID]
    newest_first = [stored(row, 1_930_000_000 + n) for n, row in enumerate(rows)][::-1]
    assert sorted(scripts(read(*newest_first))) == TWO_CHATS


def test_columns_may_begin_with_their_tables_name_and_a_step_orders_rows():
    header = [f"messages.{name}" for name in ("step", "session", "role", "text")]
    assert (
        sorted(scripts(table(header, *[[n, *said] for n, said in enumerate(SAID)][::-1])))
        == TWO_CHATS
    )


def test_a_table_may_hold_each_row_as_json_beside_its_time():
    rows = [json.dumps({"session": s, "role": role, "content": text}) for s, role, text in SAID]
    assert scripts(table(["@timestamp", "@message"], *enumerate(rows))) == TWO_CHATS


def test_a_messengers_rows_are_grouped_by_number():
    rows = [[key, role == "bot", text] for key, role, text in SAID]
    assert scripts(table(["phone_number", "from_me", "body"], *rows)) == TWO_CHATS


def test_rows_that_seem_reversed_and_have_no_time_get_a_warning():
    (warning,) = table(["session", "role", "text"], *SAID[::-1]).warnings
    assert "--column time=NAME" in warning


@pytest.mark.parametrize("chat", ["ConversationSid", "Call ID"])
@pytest.mark.parametrize("bot", ["outbound-api", "AgentBot", "bot_reply"])
def test_the_names_of_help_desks_and_telephone_services(chat, bot):
    rows = [[key, role.replace("bot", bot), text] for key, role, text in SAID]
    assert scripts(table([chat, "speaker", "body"], *rows)) == TWO_CHATS


@pytest.mark.parametrize(
    "records",
    [
        [["user", "Q"], ["assistant", "A"]],
        [["Q", "A"]],
        [{"role": {"0": "user", "1": "bot"}, "text": {"0": "Q", "1": "A"}}],
        [{"hits": [{"_source": {"session": "a", "question": "Q", "answer": "A"}}]}],
        [user([{"type": "input_audio", "transcript": "Q"}]), assistant("A")],
        [
            {"type": "message", "ts": "1.1", "text": "Ann joined", "subtype": "channel_join"},
            {"type": "message", "ts": "2.1", "text": "Q", "user": "U1"},
            {"type": "message", "ts": "3.1", "text": "A", "bot_id": "B1"},
        ],
    ],
)
def test_pairs_columns_and_other_ways_to_store_rows(records):
    assert scripts(read(records)) == [["u: Q", "a: A"]]


def exchanges(*rows):
    return table(["session", "time", "role", "text"], *rows)


@pytest.mark.parametrize(
    "time", ["Timestamp (PST)", "Created at (Europe/Berlin)", "asked_at", "Request Time"]
)
def test_a_time_column_is_known_by_its_usual_names(time):
    rows = [["a", "2031-03-14 10:02", "R", "B"], ["a", "2031-03-14 10:01", "Q", "A"]]
    log = table(["session", time, "question", "answer"], *rows)
    assert scripts(log) == [["u: Q", "a: A", "u: R", "a: B"]]


def test_a_duration_orders_nothing_and_is_no_text():
    header = ["session", "request_time", "question", "answer", "Response (ms)"]
    log = table(header, ["a", 9, "Q", "A", 9], ["a", 1, "R", "B", 1], ["a", 10, "S", "C", 10])
    assert scripts(log) == [["u: Q", "a: A", "u: R", "a: B", "u: S", "a: C"]]


def test_a_messages_time_wins_over_its_conversations():
    header = ["session", "created_at", "message_timestamp", "role", "text"]
    log = table(header, ["a", 5, 9, "bot", "A"], ["a", 5, 7, "user", "Q"])
    assert scripts(log) == TWO_CHATS[:1]


def test_a_question_precedes_the_answer_that_was_saved_with_it():
    said = [(1, "bot", "A"), (1, "user", "Q"), (2, "user", "R"), (2, "bot", "B")]
    log = exchanges(*(["a", f"2031-03-14 10:0{n}", *turn] for n, *turn in said))
    assert scripts(log) == [["u: Q", "a: A", "u: R", "a: B"]]


def test_a_greeting_in_the_same_minute_stays_first():
    said = [(1, "bot", "Hi"), (1, "user", "Q"), (2, "bot", "A"), (2, "user", "R"), (3, "bot", "B")]
    log = exchanges(*(["a", f"2031-03-14 10:0{n}", *turn] for n, *turn in said))
    assert scripts(log) == [["a: Hi", "u: Q", "a: A", "u: R", "a: B"]]


def test_rows_that_seem_reversed_get_a_warning_unless_their_ids_order_them():
    said = [("bot", "A"), ("user", "Q")]
    (warning,) = exchanges(*(["a", "2031-03-14", *turn] for turn in said)).warnings
    assert "with only one time begins with a reply" in warning
    log = table(["id", "role", "text"], [2, *said[0]], [1, *said[1]])
    assert (scripts(log), log.warnings) == (TWO_CHATS[:1], ())


def test_an_analytics_tools_prefix_is_not_part_of_a_name():
    header = ["event", *(f"properties.{name}" for name in ("session", "role", "text"))]
    assert scripts(table(header, *(["message", *row] for row in SAID))) == TWO_CHATS


def test_a_row_of_values_is_not_taken_for_the_header():
    rows = [[n, "2031-03-14", "message", "assistant"] for n in range(3)]
    with pytest.raises(InputError, match="in the columns ``, `x`, `y`, `z`"):
        table(["", "x", "y", "z"], *rows)


@pytest.mark.parametrize("nothing", ["null", "None", "nan", "NA"])
def test_a_missing_value_is_no_id_and_no_call(nothing):
    header = ["thread_id", "session_id", "role", "text", "tool_call_id", "tool_calls"]
    log = table(header, *([nothing, *row, nothing, nothing] for row in SAID))
    assert (scripts(log), log.warnings) == (TWO_CHATS, ())
    assert scripts(table(["question", "answer"], [nothing, "A"])) == [[f"u: {nothing}", "a: A"]]


def test_calls_may_be_printed_as_python_prints_them():
    calls = str([{"name": "track", "args": ARGS, "id": "c"}])
    rows = [["human", "Q"], ["ai", "", calls], ["tool", "depot 9", "", "c"], ["ai", "A"]]
    assert scripts(table(["type", "content", "tool_calls", "tool_call_id"], *rows)) == WITH_TOOL


def test_a_conversation_is_named_in_a_cell_of_json():
    rows = ([json.dumps({"session_id": key}), *turn] for key, *turn in SAID)
    assert scripts(table(["metadata", "role", "text"], *rows)) == TWO_CHATS


def test_long_numbers_from_mongodb_name_and_order_conversations():
    rows = [
        {"chat_id": {"$numberLong": str(ord(key))}, "role": role, "text": text}
        | {"createdAt": {"$date": {"$numberLong": str(1_930_000_000_000 + n)}}}
        for n, (key, role, text) in enumerate(SAID)
    ]
    assert sorted(scripts(read(*reversed(rows)))) == TWO_CHATS


def test_an_id_that_may_stand_for_several_conversations_is_pointed_out():
    header = ["session", "user_id", "question", "answer"]
    log = table(header, ["1.23457E+17", "x", "Q", "A"], ["1.23457E+17", "y", "R", "B"])
    assert "a spreadsheet rounded this conversation id" in log.warnings[0]
    assert log.notes == ("read 1 row into a conversation that another user began",)


@pytest.mark.parametrize("header", ["turn_index message_index", "turn step_no", "turn_id seq"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 1, 3, 0)])
def test_messages_may_be_numbered_within_each_turn(header, order):
    rows = [[1, 0, "user", "Q"], [1, 1, "bot", "A"], [2, 0, "user", "R"], [2, 1, "bot", "B"]]
    log = table(["session", *header.split(), "role", "text"], *(["s", *rows[n]] for n in order))
    assert scripts(log) == [["u: Q", "a: A", "u: R", "a: B"]]
